"""The networks: preprocessing, training, scoring and their measures."""
