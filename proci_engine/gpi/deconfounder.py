"""The deconfounder: the one or two numbers in a text or image that bear on the outcome, learnt without each row.

It is never trained to predict the treatment, which a text can give away.
"""

from dataclasses import dataclass, replace
from typing import Literal

import torch
from pydantic import Field

from proci_engine.data.sample import Sample
from proci_engine.data.study import Record
from proci_engine.estimators.grids import Grid
from proci_engine.estimators.networks import outcomes_by_member
from proci_engine.estimators.problem import Problem
from proci_engine.estimators.trainer import Member, train
from proci_engine.gpi.entanglement import is_entangled
from proci_engine.gpi.words import Words
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random
from proci_engine.stats.components import (
    MOST_COMPONENTS,
    Components,
    Prior,
    components,
    likeliest_prior,
    shrunken_slopes,
    unexplained,
)
from proci_engine.stats.crossfit import make_folds
from proci_engine.stats.features import most_related, splines, standardise

Role = Literal["confounder", "treatment"]
FOLDS = 10
DOSE_KNOTS = 6
CLEAR = 2.0  # a log Bayes factor, or standard errors
NETWORK_COVARIATES = 16
BENDS = 3
BATCH_ROWS = 128
SCHEDULE = Grid((), (), (), seeds=1, epochs=60, patience=8, epoch_steps=10)


class Shape(Record):
    """What tuning may change."""

    components: int = Field(default=MOST_COMPONENTS, ge=1, le=1_024)
    network_components: int = Field(default=32, ge=1, le=1_024)
    learning_rate: float = Field(default=0.02, gt=0, le=1)


@dataclass(frozen=True)
class Content:
    """Each row's text or image."""

    vectors: torch.Tensor
    words: Words | None = None


@dataclass(frozen=True)
class Deconfounder:
    features: torch.Tensor  # rows by 1 or 2: what the object adds to the outcome and, if that is clear, to the effect
    parts: Components
    slopes: torch.Tensor  # of the outcome on the components
    prior: Prior
    words: tuple[str, ...]  # those that it uses by themselves
    holds_treatment: bool
    entangled: bool  # with the treatment, so that any effect could be the content's own
    explained: float  # the share of the outcome's remaining variance that it predicts in held-out rows

    @property
    def warnings(self) -> tuple[str, ...]:
        entangled = (
            "The treatment is so bound up with the rest of the content that any effect could be the content's own. "
            "The interval is widened to show that."
        )
        return (entangled,) if self.entangled else ()


def treatment_terms(t: torch.Tensor) -> torch.Tensor:
    """One column for two arms, and a spline for a dose."""
    straight = standardise(t[:, None])
    return torch.cat([straight, splines(straight, DOSE_KNOTS)], 1)


def without_minor_gaps(parts: Components) -> Components:
    """Where the content holds the treatment, its mark swamps the minor components, so their gaps are no confounding."""
    return replace(parts, scores=torch.where(parts.major, parts.scores, parts.within))


def fit_deconfounder(
    content: Content, sample: Sample, role: Role, shape: Shape, folds: int, seed: int, progress: Progress
) -> Deconfounder:
    """Each arm has a head. For a dose, the arms are its lower and upper half."""
    t = sample.t
    given = treatment_terms(t)
    parts = components(content.vectors, given, Random(seed, "components"), shape.components)
    entangled = is_entangled(content.vectors, sample, role == "treatment", seed)
    if holds_treatment := role == "treatment" or entangled:
        parts = without_minor_gaps(parts)
    if given.shape[1] > 1:
        sample = replace(sample, t=(t.argsort(stable=True).argsort() >= len(t) / 2).double())
    fold_of = make_folds(sample.t, sample.clusters, Random(seed, "deconfounder folds"), folds)
    train_on = fold_of[:, None] != torch.arange(folds, device=fold_of.device)
    known, y = torch.cat([given, sample.x], 1), sample.y / sample.y.std()

    def own(by_fold: torch.Tensor) -> torch.Tensor:
        return by_fold.gather(1, fold_of[:, None])[:, 0]

    def straight(singles: torch.Tensor) -> tuple[Prior, torch.Tensor, torch.Tensor, torch.Tensor]:
        """The components' prior and slopes, and in held-out rows the content's part and what is missed."""
        prior = likeliest_prior(parts.within, unexplained(y, torch.cat([known, singles], 1)), sample.clusters)
        wider = replace(prior, variances=torch.cat([prior.variances, y.new_ones(singles.shape[1])]))
        scores = torch.cat([parts.scores, singles], 1)
        slopes, predicted = shrunken_slopes(scores, known, y, train_on, wider)
        return prior, slopes[: len(prior.variances)].mean(1), own(scores @ slopes), y - own(predicted)

    prior, slopes, level, missed = straight(known[:, :0])
    if words := content.words:
        words = words.shared_by(sample.t) if holds_treatment else words
        if (words := words.clearly_adding(y, torch.cat([known, level[:, None]], 1))).names:
            prior, slopes, level, missed = straight(words.columns)

    side, effect = standardise(sample.t[:, None]), torch.zeros_like(y)
    if (varying := likeliest_prior(parts.within, missed * side[:, 0], sample.clusters)).evidence > CLEAR:
        effect = own(parts.scores @ shrunken_slopes(parts.scores * side, known[:, :0], missed, train_on, varying)[0])
        missed = missed - effect * side[:, 0]

    leading = parts.scores[:, : shape.network_components]
    for bend in _bends(standardise(leading[:, parts.major[: leading.shape[1]]]), missed, train_on, fold_of):
        bend = _earned(bend, bend, missed)
        level, missed = level + bend, missed - bend

    covariates = most_related(sample.x, y[:, None], NETWORK_COVARIATES)
    x = torch.cat([leading / leading.square().mean().sqrt(), standardise(level[:, None]), covariates], 1)
    heads = _heads(replace(sample, x=x, y=missed, binary=False), fold_of, shape, seed, progress)
    level = level + _earned(heads.mean(1), heads.mean(1), missed)
    effect = effect + _earned(heads.diff()[:, 0], heads.diff()[:, 0] * side[:, 0], missed)

    # The second stage rescales the deconfounder, so its slopes count only as far as held-out rows bear them out.
    open_level, open_y = unexplained(level, known), unexplained(y, known)
    borne_out = open_level @ open_y / open_level.square().sum().clamp(min=1e-300)
    explained = float(borne_out.clamp(min=0) * (open_level @ open_y).abs() / open_y.square().sum().clamp(min=1e-300))
    features = standardise(torch.stack([level, effect] if effect.any() else [level], 1))
    used = tuple(words.names if words else ())
    return Deconfounder(features, parts, slopes * borne_out, prior, used, holds_treatment, entangled, explained)


def _bends(x: torch.Tensor, missed: torch.Tensor, train_on: torch.Tensor, fold_of: torch.Tensor) -> torch.Tensor:
    """Held-out parabolas along the directions in which the outcome curves most, which a network is slow to find."""
    x, found = x.clamp(-4, 4), x.new_zeros(min(BENDS, x.shape[1]), len(x))
    for fold, rows in enumerate(train_on.T):
        sizes, directions = torch.linalg.eigh((x[rows].T * missed[rows]) @ x[rows] / rows.sum())
        most = sizes.abs().topk(len(found)).indices
        found[:, fold_of == fold] = (((x[fold_of == fold] @ directions[:, most]).square() - 1) * sizes[most] / 2).T
    return found


def _heads(sample: Sample, fold_of: torch.Tensor, shape: Shape, seed: int, progress: Progress) -> torch.Tensor:
    """Rows by arm: what a two-headed network finds that the straight fit missed. Each fold has its own network."""
    problem = replace(Problem.of(sample, seed, SCHEDULE), unseen_by=fold_of)
    members = [Member(shape.learning_rate, 0.0, fold) for fold in range(int(fold_of.max()) + 1)]
    by_member = outcomes_by_member(problem, train(problem, members, BATCH_ROWS, None, progress).weights)
    return (by_member - by_member.mean(2, keepdim=True))[fold_of, :, sample.everyone]


def _earned(feature: torch.Tensor, prediction: torch.Tensor, missed: torch.Tensor) -> torch.Tensor:
    """The feature at the weight that held-out rows give its prediction, or zeros unless that is clearly positive."""
    agreement = prediction * missed
    if agreement.sum() <= CLEAR * agreement.square().sum().sqrt():
        return torch.zeros_like(feature)
    return feature * agreement.sum() / prediction.square().sum()
