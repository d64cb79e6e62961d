"""From the rows that were asked to every row: identical records share an answer, and a regression gives the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from proci_engine.confounders.rows.records import Field, groups
from proci_engine.llm.interface import Scale
from proci_engine.runtime.device import to_tensor
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random
from proci_engine.stats.crossfit import FOLDS, cross_fit
from proci_engine.stats.learners import LEARNERS, SMOOTH_LEARNERS
from proci_engine.stats.task import Task

LEAST_CHANCE = 0.005
COLLAPSED_SHARE = 0.001
BOOSTING_ROWS = 500


@dataclass(frozen=True)
class Extended:
    answers: torch.Tensor  # rows by the scale's fields
    asked: int
    covered: int  # rows whose own record was asked
    fidelity: float | None  # the share of the variance of held-out answers that the surrogate explains
    collapsed: bool


def extend(fields: Sequence[Field], scale: Scale, asked: torch.Tensor, answers: torch.Tensor, seed: int) -> Extended:
    group = to_tensor(groups(fields)).long()
    source = torch.full_like(group, -1).index_put((group[asked],), torch.arange(len(asked), device=group.device))[group]
    covered, everyone, fidelity = source >= 0, answers[source], None
    if not covered.all():
        predicted = _predict(torch.cat([field.features for field in fields], 1), scale, asked, answers, seed)
        main = slice(1) if scale.amounts else slice(None)
        spread, missed = (answers - answers.mean(0))[:, main].square(), (answers - predicted[asked])[:, main].square()
        fidelity = max(0.0, 1 - float(missed.sum() / spread.sum())) if spread.sum() > 1e-12 else 1.0
        if scale.amounts:  # what the surrogate misses is variation between rows, which the draws should keep
            predicted[:, 1:] = (predicted[:, 1:].square() + missed.mean()).sqrt()
        everyone = torch.where(covered[:, None], everyone, predicted)
    return Extended(everyone, len(asked), int(covered.sum()), fidelity, _collapsed(scale, answers))


def _collapsed(scale: Scale, answers: torch.Tensor) -> bool:
    """Nearly all of a draw's variance is luck, and hardly any comes from the row. A rare trait is no collapse."""
    if scale.amounts:
        between, total = answers[:, 0].var(correction=0), ((scale.amounts[-1] - scale.amounts[0]) / 3) ** 2
    else:
        between, total = answers.var(0, correction=0).sum(), 1 - float(answers.mean(0).square().sum())
    return bool(between <= COLLAPSED_SHARE * total + 1e-12)


def _predict(x: torch.Tensor, scale: Scale, asked: torch.Tensor, answers: torch.Tensor, seed: int) -> torch.Tensor:
    """Every prediction comes from folds that left its row out, so those for the asked rows measure the fit."""
    usable = torch.zeros(len(x), dtype=torch.bool, device=x.device).index_fill(0, asked, True)
    random = Random(seed, "surrogate")
    folds = (random.permutation(len(x)) % FOLDS).index_put((asked,), random.permutation(len(asked)) % FOLDS)
    learners = LEARNERS if len(asked) >= BOOSTING_ROWS else SMOOTH_LEARNERS

    def regress(targets: torch.Tensor) -> torch.Tensor:
        spread = x.new_zeros(len(x), targets.shape[1]).index_put((asked,), targets)
        tasks = (Task(x, column, False, usable) for column in spread.T)
        fitted = torch.stack([cross_fit(task, [folds], Progress(), learners).predictions for task in tasks], 1)
        return fitted.clamp(targets.amin(0), targets.amax(0))  # never beyond what the model said of any row

    if scale.amounts:
        return regress(answers)
    # Chances near 0 and 1 bend, which log ratios straighten; but ratios exaggerate answers that are all or nothing.
    logs, later = answers.clamp(min=LEAST_CHANCE).log(), regress(answers[:, 1:])
    ratios = regress(logs[:, 1:] - logs[:, :1])
    candidates = (
        torch.nn.functional.normalize(torch.cat([(1 - later.sum(1, keepdim=True)).clamp(min=0), later], 1), p=1),
        torch.cat([torch.zeros_like(ratios[:, :1]), ratios], 1).softmax(1),
    )
    return min(candidates, key=lambda each: float((each[asked] - answers).square().sum()))
