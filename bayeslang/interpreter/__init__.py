"""Turns the syntax tree into terms, laws and factors, and puts its questions to the posterior."""
