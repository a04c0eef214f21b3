"""The keys that differ from prompt_toolkit's own."""

from prompt_toolkit.application import get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.enums import DEFAULT_BUFFER
from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from bayeslang.syntax.partial import read_draft

_INDENT = "  "
_EDITING = has_focus(DEFAULT_BUFFER)  # And not searching the history.

KEYS = KeyBindings()


@KEYS.add("enter", filter=_EDITING)
def _enter(event: KeyPressEvent) -> None:
    buffer = event.current_buffer
    if buffer.complete_state and buffer.complete_state.current_completion:
        buffer.complete_state = None
    elif read_draft(buffer.text).unfinished and buffer.document.empty_line_count_at_the_end() < 2:
        _new_line(buffer)
    else:
        buffer.validate_and_handle()


@KEYS.add("escape", "enter", filter=_EDITING)
def _alt_enter(event: KeyPressEvent) -> None:
    _new_line(event.current_buffer)


@Condition
def _in_margin() -> bool:
    document = get_app().current_buffer.document
    return document.cursor_position_row > 0 and not document.current_line_before_cursor.strip()


@KEYS.add("tab", filter=_EDITING & _in_margin)
def _indent(event: KeyPressEvent) -> None:
    event.current_buffer.insert_text(_INDENT)


@KEYS.add(")", filter=_EDITING & _in_margin)
@KEYS.add("]", filter=_EDITING & _in_margin)
@KEYS.add("}", filter=_EDITING & _in_margin)
def _close(event: KeyPressEvent) -> None:
    buffer = event.current_buffer
    if buffer.document.current_line_before_cursor.endswith(_INDENT):
        buffer.delete_before_cursor(len(_INDENT))
    buffer.insert_text(event.data)


def _new_line(buffer: Buffer) -> None:
    reader = read_draft(buffer.document.text_before_cursor).reader
    depth = max(len(reader.brackets), reader.continues()) if reader else 0
    buffer.insert_text("\n" + _INDENT * depth)
