"""Exact inference on discrete variables, by variable elimination."""
