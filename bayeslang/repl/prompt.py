"""The line editor, with its colours, completion menu and toolbar."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import platformdirs
from prompt_toolkit import PromptSession, print_formatted_text
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import FormattedText
from prompt_toolkit.lexers import PygmentsLexer
from prompt_toolkit.styles import Style

from bayeslang.completion import complete
from bayeslang.highlight import BayesLexer
from bayeslang.render.style import PLAIN, clipped, width
from bayeslang.repl.history import History
from bayeslang.repl.keys import KEYS
from bayeslang.syntax.lexer import vocabulary

if TYPE_CHECKING:
    from bayeslang.session import Session

MOST_SHOWN = 20
# The terminal's own colours, which suit its background.
_STYLE = Style.from_dict(
    {
        "prompt": "bold ansigreen",
        "prompt-continuation": "ansigreen",
        "aside": "ansicyan",
        "pygments.keyword": "bold ansiblue",
        "pygments.name.function": "ansicyan",
        "pygments.literal.number": "ansimagenta",
        "pygments.literal.string": "ansigreen",
        "pygments.comment": "italic ansibrightblack",
        "pygments.error": "ansired",
    }
)


class Prompt(Completer):
    def __init__(self) -> None:
        vocabulary()  # Loads the grammar now, before it has to share the processor with the heavy imports.
        self._session: Session | None = None
        self._model: tuple[Sequence[str], int] = (), 0
        self._editor: PromptSession[str] = PromptSession(
            "bayes> ",
            multiline=True,
            prompt_continuation="  ...> ",
            key_bindings=KEYS,
            lexer=PygmentsLexer(BayesLexer),
            style=_STYLE,
            include_default_pygments_style=False,
            completer=self,
            history=History(platformdirs.user_state_path("bayeslang", appauthor=False) / "history"),
            auto_suggest=AutoSuggestFromHistory(),
            bottom_toolbar=lambda: toolbar(*self._model, self._editor.output.get_size().columns),
            enable_suspend=True,
        )
        self.say("bayeslang: `help` gives a tour, Tab completes, Ctrl-D leaves.")

    def follow(self, session: "Session") -> None:
        """Completes from this session and shows its model. Any thread may call it."""
        self._session, self._model = session, session.latest_statements(MOST_SHOWN)
        self._editor.app.invalidate()

    def read(self) -> str:
        if self._session:
            self.follow(self._session)
        return self._editor.prompt()

    def say(self, *lines: str) -> None:
        for line in map(PLAIN.one_line, lines):
            print_formatted_text(FormattedText([("class:aside", line)]), style=_STYLE)

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        if not self._session:
            return
        for each in complete(document.text_before_cursor, self._session, asked=event.completion_requested):
            closed = each.text.endswith('"') and document.text_after_cursor.startswith('"')
            yield Completion(each.text[: -1 if closed else None], -each.replaces, each.shown, each.meaning)


def toolbar(statements: Sequence[str], earlier: int, columns: int) -> str:
    """The model's latest statements, as many as fit, after a count of the `earlier` ones."""
    if not statements:
        return " No model yet. Try: prior p ~ beta(1, 1)"
    shown: list[str] = []
    for statement in reversed(statements):
        text = PLAIN.one_line(" ".join(statement[: 4 * columns].split()))
        if shown and width("; ".join([text, *shown])) > columns - 20:
            break
        shown.insert(0, text)
    earlier += len(statements) - len(shown)
    line = f" ({earlier} earlier) " * bool(earlier) or " "
    line += "; ".join(shown)
    return clipped(line, columns)
