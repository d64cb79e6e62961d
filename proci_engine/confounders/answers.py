"""Turning option probabilities into directions and ranges."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from proci_engine.confounders.prompts import Question
from proci_engine.confounders.ranges import Range
from proci_engine.llm.interface import LanguageModel
from proci_engine.runtime.progress import Progress

Key = TypeVar("Key")
Answer = NDArray[np.float64]  # wordings by options

DECIDED_LOG_ODDS = 0.75
SUREST = 0.98
CENTRAL_QUANTILES = (0.2, 0.8)


def ask(model: LanguageModel, questions: Mapping[Key, Question], progress: Progress) -> dict[Key, Answer]:
    replies = iter(model.choose([choice for question in questions.values() for choice in question], progress))
    return {key: np.array([next(replies) for _ in question]) for key, question in questions.items()}


def direction_of(answer: Answer) -> int:
    """1 for the second option, -1 for the first, and 0 unless the wordings lean clearly one way."""
    second = answer[:, 1].clip(1 - SUREST, SUREST)
    lean = float(np.log(second / (1 - second)).mean())
    return int(np.sign(lean)) if abs(lean) >= DECIDED_LOG_ODDS else 0


def range_of(answer: Answer, edges: Sequence[float]) -> Range:
    """The central part of the belief, when option i stands for anything between edges i and i + 1."""
    cumulative = np.append(0, np.cumsum(answer.mean(0) + 1e-6))
    low, high = np.interp(CENTRAL_QUANTILES, cumulative, edges)
    return Range(low=significant(low), high=significant(high))


def signed(size: Range, direction: int, unit: float = 1.0) -> Range:
    """An undecided direction gives a wide range centred on no effect."""
    low, high = significant(size.low * unit), significant(size.high * unit)
    return Range.between(direction * low, direction * high) if direction else Range(low=-high, high=high)


def significant(value: float) -> float:
    """Two digits: more would claim a precision that no answer has."""
    return float(f"{value:.2g}")
