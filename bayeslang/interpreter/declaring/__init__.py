"""From `prior` and `likelihood` to variables with their laws."""
