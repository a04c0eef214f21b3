"""Values as an operation needs them: converted, paired up, read from tables, and operated on."""
