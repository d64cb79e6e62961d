"""The candidate learners. Each predicts every row from models that never saw that row's fold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from proci_engine.runtime.device import to_numpy, to_tensor
from proci_engine.stats.features import most_related, products, splines, standardise
from proci_engine.stats.ridge import ridge_path, with_intercept

PENALTIES = (3000.0, 300.0, 30.0, 3.0)
MAX_PRODUCT_COLUMNS = 12
MAX_SPLINE_COLUMNS = 50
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
    """Log loss or squared error of each usable row. `predictions` may hold several candidates, rows last."""
    y, predicted = task.y[task.usable], predictions[..., task.usable]
    if not task.binary:
        return (y - predicted) ** 2
    return -torch.where(y == 1, predicted, 1 - predicted).clamp(min=1e-6).log()


def _penalised(task: Task, folds: torch.Tensor, curves: bool, pairs: bool) -> torch.Tensor:
    x, y = task.x, task.y
    relevant = partial(most_related, x, torch.where(task.usable, y - y[task.usable].mean(), 0.0)[:, None])
    extras = [x[:, :0]]
    if curves:
        extras.append(splines(relevant(MAX_SPLINE_COLUMNS), 5))
    if pairs:
        extras.append(standardise(products(relevant(MAX_PRODUCT_COLUMNS))))
    design = with_intercept(torch.cat([x, *extras], 1))
    grid = x.new_tensor(PENALTIES[::3] if task.usable.sum() > LARGE_TASK_ROWS else PENALTIES) / (
        10 if task.binary else 1
    )
    penalties = grid[:, None].repeat(1, design.shape[1])
    if curves:
        penalties[:, : x.shape[1] + 1] = grid[-1]  # shrink towards the linear fit, not towards nothing
    penalties[:, 0] = 1e-3 if task.binary else 1e-9
    train = folds[task.usable, None] != torch.arange(int(folds.max()) + 1, device=x.device)
    path = ridge_path(design[task.usable], y[task.usable], train, penalties, task.binary)
    predictions = torch.stack([(design @ fit).gather(1, folds[:, None])[:, 0] for fit in path])
    predictions = predictions.sigmoid() if task.binary else predictions
    return predictions[loss(task, predictions).mean(1).argmin()]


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
        ).fit(x[train], y[train])
        predictions[held] = model.predict_proba(x[held])[:, 1] if task.binary else model.predict(x[held])
    return to_tensor(predictions)


SMOOTH_LEARNERS: dict[str, Learner] = {
    "linear": partial(_penalised, curves=False, pairs=False),
    "splines": partial(_penalised, curves=True, pairs=False),
    "interactions": partial(_penalised, curves=True, pairs=True),
}
LEARNERS: dict[str, Learner] = {**SMOOTH_LEARNERS, "boosting": _boosted}
