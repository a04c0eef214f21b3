"""Answers in letters: the conjugate rules run on symbols, and their results are simplified."""
