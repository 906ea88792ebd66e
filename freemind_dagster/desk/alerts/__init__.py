"""Alerts: what is news, and sending it once."""
