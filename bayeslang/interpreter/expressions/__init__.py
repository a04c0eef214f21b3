"""The value of each kind of expression. `interpreter.evaluator` dispatches to these modules."""
