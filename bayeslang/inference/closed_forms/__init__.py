"""Answers that formulas give, with no sum, integral or sample."""
