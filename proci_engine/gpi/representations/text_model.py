"""A causal language model's final-layer states for a text that it repeats, or wrote."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from proci_engine.gpi.representations.vectors import Batches
from proci_engine.llm.download import model_folder
from proci_engine.llm.local import load_causal_model
from proci_engine.runtime.device import device, quick_precision
from proci_engine.runtime.errors import ModelError
from proci_engine.runtime.progress import Progress

REPEAT = "Repeat the user's message exactly."
SLOT = "PROCISLOT"
BATCH_TOKENS = {"cpu": 1_024, "cuda": 16_384}
WRITTEN_AT_ONCE = 16
Tokens = list[int]


class TextModel:
    def __init__(self, name: str, progress: Progress) -> None:
        folder = model_folder(name, progress)
        progress.report(f"Loading {name}")
        self.tokenizer, self.network = load_causal_model(name, folder, quick_precision())
        self.width: int = self.network.config.get_text_config().hidden_size
        self._window: int = getattr(self.network.config.get_text_config(), "max_position_embeddings", None) or 10**9

    def frame(self, repeating: bool) -> tuple[Tokens, Tokens]:
        """What comes before the user's words, and between them and the reply."""
        if not self.tokenizer.chat_template:
            start = self.tokenizer.bos_token or ""
            whole = f"{start}{REPEAT}\nUser:\n{SLOT}\nReply:\n" if repeating else f"{start}{SLOT}\n"
        else:
            try:
                whole = self._chat([("system", REPEAT), ("user", SLOT)] if repeating else [("user", SLOT)])
            except Exception:  # some templates refuse a system turn, each in its own way
                whole = self._chat([("user", f"{REPEAT}\n{SLOT}")])
        before, between = (self.tokenizer.encode(part, add_special_tokens=False) for part in whole.split(SLOT))
        return before, between

    def _chat(self, turns: list[tuple[str, str]]) -> str:
        messages = [{"role": role, "content": content} for role, content in turns]
        options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        return self.tokenizer.apply_chat_template(messages, **options)

    def tokens(self, texts: Sequence[str]) -> list[Tokens]:
        """A text that spells a control token stays text."""
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return self.tokenizer(list(texts), **options)["input_ids"]

    def states(self, texts: Sequence[str], prompts: Sequence[str] | None, most_tokens: int) -> Batches:
        """For each text: the last token's state, the mean over its tokens, and 1 if it was cut short.

        One pass over prompt and reply gives the states that decoding that reply would, since attention is causal.
        """
        before, between = self.frame(repeating=prompts is None)
        room = min(most_tokens, (self._window - len(before) - len(between)) // 2)
        replies = self.tokens(texts)
        asked = replies if prompts is None else self.tokens(prompts)
        rows = [[*question[:room], *between, *reply[:room]] for question, reply in zip(asked, replies, strict=True)]
        with torch.inference_mode():
            shared = self._pass([before], None).cache if before else None
        for batch in _by_length(rows, BATCH_TOKENS[device().type]):
            with torch.inference_mode():
                hidden = self._pass([rows[row] for row in batch], shared).last_hidden_state.float()
                vectors = []
                for row, states in zip(batch, hidden, strict=True):
                    own = states[: len(rows[row])][-max(1, min(len(replies[row]), room)) :]
                    cut = own.new_tensor([max(len(replies[row]), len(asked[row])) > room])
                    vectors.append(torch.cat([own[-1], own.mean(0), cut]))
            yield batch, torch.stack(vectors)

    def _pass(self, rows: list[Tokens], shared: Any) -> Any:
        """Padding goes on the right, where no real token can see it, so it needs no mask."""
        width = max(map(len, rows))
        ids = torch.tensor([row + row[-1:] * (width - len(row)) for row in rows], device=device())
        if (cache := copy.deepcopy(shared)) is not None:
            cache.reorder_cache(ids.new_zeros(len(rows)))
        return self.network.base_model(input_ids=ids, cache=cache, use_cache=True)

    def write(self, prompts: Sequence[str], most_tokens: int) -> Iterator[tuple[int, str, bool]]:
        """Greedy replies as they finish: position, text, and whether the model ended it itself."""
        before, between = self.frame(repeating=False)
        rows = [[*before, *prompt, *between] for prompt in self.tokens(prompts)]
        if max(map(len, rows)) + most_tokens > self._window:
            raise ModelError(
                f"A prompt and its reply exceed the {self._window:,} tokens that this model reads. Shorten it."
            )
        ends = self.network.generation_config.eos_token_id or self.tokenizer.eos_token_id
        ends = ends if isinstance(ends, list) else [ends]
        order = sorted(range(len(rows)), key=lambda row: len(rows[row]))
        for start in range(0, len(order), WRITTEN_AT_ONCE):
            batch = order[start : start + WRITTEN_AT_ONCE]
            gaps = [len(rows[batch[-1]]) - len(rows[row]) for row in batch]
            ids = torch.tensor([ends[:1] * gap + rows[row] for row, gap in zip(batch, gaps, strict=True)]).to(device())
            mask = torch.arange(ids.shape[1], device=device()) >= ids.new_tensor(gaps)[:, None]
            options = {"max_new_tokens": most_tokens, "eos_token_id": ends, "pad_token_id": ends[0]}
            written = self.network.generate(
                ids, attention_mask=mask.long(), do_sample=False, repetition_penalty=1.0, **options
            )
            for row, reply in zip(batch, written[:, ids.shape[1] :].tolist(), strict=True):
                yield row, self.tokenizer.decode(reply, skip_special_tokens=True).strip(), reply[-1] in ends


def _by_length(rows: Sequence[Tokens], budget: int) -> Iterator[list[int]]:
    """Longest first, so that little is padded, and running out of memory happens at once or never."""
    order, start = sorted(range(len(rows)), key=lambda row: -len(rows[row])), 0
    while start < len(order):
        count = max(1, budget // len(rows[order[start]]))
        yield order[start : start + count]
        start += count
