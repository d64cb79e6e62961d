"""Removing an analysis: its folder, and what the caches hold for it alone."""

import shutil
from collections.abc import Iterable
from contextlib import suppress

from proci_engine.analysis.store import LEDGER, Store
from proci_engine.llm.cache import CACHES, disk_cache
from proci_engine.llm.ledger import noted
from proci_engine.runtime.errors import StorageError


def delete(store: Store, analysis_id: str) -> None:
    """The table goes first, since on a full disk that makes the room that the caches need."""
    entries = _entries(store, analysis_id)
    store.remove(analysis_id)
    try:
        finish_deleting(store, entries)
    except StorageError as error:
        raise StorageError(f"It is deleted, but its cached work stays until ProCI next starts. {error}") from error


def finish_deleting(store: Store, more: Iterable[str] = ()) -> None:
    """A deleted analysis's ledger stays until this is done, so that a kill or a full disk only delays it."""
    remains = store.remains()
    unwanted = set(more).union(*(noted(folder / LEDGER) for folder in remains))
    for other in store.ids() if unwanted else ():
        unwanted -= _entries(store, other)
    for name in CACHES:
        if keys := [entry.removeprefix(f"{name}/") for entry in unwanted if entry.startswith(f"{name}/")]:
            with disk_cache(name) as cache, cache.transact():
                for key in keys:
                    cache.delete(key)
    for folder in remains:
        shutil.rmtree(folder, ignore_errors=True)


def _entries(store: Store, analysis_id: str) -> set[str]:
    entries = noted(store.root / analysis_id / LEDGER)
    with suppress(StorageError):  # a damaged one has only its ledger
        entries |= {f"replies/{key}" for key in store.load(analysis_id).replies}
    return entries
