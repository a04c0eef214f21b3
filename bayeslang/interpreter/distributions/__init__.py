"""From what stands after `~` to a law."""
