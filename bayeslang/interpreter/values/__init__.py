"""The values of expressions, with their keys and errors. Nothing here knows of a statement."""
