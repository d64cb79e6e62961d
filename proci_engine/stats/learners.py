"""The candidate learners. Each predicts every row from models that never saw that row's fold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from proci_engine.runtime.device import to_numpy, to_tensor
from proci_engine.stats.features import most_related, spline_blocks, standardise
from proci_engine.stats.ridge import SWITCHED_OFF, RidgeFit, relevance_penalty, ridge, with_intercept

PENALTIES = (3000.0, 300.0, 30.0, 3.0)
LOOSE_PENALTY = 10.0
PRICES = (0.0, 0.5, 1.3, 4.0)  # in noise variances, for the intercept, a slope, a curve and a product
MAX_CURVED = 50
PRODUCTS = 20
MIN_BOOSTING_ROWS = 200
LARGE_TASK_ROWS = 10_000


@dataclass(frozen=True)
class Task:
    """Learn `y` from the rows marked `usable`, and predict all the rows of `x`."""

    x: torch.Tensor
    y: torch.Tensor
    binary: bool
    usable: torch.Tensor


Learner = Callable[[Task, torch.Tensor], torch.Tensor]


def loss(task: Task, predictions: torch.Tensor) -> torch.Tensor:
    """Log loss or squared error of each usable row."""
    y, predicted = task.y[task.usable], predictions[task.usable]
    if not task.binary:
        return (y - predicted) ** 2
    return -torch.where(y == 1, predicted, 1 - predicted).clamp(min=1e-6).log()


def _training_rows(task: Task, folds: torch.Tensor) -> torch.Tensor:
    return folds[task.usable, None] != torch.arange(int(folds.max()) + 1, device=folds.device)


def _even_penalty(design: torch.Tensor, train: torch.Tensor, task: Task, weight: float) -> torch.Tensor:
    penalty = design.new_full((design.shape[1], train.shape[1]), weight / (10 if task.binary else 1))
    penalty[0] = 1e-3 if task.binary else 1e-9
    return penalty


def _held_out(task: Task, design: torch.Tensor, fit: RidgeFit, folds: torch.Tensor) -> torch.Tensor:
    predictions = (design @ fit.coefficients).gather(1, folds[:, None])[:, 0]
    return predictions.sigmoid() if task.binary else predictions


def _linear(task: Task, folds: torch.Tensor) -> torch.Tensor:
    design, train = with_intercept(task.x), _training_rows(task, folds)
    x, y, fit, candidates = design[task.usable], task.y[task.usable], None, []
    for weight in PENALTIES:
        fit = ridge(x, y, train, _even_penalty(design, train, task, weight), task.binary, fit)
        candidates.append(_held_out(task, design, fit, folds))
    return min(candidates, key=lambda predictions: float(loss(task, predictions).mean()))


def _curved(task: Task, folds: torch.Tensor, pairs: int) -> torch.Tensor:
    """Splines, and the `pairs` most promising products of two columns, each kept only as far as it earns its place."""
    train, y = _training_rows(task, folds), task.y[task.usable]
    centred = y - y.mean()
    relevant = most_related(task.x, torch.zeros_like(task.y).masked_scatter(task.usable, centred)[:, None], MAX_CURVED)
    curves = spline_blocks(relevant, 7 if len(y) < 1000 else 9)
    crossed, nominated = _promising_products(relevant.clamp(-4, 4), task.usable, centred[:, None] * train, pairs)
    blocks = [*with_intercept(task.x).split(1, 1), *curves, *crossed.T[..., None]]
    design = torch.cat(blocks, 1)
    groups = torch.cat([folds.new_full((block.shape[1],), group) for group, block in enumerate(blocks)])

    penalty = _even_penalty(design, train, task, LOOSE_PENALTY)
    penalty[len(penalty) - len(nominated) :][~nominated] = SWITCHED_OFF
    x = design[task.usable]
    loose = ridge(x, y, train, penalty, task.binary)
    noise = 1.0 if task.binary else min(loss(task, _held_out(task, design, loose, folds)).mean(), centred.var())
    counts = folds.new_tensor([1, task.x.shape[1], sum(block.shape[1] for block in curves), len(nominated)])
    price = noise * design.new_tensor(PRICES).repeat_interleave(counts)
    fit = ridge(x, y, train, relevance_penalty(loose, penalty, groups, price), task.binary, loose)
    return _held_out(task, design, fit, folds)


def _promising_products(
    x: torch.Tensor, usable: torch.Tensor, targets: torch.Tensor, count: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """Each fold nominates from its own training rows. Returns all nominees, and a mask of them by folds."""
    left, right = torch.triu_indices(x.shape[1], x.shape[1] if count else 0, 1, device=x.device)
    seen = x[usable] - x[usable].mean(0)
    scores = torch.stack([(seen.T @ (seen * target[:, None]))[left, right].abs() for target in targets.T], 1)
    nominated = torch.zeros_like(scores, dtype=torch.bool).scatter(
        0, scores.topk(min(count, len(left)), 0).indices, True
    )
    wanted = nominated.any(1)
    return standardise(x[:, left[wanted]] * x[:, right[wanted]]), nominated[wanted]


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _boosted(task: Task, folds: torch.Tensor) -> torch.Tensor:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    x, y, usable, fold_of = (to_numpy(values) for values in (task.x, task.y, task.usable, folds))
    predictions = np.empty(len(y))
    large = usable.sum() > LARGE_TASK_ROWS
    for fold in np.unique(fold_of):
        held, train = fold_of == fold, usable & (fold_of != fold)
        if train.sum() < MIN_BOOSTING_ROWS or (y[train] != np.median(y[train])).sum() < 10:
            predictions[held] = y[train].mean()
            continue
        model = (HistGradientBoostingClassifier if task.binary else HistGradientBoostingRegressor)(
            max_iter=200 if large else 40,
            learning_rate=0.15,
            max_leaf_nodes=16 if large else 6,
            max_bins=255 if large else 63,
            l2_regularization=1.0,
            early_stopping=bool(large),
            n_iter_no_change=5,
            random_state=0,
        )
        # On a small table threads only wait for each other, and very long when another library has its own pool.
        with _thread_pools().limit(limits=None if large else 1, user_api="openmp"):
            model.fit(x[train], y[train])
            predictions[held] = model.predict_proba(x[held])[:, 1] if task.binary else model.predict(x[held])
    return to_tensor(predictions)


SMOOTH_LEARNERS: dict[str, Learner] = {
    "linear": _linear,
    "splines": partial(_curved, pairs=0),
    "interactions": partial(_curved, pairs=PRODUCTS),
}
LEARNERS: dict[str, Learner] = {**SMOOTH_LEARNERS, "boosting": _boosted}
