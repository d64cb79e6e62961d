"""Vectors kept on disk as they are computed, so that a stopped run resumes and none is computed twice."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from proci_engine.llm.cache import disk_cache
from proci_engine.runtime.errors import InputError, ModelError
from proci_engine.runtime.memory import explaining_memory
from proci_engine.runtime.progress import Progress

Vectors = NDArray[np.float32]
Batches = Iterator[tuple[list[int], torch.Tensor]]  # positions, and a vector for each
MAX_NUMBERS = 200_000_000
PATIENCE_SECONDS = 5


def vector_key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def refuse_too_many(items: int, width: int) -> None:
    if items * width > MAX_NUMBERS:
        raise InputError(
            f"{items:,} rows of {width:,} numbers each are over the limit of {MAX_NUMBERS:,} in all. "
            "Filter the rows, or choose a smaller model or image size."
        )


def cached_vectors(
    keys: Sequence[str], costs: Sequence[int], compute: Callable[[list[int]], Batches], doing: str, progress: Progress
) -> Vectors:
    """`compute` gets the positions that the cache lacks, and is not called if there are none."""
    with explaining_memory(), disk_cache("representations", keys) as cache:
        found = {place: stored for place, key in enumerate(keys) if (stored := cache.get(key))}
        unknown = [place for place in range(len(keys)) if place not in found]
        work, done, first = sum(costs[place] for place in unknown), 0, None
        for places, vectors in compute(unknown) if unknown else ():
            if not vectors.isfinite().all():
                raise ModelError("The model gave numbers that are not finite. Choose another model.")
            with cache.transact():
                for place, vector in zip(places, vectors.float().cpu().numpy(), strict=True):
                    cache[keys[place]] = found[place] = vector.tobytes()
            done += sum(costs[place] for place in places)
            first = first or (time.monotonic(), done)
            progress.report(doing + _time_left(first, done, work), done / work)
    return np.stack([np.frombuffer(found[place], np.float32) for place in range(len(keys))])


def _time_left(first: tuple[float, int], done: int, work: int) -> str:
    """Timed from the first batch, which also paid for loading the model."""
    spent = time.monotonic() - first[0]
    if spent < PATIENCE_SECONDS or done == first[1]:
        return ""
    return f", about {max(1, round(spent * (work - done) / (done - first[1]) / 60))} min left"
