"""A script that is parsed once and run often."""
