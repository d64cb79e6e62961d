"""Gaps in covariates, where they would bias the estimate.

A row that lacks a confounder's value is still confounded by it. Rows that have the value then stand in for it, which
is right whether or not the value was known when treatment was chosen, and even if gaps depend on the value itself.
"""

import math
from dataclasses import dataclass, replace

import torch

from proci_engine.data.columns import listing
from proci_engine.data.sample import Sample
from proci_engine.estimators.estimate import Population
from proci_engine.estimators.influence import Influence
from proci_engine.runtime.device import to_tensor
from proci_engine.stats.ridge import fit_index

WORTHWHILE = 0.9  # setting rows aside must cut the expected squared error to this share
BIAS_WEIGHT = 3  # a bias is worse than as much noise, since the interval can allow for it only roughly
WORTH_SAYING, CLEAR = 0.5, 2.5  # standard errors
MOST_STOOD_FOR = 20


@dataclass(frozen=True)
class Gaps:
    known: torch.Tensor  # a mask of the rows whose outcomes are compared
    columns: tuple[str, ...] = ()  # the others lack one of these
    bias: float = 0.0  # roughly what the remaining gaps could cause
    unresolved: tuple[str, ...] = ()  # the columns to which much of that is due


def weigh_gaps(sample: Sample) -> Gaps:
    """Set aside the gaps of the columns that matter most, for as long as that removes more bias than it adds noise."""
    known = torch.ones_like(sample.t, dtype=torch.bool)
    empty = sample.frame[list(dict.fromkeys(sample.study.covariates))].isna()
    if not empty.any(axis=None):
        return Gaps(known)
    influence = Influence(sample, known.double())
    lacking = {name: to_tensor(empty[name]).bool() for name in influence.columns if empty[name].any()}
    per_row, fit = {name: _bias_of_a_gap(influence, name, rows) for name, rows in lacking.items()}, influence.fit

    def biases(among: torch.Tensor) -> dict[str, float]:
        return {name: per_row[name] * int((rows & among).sum()) / int(among.sum()) for name, rows in lacking.items()}

    def option(among: torch.Tensor, columns: tuple[str, ...]) -> tuple[float, Gaps]:
        each, variance = biases(among), fit.variance_per_row / int(among.sum())
        bias = max(abs(sum(each.values())), math.hypot(*each.values()))
        unresolved = tuple(name for name, own in each.items() if own**2 > WORTH_SAYING**2 * variance)
        return BIAS_WEIGHT * bias**2 + variance, Gaps(among, columns, bias, unresolved)

    (least, best), columns = option(known, ()), tuple[str, ...]()
    for name, _ in sorted(biases(known).items(), key=lambda pair: -abs(pair[1])):
        if sample.can_compare(fewer := known & ~lacking[name]):
            known, columns = fewer, (*columns, name)
            error, gaps = option(known, columns)
            if error < WORTHWHILE * least:
                least, best = error, gaps
            if fit.variance_per_row / int(known.sum()) > least:
                break
    return best


def _bias_of_a_gap(influence: Influence, column: str, lacking: torch.Tensor) -> float:
    """Gaps are taken to be as confounded as the values seen, unless their own rows show that they are more so."""
    omission, seen, rows = influence.omitting([column]), float((~lacking).double().mean()), len(influence.rows)
    doubt = math.sqrt(influence.fit.variance_per_row * omission.of_outcome / rows)  # large if few values are seen
    bias = math.copysign(math.hypot(omission.shift, doubt), omission.shift) / seen
    excess, error = influence.excess_among(lacking)
    hides_more = omission.of_outcome * rows > CLEAR**2 and abs(excess) > max(CLEAR * error, abs(bias))
    return excess if hides_more else bias


def allowing_for(gaps: Gaps, sample: Sample, population: Population) -> Population:
    """The same population, in which a known row counts for more the more rows like it have gaps."""
    unresolved = [
        f"Rows that lack '{name}' ({sample.frame[name].isna().mean():.0%}) are not adjusted for it, which may bias the "
        "estimate. The interval makes only a rough allowance for that."
        for name in gaps.unresolved
    ]
    population = replace(population, unresolved_bias=gaps.bias, warnings=(*population.warnings, *unresolved))
    if not gaps.columns:
        return population
    x = sample.x[:, [feature.column not in gaps.columns for feature in sample.features]]
    members, known = population.rows, gaps.known.double()
    score = (x - x[members].mean(0)) @ fit_index(x[members], known[members], binary=True, penalty=10.0)
    odds_of_gap = (-score).exp()
    odds_of_gap = odds_of_gap * (1 - known)[members].sum() / (odds_of_gap * known)[members].sum().clamp(min=1e-300)
    names = listing([f"'{name}'" for name in gaps.columns])
    warning = (
        f"Gaps in {names} would bias the estimate, so similar rows without gaps stand in for the "
        f"{int((~gaps.known).sum()):,} that have them. If a gap means something, such as 'none', write that instead."
    )
    stands_for = known * (1 + odds_of_gap).clamp(max=MOST_STOOD_FOR)
    return replace(population, stands_for=stands_for, warnings=(*population.warnings, warning))
