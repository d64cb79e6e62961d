"""Which cache entries an analysis has used, so that deleting it can remove them too."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_ledger: ContextVar[Path | None] = ContextVar("ledger", default=None)


@contextmanager
def noting_in(ledger: Path) -> Iterator[None]:
    token = _ledger.set(ledger)
    try:
        yield
    finally:
        _ledger.reset(token)


def note(cache: str, keys: Iterable[str]) -> None:
    """Before they are fetched, so that a kill cannot leave an entry that nobody owns."""
    if ledger := _ledger.get():
        with ledger.open("a", encoding="ascii") as file:
            file.write("".join(f"\n{cache}/{key}" for key in keys))


def noted(ledger: Path) -> set[str]:
    """Each as 'cache/key'."""
    return set(ledger.read_text(encoding="ascii", errors="ignore").split()) if ledger.exists() else set()
