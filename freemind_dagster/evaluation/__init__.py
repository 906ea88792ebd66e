"""Measuring labels against a reference, and retraining the built-in labeller when that makes it better."""
