"""A model run on this machine through transformers."""

import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from proci_engine.llm import local_rows
from proci_engine.llm.download import LOAD_OPTIONS, model_folder
from proci_engine.llm.embeddings import SentenceEncoder
from proci_engine.llm.interface import (
    END_OF_LINE,
    Choice,
    Comparison,
    LanguageModel,
    Reply,
    Request,
    RowQuestion,
    Writing,
)
from proci_engine.llm.token_tree import Tokens, scorer_for
from proci_engine.runtime.device import device
from proci_engine.runtime.errors import ModelError
from proci_engine.runtime.memory import explaining_memory
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random

SAMPLED_FROM_TOP = 40


class WeightFirstLinear(torch.nn.Linear):
    """The same product with its factors swapped, which CPU libraries do about twice as fast for a few rows."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        rows = input.reshape(-1, self.in_features)
        output = (self.weight @ rows.T).T.contiguous().view(*input.shape[:-1], self.out_features)
        return output if self.bias is None else output + self.bias


class LocalModel(LanguageModel):
    def __init__(self, name: str, progress: Progress) -> None:
        super().__init__(name)
        folder = model_folder(name, progress)
        self._encoder = SentenceEncoder(progress)
        progress.report(f"Loading {name}")
        self._tokenizer, self._network = _load_chat_model(name, folder)
        self._scorer = scorer_for(self._network)
        self._lock = threading.Lock()
        self._progress = progress
        for module in self._network.modules():
            if isinstance(module, transformers.GradientCheckpointingLayer):
                # One pass takes many seconds on a CPU: too long for Cancel or a click to wait.
                module.register_forward_pre_hook(lambda *_: self._progress.check())

    def answer(self, requests: Sequence[Request], progress: Progress) -> Iterator[tuple[int, Reply]]:
        rows = {i: request for i, request in enumerate(requests) if isinstance(request, RowQuestion)}
        # Rows go a few at a time, so that a stopped run loses little, and memory does not grow with their number.
        for chunk in ([i for i in range(len(requests)) if i not in rows], *local_rows.chunks(rows)):
            if chunk:
                replies = self._answer([requests[i] for i in chunk], progress)
                yield from ((chunk[position], reply) for position, reply in replies.items())

    def _answer(self, requests: Sequence[Request], progress: Progress) -> dict[int, Reply]:
        choices = {i: request for i, request in enumerate(requests) if isinstance(request, Choice)}
        writings = {i: request for i, request in enumerate(requests) if isinstance(request, Writing)}
        rows = {i: request for i, request in enumerate(requests) if isinstance(request, RowQuestion)}
        with explaining_memory(), self._lock, torch.inference_mode():
            self._progress = progress
            self.usage.calls += len(requests)
            replies: dict[int, Reply] = {
                i: self._encoder.likeness(request)
                for i, request in enumerate(requests)
                if isinstance(request, Comparison)
            }
            if choices:
                for i, scores in zip(choices, self._score(list(choices.values())), strict=True):
                    replies[i] = [round(share, 4) for share in scores.softmax(0).tolist()]
            if rows:
                scored = self._score([local_rows.as_choice(row) for row in rows.values()])
                replies.update(zip(rows, map(local_rows.as_reply, rows.values(), scored), strict=True))
            if writings:
                replies.update(zip(writings, self._write(list(writings.values())), strict=True))
        return replies

    def _prompts(self, requests: Sequence[Choice | Writing]) -> list[Tokens]:
        prompts = []
        for request in requests:
            messages = [{"role": "user", "content": f"{request.context}\n\n{request.question}"}]
            text = self._tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
            prompts.append(self._tokens(text + request.lead))
        window = getattr(self._network.config, "max_position_embeddings", None)
        if window and max(map(len, prompts)) + 100 > window:
            raise ModelError(
                f"The study's description is too long for this model, which reads {window} tokens. "
                "Shorten the introduction and descriptions, or choose a model that reads more."
            )
        self.usage.input_tokens += sum(map(len, prompts))
        self._scorer.keep_for(prompts)
        return prompts

    def _tokens(self, text: str) -> Tokens:
        return tuple(self._tokenizer.encode(text, add_special_tokens=False))

    def _score(self, requests: Sequence[Choice]) -> list[torch.Tensor]:
        """Each option's log probability, read as far as the token that sets it apart from the others."""
        steps: list[tuple[int, int, Tokens, int]] = []
        for row, (request, prompt) in enumerate(zip(requests, self._prompts(requests), strict=True)):
            skip = len(self._tokens(request.lead))
            spelled = [self._tokens(f"{request.lead} {option}.".lstrip())[skip:] for option in request.options]
            for column, tokens in enumerate(spelled):
                for depth, token in enumerate(tokens):
                    steps.append((row, column, prompt + tokens[:depth], token))
                    if sum(other[: depth + 1] == tokens[: depth + 1] for other in spelled) == 1:
                        break
        places = {sequence: place for place, sequence in enumerate(dict.fromkeys(step[2] for step in steps))}
        log_probabilities = self._scorer.next_logits(list(places)).log_softmax(1).cpu()
        totals = [torch.zeros(len(request.options)) for request in requests]
        for row, column, sequence, token in steps:
            totals[row][column] += log_probabilities[places[sequence], token]
        return totals

    def _write(self, requests: Sequence[Writing]) -> list[str]:
        """Decode in step. A line that does not end within its budget is dropped, not passed on half-written."""
        prompts = self._prompts(requests)
        randoms = [Random(request.sample, "decoding", request.question) for request in requests]
        written: dict[int, Tokens] = dict.fromkeys(range(len(requests)), ())
        lines = [""] * len(requests)
        ends = {self._tokenizer.eos_token_id, *self._tokenizer.all_special_ids}
        while written:
            logits = self._scorer.next_logits([prompts[row] + tokens for row, tokens in written.items()])
            if not any(written.values()):
                logits[:, self._tokens(":")[-1]] = -torch.inf  # it would open a list on the lines below
            for row, row_logits in zip(list(written), logits, strict=True):
                token = _pick(row_logits, requests[row].temperature, randoms[row])
                written[row] += (token,)
                self.usage.output_tokens += 1
                text = self._tokenizer.decode(written[row], skip_special_tokens=True).lstrip()
                line, *rest = END_OF_LINE.split(text, maxsplit=1)
                if text.endswith(",") and 2 * len(written[row]) > requests[row].max_tokens:
                    line, rest = text[:-1], [","]  # small models ramble, so a late comma will do as an end
                if rest or token in ends:
                    lines[row] = line.strip()
                if rest or token in ends or len(written[row]) >= requests[row].max_tokens:
                    del written[row]
        return lines


def _pick(logits: torch.Tensor, temperature: float, random: Random) -> int:
    if temperature == 0:
        return int(logits.argmax())
    top = logits.topk(SAMPLED_FROM_TOP)
    below = (top.values / temperature).softmax(0).cumsum(0)[:-1] < random.uniform(1)
    return int(top.indices[below.sum()])


def load_causal_model(name: str, folder: Path, dtype: torch.dtype | str) -> tuple[Any, Any]:
    transformers.logging.disable_progress_bar()
    try:
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder)
        with explaining_memory():
            network: Any = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype, **LOAD_OPTIONS)
            return tokenizer, network.to(device()).eval()
    except (OSError, ValueError, RuntimeError) as error:
        raise ModelError(
            f"'{name}' could not be loaded ({str(error).splitlines()[0].strip(' .:')}). "
            "Choose a chat model with safetensors weights that fits in memory."
        ) from error


def _load_chat_model(name: str, folder: Path) -> tuple[Any, Any]:
    on_cpu = device().type == "cpu"
    tokenizer, network = load_causal_model(name, folder, torch.float32 if on_cpu else "auto")
    if not tokenizer.chat_template:
        raise ModelError(f"'{name}' is not a chat model. Choose an instruction-tuned one.")
    for module in network.modules():
        if on_cpu and type(module) is torch.nn.Linear:
            module.__class__ = WeightFirstLinear
    return tokenizer, network
