"""A session whose answers, notes and errors go to the console."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from bayeslang.cli.console import Console
from bayeslang.cli.options import Options, UsageError
from bayeslang.errors import AssertError, BayesError, Span
from bayeslang.files import Files
from bayeslang.interpreter.interpreter import Note, fail
from bayeslang.numerics.limits import OWN_SCRIPTS
from bayeslang.session import Session

if TYPE_CHECKING:
    from bayeslang.report import Transcript


class Runner:
    def __init__(self, options: Options, values: dict[str, Any]) -> None:
        self.console = Console(options.format, options.digits)
        self.note = self.console.note
        folder = Path(options.file or "-").parent
        self.session = Session(
            files=Files(folder, confined=False),
            limits=OWN_SCRIPTS,
            seed=options.seed,
            digits=options.digits,
            progress=self.console.progress,
        )
        self._values = values

    def run(self, text: str, name: str = "<input>", transcript: "Transcript | None" = None) -> int:
        """Runs statements until one fails, and gives the exit status."""
        # Once a `let` has taken a value from --set, the next one at the prompt is the user's to make.
        values = {key: value for key, value in self._values.items() if key not in self.session.names()}
        try:
            for item in self.session.stream(text, name, values):
                if transcript:
                    transcript.add(item, self.session.statement)
                if isinstance(item, Note):
                    self.console.note(item.text)
                else:
                    self.console.answer(item)
        except BrokenPipeError:
            raise
        except Exception as error:
            if transcript:
                transcript.fail(_translated(error), self.session.statement)
            return report(error, self.console, self.session.failed)
        finally:
            self.console.finish()
        return 0


def report(error: Exception, console: Console, statement: Span | None = None) -> int:
    """Shows any failure as an error of ours, and gives the exit status."""
    console.error(_translated(error), statement)
    return 2 if isinstance(error, UsageError) else 3 if isinstance(error, AssertError) else 1


def _translated(error: Exception) -> BayesError:
    if isinstance(error, OSError):
        return BayesError(f"input or output failed: {error.strerror or error}")
    try:
        fail(error, None)
    except BayesError as translated:
        return translated
