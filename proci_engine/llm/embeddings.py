"""Likeness in meaning, from a small sentence encoder. Small chat models judge it poorly."""

from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

from proci_engine.llm.download import LOAD_OPTIONS, model_folder
from proci_engine.llm.interface import Comparison
from proci_engine.runtime.device import device
from proci_engine.runtime.progress import Progress

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class SentenceEncoder:
    def __init__(self, progress: Progress) -> None:
        folder = model_folder(ENCODER, progress)
        self._tokenizer: Any = AutoTokenizer.from_pretrained(folder)
        self._network: Any = AutoModel.from_pretrained(folder, **LOAD_OPTIONS).to(device())
        self._vectors: dict[str, torch.Tensor] = {}

    def likeness(self, request: Comparison) -> list[float]:
        self._embed([text for text in (request.phrase, *request.known) if text not in self._vectors])
        phrase = self._vectors[request.phrase]
        return [round(float((phrase @ self._vectors[text]).clamp(0, 1)), 4) for text in request.known]

    @torch.inference_mode()
    def _embed(self, texts: list[str]) -> None:
        if texts:
            batch = self._tokenizer(texts, padding=True, truncation=True, max_length=128, return_tensors="pt")
            batch = batch.to(self._network.device)
            summed = (self._network(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1)
            self._vectors.update(zip(texts, torch.nn.functional.normalize(summed, dim=1), strict=True))
