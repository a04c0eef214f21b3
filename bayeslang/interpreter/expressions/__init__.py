"""The value of each kind of expression. `evaluator` dispatches to the other modules."""
