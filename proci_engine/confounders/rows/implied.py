"""The links to treatment and outcome that a model's answers imply, measured and set beside the covariates' own."""

from dataclasses import dataclass
from statistics import fmean

import torch

from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import MAX_LOG_ODDS, Belief, Confounder, Strength
from proci_engine.confounders.ranges import Range
from proci_engine.runtime.seeds import Random
from proci_engine.stats.ridge import fit_index

ROWS_AN_ARM = 10_000


@dataclass(frozen=True)
class Rival:
    column: str  # the strongest measured covariate
    times: float  # the confounder's strength over that one's, each for a standard deviation of itself


@dataclass(frozen=True)
class Implied:
    confounder: Confounder  # with the measured strengths and shares
    on_treatment: Rival
    on_outcome: Rival


def measure(baseline: Baseline, confounder: Confounder, draws: torch.Tensor) -> Implied:
    """Regressions on the covariates and the imputed column, averaged over the imputations."""
    sample, nuisance, random = baseline.sample, baseline.nuisance, Random(baseline.seed, "implied")
    rows = sample.from_each_arm(ROWS_AN_ARM, random)
    distribution, x, t = confounder.belief.distribution, sample.x[rows], sample.t[rows]
    codes, expected = distribution.codes(draws[:, rows]), nuisance.factual(sample.t)[rows]

    def side(
        target: torch.Tensor, binary: bool, given: torch.Tensor, fitted: torch.Tensor
    ) -> tuple[list[float], Rival]:
        # With the flexible fit as a term, a curve in the covariates is not credited to the confounder.
        terms = torch.cat([given, (fitted.logit() if binary else fitted)[:, None]], 1)
        slopes = torch.stack(
            [fit_index(torch.cat([each, terms], 1), target, binary, 0.1)[: each.shape[1]] for each in codes]
        ).mean(0)
        # Log odds count for little where a row is all but certain, or one skewed covariate would dwarf any confounder.
        weights = fitted * (1 - fitted) if binary else torch.ones_like(fitted)

        def spread(values: torch.Tensor) -> float:
            return float(torch.cov(values, correction=0, aweights=weights).sqrt())

        own = x * fit_index(given, target, binary)[: x.shape[1]]
        spreads = {
            column: spread(own[:, [each.column == column for each in sample.features]].sum(1))
            for column in sample.covariates
        }
        strongest = max(spreads, key=spreads.__getitem__)
        return slopes.tolist(), Rival(strongest, fmean(map(spread, codes @ slopes)) / max(spreads[strongest], 1e-12))

    pulls, on_treatment = side(t, True, x, nuisance.propensity[rows])
    effects, on_outcome = side(sample.y[rows], sample.binary, torch.cat([x, t[:, None]], 1), expected)
    strengths = [
        Strength(
            treatment=Range.exactly(max(-MAX_LOG_ODDS, min(pull, MAX_LOG_ODDS))),
            outcome=Range.exactly(effect),
            treatment_set_by="model",
            outcome_set_by="model",
        )
        for pull, effect in zip(pulls, effects, strict=True)
    ]
    belief = Belief(
        distribution=distribution.as_found(draws),
        strengths=strengths,
        distribution_set_by=confounder.belief.distribution_set_by,
        links_set_by="model",
    )
    return Implied(confounder.model_copy(update={"belief": belief, "scores": None}), on_treatment, on_outcome)
