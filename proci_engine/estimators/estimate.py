"""What every estimator returns."""

from dataclasses import dataclass, field
from typing import Literal

import torch

from proci_engine.data.study import Estimand


@dataclass(frozen=True)
class Population:
    """Whose effect is estimated."""

    estimand: Estimand
    rows: torch.Tensor = field(repr=False)  # a mask over the sample
    description: str
    warnings: tuple[str, ...] = ()
    supported: bool = True  # by overlap
    stands_for: torch.Tensor | None = field(default=None, repr=False)  # rows, itself included; 0 if others stand in
    unresolved_bias: float = 0.0  # roughly what gaps in the covariates could still cause

    @property
    def weights(self) -> torch.Tensor:
        """For every row of the sample, since an effect on the treated draws on the comparison rows too."""
        return torch.ones_like(self.rows, dtype=torch.float64) if self.stands_for is None else self.stands_for

    @property
    def known(self) -> torch.Tensor:
        """A mask of the sample's rows whose outcomes may be compared."""
        return self.weights > 0


@dataclass(frozen=True)
class Estimate:
    value: float
    population: Population
    uncertainty: Literal["interval", "seed spread", "none"] = "none"
    low: float | None = None
    high: float | None = None
    row_effects: torch.Tensor | None = field(default=None, repr=False)
    risks: tuple[float, float] | None = None  # of a binary outcome, without and with treatment
    note: str = ""
    ate: float | None = None  # the averages over all rows and over the treated, whatever the population
    att: float | None = None
    by_seed: tuple[float, ...] = ()  # the value in each training run; their spread is no interval
    setting: str = ""  # what a network chose from its grid

    @property
    def estimand(self) -> Estimand:
        return self.population.estimand

    @property
    def interval(self) -> tuple[float, float]:
        if self.uncertainty != "interval" or self.low is None or self.high is None:
            raise ValueError("this estimate has no interval")
        return self.low, self.high
