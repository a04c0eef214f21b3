"""What each kind of statement does to the model, or asks of it."""
