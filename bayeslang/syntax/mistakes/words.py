"""Words that are missing, misspelt or out of place."""

from bayeslang.errors import BayesError, nearest
from bayeslang.syntax.lexer import vocabulary
from bayeslang.syntax.mistakes import spellings
from bayeslang.syntax.mistakes.scene import Misplacement, quote
from bayeslang.syntax.nodes.expressions import STATEMENT_FUNCTIONS
from bayeslang.syntax.reader import statement_words

_OPERATORS = {*"=<>≠≤≥*/^-+.[~", "==", "!=", "<=", ">=", "**"}


def bad_start(scene: Misplacement) -> BayesError | None:
    token = scene.token
    if scene.before:
        return None
    hint = f"to continue a line, end the line before with the `{token.text}`, or put it all in brackets"
    return scene.error(f"a statement cannot start with {quote(token.text)}", hint)


def misspelt_statement(scene: Misplacement) -> BayesError | None:
    first = scene.before[0] if scene.before else None
    if not first or first.type != "NAME" or first.text.lower() in statement_words():
        return None
    second = scene.before[1] if len(scene.before) > 1 else scene.token
    spaced = first.span.end < second.span.start
    plain = second is scene.token and second.type in ("NAME", "NUMBER", "STRING", "LBRACE", "NOT", "FOR")
    if not (plain or (spaced and second.text in ("[", "("))):
        return None
    word = nearest(first.text, statement_words() - {"for"})
    usual = spellings.OPENING_WORDS.get(first.text) or spellings.OPENING_WORDS.get(first.text.lower())
    hint = usual or (word and f"did you mean `{word}`?")
    if not hint and (not plain or misspelt_word(scene)):
        return None
    return scene.error(f"{quote(first.text)} is not a statement", hint or "`help` lists them", first.span)


def missing_statement_word(scene: Misplacement) -> BayesError | None:
    first, token = scene.before[0] if scene.before else scene.token, scene.token
    if token.text not in ("~", "of") or scene.word or scene.in_brackets:
        return None
    start = first.span._replace(end=token.span.end).text
    hint = f"write {quote(f'observe {start} …')}"
    if token.text == "~" and first.type in ("NAME", "LPAR"):
        hint = f"{hint} for data, or {quote(f'prior {start} …')} for an unknown"
    return scene.error("this statement lacks its first word", hint, first.span)


def statement_word_as_name(scene: Misplacement) -> BayesError | None:
    if (
        len(scene.before) != 1
        or scene.word not in vocabulary().contextual
        or scene.token.text not in _OPERATORS
    ):
        return None
    name, operator = scene.previous.text, scene.token.text
    hint = f"if `{name}` is your own name, put `print` before it"
    if operator == "=":
        hint = (
            f"if `{name}` is your own name, write `let {name} = …`, `observe {name} = …` or `prob {name} = …`"
        )
    elif operator == "~":
        declaring = scene.word in ("prior", "likelihood", "observe")
        hint = scene.form if declaring else f"if `{name}` is your own name, write `prior {name} ~ …`"
    return scene.error(f"`{name}` starts a statement, so `{operator}` cannot follow it", hint)


def reserved_as_name(scene: Misplacement) -> BayesError | None:
    text = scene.token.text
    wants_name = "NAME" in scene.expected and "NUMBER" not in scene.expected
    if text.isalpha() and text in vocabulary().fixed and wants_name:
        hint = f'write it in quotes, `."{text}"`' if scene.previous.text == "." else "choose another name"
        return scene.error(f"`{text}` is a reserved word, so it cannot be a name", hint)
    return None


def statement_word_in_expression(scene: Misplacement) -> BayesError | None:
    previous = scene.previous
    if previous.text.lower() in STATEMENT_FUNCTIONS and previous.type == "NAME" and scene.starts_value:
        message = f"inside an expression, `{previous.text}` needs brackets"
        return scene.error(message, f"write `{previous.text}(…)`", previous.span)
    return None


def misplaced_word(scene: Misplacement) -> BayesError | None:
    text = scene.token.text
    if text in ("if", "not") and "NUMBER" in scene.expected:
        form = "(if a then b else c)" if text == "if" else "(not a)"
        return scene.error(f"inside an operand, `{text}` needs brackets", f"write `{form}`")
    if text == "if" and "or" in scene.expected:
        return scene.error(
            "`if` comes before its condition", "write `if a then b else c`; in a question, `given`"
        )
    if text in ("given", "|") and any(token.type == "WITH" for token in scene.before):
        return scene.error("`given` comes before `with`", "write as in `prob win given p = 0.4 with n = 40`")
    if text in ("given", "|"):
        hint = "it ends a question, as in `prob(a given b)`" + "; for either event, write `or`" * (
            text == "|"
        )
        return scene.error(f"`{text}` has no place here", hint)
    if text.lower() == "with" and not scene.in_brackets:
        hint = "it ends a question, as in `mean p given k = 3 with n = 40, p ~ beta(1, 1)`"
        return scene.error(f"`{text}` has no place here", hint)
    if scene.word == "observe" and any(token.type == "WEIGHT" for token in scene.before):
        last = text in ("for", "of", "~") or text.lower() == "censored"
        return scene.error("`weight` comes last", "move it to the end of the statement") if last else None
    return None


def misspelt_word(scene: Misplacement) -> BayesError | None:
    text = scene.token.text
    if scene.token.type != "NAME":
        return None
    words = [word for word in scene.expected if word.isalpha() and word.islower()]
    if text.lower() in words:
        return scene.error(
            f"`{text}` is not a word of the language", f"write it in lower case: `{text.lower()}`"
        )
    word = nearest(text, [word for word in words if len(word) > 3]) if len(text) > 2 else None
    hint = spellings.WORDS.get(text.lower()) or (word and f"did you mean `{word}`?")
    return scene.error(f"{quote(text)} has no meaning here", hint) if hint else None
