"""Random finite programs, and their answers by plain enumeration."""
