"""A treatment that nobody got, handed out as unevenly as the real one. The estimator must find that it did nothing."""

from dataclasses import dataclass, replace
from functools import partial

import torch

from proci_engine.confounders.baseline import Baseline
from proci_engine.data.sample import Sample
from proci_engine.data.study import Estimand
from proci_engine.estimators.doubly_robust import doubly_robust
from proci_engine.estimators.estimate import Estimate
from proci_engine.estimators.nuisance import Nuisance, fit_nuisance
from proci_engine.estimators.population import choose_population
from proci_engine.runtime.cluster import fit_each
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random, derive_seed
from proci_engine.stats.intervals import by_cluster

DRAWS = 5
MISSES_THAT_FAIL = 2  # on the same side; chance alone does that about once in a hundred studies
MAX_ROWS = 3_000
FEWEST_ROWS = 10


@dataclass(frozen=True)
class Placebo:
    rows: int
    estimates: list[Estimate]  # of the draws that left enough to compare
    raw_gaps: list[float]

    @property
    def misses(self) -> int:
        """On the side that has more."""
        ends = [each.interval for each in self.estimates]
        return max(sum(low > 0 for low, _ in ends), sum(high < 0 for _, high in ends))

    @property
    def passed(self) -> bool | None:
        return self.misses < MISSES_THAT_FAIL if len(self.estimates) > DRAWS / 2 else None


def placebo(baseline: Baseline) -> Placebo:
    return baseline.memo.get("placebo", lambda: _placebo(baseline))


def _placebo(baseline: Baseline) -> Placebo:
    """Within the larger arm, where every row really got the same. A shuffle would leave no confounding to remove."""
    whole, random = baseline.sample, Random(baseline.seed, "placebo")
    rows = ((whole.t == float(whole.t.mean() > 0.5)) & baseline.population.known).nonzero()[:, 0]
    rows = rows[random.subset(len(rows), MAX_ROWS)]
    arm, chances, drawn = whole.subset(rows), baseline.nuisance.propensity[rows], []
    for _ in range(DRAWS):
        luck = random.uniform(len(rows))
        if arm.clusters is not None and _assigned_by_cluster(whole):
            chances = by_cluster(chances, arm.clusters)[arm.clusters] / arm.clusters.bincount()[arm.clusters]
            luck = luck[arm.clusters]
        drawn.append(replace(arm, t=(luck < chances).double()))
    fit = partial(_estimate, like=baseline.nuisance, estimand=baseline.population.estimand)
    seeds = [derive_seed(baseline.seed, "placebo", draw) for draw in range(DRAWS)]
    found = zip(drawn, fit_each([partial(fit, *each) for each in zip(drawn, seeds, strict=True)]), strict=True)
    usable = [(sample, estimate) for sample, estimate in found if estimate]
    gaps = [float(sample.y[sample.t == 1].mean() - sample.y[sample.t == 0].mean()) for sample, _ in usable]
    return Placebo(len(rows), [estimate for _, estimate in usable], gaps)


def _assigned_by_cluster(sample: Sample) -> bool:
    return not (by_cluster(torch.stack([sample.t, 1 - sample.t], 1), sample.clusters) > 0).all(1).any()


def _estimate(sample: Sample, seed: int, like: Nuisance, estimand: Estimand) -> Estimate | None:
    if not sample.can_compare(sample.t >= 0, FEWEST_ROWS):
        return None
    nuisance = fit_nuisance(sample, seed, Progress(), splits=1, like=like)
    try:
        population = choose_population(sample.t, nuisance.propensity, estimand)
    except InputError:  # this draw left no comparable rows
        return None
    return doubly_robust(sample, nuisance, population)
