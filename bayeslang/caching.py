"""The two ways in which work is kept: on an immutable object as a property, or by key in a `Cache`."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import RLock
from typing import Any, Generic, Self, TypeVar, overload

T = TypeVar("T")


class cached_property(Generic[T]):
    """As `functools.cached_property` is from Python 3.12 on.

    Before that it holds one lock for all instances of a class, so threads that share nothing would wait
    for each other's integrals, and could deadlock. Here two threads may both compute the same value.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute, self.name, self.__doc__ = compute, compute.__name__, compute.__doc__

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type | None = None) -> T: ...
    def __get__(self, instance: object, owner: type | None = None) -> "T | Self":
        if instance is None:
            return self
        value = instance.__dict__[self.name] = self.compute(instance)
        return value


class Cache:
    """Results by key. The oldest give way once they weigh more than `most`. Threads can share it.

    It is pickled empty.
    """

    __slots__ = ("_lock", "_most", "_results", "_weigh", "_weight")

    def __init__(self, most: int = 2000, weigh: Callable[[Any], int] = lambda _: 1) -> None:
        self._most, self._weigh, self._weight, self._lock = most, weigh, 0, RLock()
        self._results: OrderedDict[Hashable, Any] = OrderedDict()

    def get(self, key: Hashable) -> Any:
        """None if there is no result."""
        return self._results.get(key)

    def put(self, key: Hashable, result: T) -> T:
        with self._lock:
            if (old := self._results.pop(key, None)) is not None:
                self._weight -= self._weigh(old)
            self._results[key] = result
            self._weight += self._weigh(result)
            while self._weight > self._most and len(self._results) > 1:
                self._weight -= self._weigh(self._results.popitem(last=False)[1])
        return result

    def computed(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The result for a key, computed if it is not here. A result of None is computed each time."""
        result: T | None = self._results.get(key)
        return self.put(key, compute()) if result is None else result

    def clear(self) -> None:
        with self._lock:
            self._results, self._weight = OrderedDict(), 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Cache, (self._most, self._weigh)
