"""Each question, once, as a function of a posterior. The one way in is `ask`."""
