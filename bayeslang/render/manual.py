"""The catalogue as `help` shows it, and as the reference's tables."""

import re
from collections.abc import Callable

from bayeslang import catalogue
from bayeslang.catalogue import HelpEntry
from bayeslang.errors import BayesError, nearest

_TOUR = """\
Declare unknowns, state what was observed, and ask questions.

  prior p ~ beta(1, 1)             an unknown rate
  observe 4 of 18                  a count of successes
  credible 0.9 shortest            where p probably lies
  prob p <= 0.5                    the probability of any event
  explain                          the working behind the last answer
  plot p                           prior and posterior

  prior coin ~ {{fair, biased}}      hypotheses, equally likely
  likelihood heads ~ bernoulli(if coin = fair then 1/2 else 2/3)
  observe heads = [1, 0, 0, 1]     four draws
  odds coin = fair                 the posterior odds
  prob heads given coin = fair     any question may end with `given`

Declare  {}
Ask      {}
         {}
Other    {}

`help credible` and `help beta` give a word's form and an example.
`help regression` gives the usual models.
`help statements`, `help functions` and `help families` list them all."""

_LISTS: dict[str, Callable[[], tuple[HelpEntry, ...]]] = {
    "statements": lambda: catalogue.statements() + catalogue.CLAUSES,
    "functions": catalogue.functions,
    "families": catalogue.families,
    "distributions": catalogue.families,
}


def help(topic: str | None = None) -> str:
    if topic is None:
        rows = catalogue.DECLARING, catalogue.ASKING[:9], catalogue.ASKING[9:], catalogue.COMMANDS
        return _TOUR.format(*(" ".join(entry.name for entry in row) for row in rows))
    word = re.split(r"[\s(]", topic.strip().lower(), maxsplit=1)[0]
    if word in _LISTS:
        return _listing(_LISTS[word]())
    if entries := catalogue.find(word) or catalogue.forms_with(word):
        return "\n\n".join(map(_page, entries))
    guess = nearest(word, catalogue.topics())
    raise BayesError(
        f"there is no help on `{topic}`",
        f"did you mean `help {guess}`?"
        if guess
        else "try `help statements`, `help functions` or `help families`",
    )


def reference(kind: str) -> str:
    """The "statements", "functions" or "families" as a Markdown table."""
    rows = [("form", "meaning"), ("---", "---")]
    rows += [("<br>".join(f"`{form}`" for form in e.form.splitlines()), e.summary) for e in _LISTS[kind]()]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows)


def _page(entry: HelpEntry) -> str:
    example = "".join(f"\n  {line}" for line in entry.example.splitlines())
    return f"{entry.form}\n\n{entry.summary}\n\nFor example:{example}"


def _listing(entries: tuple[HelpEntry, ...]) -> str:
    heads = [
        entry.form.splitlines()[0] if entry.form.startswith(entry.name + "(") else entry.name
        for entry in entries
    ]
    column = max(map(len, heads))
    return "\n".join(f"{head:{column}}  {entry.summary}" for head, entry in zip(heads, entries, strict=True))
