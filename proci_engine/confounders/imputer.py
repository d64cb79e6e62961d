"""What the review needs from a method of imputation."""

from collections.abc import Sequence
from typing import Protocol

import torch

from proci_engine.confounders.belief import Confounder

IMPUTATIONS = 5


class Imputer(Protocol):
    """Joint draws of U, Y0 and Y1. The first axis of every tensor is the imputation, and the second the row."""

    tested_rows: torch.Tensor

    def confounders(self, accepted: Sequence[Confounder], rows: torch.Tensor) -> dict[str, torch.Tensor]:
        """Each accepted confounder's values in the given rows, by name."""

    def outcomes(self, accepted: Sequence[Confounder], undecided: Sequence[Confounder]) -> torch.Tensor:
        """(Y0, Y1) in the tested rows, along the last axis."""

    def p_value(self, accepted: Sequence[Confounder], undecided: Sequence[Confounder]) -> float:
        """For the hypothesis that (Y0, Y1) is independent of T, given covariates and the accepted confounders."""
