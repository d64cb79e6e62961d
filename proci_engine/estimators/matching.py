"""Nearest-neighbour matching on the propensity score, with replacement and a caliper."""

import torch

from proci_engine.data.sample import Sample
from proci_engine.estimators.estimate import Estimate, Population
from proci_engine.stats.ridge import fit_index

CALIPER = 0.2  # standard deviations of the log odds of treatment


def matching(sample: Sample, x: torch.Tensor, population: Population, seed: int) -> Estimate:
    score = x @ fit_index(x, sample.t, binary=True)
    score = (score / score.std().clamp(min=1e-12)).round(decimals=9)
    effects = torch.full_like(sample.y, torch.nan)
    for arm in (0, 1):
        own = sample.t == arm
        outcome, distance = _nearest(score[own], score[~own], sample.y[~own])
        effects[own] = torch.where(distance <= CALIPER, (sample.y[own] - outcome) * (2 * arm - 1), torch.nan)
    unmatched = int(effects[population.rows].isnan().sum())
    note = f"Propensity matching left out {unmatched:,} rows with no close match." if unmatched else ""
    return Estimate(float(effects[population.rows].nanmean()), population, row_effects=effects, note=note)


def _nearest(score: torch.Tensor, offered: torch.Tensor, outcomes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Donors with the same score are averaged, so that the order of rows cannot pick among them."""
    distinct, group, counts = offered.unique(return_inverse=True, return_counts=True)
    means = torch.zeros_like(distinct).index_add(0, group, outcomes) / counts
    nearest = torch.searchsorted((distinct[1:] + distinct[:-1]) / 2, score)
    return means[nearest], (distinct[nearest] - score).abs()
