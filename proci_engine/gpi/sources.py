"""Texts, prompts and image files, for a script that wants the vectors or the texts themselves."""

import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from proci_engine.data.columns import listing
from proci_engine.data.limits import read_file
from proci_engine.data.table import Table
from proci_engine.gpi.representations.images import IMAGE_MODEL, fitting_side, image_vectors
from proci_engine.gpi.representations.texts import (
    MAX_TOKENS,
    TEXT_MODEL,
    WRITTEN_TOKENS,
    Pooling,
    text_vectors,
    written_texts,
)
from proci_engine.gpi.representations.vectors import Vectors
from proci_engine.gpi.settings import Settings
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.progress import Progress

WRITTEN, FINISHED = "generated text", "generated text is complete"


def represent_texts(
    texts: Iterable[str],
    model: str = TEXT_MODEL,
    pooling: Pooling = "both",
    max_tokens: int = MAX_TOKENS,
    prompts: Iterable[str] | None = None,
    progress: Progress | None = None,
) -> Vectors:
    Settings(pooling=pooling, max_tokens=max_tokens)
    given, asked = _filled("texts", texts), None if prompts is None else _filled("prompts", prompts)
    if asked is not None and len(asked) != len(given):
        raise InputError(f"There are {len(given):,} texts and {len(asked):,} prompts. Pass one prompt for each text.")
    vectors, cut = text_vectors(given, model, pooling, max_tokens, progress or Progress(), asked)
    if cut.any():
        warnings.warn(f"Only the start of {cut.sum():,} overlong texts was read, at {_positions(cut)}.", stacklevel=2)
    return vectors


def represent_images(
    paths: Iterable[str | Path], model: str = IMAGE_MODEL, size: int | None = None, progress: Progress | None = None
) -> Vectors:
    Settings(image_size=size)
    files = [Path(paths)] if isinstance(paths, str | Path) else list(map(Path, paths))
    if not (contents := list(map(read_file, files))):
        raise InputError("No images were given. Pass the paths of their files.")
    vectors, readable = image_vectors(contents, model, size or fitting_side(contents), progress or Progress())
    if not readable.all():
        names = [file.name for file, good in zip(files, readable, strict=True) if not good]
        raise InputError(f"{len(names):,} of the images cannot be read: {listing(names)}. Leave them out.")
    return vectors


def generate_texts(
    prompts: Iterable[str], model: str = TEXT_MODEL, max_tokens: int = WRITTEN_TOKENS, progress: Progress | None = None
) -> list[str]:
    return [text for text, _ in written_texts(_filled("prompts", prompts), model, max_tokens, progress or Progress())]


def with_written_texts(table: Table, prompts: str, model: str, max_tokens: int, progress: Progress) -> pd.DataFrame:
    """The table with two more columns. A row without a prompt gets no text."""
    frame = table.frame
    if prompts not in frame or pd.api.types.is_numeric_dtype(frame[prompts]) or frame[prompts].isna().all():
        raise InputError(f"The table has no column of text named '{prompts}'. Choose from: {listing(list(frame), 20)}.")
    if WRITTEN in frame or FINISHED in frame:
        raise InputError(f"The table already has a column '{WRITTEN}'. Rename it, so that it is not lost.")
    asked = frame[prompts].dropna()
    replies = written_texts(list(asked), model, max_tokens, progress)
    return frame.join(pd.DataFrame(replies, asked.index, [WRITTEN, FINISHED]).astype({FINISHED: float}))


def _filled(name: str, texts: Iterable[str]) -> list[str]:
    given = [text.strip() if isinstance(text, str) else "" for text in ([texts] if isinstance(texts, str) else texts)]
    if not given or not all(given):
        empty = np.array([not text for text in given], dtype=bool)
        raise InputError(
            f"{empty.sum():,} of the {len(given):,} {name} are empty, at {_positions(empty)}. Leave them out."
        )
    return given


def _positions(mask: np.ndarray) -> str:
    return f"positions {listing([str(place) for place in np.flatnonzero(mask)], 10) or 'none'}"
