"""What a least-squares estimate of an effect owes to each block of its covariates."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Omission:
    shift: float  # of the treatment's coefficient, when the block is left out
    of_treatment: float  # partial R squared, given the other blocks
    of_outcome: float  # the same, given the treatment too


class LeastSquares:
    """One inverse of the joint covariance answers for every block, so no regression is run twice."""

    def __init__(self, x: torch.Tensor, t: torch.Tensor, y: torch.Tensor, weights: torch.Tensor) -> None:
        """The columns of `x` have about unit variance."""
        rows, width = x.shape
        covariance = torch.cov(torch.cat([x.T, t[None], y[None]]), correction=0, aweights=weights)
        # Categories are collinear, and with nearly as many columns as rows each would seem to explain everything.
        covariance.diagonal()[:width] += 1e-7 + (width / rows) ** 3
        covariance.diagonal()[width:] *= 1 + 1e-9
        self._precision, self._ends = torch.linalg.inv(covariance), [width, width + 1]
        self.effect, self._treatment_left, self._outcome_left = self._without([])
        self.variance_per_row = self._outcome_left / self._treatment_left

    def _without(self, block: Sequence[int]) -> tuple[float, float, float]:
        """The coefficient, and the residual variances of treatment and outcome."""
        free = [*block, *self._ends]
        (tt, ty), (_, yy) = torch.linalg.inv(self._precision[free][:, free])[-2:, -2:].tolist()
        return ty / tt, tt, max(yy - ty**2 / tt, 1e-12 * yy)

    def omitting(self, block: Sequence[int]) -> Omission:
        effect, treatment_left, outcome_left = self._without(block)
        return Omission(
            effect - self.effect,
            max(1 - self._treatment_left / treatment_left, 0),
            max(1 - self._outcome_left / outcome_left, 0),
        )
