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
from proci_engine.estimators.influence import covariate_omissions
from proci_engine.runtime.device import to_tensor
from proci_engine.stats.ridge import fit_index

WORTHWHILE = 0.9  # setting rows aside must cut the expected squared error to this share
BIAS_WEIGHT = 3  # a bias is worse than as much noise, since the interval can allow for it only roughly
MOST_STOOD_FOR = 20


@dataclass(frozen=True)
class Gaps:
    known: torch.Tensor  # a mask of the rows whose outcomes are compared
    columns: tuple[str, ...] = ()  # the others lack one of these
    bias: float = 0.0  # roughly what the remaining gaps could cause


def weigh_gaps(sample: Sample) -> Gaps:
    """Set aside the gaps of the columns that matter most, for as long as that removes more bias than it adds noise."""
    known = torch.ones_like(sample.t, dtype=torch.bool)
    empty = sample.frame[list(dict.fromkeys(sample.study.covariates))].isna()
    if not empty.any(axis=None):
        return Gaps(known)
    omissions, fit = covariate_omissions(sample, known.double())
    lacking = {name: to_tensor(empty[name]).bool() for name in omissions if empty[name].any()}
    # A column's shift comes from the rows that have it, and its gaps are taken to be as confounded.
    per_row = {name: omissions[name].shift / float((~rows).double().mean()) for name, rows in lacking.items()}

    def biases(among: torch.Tensor) -> dict[str, float]:
        return {name: per_row[name] * int((rows & among).sum()) / int(among.sum()) for name, rows in lacking.items()}

    def option(among: torch.Tensor, columns: tuple[str, ...]) -> tuple[float, Gaps]:
        each = biases(among).values()
        bias = max(abs(sum(each)), math.hypot(*each))
        return BIAS_WEIGHT * bias**2 + fit.variance_per_row / int(among.sum()), Gaps(among, columns, bias)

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


def allowing_for(gaps: Gaps, sample: Sample, population: Population) -> Population:
    """The same population, in which a known row counts for more the more rows like it have gaps."""
    population = replace(population, unresolved_bias=gaps.bias)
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
