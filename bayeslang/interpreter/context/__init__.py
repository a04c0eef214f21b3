"""The model so far, and the scope in which one statement is evaluated and checked."""
