"""The cascade: the built-in labeller answers where a sample shows that it agrees with the LLM."""
