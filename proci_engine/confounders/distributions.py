"""The families a confounder can follow, each defined here alone.

Every family is a view of one latent standard normal score, part of which the measured covariates explain.
Tensors have a first axis of draws and a second of rows.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, model_validator

from proci_engine.confounders.ranges import Range
from proci_engine.data.study import Record
from proci_engine.runtime.errors import InputError

QUADRATURE_NODES = 9
MAX_CATEGORIES = 4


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


class Normal(Record):
    family: Literal["normal"] = "normal"
    mean: float = 0.0  # mean and spread only label the values; strengths are per standard deviation
    sd: float = Field(default=1.0, gt=0)

    @property
    def contrasts(self) -> int:
        return 1

    def typical_spread(self) -> float:
        return 1.0

    def support(self, latent: Latent) -> Support:
        nodes, weights = (
            latent.spread.new_tensor(part) for part in np.polynomial.hermite_e.hermegauss(QUADRATURE_NODES)
        )
        # The explained part is the same for all of a row's values, so the row's intercept absorbs it.
        return Support(
            (weights / weights.sum()).expand(*latent.explained.shape, -1), (latent.spread * nodes)[..., None]
        )

    def realise(self, latent: Latent, scores: torch.Tensor) -> torch.Tensor:
        return scores

    def codes(self, values: torch.Tensor) -> torch.Tensor:
        return values[..., None]

    def display(self, values: NDArray[np.float64]) -> NDArray[np.generic]:
        return self.mean + self.sd * values


class Discrete(Record):
    """Cuts the latent score where the table as a whole gets the stated shares."""

    @property
    def names(self) -> tuple[str, ...]:
        raise NotImplementedError

    def cumulative_shares(self, rate_quantile: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    @property
    def contrasts(self) -> int:
        return len(self.names) - 1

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
            cuts = cuts - (miss / slope).clamp(-0.5, 0.5)
        sorted_cuts: torch.Tensor = cuts.sort(1).values
        return sorted_cuts

    def support(self, latent: Latent) -> Support:
        below = torch.special.ndtr(
            (self._cuts(latent)[:, None] - latent.explained[..., None]) / latent.spread[..., None]
        )
        chances = below.diff(dim=2, prepend=torch.zeros_like(below[..., :1]), append=torch.ones_like(below[..., :1]))
        return Support(
            chances, self.codes(torch.arange(len(self.names), device=below.device)).expand(len(below), -1, -1)
        )

    def realise(self, latent: Latent, scores: torch.Tensor) -> torch.Tensor:
        """Category numbers for latent scores, under the first draw."""
        return torch.bucketize(scores, self._cuts(latent)[0]).double()

    def codes(self, values: torch.Tensor) -> torch.Tensor:
        return (values[..., None] == torch.arange(1, len(self.names), device=values.device)).double()

    def display(self, values: NDArray[np.float64]) -> NDArray[np.generic]:
        return np.array(self.names)[values.astype(int)]


class Bernoulli(Discrete):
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


class Categorical(Discrete):
    """Each category after the first has strengths of its own, relative to the first."""

    family: Literal["categorical"] = "categorical"
    levels: tuple[str, ...] = Field(min_length=2, max_length=MAX_CATEGORIES)
    shares: tuple[Annotated[float, Field(gt=0)], ...]

    @model_validator(mode="after")
    def _one_share_each(self) -> Self:
        if not len(self.shares) == len(self.levels) == len(set(self.levels)):
            raise ValueError("categories need different names and one share each")
        return self

    @classmethod
    def from_text(cls, text: str) -> Self:
        try:
            pairs = [part.rsplit(":", 1) for part in text.split(",") if part.strip()]
            return cls(
                levels=[level.strip() for level, _ in pairs], shares=[float(share.strip(" %")) for _, share in pairs]
            )
        except ValueError as error:
            raise InputError(
                f"Those categories cannot be read. Write 2 to {MAX_CATEGORIES} different names with positive shares, "
                "as in 'city: 50, town: 30, country: 20'."
            ) from error

    @property
    def names(self) -> tuple[str, ...]:
        return self.levels

    def cumulative_shares(self, rate_quantile: torch.Tensor) -> torch.Tensor:
        shares = rate_quantile.new_tensor(self.shares)
        return (shares.cumsum(0)[:-1] / shares.sum()).expand(len(rate_quantile), -1)


Distribution = Annotated[Normal | Bernoulli | Categorical, Field(discriminator="family")]
