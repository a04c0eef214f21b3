"""From a model and a question to a plan, and from the plan to numbers."""
