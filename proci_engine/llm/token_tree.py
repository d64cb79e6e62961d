"""Next-token logits for many prompts, computing each shared beginning once."""

from collections.abc import Sequence
from typing import Any, Protocol

import torch
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer

Tokens = tuple[int, ...]
ROOT = -1


class Scorer(Protocol):
    def keep_for(self, sequences: Sequence[Tokens]) -> None:
        """Forget whatever will not help with these sequences."""

    def next_logits(self, sequences: Sequence[Tokens]) -> torch.Tensor:
        """One row of logits for the token after each sequence."""


def scorer_for(network: Any) -> Scorer:
    # Sliding windows, recurrent layers and ALiBi all depend on a token's slot, which a tree scrambles.
    full_attention = all(type(layer) is DynamicLayer for layer in DynamicCache(config=network.config).layers)
    rotary = getattr(network.config, "rope_parameters", None) and not getattr(network.config, "alibi", False)
    return TokenTree(network) if full_attention and rotary else OneByOne(network)


class TokenTree:
    """Packs all sequences into one row as a trie, in which a token attends to its ancestors only.

    Unlike a padded batch, this neither copies the prefix's keys and values nor computes padding.
    """

    def __init__(self, network: Any) -> None:
        self._network = network
        self._clear()

    def _clear(self) -> None:
        self._slots: dict[tuple[int, int], int] = {}  # (parent slot, token) -> slot in the cache
        self._logits: dict[int, torch.Tensor] = {}
        self._size = 0
        self._cache: Any = DynamicCache(config=self._network.config)

    def keep_for(self, sequences: Sequence[Tokens]) -> None:
        kept = {ROOT: ROOT}
        for sequence in sequences:
            slot = ROOT
            for token in sequence[:-1]:
                if (slot, token) not in self._slots:
                    break
                slot = self._slots[slot, token]
                kept.setdefault(slot, len(kept) - 1)
        if len(kept) == 1:
            self._clear()
            return
        self._slots = {
            (kept[parent], token): kept[slot] for (parent, token), slot in self._slots.items() if slot in kept
        }
        self._logits, self._size = {}, len(kept) - 1
        index = torch.tensor(list(kept)[1:], device=self._network.device)
        for layer in self._cache.layers:
            layer.keys, layer.values = layer.keys.index_select(2, index), layer.values.index_select(2, index)

    def next_logits(self, sequences: Sequence[Tokens]) -> torch.Tensor:
        try:
            return self._extend(sequences)
        except BaseException:
            self._clear()  # an interrupted pass leaves the layers at different lengths
            raise

    def _extend(self, sequences: Sequence[Tokens]) -> torch.Tensor:
        tokens: list[int] = []
        ancestries: list[list[int]] = []
        ends: list[int] = []
        for sequence in sequences:
            path: list[int] = []
            for depth, token in enumerate(sequence, start=1):
                edge = (path[-1] if path else ROOT, token)
                slot = self._slots.get(edge)
                lost_logits = depth == len(sequence) and slot not in self._logits and (slot or 0) < self._size
                if slot is None or lost_logits:
                    slot = self._size + len(tokens)
                    self._slots.setdefault(edge, slot)
                    tokens.append(token)
                    ancestries.append([*path, slot])
                path.append(slot)
            ends.append(path[-1])
        if tokens:
            self._forward(tokens, ancestries, sorted({end for end in ends if end >= self._size}))
        self._logits = {end: self._logits[end] for end in ends}
        return torch.stack([self._logits[end] for end in ends])

    def _forward(self, tokens: list[int], ancestries: list[list[int]], wanted: list[int]) -> None:
        device, dtype = self._network.device, self._network.dtype
        mask = torch.full((len(tokens), self._size + len(tokens)), torch.finfo(dtype).min, dtype=dtype)
        for row, ancestry in enumerate(ancestries):
            mask[row, ancestry] = 0
        logits = self._network(
            input_ids=torch.tensor([tokens], device=device),
            position_ids=torch.tensor([[len(ancestry) - 1 for ancestry in ancestries]], device=device),
            attention_mask=mask[None, None].to(device),
            cache=self._cache,
            use_cache=True,
            logits_to_keep=torch.tensor(wanted, device=device) - self._size,
        ).logits[0]
        self._logits.update(zip(wanted, logits.float(), strict=True))
        self._size += len(tokens)


class OneByOne:
    """For architectures that a tree would mislead: each sequence has an ordinary cache of its own."""

    def __init__(self, network: Any) -> None:
        self._network = network
        self._caches: dict[Tokens, Any] = {}

    def keep_for(self, sequences: Sequence[Tokens]) -> None:
        self._caches = {}

    def next_logits(self, sequences: Sequence[Tokens]) -> torch.Tensor:
        earlier, self._caches = self._caches, {}
        logits = {}
        for sequence in dict.fromkeys(sequences):
            cache = earlier.pop(sequence[:-1], None)
            fresh = torch.tensor([sequence if cache is None else sequence[-1:]], device=self._network.device)
            output = self._network(input_ids=fresh, cache=cache, use_cache=True, logits_to_keep=1)
            self._caches[sequence], logits[sequence] = output.cache, output.logits[0, -1].float()
        return torch.stack([logits[sequence] for sequence in sequences])
