"""A small language for Bayesian inference.

    interval, tail = bayeslang.run("prior p ~ beta(1,1); observe 4 of 18; credible 0.9; prob p <= 0.5")

Each name is imported when it is first used, so importing the package costs next to nothing.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bayeslang.errors import (
        AccuracyError,
        AssertError,
        BayesError,
        ImpossibleError,
        ImproperError,
        LimitError,
        UndefinedError,
    )
    from bayeslang.interpreter.interpreter import Note
    from bayeslang.numerics.limits import Limits
    from bayeslang.program.program import Program, compile, run
    from bayeslang.questions.answers import (
        Answer,
        Derivation,
        Distribution,
        Label,
        Number,
        Plot,
        Region,
        Rows,
        Samples,
        Symbolic,
        Test,
        Text,
        Truth,
    )
    from bayeslang.questions.answers.draws import Draws
    from bayeslang.session import Session

__all__ = [
    "AccuracyError",
    "Answer",
    "AssertError",
    "BayesError",
    "Derivation",
    "Distribution",
    "Draws",
    "ImpossibleError",
    "ImproperError",
    "Label",
    "LimitError",
    "Limits",
    "Note",
    "Number",
    "Plot",
    "Program",
    "Region",
    "Rows",
    "Samples",
    "Session",
    "Symbolic",
    "Test",
    "Text",
    "Truth",
    "UndefinedError",
    "compile",
    "run",
]


_HOMES = {
    **dict.fromkeys(("Note", "Session"), "session"),
    **dict.fromkeys(("Program", "compile", "run"), "program.program"),
    "Draws": "questions.answers.draws",
    "Limits": "numerics.limits",
}


def _home(name: str) -> str:
    return _HOMES.get(name, "errors" if name.endswith("Error") else "questions.answers")


if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'bayeslang' has no attribute {name!r}")
        from importlib import import_module

        value = globals()[name] = getattr(import_module(f"bayeslang.{_home(name)}"), name)
        return value


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: object) -> None:
    """For `%load_ext bayeslang`."""
    from bayeslang.notebook import load

    load(shell)
