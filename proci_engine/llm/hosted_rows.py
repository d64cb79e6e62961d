"""Putting rows to a chat server in numbered mini-batches, and keeping the answers that can be trusted."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from proci_engine.llm.hosted_format import json_format, json_object, unwrapped
from proci_engine.llm.interface import RowQuestion, Scale
from proci_engine.llm.providers import KEY_VARIABLES, ModelSpec

BATCH_ROWS = 20
# The most rows in a batch, and tokens to spare in its reply, which a model that thinks first will need.
ATTEMPTS = ((BATCH_ROWS, 100), (8, 1_000), (3, 2_000), (1, 4_000))
MOST_FUTILE_ROWS = 20
# Ollama's default window is 4,096 tokens, and it cuts a longer prompt without saying so.
WINDOW_TOKENS, PROVIDER_WINDOW_TOKENS = 3_500, 16_000
CHARACTERS_PER_TOKEN = 3  # records are dense with digits

_ROW = json_object(id={"type": "integer"}, values={"type": "array", "items": {"type": "number"}})
RESPONSE_FORMAT = json_format(json_object(rows={"type": "array", "items": _ROW}))
_INNERMOST_OBJECT = re.compile(r"\{[^{}]*\}")


def rule(scale: Scale) -> str:
    if not scale.amounts:
        return f"{len(scale.fields)} numbers that sum to 1"
    return "a mean from {:g} to {:g}".format(*scale.bounds) + " and a positive spread" * (len(scale.fields) - 1)


def prompt_for(batch: Sequence[RowQuestion]) -> str:
    """Ids count from 1 within the batch, so that they say nothing about the file."""
    scale = batch[0].scale
    example = json.dumps({"rows": [{"id": 1, "values": ["..."] * len(scale.fields)}]}).replace('"..."', "...")
    return "\n".join(
        [
            f"{batch[0].context}\n",
            f"For each record below, use the record and what you know of the world to judge this: {scale.subject}.",
            f"Give these numbers, in this order: {'; '.join(scale.fields)}. They must be {rule(scale)}.",
            "Judge each record by itself, and be as uncertain as the record leaves you.\n",
            *(f"id {number}: {row.record}" for number, row in enumerate(batch, start=1)),
            f"\nReply with JSON only, with one entry for each id, in the form {example}.",
        ]
    )


def prompt_tokens(batch: Sequence[RowQuestion]) -> int:
    return len(prompt_for(batch)) // CHARACTERS_PER_TOKEN


def reply_tokens(batch: Sequence[RowQuestion]) -> int:
    return len(batch) * (16 + 8 * len(batch[0].scale.fields))


def batches(rows: Mapping[int, RowQuestion], spec: ModelSpec, most_rows: int = BATCH_ROWS) -> list[list[int]]:
    """Positions of rows that share a question, as many as fit the window with their reply."""
    window = PROVIDER_WINDOW_TOKENS if spec.host in KEY_VARIABLES else WINDOW_TOKENS
    by_question: dict[RowQuestion, list[list[int]]] = defaultdict(lambda: [[]])
    for position, row in rows.items():
        filled = by_question[replace(row, record="")]
        longer = [*(rows[each] for each in filled[-1]), row]
        if filled[-1] and (len(longer) > most_rows or prompt_tokens(longer) + reply_tokens(longer) > window):
            filled.append([])
        filled[-1].append(position)
    return [batch for filled in by_question.values() for batch in filled]


def parse_replies(batch: Sequence[RowQuestion], content: str) -> dict[int, list[float]]:
    """By place in the batch. Entries are read one by one, so that a reply cut short still gives its whole ones."""
    entries = [entry for text in _INNERMOST_OBJECT.findall(unwrapped(content)) if (entry := _entry(text))]
    counts = Counter(number for number, _ in entries)
    if not set(counts) <= set(range(1, len(batch) + 1)):
        return {}  # the model numbered the rows its own way, so no id can be believed
    replies = {}
    for number, values in entries:
        numeric = isinstance(values, list) and all(type(value) is float for value in values)
        if counts[number] == 1 and numeric and (checked := batch[0].scale.checked(values)):
            replies[int(number) - 1] = checked
    return replies


def _entry(text: str) -> tuple[float, Any] | None:
    try:
        entry = json.loads(text, parse_int=float)
        return float(entry["id"]), entry.get("values")
    except (ValueError, KeyError, TypeError):
        return None
