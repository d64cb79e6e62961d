"""Bernoulli, categorical, ordinal and Poisson."""

import math
from abc import abstractmethod
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, model_validator
from scipy.special import ndtr, pdtr, pdtrik

from proci_engine.confounders.families.base import GRADE_SCORES, GRADES, ODDS, Family, Latent, Support
from proci_engine.confounders.ranges import Range
from proci_engine.llm.interface import Scale
from proci_engine.runtime.device import to_numpy, to_tensor
from proci_engine.runtime.errors import InputError

MAX_CATEGORIES = 4
MAX_GRADES = 7
MAX_MEAN_COUNT = 20.0
TAIL = 1e-4  # counts rarer than this are merged with the last one kept


def pick(chances: torch.Tensor, uniform: torch.Tensor) -> torch.Tensor:
    """Draws by rows of option numbers, from rows by options of chances."""
    return (chances.cumsum(1)[:, :-1] <= uniform[..., None]).sum(2).double()


def yes_or_no(subject: str) -> Scale:
    return Scale(subject, ODDS, ("the probability that it is false", "the probability that it is true"))


def one_of(subject: str, options: tuple[str, ...]) -> Scale:
    return Scale(subject, options, tuple(f"the probability of '{option}'" for option in options))


class Discrete(Family):
    """Cuts the latent score where the table as a whole gets the stated shares."""

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]: ...

    @abstractmethod
    def cumulative_shares(self, rate_quantile: torch.Tensor) -> torch.Tensor: ...

    def typical_spread(self) -> float:
        return 0.5

    def _cuts(self, latent: Latent) -> torch.Tensor:
        wanted = self.cumulative_shares(latent.rate_quantile)
        cuts, spread = torch.special.ndtri(wanted), latent.spread[..., None]
        for _ in range(20):
            scores = (cuts[:, None] - latent.everyone[..., None]) / spread
            miss = torch.special.ndtr(scores).mean(1) - wanted
            if miss.abs().max() < 1e-5:
                break
            slope = ((-scores.square() / 2).exp() / spread).mean(1) / math.sqrt(2 * math.pi)
            cuts = cuts - (miss / slope.clamp(min=1e-300)).clamp(-0.5, 0.5)
        sorted_cuts: torch.Tensor = cuts.sort(1).values
        return sorted_cuts

    def support(self, latent: Latent) -> Support:
        below = torch.special.ndtr(
            (self._cuts(latent)[:, None] - latent.explained[..., None]) / latent.spread[..., None]
        )
        chances = below.diff(dim=2, prepend=torch.zeros_like(below[..., :1]), append=torch.ones_like(below[..., :1]))
        return Support(chances, self.codes(to_tensor(range(len(self.names)))).expand(len(below), -1, -1))

    def realise(self, latent: Latent, scores: torch.Tensor) -> torch.Tensor:
        return torch.bucketize(scores, self._cuts(latent)[0]).double()

    def display(self, values: NDArray[np.float64]) -> NDArray[np.generic]:
        return np.array(self.names)[values.astype(int)]

    def sample(self, answers: torch.Tensor, uniform: torch.Tensor) -> torch.Tensor:
        return pick(answers, uniform)


class Bernoulli(Discrete):
    label: ClassVar[str] = "Yes or no"
    family: Literal["bernoulli"] = "bernoulli"
    rate: Range = Range(low=0.2, high=0.4)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.rate.low <= 0 or self.rate.high >= 1:
            raise ValueError("a base rate must lie between 0 and 1")
        return self

    @property
    def names(self) -> tuple[str, ...]:
        return ("no", "yes")

    def cumulative_shares(self, rate_quantile: torch.Tensor) -> torch.Tensor:
        return 1 - self.rate.at(rate_quantile)[:, None]

    def describe(self, trait: str) -> str:
        span = " to ".join(dict.fromkeys(f"{end:.0%}" for end in (self.rate.low, self.rate.high)))
        return f"Yes or no (Bernoulli). Yes means {trait}, in {span} of rows."

    def subject(self, trait: str, contrast: int) -> str:
        return f"Having {trait}"

    def as_found(self, values: torch.Tensor) -> Self:
        return self.model_copy(update={"rate": Range.exactly(float(values.mean().clamp(TAIL, 1 - TAIL)))})

    def scale(self, name: str, trait: str) -> Scale:
        return yes_or_no(f"having {trait}")


class Levelled(Discrete):
    most_levels: ClassVar[int]
    levels: tuple[str, ...]
    shares: tuple[Annotated[float, Field(gt=0)], ...]

    @model_validator(mode="after")
    def _one_share_each(self) -> Self:
        if not 2 <= len(self.shares) == len(self.levels) == len(set(self.levels)) <= self.most_levels:
            raise ValueError(f"there must be 2 to {self.most_levels} levels, with different names and one share each")
        return self

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Names without shares get equal ones."""
        try:
            pairs = [part.rsplit(":", 1) if ":" in text else [part, "1"] for part in text.split(",") if part.strip()]
            return cls(
                levels=[level.strip() for level, _ in pairs], shares=[float(share.strip(" %")) for _, share in pairs]
            )
        except ValueError as error:
            raise InputError(
                f"Those categories cannot be read. Write 2 to {cls.most_levels} different names with positive shares, "
                "as in 'city: 50, town: 30, country: 20'."
            ) from error

    @property
    def names(self) -> tuple[str, ...]:
        return self.levels

    def cumulative_shares(self, rate_quantile: torch.Tensor) -> torch.Tensor:
        shares = rate_quantile.new_tensor(self.shares)
        return (shares.cumsum(0)[:-1] / shares.sum()).expand(len(rate_quantile), -1)

    def as_found(self, values: torch.Tensor) -> Self:
        shares = values.flatten().long().bincount(minlength=len(self.levels)) / values.numel()
        return self.model_copy(update={"shares": tuple(shares.clamp(min=TAIL).tolist())})

    def _listing(self) -> str:
        pairs = zip(self.levels, self.shares, strict=True)
        return ", ".join(f"{level} {share / sum(self.shares):.0%}" for level, share in pairs)


class Categorical(Levelled):
    """Each category after the first has strengths of its own, relative to the first."""

    label: ClassVar[str] = "Categories"
    most_levels: ClassVar[int] = MAX_CATEGORIES
    family: Literal["categorical"] = "categorical"

    @property
    def contrasts(self) -> int:
        return len(self.levels) - 1

    def codes(self, values: torch.Tensor) -> torch.Tensor:
        return (values[..., None] == torch.arange(1, len(self.names), device=values.device)).double()

    def describe(self, trait: str) -> str:
        return f"Categories: {self._listing()}."

    def subject(self, trait: str, contrast: int) -> str:
        return f"Compared with {self.levels[0]}, {self.levels[contrast + 1]}"

    def scale(self, name: str, trait: str) -> Scale:
        return one_of(f"their {name}", self.levels)


class Ordinal(Levelled):
    """Levels from lowest to highest. One strength applies to every step up."""

    label: ClassVar[str] = "Grades"
    most_levels: ClassVar[int] = MAX_GRADES
    family: Literal["ordinal"] = "ordinal"
    levels: tuple[str, ...] = ("low", "medium", "high")
    shares: tuple[Annotated[float, Field(gt=0)], ...] = (0.3, 0.4, 0.3)

    def typical_spread(self) -> float:
        return math.sqrt(np.cov(range(len(self.shares)), aweights=self.shares, bias=True))

    def describe(self, trait: str) -> str:
        return f"Grades (ordinal): {self._listing()}. Higher grades mean {trait}."

    def subject(self, trait: str, contrast: int) -> str:
        return f"Each grade towards {trait}"

    def scale(self, name: str, trait: str) -> Scale:
        return one_of(f"their degree of {trait}", self.levels)


class Poisson(Discrete):
    label: ClassVar[str] = "A count"
    family: Literal["poisson"] = "poisson"
    mean: float = Field(default=2.0, ge=0.05, le=MAX_MEAN_COUNT)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(map(str, range(math.ceil(pdtrik(1 - TAIL, self.mean)) + 1)))

    def cumulative_shares(self, rate_quantile: torch.Tensor) -> torch.Tensor:
        return to_tensor(pdtr(range(len(self.names) - 1), self.mean)).expand(len(rate_quantile), -1)

    def typical_spread(self) -> float:
        return math.sqrt(self.mean)

    def display(self, values: NDArray[np.float64]) -> NDArray[np.generic]:
        return values.astype(int)

    def describe(self, trait: str) -> str:
        return f"A count (Poisson), {self.mean:.2g} on average. High counts mean {trait}."

    def subject(self, trait: str, contrast: int) -> str:
        return f"Each extra unit of {trait}"

    def as_found(self, values: torch.Tensor) -> Self:
        return self.model_copy(update={"mean": float(values.mean().clamp(0.05, MAX_MEAN_COUNT))})

    def scale(self, name: str, trait: str) -> Scale:
        amounts = tuple(round(2 * self.mean * share, 4) for share in ndtr(GRADE_SCORES).tolist())
        field = f"their expected count of {name} (Poisson; over all rows the mean is {self.mean:g}; high means {trait})"
        return Scale(f"their degree of {trait}", GRADES, (field,), amounts, (0.0, 10 * self.mean + 10))

    def sample(self, answers: torch.Tensor, uniform: torch.Tensor) -> torch.Tensor:
        rates = to_numpy(answers[:, 0].clamp(min=1e-9))
        return to_tensor(np.ceil(pdtrik(to_numpy(uniform.clamp(1e-9, 1 - 1e-9)), rates)))
