"""The vectors of a table's texts or images, in the form that an analysis keeps."""

import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from proci_engine.data.columns import level_key, listing
from proci_engine.data.images import Images, match_images
from proci_engine.gpi.representations.images import fitting_side, image_vectors
from proci_engine.gpi.representations.texts import Pooling, text_vectors
from proci_engine.gpi.representations.vectors import Vectors, vector_key
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.progress import Progress

Item = tuple[str, str]  # a text or an image's name, and the prompt if there is one


class State(IntEnum):
    WHOLE = 0
    CUT = 1
    NO_FILE = 2
    UNREADABLE = 3


@dataclass(frozen=True)
class Representation:
    keys: NDArray[np.str_]
    states: NDArray[np.int64]
    vectors: Vectors
    image_size: int = 0

    def places(self, items: Sequence[Item]) -> NDArray[np.intp]:
        """-1 for an item that was never read."""
        return pd.Index(self.keys).get_indexer([vector_key(*item) for item in items])

    def to_bytes(self) -> bytes:
        content = io.BytesIO()
        np.savez(content, **vars(self))
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Representation":
        with np.load(io.BytesIO(content), allow_pickle=False) as saved:
            keys, states, vectors = saved["keys"], saved["states"], saved["vectors"]
            if not len(keys) == len(states) == len(vectors) or vectors.ndim != 2 or not np.isfinite(vectors).all():
                raise ValueError("the vectors are damaged")
            return cls(keys, states, vectors, int(saved["image_size"]))


def cells(column: pd.Series) -> list[str]:
    """Images may be named by number, which a table reads as 7.0."""
    return [value if isinstance(value, str) else level_key(value) for value in column]


def _keys(items: Sequence[Item]) -> NDArray[np.str_]:
    return np.array([vector_key(*item) for item in items])


def of_texts(
    items: Sequence[Item], model: str, pooling: Pooling, max_tokens: int, progress: Progress
) -> Representation:
    texts, prompts = zip(*items, strict=True)
    vectors, cut = text_vectors(texts, model, pooling, max_tokens, progress, prompts if any(prompts) else None)
    return Representation(_keys(items), np.where(cut, State.CUT, State.WHOLE), vectors)


def matched_files(items: Sequence[Item], images: Collection[str]) -> dict[str, str]:
    files = match_images((name for name, _ in items), images)
    if len(files) <= len(items) / 2:
        lacking = [name[:60] for name, _ in items if name not in files]
        raise InputError(
            f"{len(lacking):,} of the {len(items):,} images named in the table are not among the files, such as "
            f"{listing(lacking, 3)}. The files are named like {listing(list(images), 2)}. Check both."
        )
    return files


def of_images(
    items: Sequence[Item], images: Images, model: str, side: int | None, progress: Progress
) -> Representation:
    files = matched_files(items, images)
    places = np.array([place for place, (name, _) in enumerate(items) if name in files])
    contents = [images[files[items[place][0]]] for place in places]
    side = side or fitting_side(contents)
    found, readable = image_vectors(contents, model, side, progress)
    if not readable.any():
        raise InputError("None of the images can be read. Save them again as JPEG or PNG.")
    states, vectors = np.full(len(items), State.NO_FILE), np.zeros((len(items), found.shape[1]), np.float32)
    states[places], vectors[places[readable]] = np.where(readable, State.WHOLE, State.UNREADABLE), found
    return Representation(_keys(items), states, vectors, side)
