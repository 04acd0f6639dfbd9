"""A fitted tree in words and tables, and the phrases that all messages share."""
