"""The two models behind a curve: who gets which dose, and the outcome at any dose. Both predict held-out rows."""

from dataclasses import dataclass

import torch

from proci_engine.data.sample import Sample
from proci_engine.estimators.nuisance import HEADLINE_LEARNERS, LARGE_ROWS
from proci_engine.gpi.deconfounder import treatment_terms
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random
from proci_engine.stats.crossfit import cross_fit, make_folds
from proci_engine.stats.features import most_related, standardise
from proci_engine.stats.learners import LARGE_LEARNERS, LEARNERS
from proci_engine.stats.ridge import ridge, with_intercept
from proci_engine.stats.smoothing import density, grid_over, interpolate
from proci_engine.stats.task import Task

MODIFIERS = 10
MARGINAL_ROWS, MARGINAL_POINTS = 2_000, 200
SPREAD_RANGE = 3  # times the usual spread, either way
PENALTY = 3.0


@dataclass(frozen=True)
class DoseModels:
    ratio: torch.Tensor  # how common each row's dose is among all rows, over how common among rows like it
    told: float  # the share of the dose's variation that the covariates predict
    dose_terms: torch.Tensor  # rows by terms, and
    row_terms: torch.Tensor  # likewise: row i's expected outcome at row j's dose is the product of j's and i's

    @property
    def expected(self) -> torch.Tensor:
        return (self.dose_terms * self.row_terms).sum(1)


def fit_dose_models(sample: Sample, seed: int, progress: Progress) -> DoseModels:
    x, everyone = sample.x, torch.ones_like(sample.t, dtype=torch.bool)
    folds = make_folds(sample.t, sample.clusters, Random(seed, "dose folds"))
    learners = LARGE_LEARNERS if len(sample) >= LARGE_ROWS else HEADLINE_LEARNERS

    def predict(target: torch.Tensor, simply: bool = False) -> torch.Tensor:
        offered = {"splines": LEARNERS["splines"]} if simply else learners
        return cross_fit(Task(x, target, False, everyone), [folds], progress, offered).predictions

    progress.report("Modelling who gets which dose")
    score = _normal_scores(sample.t)
    centre = predict(score)
    missed = (score - centre).abs()
    spread = predict(missed, simply=True).clamp(missed.mean() / SPREAD_RANGE, missed.mean() * SPREAD_RANGE)
    ratio = _density_ratio(score, centre, spread * ((score - centre) / spread).std(), Random(seed, "marginal"))

    progress.report("Modelling the outcome at each dose", 0.5)
    doses, train_on = treatment_terms(sample.t), folds[:, None] != folds.unique()

    def slopes(*terms: torch.Tensor) -> torch.Tensor:
        """Folds by features, each fold's fitted on the others. The first term is the dose's own curve."""
        design = with_intercept(torch.cat(terms, 1))
        penalty = design.new_full((design.shape[1], train_on.shape[1]), PENALTY)
        penalty[: 1 + doses.shape[1]] = 1e-6
        return ridge(design, sample.y, train_on, penalty, binary=False).coefficients.T

    rough = slopes(doses, x, centre[:, None])[:, 1 : 1 + doses.shape[1]].mean(0)
    index = standardise(predict(sample.y - doses @ rough)[:, None])
    plain, modifiers = torch.cat([index, centre[:, None], x], 1), most_related(x, sample.y[:, None], MODIFIERS)
    fitted = slopes(doses, doses * index, plain, doses[:, :1] * modifiers)
    level, curve, bend, shift, tilt = fitted.split([1, *[doses.shape[1]] * 2, plain.shape[1], modifiers.shape[1]], 1)

    def own(values: torch.Tensor, by_fold: torch.Tensor) -> torch.Tensor:
        return (values @ by_fold.T).gather(1, folds[:, None])

    on_dose = curve[folds] + bend[folds] * index
    on_dose[:, :1] += own(modifiers, tilt)
    told = 1 - float((score - centre).var() / score.var())
    return DoseModels(ratio, told, with_intercept(doses), torch.cat([level[folds] + own(plain, shift), on_dose], 1))


def _normal_scores(t: torch.Tensor) -> torch.Tensor:
    """A ratio of densities is the same on any scale, and on this one a skewed dose is as easy to model as any."""
    _, level, counts = t.unique(return_inverse=True, return_counts=True)
    return torch.special.ndtri((counts.cumsum(0).double() - counts / 2) / len(t))[level]


def _density_ratio(score: torch.Tensor, centre: torch.Tensor, spread: torch.Tensor, random: Random) -> torch.Tensor:
    shape = density((score - centre) / spread)
    grid, rows = grid_over(score, MARGINAL_POINTS), random.subset(len(score), MARGINAL_ROWS)
    marginal = (interpolate((grid[:, None] - centre[rows]) / spread[rows], *shape) / spread[rows]).mean(1)
    own = interpolate((score - centre) / spread, *shape) / spread
    return interpolate(score, grid, marginal) / own.clamp(min=1e-12)
