"""What an application, the prompt or the command line passes to a model, or reads from it."""
