"""Exact-or-floating numbers, weights, estimates, integration, roots and limits."""
