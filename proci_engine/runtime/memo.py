"""Results that are computed once and shared between threads."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from proci_engine.runtime.progress import holding

Value = TypeVar("Value")


class Memo:
    def __init__(self) -> None:
        self._known: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        if key not in self._known:
            with holding(self._locks.setdefault(key, threading.Lock())):  # a page and a job often want the same thing
                if key not in self._known:
                    self._known[key] = compute()
        return self._known[key]
