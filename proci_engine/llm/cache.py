"""Replies kept on disk, so that none is paid for twice."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import diskcache

from proci_engine.llm.interface import LanguageModel, Reply, Request, RowQuestion
from proci_engine.llm.ledger import note
from proci_engine.runtime.errors import StorageError
from proci_engine.runtime.paths import data_folder
from proci_engine.runtime.progress import Progress

CACHES = ("replies", "representations")
SETTINGS = {"eviction_policy": "none", "disk_min_file_size": 2**30, "sqlite_secure_delete": 1}


class NoPickleDisk(diskcache.Disk):  # type: ignore[misc]
    """diskcache unpickles any row flagged so, which would let whoever can write the folder run code."""

    def get(self, key: Any, raw: bool) -> Any:
        return super().get(key, raw) if raw else None

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        return super().fetch(mode, filename, value, read) if mode == diskcache.core.MODE_RAW else None


@contextmanager
def disk_cache(name: str, keys: Iterable[str] = ()) -> Iterator[Any]:
    """A folder of text or bytes by key, from which nothing is evicted. `keys` are those about to be used."""
    folder = data_folder(name)
    try:
        note(name, keys)
        cache = diskcache.Cache(str(folder), disk=NoPickleDisk, **SETTINGS)
    except (OSError, sqlite3.Error, diskcache.Timeout) as error:
        raise _failure(folder, error) from error
    try:
        with cache:
            yield cache
    except (sqlite3.Error, diskcache.Timeout) as error:
        raise _failure(folder, error) from error


def _failure(folder: Path, error: Exception) -> StorageError:
    damaged = getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB")
    remedy = f"Delete {folder}; saved analyses do not need it" if damaged else "Free some disk space, then try again"
    return StorageError(f"The cache of {folder.name} failed ({getattr(error, 'strerror', error)}). {remedy}.")


def reply_key(identity: str, request: Request) -> str:
    return hashlib.sha256(json.dumps([identity, asdict(request)], sort_keys=True).encode()).hexdigest()[:32]


class CachedModel(LanguageModel):
    """Answers from `replies`, then from the disk cache, and only then starts the real model.

    Whatever is used ends up in `replies`, so that an analysis carries all it needs to be replayed. Answers about rows
    are the exception: an analysis keeps those in a more compact form.
    """

    def __init__(self, identity: str, start: Callable[[Progress], LanguageModel], replies: dict[str, Reply]) -> None:
        super().__init__(identity)
        self.replies = dict(replies)
        self._start = start
        self._live: LanguageModel | None = None

    def answer(self, requests: Sequence[Request], progress: Progress) -> Iterator[tuple[int, Reply]]:
        keys = [reply_key(self.identity, request) for request in requests]
        wanted = {key: request for key, request in zip(keys, requests, strict=True) if key not in self.replies}
        found = self._obtain(wanted, progress) if wanted else {}
        self.replies |= {key: reply for key, reply in found.items() if not isinstance(wanted[key], RowQuestion)}
        return enumerate([found[key] if key in found else self.replies[key] for key in keys])

    def _obtain(self, wanted: dict[str, Request], progress: Progress) -> dict[str, Reply]:
        with disk_cache("replies", wanted) as cache:
            found = {key: json.loads(stored) for key in wanted if (stored := cache.get(key))}
            unknown = [key for key in wanted if key not in found]
            if not unknown:
                return found
            if self._live is None:
                message = progress.message
                self._live = self._start(progress)
                self.usage = self._live.usage
                progress.report(message)
            for position, reply in self._live.answer([wanted[key] for key in unknown], progress):
                key = unknown[position]
                cache[key], found[key] = json.dumps(reply), reply
                if isinstance(wanted[key], RowQuestion):
                    progress.fraction = len(found) / len(wanted)
        return found
