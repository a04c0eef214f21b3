"""What is known of a script without running it: where its names are defined, and its plain mistakes."""
