"""Likeness in meaning, from a small sentence encoder. Small chat models judge it poorly."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer, logging

from proci_engine.llm.download import LOAD_OPTIONS, model_folder
from proci_engine.llm.interface import Comparison
from proci_engine.runtime.device import device
from proci_engine.runtime.progress import Progress

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
BATCH_TEXTS = 32


class SentenceEncoder:
    def __init__(self, progress: Progress) -> None:
        logging.disable_progress_bar()
        folder = model_folder(ENCODER, progress)
        self._tokenizer: Any = AutoTokenizer.from_pretrained(folder)
        self._network: Any = AutoModel.from_pretrained(folder, **LOAD_OPTIONS).to(device())
        self._vectors: dict[str, torch.Tensor] = {}

    def likeness(self, request: Comparison) -> list[float]:
        if fresh := [text for text in (request.phrase, *request.known) if text not in self._vectors]:
            self._vectors.update(zip(fresh, self._embed(fresh), strict=True))
        phrase = self._vectors[request.phrase]
        return [round(float((phrase @ self._vectors[text]).clamp(0, 1)), 4) for text in request.known]

    def embed(self, texts: Sequence[str], progress: Progress) -> torch.Tensor:
        order, batches = sorted(range(len(texts)), key=lambda place: len(texts[place])), []
        for start in range(0, len(order), BATCH_TEXTS):
            progress.report(f"Embedding {len(texts):,} texts", start / len(order))
            batches.append(self._embed([texts[place] for place in order[start : start + BATCH_TEXTS]]))
        return torch.cat(batches)[torch.tensor(order).argsort()]

    @torch.inference_mode()
    def _embed(self, texts: list[str]) -> torch.Tensor:
        batch = self._tokenizer(texts, padding=True, truncation=True, max_length=256, return_tensors="pt")
        batch = batch.to(self._network.device)
        summed = (self._network(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1)
        return torch.nn.functional.normalize(summed, dim=1)
