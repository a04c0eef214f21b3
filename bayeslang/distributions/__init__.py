"""Distributions of one quantity: the families, and what is built from them."""
