"""The candidate learners. Each predicts every row from models that never saw that row's fold."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from proci_engine.runtime.device import to_numpy, to_tensor
from proci_engine.stats.features import most_related, product_scores, products, spline_blocks
from proci_engine.stats.ridge import SWITCHED_OFF, RidgeFit, relevance_penalty, ridge, with_intercept

PENALTIES = (3000.0, 300.0, 30.0, 3.0)
LOOSE_PENALTY = 10.0
PRICES = (0.0, 0.5, 1.3, 4.0)  # in noise variances, for the intercept, a slope, a curve and a product
MAX_CURVED = 50
FEWEST_NOMINEES, MOST_NOMINEES = 8, 50  # curves, and as many products; more rows can afford more
MIN_BOOSTING_ROWS = 500
LARGE_TASK_ROWS = 10_000


@dataclass(frozen=True)
class Task:
    """Learn `y` from the rows marked `usable`, and predict all the rows of `x`."""

    x: torch.Tensor
    y: torch.Tensor
    binary: bool
    usable: torch.Tensor

    @cached_property
    def relevant(self) -> torch.Tensor:
        """The columns that may be curved or multiplied."""
        centred = (self.y - self.y[self.usable].mean()) * self.usable
        return most_related(self.x, centred[:, None], MAX_CURVED)

    @cached_property
    def curves(self) -> list[torch.Tensor]:
        return spline_blocks(self.relevant, 7 if self.usable.sum() < 1000 else 9)


Learner = Callable[[Task, torch.Tensor], torch.Tensor]
Nominee = tuple[torch.Tensor, torch.Tensor]  # some columns, and a mask of the folds that may use them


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


def _curved(task: Task, folds: torch.Tensor, pairs: bool) -> torch.Tensor:
    """The most promising splines and products of two columns, each kept only as far as it earns its place."""
    train, y = _training_rows(task, folds), task.y[task.usable]
    count = min(max(math.isqrt(len(y)) // 4, FEWEST_NOMINEES), MOST_NOMINEES)
    straight = with_intercept(task.x)
    x = straight[task.usable]
    slopes = ridge(x, y, train, _even_penalty(straight, train, task, LOOSE_PENALTY), task.binary).coefficients
    fitted = x @ slopes
    missed = (y[:, None] - (fitted.sigmoid() if task.binary else fitted)) * train
    curves = _promising_curves(task, missed, count)
    crossed = _promising_products(task, missed, count) if pairs else []

    blocks = [*straight.split(1, 1), *(block for block, _ in curves + crossed)]
    design = torch.cat(blocks, 1)
    groups = torch.cat([folds.new_full((block.shape[1],), group) for group, block in enumerate(blocks)])
    nominated = torch.stack([*[train.any(0)] * straight.shape[1], *(by for _, by in curves + crossed)])[groups]
    penalty = _even_penalty(design, train, task, LOOSE_PENALTY).masked_fill(~nominated, SWITCHED_OFF)
    x = design if task.usable.all() else design[task.usable]  # on a large table a copy takes gigabytes
    guess = torch.nn.functional.pad(slopes, (0, 0, 0, len(penalty) - len(slopes)))
    loose = ridge(x, y, train, penalty, task.binary, first=guess)
    noise = 1.0 if task.binary else min(loss(task, _held_out(task, design, loose, folds)).mean(), y.var())
    counts = folds.new_tensor([1, task.x.shape[1], sum(block.shape[1] for block, _ in curves), len(crossed)])
    price = noise * design.new_tensor(PRICES).repeat_interleave(counts)
    fit = ridge(x, y, train, relevance_penalty(loose, penalty, groups, price), task.binary, loose)
    return _held_out(task, design, fit, folds)


def _nominate(scores: torch.Tensor, count: int) -> list[tuple[int, torch.Tensor]]:
    """Each fold nominates from its own training rows. Returns each nominee's position, and which folds chose it."""
    best = scores.topk(min(count, len(scores)), 0).indices
    nominated = torch.zeros_like(scores, dtype=torch.bool).scatter(0, best, True)
    return [(position, nominated[position]) for position in best.unique().tolist()]


def _promising_curves(task: Task, missed: torch.Tensor, count: int) -> list[Nominee]:
    scores = [(block[task.usable].T @ missed).square().sum(0) for block in task.curves]
    return [(task.curves[position], by) for position, by in _nominate(torch.stack(scores), count)] if scores else []


def _promising_products(task: Task, missed: torch.Tensor, count: int) -> list[Nominee]:
    nominees = _nominate(product_scores(task.relevant[task.usable], missed), count)
    return [(products(task.relevant, by.new_tensor([pair], dtype=torch.long)), by) for pair, by in nominees]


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
            max_iter=200 if large else 30,
            learning_rate=0.15 if large else 0.2,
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
    "splines": partial(_curved, pairs=False),
    "interactions": partial(_curved, pairs=True),
}
LEARNERS: dict[str, Learner] = {**SMOOTH_LEARNERS, "boosting": _boosted}
