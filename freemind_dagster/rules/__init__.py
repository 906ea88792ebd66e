"""The checker (agent A6) and its rules."""
