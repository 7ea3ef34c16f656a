"""Feature blocks: the groups of columns that a classifier receives."""
