"""How long work reports what it is doing and learns that it should stop or give way."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from proci_engine.runtime.errors import CancelledError

_turn = threading.Condition()
_urgent_threads: list[int] = []
LONGEST_PAUSE_SECONDS = 5.0


@contextmanager
def urgent() -> Iterator[None]:
    """Pause background work at its next check, so that a click has the cores to itself."""
    thread = threading.get_ident()
    with _turn:
        _urgent_threads.append(thread)
    try:
        yield
    finally:
        with _turn:
            _urgent_threads.remove(thread)
            _turn.notify_all()


@contextmanager
def holding(lock: threading.Lock) -> Iterator[None]:
    """Take a lock. While a click waits for it, background work is not paused, since that may be what holds it."""
    thread = threading.get_ident()
    with _turn:
        claims = [each for each in _urgent_threads if each == thread]
        _urgent_threads[:] = [each for each in _urgent_threads if each != thread]
        _turn.notify_all()
    with lock:
        with _turn:
            _urgent_threads.extend(claims)
            _turn.notify_all()
        yield


class Progress:
    def __init__(self, listener: Callable[[str], None] | None = None) -> None:
        self.message = ""
        self.fraction: float | None = None
        self._listener = listener
        self._cancelled = threading.Event()

    def __reduce__(self) -> tuple[type["Progress"], tuple[()]]:
        """A fit that goes to another machine reports to nobody."""
        return Progress, ()

    def report(self, message: str, fraction: float | None = None) -> None:
        self.check()
        if self._listener and message != self.message:
            self._listener(message)
        self.message, self.fraction = message, fraction

    def cancel(self) -> None:
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def check(self) -> None:
        thread = threading.get_ident()
        with _turn:
            _turn.wait_for(lambda: not _urgent_threads or thread in _urgent_threads, LONGEST_PAUSE_SECONDS)
        if self.cancelled:
            raise CancelledError("Stopped. Everything finished so far is saved.")
