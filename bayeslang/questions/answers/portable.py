"""Pickling a numerical distribution, which holds its model and so holds functions made on the fly."""

import io
import pickle
import sys
import threading
from importlib import import_module
from typing import Any

import cloudpickle

from bayeslang.model.expression import Operator


class Portable:
    """Pickles as its content, so the copy computes the same digits as the original."""

    def __init__(self, content: object) -> None:
        self.content = content

    def __reduce__(self) -> tuple[Any, ...]:
        stream = io.BytesIO()
        _Pickler(stream).dump(self.content)
        return pickle.loads, (stream.getvalue(),)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Operators are compared by identity, so those that modules name are sent by their names.

    The copy gets locks of its own.
    """

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Operator):
            for module in [name for name in list(sys.modules) if name.startswith("bayeslang.")]:
                for name, named in list(vars(sys.modules[module]).items()):
                    if named is value:
                        return _named, (module, name)
        for lock in threading.Lock, threading.RLock:
            if type(value) is type(lock()):
                return lock, ()
        return super().reducer_override(value)


def _named(module: str, name: str) -> object:
    return getattr(import_module(module), name)
