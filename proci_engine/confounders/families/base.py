"""What every family provides.

For the elicited method a family is a view of one latent standard normal score, part of which the measured
covariates explain. For the rows method it is a question, and a way to draw from each row's answer.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import torch
from numpy.typing import NDArray

from proci_engine.data.study import Record
from proci_engine.llm.interface import Scale

GRADES = ("very low", "low", "average", "high", "very high")
ODDS = ("unlikely", "likely")  # a small model asked for yes or no echoes whichever it has read more of
GRADE_SCORES = np.array([-1.4, -0.53, 0.0, 0.53, 1.4])  # the mean of each fifth of a standard normal


@dataclass(frozen=True)
class Latent:
    explained: torch.Tensor  # draws by rows: the part that goes with covariates
    spread: torch.Tensor  # draws by 1: the standard deviation of the rest
    rate_quantile: torch.Tensor  # draws: where in its range a base rate lies
    everyone: torch.Tensor  # like `explained`, over rows that stand for the whole table


@dataclass(frozen=True)
class Support:
    """Possible values, and their chances given the covariates."""

    chances: torch.Tensor  # draws by rows by values
    codes: torch.Tensor  # draws by values by contrasts: what each strength multiplies


class Family(Record):
    """Values are held as category numbers, counts or normal scores; `display` turns them into the family's own."""

    label: ClassVar[str]

    @property
    def contrasts(self) -> int:
        return 1

    def codes(self, values: torch.Tensor) -> torch.Tensor:
        """What each strength multiplies, along a new last axis."""
        return values[..., None]

    @abstractmethod
    def typical_spread(self) -> float:
        """Roughly the standard deviation of a code."""

    @abstractmethod
    def display(self, values: NDArray[np.float64]) -> NDArray[np.generic]: ...

    @abstractmethod
    def describe(self, trait: str) -> str:
        """What the values mean, as a sentence."""

    def as_found(self, values: torch.Tensor) -> Self:
        """The same family, with any shares that it states taken from these values."""
        return self

    @abstractmethod
    def subject(self, trait: str, contrast: int) -> str:
        """The change that a strength refers to, as the start of a sentence."""

    @abstractmethod
    def support(self, latent: Latent) -> Support: ...

    @abstractmethod
    def realise(self, latent: Latent, scores: torch.Tensor) -> torch.Tensor:
        """Values for latent scores, under the first draw."""

    @abstractmethod
    def scale(self, name: str, trait: str) -> Scale:
        """What each row is asked, and the form of its answer."""

    @abstractmethod
    def sample(self, answers: torch.Tensor, uniform: torch.Tensor) -> torch.Tensor:
        """Draws by rows of values, from each row's answer and as many uniform numbers."""
