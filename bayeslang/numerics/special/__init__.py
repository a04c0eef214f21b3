"""Special functions that keep their digits for huge parameters and in far tails.

They stand on `scipy.special` where it is sound. A float argument is taken at its face value.
"""
