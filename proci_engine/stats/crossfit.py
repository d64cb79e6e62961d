"""Cross-fitting, with learners weighted by how well they predict held-out rows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from scipy.optimize import nnls

from proci_engine.runtime.cluster import fit_each
from proci_engine.runtime.device import to_numpy
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random
from proci_engine.stats.learners import LEARNERS
from proci_engine.stats.task import Learner, Task

FOLDS = 5
LEAST_WEIGHT = 0.15
FITTED_ONCE = ("boosting",)  # it costs more than the others together, and is steady enough


@dataclass(frozen=True)
class CrossFit:
    predictions: torch.Tensor  # averaged over the splits
    weights: dict[str, float]


def make_folds(strata: torch.Tensor, clusters: torch.Tensor | None, random: Random, folds: int = FOLDS) -> torch.Tensor:
    """Deal rows, or whole clusters, to folds in the order of `strata`, so that each fold gets its share."""
    if clusters is not None:
        count = int(clusters.max()) + 1
        highest = strata.new_zeros(count).scatter_reduce(0, clusters, strata, "amax", include_self=False)
        return make_folds(highest, None, random, folds)[clusters]
    shuffled = random.permutation(len(strata))
    return shuffled[strata[shuffled].argsort(stable=True)].argsort() % folds


def cross_fit(
    task: Task, splits: Sequence[torch.Tensor], progress: Progress, learners: Mapping[str, Learner] = LEARNERS
) -> CrossFit:
    """The first split sets the weights; later ones refit only the learners that earned any."""

    def predict(wanted: list[tuple[str, torch.Tensor]]) -> dict[str, list[torch.Tensor]]:
        found = defaultdict(list)
        fits = fit_each([partial(learners[name], task, folds) for name, folds in wanted])
        for (name, _), predictions in zip(wanted, fits, strict=True):
            progress.check()
            found[name].append(predictions)
        return found

    first = predict([(name, splits[0]) for name in learners])
    weights = _stacking_weights(task, {name: predictions for name, (predictions,) in first.items()})
    later = predict([(name, folds) for name in weights if name not in FITTED_ONCE for folds in splits[1:]])
    blend = torch.zeros_like(task.y)
    for name, weight in weights.items():
        blend += weight * torch.stack([*first[name], *later[name]]).mean(0)
    return CrossFit(blend, weights)


def _stacking_weights(task: Task, predictions: dict[str, torch.Tensor]) -> dict[str, float]:
    errors = to_numpy((torch.stack(list(predictions.values()), 1) - task.y[:, None])[task.usable])
    errors = errors / max(float(np.linalg.norm(errors)), 1e-300)
    # With the last row pulling the sum towards one, this is least squares on the simplex up to scale.
    weights, _ = nnls(np.vstack([errors, np.ones(errors.shape[1])]), np.append(np.zeros(len(errors)), 1.0))
    weights[weights < LEAST_WEIGHT * weights.sum()] = 0
    return {name: float(weight / weights.sum()) for name, weight in zip(predictions, weights, strict=True) if weight}
