"""From `observe` to factors."""
