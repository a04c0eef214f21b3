"""The prompt: input and output only. Statements run in the same session as a script's."""

from bayeslang.repl.loop import start

__all__ = ["start"]
