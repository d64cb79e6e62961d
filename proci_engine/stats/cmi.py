"""Conditional mutual information, as the gain in held-out log-likelihood from knowing one more variable."""

from collections.abc import Mapping
from typing import Any

import torch

from proci_engine.runtime.errors import InputError
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random
from proci_engine.stats.arguments import as_matrices
from proci_engine.stats.crossfit import cross_fit, make_folds
from proci_engine.stats.features import standardise
from proci_engine.stats.learners import SMOOTH_LEARNERS
from proci_engine.stats.task import Learner, Task

MAX_DISCRETE_LEVELS = 10


def cmi(u: Any, v: Any, z: Any, seed: int = 0) -> float:
    """I(U; V | Z) in nats. `u` and `v` are single columns, discrete or continuous."""
    u, v, z = as_matrices(u=u, v=v, z=z)
    if u.shape[1] > 1 or v.shape[1] > 1:
        raise InputError("u and v must each be one column. Measure several columns one at a time.")
    source, target = sorted((u[:, 0], v[:, 0]), key=lambda column: -len(column.unique()))
    return Predictability(target, z, seed, SMOOTH_LEARNERS).gain(source)


class Predictability:
    """How well z predicts a target, fitted once, so that many sources can be measured against it."""

    def __init__(self, target: torch.Tensor, z: torch.Tensor, seed: int, learners: Mapping[str, Learner]) -> None:
        self._target, self._z, self._learners = target, standardise(z), learners
        self._levels = target.unique()
        self._folds = make_folds(target, None, Random(seed, "cmi"))
        self._baseline = self._entropy(self._z)

    def gain(self, source: torch.Tensor) -> float:
        levels = source.unique()
        columns = (source[:, None] == levels[1:]).double() if len(levels) <= MAX_DISCRETE_LEVELS else source[:, None]
        return max(0.0, self._baseline - self._entropy(torch.cat([standardise(columns), self._z], 1)))

    def _entropy(self, x: torch.Tensor) -> float:
        """Up to a constant. A discrete target is a chain of yes/no steps, and a continuous one has normal errors."""
        if len(self._levels) > MAX_DISCRETE_LEVELS:
            everyone = torch.ones_like(self._target, dtype=torch.bool)
            squares = self._losses(Task(x, standardise(self._target), False, everyone))
            return float(squares.mean().clamp(min=1e-12).log()) / 2
        steps = [Task(x, (self._target > level).double(), True, self._target >= level) for level in self._levels[:-1]]
        return sum(float(self._losses(step).sum()) for step in steps) / len(x)

    def _losses(self, task: Task) -> torch.Tensor:
        return task.losses(cross_fit(task, [self._folds], Progress(), self._learners).predictions)
