"""What the prompt may know of a model, without changing it."""

from bayeslang.interpreter import data
from bayeslang.interpreter.context.model import Model
from bayeslang.interpreter.values.entries import Binding, oldest_first
from bayeslang.interpreter.values.inspection import keys_of, labels_of
from bayeslang.interpreter.values.types import (
    Correlations,
    Distribution,
    Function,
    JointNormal,
    MixtureTable,
    ScriptValue,
)
from bayeslang.numerics.arithmetic import Value
from bayeslang.numerics.silence import silenced

_KINDS = {
    Function: "function",
    Distribution: "distribution",
    JointNormal: "distribution",
    Correlations: "distribution",
    MixtureTable: "distribution",
    data.DataTable: "table",
}
_ROLES = {"prior": "unknown", "likelihood": "outcome", "symbol": "symbol"}


def names(model: Model) -> dict[str, str]:
    entries = oldest_first({entry for _, entry in model.names.values()})
    return {name: _kind(model.names[name]) for entry in entries for name in entry.names}


def _kind(binding: Binding) -> str:
    value, entry = binding
    return _ROLES.get(entry.role) or _KINDS.get(type(value)) or ("derived" if entry.is_random else "constant")


def _value(model: Model, name: str) -> ScriptValue | None:
    binding = model.names.get(name)
    return binding and binding.value


def labels(model: Model, name: str | None) -> list[str]:
    with silenced():
        return sorted(model.labels.keys()) if name is None else labels_of(_value(model, name))


def keys(model: Model, name: str) -> list[Value]:
    found = keys_of(_value(model, name))
    return [] if found is None else found.values.tolist()


def columns(model: Model, name: str) -> list[str]:
    table = _value(model, name)
    return list(table.names) if isinstance(table, data.DataTable) else []
