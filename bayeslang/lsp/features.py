"""Completion, hover, definitions and answers, each a function of a document and a place in it."""

import textwrap
from collections.abc import Iterator
from itertools import groupby

from lsprotocol import types

from bayeslang import catalogue, render
from bayeslang.completion import complete
from bayeslang.errors import BayesError, Span
from bayeslang.interpreter.context.names import Occurrence
from bayeslang.interpreter.static.static_scope import StaticScope
from bayeslang.interpreter.values.wording import brief
from bayeslang.lsp.document import Document, IndexedText
from bayeslang.lsp.messages import ScriptRange, Snapshot
from bayeslang.render.line import joined
from bayeslang.syntax import literals
from bayeslang.syntax.nodes.expressions import question_word
from bayeslang.syntax.partial import read_draft
from bayeslang.syntax.tokens import Token

_CONTEXT = 5000
"""The characters before the cursor that are read. Reading recovers at the first whole statement in them."""
_HINT_WIDTH = 140
_Kind = types.CompletionItemKind
_KINDS = {"parameter": _Kind.Property, "label": _Kind.EnumMember, "column": _Kind.Field}


def _context(document: Document, offset: int) -> int:
    return document.text.rfind("\n", 0, max(offset - _CONTEXT, 0)) + 1


def completions(document: Document, offset: int, known: Snapshot | None, asked: bool) -> types.CompletionList:
    known = (known or Snapshot(document.files, {}, {}, {}, {}))._replace(files=document.files)
    items = []
    for order, each in enumerate(complete(document.text[_context(document, offset) : offset], known, asked)):
        is_closed = each.text.endswith('"') and document.text.startswith('"', offset)
        replaced = ScriptRange(offset - each.replaces, offset + is_closed)
        is_function = each.text.endswith("(")
        items.append(
            types.CompletionItem(
                each.shown or each.text.strip(),
                kind=_KINDS.get(each.meaning, _Kind.Function if is_function else _Kind.Variable),
                detail=each.meaning or None,
                sort_text=f"{order:04}",
                filter_text=each.text
                if document.text.startswith('"', replaced.start)
                else each.text.strip('"'),
                text_edit=types.TextEdit(document.range(replaced), each.text),
            )
        )
    return types.CompletionList(is_incomplete=True, items=items)  # The next letter may bring others.


def hover(document: Document, offset: int) -> types.Hover | None:
    token = _token(document, offset)
    if token is None:
        return None
    answers = [each.text for each in document.answers if each.place.start == token.span.start]
    parts = [*map(_code, answers), *_meaning(document, token)]
    if not parts:
        return None
    content = types.MarkupContent(types.MarkupKind.Markdown, "\n\n---\n\n".join(parts))
    return types.Hover(content, document.range(token.span))


def _token(document: Document, offset: int) -> Token | None:
    """The word or string that the cursor touches, with the terminal that it has in its place."""
    start, end = _context(document, offset), document.text.find("\n", offset)
    for token in read_draft(document.text[start : None if end < 0 else end]).tokens:
        token.span = Span(document.script, start + token.span.start, start + token.span.end)
        is_word = token.text.isidentifier() or token.type == "STRING"
        if is_word and token.span.start <= offset <= token.span.end:
            return token
    return None


def _meaning(document: Document, token: Token) -> Iterator[str]:
    if found := _occurrence(document, token.span.start):
        scope, occurrence = found
        if (statement := scope.statement_of(occurrence)) and scope.is_own(occurrence):
            yield _code(brief(statement.span, 400))
            return
    is_call = document.text.startswith("(", token.span.end)
    if token.type == "NAME" and not (is_call or token.text.lower() == "flat"):
        return
    entries = catalogue.find(question_word(token.text) or token.text) or catalogue.forms_with(
        token.text.lower()
    )
    for entry in [each for each in entries if each.form.startswith(f"{each.name}(") == is_call] or entries:
        yield f"{_code(entry.form)}\n\n{entry.summary}\n\nFor example:\n\n{_code(entry.example)}"


def _code(text: str) -> str:
    """Users' text stays text: nothing in it can close an indented block."""
    return textwrap.indent(render.Style().printable(text), "    ")


def _occurrence(document: Document, start: int) -> tuple[StaticScope, Occurrence] | None:
    for scope in document.outline.scopes:
        span = scope.statement.span
        if span.source is document.script and span.start <= start < span.end:
            for each in scope.occurrences:
                if each.name.span.start <= start < each.name.span.end:
                    return scope, each
    return None


def definition(document: Document, offset: int) -> types.Location | None:
    """Of a name, or the file that a string names."""
    token = _token(document, offset)
    if token is None:
        return None
    try:
        if token.type == "STRING":
            path = document.files.locate(literals.string(token))
            return types.Location(path.as_uri(), types.Range(types.Position(0, 0), types.Position(0, 0)))
    except BayesError:
        return None
    found = _occurrence(document, token.span.start)
    span = found[0].definition(found[1]) if found and found[0].is_own(found[1]) else None
    if span is None:
        return None
    if span.source is document.script:
        return types.Location(document.uri, document.range(span))
    path = document.outline.paths[id(span.source)]
    return types.Location(path.as_uri(), IndexedText(span.source.text, document.codec).range(span))


def inlay_hints(document: Document, shown: types.Range) -> list[types.InlayHint]:
    """The answers at the end of each line, in the order in which they came."""
    hints = []
    answers = sorted(document.answers, key=lambda each: document.line_of(each.place.end))
    for line, group in groupby(answers, key=lambda each: document.line_of(each.place.end)):
        if shown.start.line <= line <= shown.end.line:
            _, short, whole = zip(*group, strict=True)
            tooltip = types.MarkupContent(types.MarkupKind.Markdown, _code("\n".join(whole)))
            label = "→ " + joined(short, _HINT_WIDTH)
            hints.append(
                types.InlayHint(document.end_of_line(line), label, tooltip=tooltip, padding_left=True)
            )
    return hints
