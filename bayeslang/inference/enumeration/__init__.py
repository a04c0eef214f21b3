"""Exact counting for draws that are alike, such as dice, birthdays and cards, whose joint table is too large.

Values and draws that the question never tells apart are counted together (lifted inference), and the
outcomes are built up a draw at a time, with those merged that no later step can tell apart.
"""
