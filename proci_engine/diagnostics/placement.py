"""Where confounders and measured covariates lie on the sensitivity plot."""

import math
from dataclasses import dataclass
from typing import Literal

from proci_engine.confounders.adjustment import adjust
from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.ranges import Range
from proci_engine.diagnostics.sensitivity import bias_bound
from proci_engine.estimators.influence import Influence
from proci_engine.stats.omission import Omission

Standing = Literal["measured", "accepted", "rejected", "undecided"]
MOST = 0.95
ONE_WAY = 0.5  # the mean shift as a share of its typical size, past which a confounder has a direction


@dataclass(frozen=True)
class Place:
    """The contour through it is its bias: for a card what accepting it does, for a covariate the most it could."""

    name: str
    standing: Standing
    of_treatment: float
    of_outcome: float
    bias: float  # its size
    direction: int  # in which adjusting for it moves the estimate; 0 if that could be either


def influence(baseline: Baseline) -> Influence:
    """Comparison rows unlike the treated stay in: with a covariate missing, they would no longer look unlike."""
    population = baseline.population
    weights = population.weights if population.estimand == "att" else baseline.relevance
    return baseline.memo.get("influence", lambda: Influence(baseline.sample, weights))


def covariate_places(baseline: Baseline) -> list[Place]:
    """For each covariate, and each group of near-copies, a hidden confounder as strong. The strongest comes first."""
    return baseline.memo.get("covariate places", lambda: _covariate_places(baseline))


def _covariate_places(baseline: Baseline) -> list[Place]:
    found, bound, places = influence(baseline), bias_bound(baseline), []
    for columns in (*((column,) for column in found.columns), *found.alike()):
        omission, column = found.omitting(columns), " with ".join(columns[:2]) + (" and others" if columns[2:] else "")
        of_treatment, of_outcome = _as_strong_as(omission)
        bias = math.sqrt(found.fit.variance_per_row * of_outcome * of_treatment / (1 - of_treatment))
        direction = -1 if omission.shift > 0 else 1
        places.append(
            Place(column, "measured", bound.share_of_treatment(bias, of_outcome), of_outcome, bias, direction)
        )
    return sorted(places, key=lambda place: -place.bias)


def _as_strong_as(omission: Omission) -> tuple[float, float]:
    """Cinelli and Hazlett's benchmark: holding treatment fixed ties a hidden confounder to the covariate."""
    with_treatment, with_outcome = (min(share, MOST) for share in (omission.of_treatment, omission.of_outcome))
    of_treatment = min(with_treatment / (1 - with_treatment), MOST)
    inflation = (1 + of_treatment) ** 2 / (1 - of_treatment**2)
    return of_treatment, min(inflation * with_outcome / (1 - with_outcome), MOST)


def confounder_place(baseline: Baseline, confounder: Confounder, standing: Standing) -> Place:
    """On its own, at the root mean square of its ranges."""
    bound, adjustment = bias_bound(baseline), adjust(baseline, [confounder])
    of_outcome = min(adjustment.explained / bound.outcome_variance, 1)
    bias, mean = float(adjustment.shifts.square().mean().sqrt()), float(adjustment.shifts.mean())
    direction = (mean > ONE_WAY * bias) - (mean < -ONE_WAY * bias)
    if of_outcome < 1e-12 and any(each.treatment != Range.exactly(0) for each in confounder.belief.strengths):
        # Its link to treatment shows only through a bias, so it is lent a slight effect on the outcome.
        for contrast, strength in enumerate(confounder.belief.strengths):
            slight = 0.01 * baseline.unexplained_spread * (strength.treatment.direction or 1)
            confounder = confounder.with_strength(contrast, "outcome", Range.exactly(slight))
        lent = adjust(baseline, [confounder])
        share = bound.share_of_treatment(
            float(lent.shifts.square().mean().sqrt()), lent.explained / bound.outcome_variance
        )
        return Place(confounder.name, standing, share, 0.0, 0.0, 0)
    share = bound.share_of_treatment(bias, of_outcome) if of_outcome >= 1e-12 else 0.0
    return Place(confounder.name, standing, share, of_outcome, bias, direction)
