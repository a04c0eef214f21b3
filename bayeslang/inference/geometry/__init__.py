"""The shape of a joint density in unconstrained coordinates: its modes and its tails."""
