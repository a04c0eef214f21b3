"""What a plot shows: its layers as numbers, and those as the shapes of a scene."""
