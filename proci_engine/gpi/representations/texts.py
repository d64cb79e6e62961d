"""Texts as vectors, and new texts from prompts. The model is loaded only for what the cache lacks."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from proci_engine.gpi.representations.vectors import Batches, Vectors, cached_vectors, refuse_too_many, vector_key
from proci_engine.llm.cache import disk_cache
from proci_engine.llm.loading import resident
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.progress import Progress

if TYPE_CHECKING:
    from proci_engine.gpi.representations.text_model import TextModel

Pooling = Literal["both", "last", "mean"]
TEXT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
MAX_TOKENS, WRITTEN_TOKENS = 512, 200
CHARACTERS_A_TOKEN = 4


def text_model(name: str, progress: Progress) -> "TextModel":
    from proci_engine.gpi.representations.text_model import TextModel  # transformers takes seconds to import

    return resident(TextModel, name, progress)


def text_vectors(
    texts: Sequence[str],
    model: str,
    pooling: Pooling,
    max_tokens: int,
    progress: Progress,
    prompts: Sequence[str] | None = None,
) -> tuple[Vectors, NDArray[np.bool_]]:
    """A vector for each text, and a mask of those that were cut short. With `prompts`, each is its prompt's reply."""
    places: dict[tuple[str, str], int] = {}
    sources = [places.setdefault(pair, len(places)) for pair in zip(texts, prompts or [""] * len(texts), strict=True)]
    distinct = list(places)

    def compute(unknown: list[int]) -> Batches:
        reader = text_model(model, progress)
        refuse_too_many(len(texts), 2 * reader.width)
        progress.report(doing, 0.0)
        wanted, asked = zip(*(distinct[place] for place in unknown), strict=True)
        for batch, vectors in reader.states(wanted, asked if prompts else None, max_tokens):
            yield [unknown[row] for row in batch], vectors

    doing = f"Reading {len(distinct):,} texts"
    keys = [vector_key("text", model, max_tokens, *pair) for pair in distinct]
    costs = [1 + min(len(text), CHARACTERS_A_TOKEN * max_tokens) for text, _ in distinct]
    found = cached_vectors(keys, costs, compute, doing, progress)
    half = found.shape[1] // 2
    pooled = {"both": slice(-1), "last": slice(half), "mean": slice(half, -1)}[pooling]
    return found[sources, pooled], found[sources, -1] > 0


def written_texts(prompts: Sequence[str], model: str, max_tokens: int, progress: Progress) -> list[tuple[str, bool]]:
    """Each prompt's greedy reply, and whether the model finished it."""
    if max_tokens < 1:
        raise InputError(f"A text cannot have {max_tokens} tokens. Allow at least one.")
    keys = {prompt: vector_key("written", model, max_tokens, prompt) for prompt in prompts}
    with disk_cache("representations", keys.values()) as cache:
        found = {prompt: json.loads(stored) for prompt, key in keys.items() if (stored := cache.get(key))}
        if unknown := [prompt for prompt in keys if prompt not in found]:
            writer, doing = text_model(model, progress), f"Writing {len(keys):,} texts"
            progress.report(doing, len(found) / len(keys))
            for place, *reply in writer.write(unknown, max_tokens):
                cache[keys[unknown[place]]], found[unknown[place]] = json.dumps(reply), reply
                progress.report(doing, len(found) / len(keys))
    return [(found[prompt][0], found[prompt][1]) for prompt in prompts]
