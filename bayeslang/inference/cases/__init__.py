"""Running plans: the weighted cases that a model falls into, each with its solver, and their mixture."""
