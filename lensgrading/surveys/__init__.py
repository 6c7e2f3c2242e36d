"""Reading survey files: what they hold, which sources to keep, and their stamps."""
