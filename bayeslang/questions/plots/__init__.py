"""From the layers that a script asks for to the numbers that a plot shows."""
