"""Normal, log-normal and beta. All three hold a value as its normal score, and a strength is per unit of that score."""

from abc import abstractmethod
from typing import ClassVar, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field
from scipy.special import betainc, betaincinv, ndtr

from proci_engine.confounders.families.base import GRADE_SCORES, GRADES, Family, Latent, Support
from proci_engine.llm.interface import Scale
from proci_engine.runtime.device import to_numpy, to_tensor

QUADRATURE_NODES = 9
FARTHEST_SCORE = 6.0
EDGE = 1e-9


class Continuous(Family):
    bounds: ClassVar[tuple[float, float] | None] = None

    @abstractmethod
    def _population(self) -> str:
        """The family and its scale over all rows, for a model that answers in numbers."""

    @abstractmethod
    def display(self, values: NDArray[np.float64]) -> NDArray[np.float64]: ...

    @abstractmethod
    def _scores(self, mean: torch.Tensor, sd: torch.Tensor, uniform: torch.Tensor) -> torch.Tensor:
        """Quantiles of the member of the family that has each row's moments, as scores among all rows."""

    def typical_spread(self) -> float:
        return 1.0

    def subject(self, trait: str, contrast: int) -> str:
        return f"Each standard step towards {trait}"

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

    def sample(self, answers: torch.Tensor, uniform: torch.Tensor) -> torch.Tensor:
        scores = self._scores(answers[:, 0], answers[:, 1], uniform.clamp(EDGE, 1 - EDGE))
        return scores.clamp(-FARTHEST_SCORE, FARTHEST_SCORE)

    def scale(self, name: str, trait: str) -> Scale:
        low, high, *amounts = (
            float(f"{value:.6g}") for value in self.display(np.array([-FARTHEST_SCORE, FARTHEST_SCORE, *GRADE_SCORES]))
        )
        fields = (f"the mean of their {name} ({self._population()}; high means {trait})", "its standard deviation")
        return Scale(f"their degree of {trait}", GRADES, fields, tuple(amounts), self.bounds or (low, high))


class Normal(Continuous):
    label: ClassVar[str] = "An amount"
    family: Literal["normal"] = "normal"
    mean: float = 0.0  # mean and spread only label the values; strengths are per standard deviation
    sd: float = Field(default=1.0, gt=0, title="Standard deviation (one step)")

    def display(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.mean + self.sd * values

    def describe(self, trait: str) -> str:
        return f"An amount (normal). High values mean {trait}; a step is one standard deviation."

    def _population(self) -> str:
        return f"normal; over all rows the mean is {self.mean:g} and the standard deviation {self.sd:g}"

    def _scores(self, mean: torch.Tensor, sd: torch.Tensor, uniform: torch.Tensor) -> torch.Tensor:
        return (mean + sd * torch.special.ndtri(uniform) - self.mean) / self.sd


class LogNormal(Continuous):
    label: ClassVar[str] = "A skewed amount"
    family: Literal["lognormal"] = "lognormal"
    median: float = Field(default=1.0, gt=0)
    step: float = Field(
        default=2.0, gt=1, le=20, title="Factor of one step"
    )  # of a standard deviation of its logarithm

    def display(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.median * self.step**values

    def describe(self, trait: str) -> str:
        return f"A positive amount (log-normal). High values mean {trait}; a step multiplies it by {self.step:g}."

    def _population(self) -> str:
        return f"log-normal, given as amounts and not logarithms; over all rows the median is {self.median:g}"

    def _scores(self, mean: torch.Tensor, sd: torch.Tensor, uniform: torch.Tensor) -> torch.Tensor:
        mean = mean.clamp(min=EDGE * self.median)
        variance = (sd / mean).square().log1p()
        logs = (mean / self.median).log() - variance / 2 + variance.sqrt() * torch.special.ndtri(uniform)
        return logs / float(np.log(self.step))


class Beta(Continuous):
    label: ClassVar[str] = "A share"
    bounds: ClassVar[tuple[float, float] | None] = (0.0, 1.0)
    family: Literal["beta"] = "beta"
    mean: float = Field(default=0.5, ge=0.01, le=0.99)
    concentration: float = Field(default=5.0, ge=1, le=1000)  # the sum of the two shape parameters

    @property
    def _shapes(self) -> tuple[float, float]:
        return self.mean * self.concentration, (1 - self.mean) * self.concentration

    def display(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return betaincinv(*self._shapes, ndtr(values))

    def describe(self, trait: str) -> str:
        middle, above = self.display(np.array([0.0, 1.0]))
        return f"A share (beta). High values mean {trait}; a step takes it from {middle:.0%} to {above:.0%}."

    def _population(self) -> str:
        return f"beta, from 0 to 1; over all rows the mean is {self.mean:g}"

    def _scores(self, mean: torch.Tensor, sd: torch.Tensor, uniform: torch.Tensor) -> torch.Tensor:
        mean = mean.clamp(1e-4, 1 - 1e-4)
        concentration = (mean * (1 - mean) / sd.square() - 1).clamp(0.1, 1e4)
        shares = betaincinv(*map(to_numpy, (mean * concentration, (1 - mean) * concentration, uniform)))
        return torch.special.ndtri(to_tensor(betainc(*self._shapes, shares)))
