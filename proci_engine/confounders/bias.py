"""How far confounders of given strengths move each row's missing outcome, in closed form."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from proci_engine.confounders.draws import Drawn

VARIANCE_CAP = 0.9
LOGISTIC_VARIANCE = math.pi**2 / 3
# Normal noise of variance v flattens a logistic curve by about sqrt(1 + 0.346 v).
FLATTENING = (16 * math.sqrt(3) / (15 * math.pi)) ** 2


@dataclass(frozen=True)
class Rows:
    """What the measured covariates say about some rows."""

    t: torch.Tensor
    propensity: torch.Tensor
    missing_outcome: torch.Tensor  # expected under the other arm, going by covariates alone
    binary: bool
    explainable_variance: float


@dataclass(frozen=True)
class Gaps:
    values: torch.Tensor  # draws by rows: the missing outcome, less what covariates alone predict
    kept: torch.Tensor  # draws: the share of the outcome strengths that the cap lets through
    explained: torch.Tensor  # draws: the variance of the outcome that the confounders account for


def solve_intercept(chances: torch.Tensor, offsets: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """The a for which the sum of chances * expit(a + offsets) over the last axis is `target`."""
    wanted = target.logit()
    intercept = wanted - (chances * offsets).sum(-1)
    low, high = wanted - offsets.amax(-1), wanted - offsets.amin(-1)
    for _ in range(50):
        risks = (intercept[..., None] + offsets).sigmoid()
        weighted = chances * risks
        risk = weighted.sum(-1)
        miss = risk.logit(1e-15) - wanted
        solved = miss.abs() < 1e-5
        if solved.all():
            break
        low, high = torch.where(miss < 0, intercept, low), torch.where(miss > 0, intercept, high)
        newton = intercept - miss * risk * (1 - risk) / (risk - (weighted * risks).sum(-1))
        stepped = torch.where((newton >= low) & (newton <= high), newton, (low + high) / 2)
        intercept = torch.where(solved, intercept, stepped)
    return intercept


def variance(chances: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    return ((chances * values.square()).sum(-1) - (chances * values).sum(-1).square()).clamp(min=0)


def gaps(drawn: Sequence[Drawn], rows: Rows) -> Gaps:
    """Each confounder is treated exactly, with the others as normal noise, so the cost is linear in their number."""
    supports = [each.belief.distribution.support(each.latent) for each in drawn]
    priors = [support.chances for support in supports]
    pulls = [(support.codes @ each.treatment[..., None]).mT for support, each in zip(supports, drawn, strict=True)]
    effects = [(support.codes @ each.outcome[..., None]).mT for support, each in zip(supports, drawn, strict=True)]

    own, other = [], []
    for prior, pull in zip(priors, _flattened(priors, pulls), strict=True):
        treated = (solve_intercept(prior, pull, rows.propensity)[..., None] + pull).sigmoid()
        same_arm = torch.where(rows.t[:, None] == 1, treated, 1 - treated)
        own.append(torch.nn.functional.normalize(prior * same_arm, p=1, dim=2))
        other.append(torch.nn.functional.normalize(prior * (1 - same_arm), p=1, dim=2))

    explained = torch.stack(list(map(variance, own, effects))).sum(0).mean(1)
    kept = (rows.explainable_variance / explained.clamp(min=1e-300)).sqrt().clamp(max=1)
    effects = [effect * kept[:, None, None] for effect in effects]

    if not rows.binary:
        shifts = [((mine - theirs) * effect).sum(2) for mine, theirs, effect in zip(own, other, effects, strict=True)]
        return Gaps(torch.stack(shifts).sum(0), kept, explained * kept**2)
    risk, explained = rows.missing_outcome, torch.zeros_like(kept)
    for mine, theirs, effect in zip(own, other, _flattened(other, effects), strict=True):
        risks = (solve_intercept(theirs, effect, risk)[..., None] + effect).sigmoid()
        risk, explained = (mine * risks).sum(2).clamp(1e-9, 1 - 1e-9), explained + variance(theirs, risks).mean(1)
    return Gaps(risk - rows.missing_outcome, kept, explained)


def _flattened(chances: Sequence[torch.Tensor], offsets: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    variances = torch.stack(list(map(variance, chances, offsets)))
    others = (variances.sum(0) - variances)[..., None]
    return [offset / (1 + FLATTENING * noise).sqrt() for offset, noise in zip(offsets, others, strict=True)]
