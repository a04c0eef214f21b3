"""Joint draws of several unknowns, for other libraries."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

from bayeslang.errors import BayesError
from bayeslang.numerics.arithmetic import Array
from bayeslang.questions.answers.frames import frame
from bayeslang.render.plain import key_text


class Draws(Mapping[str, Array]):
    """A dict from names to arrays, with a row for each draw and, if indexed, a column for each key."""

    def __init__(self, arrays: dict[str, Array], coordinates: dict[str, list[Any]]) -> None:
        self._arrays, self.coordinates = arrays, coordinates
        """The keys of those that are indexed."""

    def __getitem__(self, name: str) -> Array:
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __repr__(self) -> str:
        return f"<Draws of {', '.join(self)}>"

    def to_frame(self, backend: str = "pandas") -> Any:
        """A row for each draw, and columns such as `mu` and `rate[A]`."""
        columns: dict[str, Any] = {}
        for name, array in self.items():
            if name in self.coordinates:
                headings = (f"{name}[{key_text(key)}]" for key in self.coordinates[name])
                columns.update(zip(headings, array.T, strict=True))
            else:
                columns[name] = array
        return frame(columns, backend)

    def to_arviz(self) -> Any:
        """The `posterior` group of ArviZ, as one chain. The keys of `x` are the dimension `x_key`."""
        try:
            arviz = import_module("arviz")
        except ModuleNotFoundError as error:
            raise BayesError("`arviz` is not installed", "install it, or use `to_frame`") from error
        groups = {"posterior": {name: array[None] for name, array in self.items()}}
        labels = {
            "dims": {name: [f"{name}_key"] for name in self.coordinates},
            "coords": {f"{name}_key": _labels(keys) for name, keys in self.coordinates.items()},
        }
        if arviz.__version__.startswith("0."):
            return arviz.from_dict(**groups, **labels)
        return arviz.from_dict(groups, **labels)


def _labels(keys: list[Any]) -> list[Any]:
    """xarray would read tuples as a second axis."""
    return keys if all(isinstance(key, int | float) for key in keys) else list(map(key_text, keys))
