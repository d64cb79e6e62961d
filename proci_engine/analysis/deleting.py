"""Removing an analysis: its folder, and what the caches hold for it alone."""

from contextlib import suppress

from proci_engine.analysis.store import LEDGER, Store
from proci_engine.llm.cache import CACHES, disk_cache
from proci_engine.llm.ledger import noted
from proci_engine.runtime.errors import StorageError


def delete(store: Store, analysis_id: str) -> None:
    """The folder goes first, since on a full disk that makes the room that the caches need."""
    own = _entries(store, analysis_id)
    store.remove(analysis_id)
    for other in store.ids() if own else ():
        own -= _entries(store, other)
    for name in CACHES:
        if keys := [entry.removeprefix(f"{name}/") for entry in own if entry.startswith(f"{name}/")]:
            with disk_cache(name) as cache, cache.transact():
                for key in keys:
                    cache.delete(key)


def _entries(store: Store, analysis_id: str) -> set[str]:
    entries = noted(store.root / analysis_id / LEDGER)
    with suppress(StorageError):  # a damaged one has only its ledger
        entries |= {f"replies/{key}" for key in store.load(analysis_id).replies}
    return entries
