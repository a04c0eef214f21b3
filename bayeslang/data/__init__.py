"""Data tables, and the grouped aggregations that bring what a statement needs out of them."""
