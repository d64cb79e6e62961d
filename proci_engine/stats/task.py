"""What a learner is asked to do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch

from proci_engine.stats.features import Spline, fit_splines, most_related

MAX_CURVED = 50
LARGE_TASK_ROWS = 10_000


@dataclass(frozen=True)
class Task:
    """Learn `y` from the rows marked `usable`, and predict all the rows of `x`."""

    x: torch.Tensor
    y: torch.Tensor
    binary: bool
    usable: torch.Tensor

    @cached_property
    def large(self) -> bool:
        return bool(self.usable.sum() > LARGE_TASK_ROWS)

    @cached_property
    def relevant(self) -> torch.Tensor:
        """The columns that may be curved or multiplied."""
        centred = (self.y - self.y[self.usable].mean()) * self.usable
        return most_related(self.x, centred[:, None], MAX_CURVED)

    @cached_property
    def splines(self) -> list[Spline]:
        """Of the relevant columns."""
        return fit_splines(self.relevant, 7 if self.usable.sum() < 1000 else 9)

    def held_out(self, scores: torch.Tensor, folds: torch.Tensor) -> torch.Tensor:
        """Each row's prediction by the model that did not see it. `scores` is rows by folds, in log odds if binary."""
        own = scores.gather(1, folds[:, None])[:, 0]
        return own.sigmoid() if self.binary else own

    def losses(self, predictions: torch.Tensor) -> torch.Tensor:
        """Log loss or squared error of each usable row."""
        y, predicted = self.y[self.usable], predictions[self.usable]
        if not self.binary:
            return (y - predicted) ** 2
        return -torch.where(y == 1, predicted, 1 - predicted).clamp(min=1e-6).log()


Learner = Callable[[Task, torch.Tensor], torch.Tensor]
