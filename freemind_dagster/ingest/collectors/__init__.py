"""Whose file this is, and which of its fields is which column of a tweet."""
