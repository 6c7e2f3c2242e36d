"""The queue, the votes and the rule that turns them into a score."""
