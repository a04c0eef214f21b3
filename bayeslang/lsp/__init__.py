"""The language server. It reads scripts in its own process, and runs them in a worker that it can end."""
