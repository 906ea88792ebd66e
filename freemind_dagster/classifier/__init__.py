"""The built-in labeller: features, training, saved models."""
