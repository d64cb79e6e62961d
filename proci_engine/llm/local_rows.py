"""Putting rows to a local model: each is a choice among options, scored on a shared beginning."""

from collections.abc import Iterator, Mapping
from os.path import commonprefix
from typing import TYPE_CHECKING

from proci_engine.llm.interface import Choice, RowQuestion

if TYPE_CHECKING:
    import torch

CHUNK_CHARACTERS = 1_500  # of text not shared with the row before: enough to keep a CPU's matrix units busy
COLDEST = 1e-3


def as_choice(row: RowQuestion) -> Choice:
    """The record goes into the answer, after the question, so that only its own words are computed for each row."""
    *others, last = row.scale.options
    question = f"Read one person's record, then say whether {row.scale.subject} is {', '.join(others)} or {last}."
    return Choice(row.context, question, f"Record: {row.record}. So {row.scale.subject} is", row.scale.options)


def as_reply(row: RowQuestion, log_probabilities: "torch.Tensor") -> list[float]:
    """The distribution that sampling an option at the row's temperature would follow."""
    return row.scale.numbers((log_probabilities / max(row.temperature, COLDEST)).softmax(0).tolist())


def fresh_characters(rows: Mapping[int, RowQuestion]) -> dict[int, int]:
    """How much of each row's prompt is new, in the order that lets neighbours share most."""
    choices = {position: as_choice(row) for position, row in rows.items()}
    prompts = {position: f"{each.context}{each.question}{each.lead}" for position, each in choices.items()}
    fresh, before = {}, ""
    for position in sorted(prompts, key=prompts.__getitem__):
        fresh[position] = len(prompts[position]) - len(commonprefix([before, prompts[position]]))  # noqa: RUF071
        before = prompts[position]
    return fresh


def chunks(rows: Mapping[int, RowQuestion]) -> Iterator[list[int]]:
    chunk, size = [], 0
    for position, fresh in fresh_characters(rows).items():
        chunk.append(position)
        size += fresh
        if size >= CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    yield chunk
