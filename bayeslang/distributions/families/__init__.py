"""The families, one a module. A module has its family's name, and is loaded when that is first used."""

from functools import cache
from importlib import import_module
from pathlib import Path

from bayeslang.distributions.family import Family


@cache
def _modules() -> frozenset[str]:
    return frozenset(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))


def names() -> list[str]:
    return sorted(_modules())


def find(name: str) -> type[Family] | None:
    """The family of this name, whatever its case and underscores."""
    name = name.lower().replace("_", "")
    return _load(name) if name in _modules() else None


@cache
def _load(name: str) -> type[Family]:
    members = vars(import_module(f"{__name__}.{name}"))
    family: type[Family] = next(
        x for key, x in members.items() if key.lower() == name and isinstance(x, type)
    )
    return family
