"""The built-in labeller of the declared labels. It reads the same features as that of the five."""
