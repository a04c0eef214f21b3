"""The model as it would be had the script defined some names otherwise, which is what `with` asks about.

Each statement that rests on a change is run again, among the names and observations that it first saw.
"""

from collections.abc import Callable, Iterable, Mapping

from rpds import List

from bayeslang.errors import BayesError, LimitError
from bayeslang.graphs import reachable
from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.context.names import mentions
from bayeslang.interpreter.values.entries import Binding, Entry, Provenance, oldest_first, read_by
from bayeslang.interpreter.values.inspection import term_of, terms_in
from bayeslang.interpreter.values.types import Distribution, Items, Quantity, ScriptValue, Tuple
from bayeslang.interpreter.values.wording import quoted
from bayeslang.model.expression import Expr, Substitution, Term, Variable, size_of, variables_of
from bayeslang.syntax import tree

NamedEntry = tuple[str, Entry]
"""A name, and the entry that defined it."""
Definition = Callable[["Revision"], Binding]


class Revision:
    """`changes` gives each changed name its binding. Only what the `wanted` names need is run again.

    The `loops` that are under way keep their constants, which are computed at the question.
    """

    def __init__(
        self,
        model: Model,
        wanted: Mapping[str, Binding],
        changes: Mapping[NamedEntry, Definition],
        loops: Iterable[Entry],
    ) -> None:
        self._original, self._changed = model, {name for name, _ in changes}
        self._loops = {id(each.origin) for each in loops}
        self._bindings: dict[NamedEntry, Binding] = {}
        self._entries: dict[Entry, Entry] = {}
        self._terms: dict[Expr, Term] = {}
        self.stale: set[Variable] = set()
        """The unknowns that have been declared again."""
        roots = [*(each.entry for each in wanted.values()), *(e for e in model.log if e.role != "let")]
        entries = oldest_first(reachable([*roots, *(entry for _, entry in changes)], read_by))
        seen = (model.priors, wanted, *(entry.origin.uses for entry in entries if entry.origin))
        self._values = {(name, each.entry): each.value for names in seen for name, each in names.items()}
        for entry in entries:
            own = {name: changes[name, entry] for name in entry.names if (name, entry) in changes}
            if len(own) < len(entry.names) or not own:
                self._revise(entry)
            for name, define in own.items():
                self._rebind(name, entry, define(self))

    def binding(self, name: str, binding: Binding) -> Binding:
        return self._bindings.get((name, binding.entry), binding)

    def bindings(self, names: Mapping[str, Binding]) -> dict[str, Binding]:
        return {name: self.binding(name, each) for name, each in names.items()}

    def value(self, value: ScriptValue) -> ScriptValue:
        """One that has no name, in the new unknowns."""
        if self.stale.isdisjoint(variables_of(terms_in(value))):
            return value
        replace = Substitution(self._terms)
        if isinstance(value, Quantity):
            value = value._replace(term=replace(value.term))
        elif isinstance(value, Distribution):
            value = value._replace(law=value.law.map(replace))
        elif isinstance(value, Tuple | Items):
            value = value._replace(items=tuple(map(self.value, value.items)))
        if not self.stale.isdisjoint(variables_of(terms_in(value))):
            raise BayesError("`with` cannot follow a value here that has no name", "name it with `let`")
        return value

    @property
    def model(self) -> Model:
        model = self._original
        names, priors = model.names, model.priors
        for (name, entry), binding in self._bindings.items():
            if name in names and names[name].entry is entry:
                names = names.insert(name, binding)
                priors = priors.insert(name, binding) if name in priors else priors
        model = model._replace(names=names, priors=priors)
        if not self.stale and all(entry.role != "observe" for entry in self._entries):
            return model  # Its posterior keeps the work that has been done.
        return _observing(model, [self._entries.get(entry, entry) for entry in model.log])

    def run(self, origin: Provenance, statement: tree.Statement, more: Mapping[str, Binding] = {}) -> Model:
        """The model after a statement that stands where the `origin`'s did, and sees `more` names."""
        assert origin.run is not None
        observations = tuple(self._entries.get(entry, entry) for entry in origin.observations)
        seen = origin._replace(uses={**self.bindings(origin.uses), **more}, observations=observations)
        try:
            result: Model = origin.run(model_at(seen, self._original), statement)
        except LimitError:
            raise
        except BayesError as error:
            error.message += f" (with {' and '.join(f'`{name}`' for name in sorted(self._changed))} changed)"
            raise
        return result

    def _revise(self, entry: Entry) -> None:
        if (origin := entry.origin) is None or (id(origin) in self._loops and not entry.is_random):
            return
        moved = [each for name, each in origin.uses.items() if (name, each.entry) in self._bindings]
        is_informed = any(each in self._entries for each in origin.observations)
        if not moved and not is_informed and self._changed.isdisjoint(origin.forgotten):
            return
        if origin.run is None:
            self._carry_over(entry, origin, bool(moved) and all(each.entry.is_random for each in moved))
            return
        model = self.run(origin, origin.statement, self._unread(entry, origin))
        for name in entry.names:
            self._rebind(name, entry, model.names[name])
        if not entry.names:
            self._entries[entry] = next(iter(model.log))

    def _unread(self, entry: Entry, origin: Provenance) -> dict[str, Binding]:
        """The names on branches that the statement did not take, which it may take now."""
        names = self._original.names
        unread = {name for name, _ in mentions(origin.statement) if name not in origin.uses}
        found = {n: names[n] for n in unread if n in names and names[n].entry.serial < entry.serial}
        self._values |= {(name, each.entry): each.value for name, each in found.items()}
        for earlier in oldest_first(reachable((each.entry for each in found.values()), read_by)):
            if earlier not in self._entries:
                self._revise(earlier)
        return self.bindings(found)

    def _carry_over(self, entry: Entry, origin: Provenance, only_unknowns: bool) -> None:
        """A loop's variable, or a constant whose history is gone."""
        (name,), statement = entry.names, origin.statement
        if only_unknowns and not any(origin.observations):
            self._rebind(name, entry, Binding(self.value(self._values[name, entry]), entry))
        elif isinstance(statement, tree.Loop):
            message = f"`with` cannot change the rounds of a `for`, and {quoted(statement.source.span)} moves"
            raise BayesError(message, "use lists in place of the loop", statement.source.span)
        else:
            message = f"`{name}` has been defined again too often for `with` to follow"
            raise LimitError(message, f"give each its own name, as in `let {name}[t in …] = …`", entry.span)

    def _rebind(self, name: str, entry: Entry, binding: Binding) -> None:
        self._bindings[name, entry] = binding
        self._entries.setdefault(entry, binding.entry)
        if (name, entry) not in self._values:
            return
        old, new = term_of(self._values[name, entry]), term_of(binding.value)
        if isinstance(old, Expr) and new is not None and size_of(old) == size_of(new):
            self._terms[old] = new
        if entry.role in ("prior", "likelihood"):
            self.stale |= variables_of(terms_in(self._values[name, entry]))


def model_at(origin: Provenance, now: Model) -> Model:
    """All that a statement saw of the model."""
    random = {each.entry for each in origin.uses.values() if each.entry.is_random}
    return _observing(now.seen_through(origin.uses), oldest_first([*random, *origin.observations])[::-1])


def _observing(model: Model, log: list[Entry]) -> Model:
    inexact = List([entry for entry in log if entry.factors and entry.sources])
    return model._replace(log=List(log), inexact=inexact).retracting(set())
