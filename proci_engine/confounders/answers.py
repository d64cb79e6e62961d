"""Turning option probabilities into directions and ranges."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from proci_engine.confounders.prompts import Question
from proci_engine.confounders.ranges import Range
from proci_engine.llm.interface import LanguageModel
from proci_engine.runtime.progress import Progress

Answer = NDArray[np.float64]  # a question's choices by options

DECIDED_LOG_ODDS = 0.25
SELECTION_LOG_ODDS = 0.2
SUREST = 0.98
DOUBT = 0.6  # models are surer about sizes than they have reason to be, so this share is spread over all options
CENTRAL_QUANTILES = (0.2, 0.8)


def ask(model: LanguageModel, questions: Sequence[Question], progress: Progress) -> list[Answer]:
    replies = iter(model.choose([choice for question in questions for choice in question], progress))
    return [np.array([next(replies) for _ in question]) for question in questions]


def lean_of(answer: Answer) -> float:
    """How much more the model says "up" for those who have a trait than for those who lack it, in log odds.

    Taking the difference cancels its liking for either word, which can be larger than what it knows.
    """
    upward = answer[:, 1].clip(1 - SUREST, SUREST)
    having, lacking = np.log(upward / (1 - upward)).reshape(2, -1).mean(1)
    return float(having - lacking) / 2


def direction_of(*wordings: Answer) -> int:
    """1 or -1 if every wording leans that way, else 0. A wording on its own must lean twice as far."""
    leans, needed = [lean_of(answer) for answer in wordings], DECIDED_LOG_ODDS * (2 if len(wordings) == 1 else 1)
    return (min(leans) >= needed) - (max(leans) <= -needed)


def selection_direction(association: Answer) -> int:
    """1 or -1 if the answer leans that way overall and in each order of its options, else 0."""
    by_order, lean = [lean_of(association[order::2]) for order in (0, 1)], lean_of(association)
    return (min(by_order) > 0 and lean >= SELECTION_LOG_ODDS) - (max(by_order) < 0 and lean <= -SELECTION_LOG_ODDS)


def range_of(answer: Answer, edges: Sequence[float]) -> Range:
    """The central part of the belief, when option i stands for anything between edges i and i + 1."""
    cumulative = np.append(0, np.cumsum(DOUBT / answer.shape[1] + (1 - DOUBT) * answer.mean(0)))
    low, high = np.interp(CENTRAL_QUANTILES, cumulative, edges)
    return Range(low=significant(low), high=significant(high))


def signed(size: Range, direction: int, unit: float = 1.0) -> Range:
    """An undecided direction gives a wide range centred on no effect."""
    low, high = significant(size.low * unit), significant(size.high * unit)
    return Range.between(direction * low, direction * high) if direction else Range(low=-high, high=high)


def significant(value: float) -> float:
    """Two digits: more would claim a precision that no answer has."""
    return float(f"{value:.2g}")
