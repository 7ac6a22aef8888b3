"""A cache of bounded size that threads may share."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Generic, TypeVar

from cachetools import LRUCache

Value = TypeVar("Value")


class Recent(Generic[Value]):
    """Keeps the values used last, up to a total `size`. Each counts as 1 unless `size_of` is given."""

    def __init__(self, size: int, size_of: Callable[[Value], int] | None = None) -> None:
        self._entries = LRUCache[Hashable, Value](size, size_of)
        self._lock = Lock()

    def get(self, name: Hashable) -> Value | None:
        with self._lock:
            return self._entries.get(name)

    def set(self, name: Hashable, value: Value) -> None:
        with self._lock:
            self._entries[name] = value

    def get_or_make(self, name: Hashable, make: Callable[[], Value]) -> Value:
        """Two threads may both make a missing value, so that neither waits for the other's queries."""
        value = self.get(name)
        if value is None:
            self.set(name, value := make())
        return value

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
