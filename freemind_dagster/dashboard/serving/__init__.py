"""The dashboard's server, and the commands that run beside it."""
