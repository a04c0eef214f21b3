"""From the questions of a script to those of `questions`."""
