"""Ridge regressions on the columns as they are, or with their most promising splines and products."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch

from proci_engine.runtime.seeds import Random
from proci_engine.stats.features import product_scores, products
from proci_engine.stats.ridge import (
    ROWS_AT_ONCE,
    SWITCHED_OFF,
    design_precision,
    predict,
    relevance_penalty,
    ridge,
    with_intercept,
)
from proci_engine.stats.task import Task

PENALTIES = (3000.0, 300.0, 30.0, 3.0)
LOOSE_PENALTY = 10.0
PRICES = (0.0, 0.5, 1.3, 4.0)  # in noise variances, for the intercept, a slope, a curve and a product
FEWEST_NOMINEES, MOST_NOMINEES = 8, 50  # curves, and as many products; more rows can afford more
# Among many rows a term that matters is plain to see, and carrying the idle ones would take most of the time.
CLEAR_CURVE, CLEAR_PRODUCT = 2.0, 2.5  # standard deviations above chance
SCREENED_ROWS = 200_000


@dataclass(frozen=True)
class Nominee:
    columns: Callable[
        [torch.Tensor], torch.Tensor
    ]  # from the relevant ones, only when needed: all would take gigabytes
    width: int
    folds: torch.Tensor  # a mask of those that may use it


def _training_rows(folds: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    return folds[rows, None] != torch.arange(int(folds.max()) + 1, device=folds.device)


def _even_penalty(width: int, train: torch.Tensor, task: Task, weight: float) -> torch.Tensor:
    penalty = task.y.new_full((width, train.shape[1]), weight / (10 if task.binary else 1))
    penalty[0] = 1e-3 if task.binary else 1e-9
    return penalty


def linear(task: Task, folds: torch.Tensor) -> torch.Tensor:
    design, train = with_intercept(task.x), _training_rows(folds, task.usable)
    x, y, fit, candidates = design[task.usable], task.y[task.usable], None, []
    for weight in PENALTIES:
        fit = ridge(x, y, train, _even_penalty(x.shape[1], train, task, weight), task.binary, fit)
        candidates.append(task.held_out(design @ fit.coefficients, folds))
    return min(candidates, key=lambda predictions: float(task.losses(predictions).mean()))


def curved(task: Task, folds: torch.Tensor, pairs: bool) -> torch.Tensor:
    return task.held_out(curved_scores(task, folds, pairs), folds)


def curved_scores(task: Task, folds: torch.Tensor, pairs: bool) -> torch.Tensor:
    """Rows by folds. Each nominee is kept only as far as it earns its place."""
    slopes, curves, crossed = _screen(task, folds, pairs)
    # The usable rows come first and fold by fold, so that neither they nor a fold need a copy of their own.
    order = folds.masked_fill(~task.usable, int(folds.max()) + 1).argsort(stable=True)
    design, used, places = _design(task, curves + crossed, order), order[: int(task.usable.sum())], order.argsort()
    x, y, train = design[: len(used)], task.y[used], _training_rows(folds, used)

    groups = torch.repeat_interleave(folds.new_tensor([1] * len(slopes) + [each.width for each in curves + crossed]))
    nominated = torch.stack([train.any(0)] * len(slopes) + [each.folds for each in curves + crossed])[groups]
    penalty = _even_penalty(len(groups), train, task, LOOSE_PENALTY).masked_fill(~nominated, SWITCHED_OFF)
    guess = torch.nn.functional.pad(slopes, (0, 0, 0, len(penalty) - len(slopes)))
    loose = ridge(x, y, train, penalty, task.binary, first=guess)
    noise: torch.Tensor | float = 1.0
    if not task.binary:
        noise = min(task.losses(task.held_out(predict(design, loose.coefficients)[places], folds)).mean(), y.var())
    counts = folds.new_tensor([1, task.x.shape[1], sum(each.width for each in curves), len(crossed)])
    price = noise * y.new_tensor(PRICES).repeat_interleave(counts)
    fit = ridge(x, y, train, relevance_penalty(loose, penalty, groups, price), task.binary, loose)
    return predict(design, fit.coefficients)[places]


def _design(task: Task, nominees: list[Nominee], order: torch.Tensor) -> torch.Tensor:
    widths = [1, task.x.shape[1], *(each.width for each in nominees)]
    turned = order.new_empty(sum(widths), len(order), dtype=design_precision(len(order)))
    ones, straight, *parts = turned.split(widths)
    ones.fill_(1)
    _turn(task.x, order, straight)
    same = task.relevant is task.x
    relevant = (straight if same else _turn(task.relevant, order, turned.new_empty(task.relevant.shape[::-1]))).T
    for part, nominee in zip(parts, nominees, strict=True):
        part.copy_(nominee.columns(relevant).T)
    return turned.T


def _turn(x: torch.Tensor, rows: torch.Tensor, turned: torch.Tensor) -> torch.Tensor:
    """Fill it with the columns by these rows, a piece at a time, which is several times as fast as all at once."""
    for part, piece in zip(turned.split(ROWS_AT_ONCE, 1), rows.split(ROWS_AT_ONCE), strict=True):
        part.copy_(x[piece].T)
    return turned


def _screen(task: Task, folds: torch.Tensor, pairs: bool) -> tuple[torch.Tensor, list[Nominee], list[Nominee]]:
    """Each fold's straight slopes, then the curves and the products that go most with what those miss."""
    rows = task.usable.nonzero()[:, 0]
    if len(rows) > SCREENED_ROWS:
        rows = rows[Random(0, "screened").subset(len(rows), SCREENED_ROWS)]
    x, y, train = with_intercept(task.x[rows]), task.y[rows], _training_rows(folds, rows)
    slopes = ridge(x, y, train, _even_penalty(x.shape[1], train, task, LOOSE_PENALTY), task.binary).coefficients
    missed = (y[:, None] - ((x @ slopes).sigmoid() if task.binary else x @ slopes)) * train
    count, relevant = min(max(math.isqrt(len(y)) // 4, FEWEST_NOMINEES), MOST_NOMINEES), task.relevant[rows]
    crossed = _promising_products(task, relevant, missed, count) if pairs else []
    return slopes, _promising_curves(task, relevant, missed, count), crossed


def _nominate(scores: torch.Tensor, count: int, least: torch.Tensor | float | None) -> list[tuple[int, torch.Tensor]]:
    """Each fold nominates from its own training rows. Returns each nominee's position, and which folds chose it."""
    best = scores.topk(min(count, len(scores)), 0).indices
    nominated = torch.zeros_like(scores, dtype=torch.bool).scatter(0, best, True)
    nominated = nominated if least is None else nominated & (scores > least)
    return [(position, nominated[position]) for position in nominated.any(1).nonzero()[:, 0].tolist()]


def _promising_curves(task: Task, relevant: torch.Tensor, missed: torch.Tensor, count: int) -> list[Nominee]:
    if not (splines := task.splines):
        return []
    scores = torch.stack([(spline(relevant).T @ missed).square().sum(0) for spline in splines])
    freedom = missed.new_tensor([[spline.width] for spline in splines])
    least = (freedom + CLEAR_CURVE * (2 * freedom).sqrt()) * missed.square().sum(0) if task.large else None
    return [Nominee(splines[position], splines[position].width, by) for position, by in _nominate(scores, count, least)]


def _promising_products(task: Task, relevant: torch.Tensor, missed: torch.Tensor, count: int) -> list[Nominee]:
    return [
        Nominee(partial(products, pairs=by.new_tensor([pair], dtype=torch.long)), 1, by)
        for pair, by in _nominate(product_scores(relevant, missed), count, CLEAR_PRODUCT if task.large else None)
    ]
