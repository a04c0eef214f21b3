"""Pickling a numerical distribution, which holds its model and so holds functions made on the fly."""

import io
import pickle
import sys
import threading
from importlib import import_module
from typing import Any

import cloudpickle

from bayeslang.caching import cached_property
from bayeslang.model.expression import Operator

_LOCKS: dict[type, Any] = {type(lock()): lock for lock in (threading.Lock, threading.RLock)}


class Portable:
    """Pickles as its content, so the copy computes the same digits as the original."""

    def __init__(self, content: object) -> None:
        self.content = content

    def __reduce__(self) -> tuple[Any, ...]:
        stream = io.BytesIO()
        Pickler(stream).dump(self.content)
        return pickle.loads, (stream.getvalue(),)


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Operators are compared by identity, so those that modules name are sent by their names.

    The copy gets locks of its own.
    """

    @cached_property
    def _homes(self) -> dict[Operator, tuple[str, str]]:
        return {
            value: (module, name)
            for module in list(sys.modules)
            if module.startswith("bayeslang.")
            for name, value in list(vars(sys.modules[module]).items())
            if isinstance(value, Operator)
        }

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Operator) and (home := self._homes.get(value)):
            return _named, home
        if type(value) in _LOCKS:
            return _LOCKS[type(value)], ()
        return super().reducer_override(value)


def _named(module: str, name: str) -> object:
    return getattr(import_module(module), name)
