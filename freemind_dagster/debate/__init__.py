"""Debates: three experts, a judge and the solver's gate, with a person deciding last."""
