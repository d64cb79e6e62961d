"""Confounders planted in real tables, then hidden and given their true strengths: python -m benchmarks.planted DATA"""

import argparse
import math
from dataclasses import replace
from pathlib import Path
from statistics import median

import torch

from benchmarks.studies import real_studies
from benchmarks.tables import print_table
from proci_engine.confounders.adjustment import adjust
from proci_engine.confounders.baseline import Baseline, fit_baseline
from proci_engine.confounders.belief import Belief, Confounder, Link, Strength
from proci_engine.confounders.distributions import Bernoulli, Normal
from proci_engine.confounders.elicited import ElicitedImputer
from proci_engine.confounders.imputer import imputed_features
from proci_engine.confounders.ranges import Range
from proci_engine.confounders.rows.refit import refit
from proci_engine.data.covariates import Feature
from proci_engine.data.sample import Sample, prepare
from proci_engine.diagnostics.drill.hiding import hide
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random
from proci_engine.stats.features import standardise

PLANTED = "planted"


def plant(real: Baseline, seed: int) -> tuple[Sample, Confounder]:
    """The covariates stay; treatment and outcome are drawn again from the table's own fits, plus the confounder."""
    sample, random, yes_or_no = real.sample, Random(seed, PLANTED), seed % 2 == 0
    rate, closeness, pull, effect, place = random.uniform(5).tolist()
    rate, closeness, linked = 0.2 + 0.3 * rate, 0.5 * closeness, int(place * len(sample.features))
    score = closeness * sample.x[:, linked] + math.sqrt(1 - closeness**2) * random.normal(len(sample))
    u = (score > score.quantile(1 - rate)).double() if yes_or_no else score
    pull_sign, effect_sign = (random.normal(2).sign() * (2 if yes_or_no else 1)).tolist()
    pull, effect = pull_sign * (0.4 + 0.4 * pull), effect_sign * (0.2 + 0.2 * effect) * real.unexplained_spread

    t = (random.uniform(len(sample)) < (real.nuisance.propensity.logit() + pull * (u - u.mean())).sigmoid()).double()
    expected, push = real.nuisance.factual(t), effect * (u - u.mean())
    if sample.binary:
        y = (random.uniform(len(sample)) < (expected.logit() + push).sigmoid()).double()
    else:
        y = expected + push + real.residuals[random.permutation(len(sample))]
    feature = sample.features[linked]
    belief = Belief(
        distribution=Bernoulli(rate=Range.exactly(rate)) if yes_or_no else Normal(),
        strengths=(Strength(treatment=Range.exactly(pull), outcome=Range.exactly(effect)),),
        links=(Link(column=feature.column, level=feature.level, correlation=Range.exactly(closeness)),),
    )
    x = torch.cat([sample.x, standardise(u[:, None])], 1)
    features = (*sample.features, Feature(PLANTED, two_valued=yes_or_no))
    return replace(sample, x=x, features=features, t=t, y=y), Confounder(name=PLANTED, belief=belief)


def errors_left(real: Baseline, seed: int, by_rows: bool) -> list[float]:
    """As shares of the bias: in closed form, then by refitting on rows drawn as a faultless model would draw them."""
    sample, confounder = plant(real, seed)
    whole = fit_baseline(sample, seed, Progress())
    hidden = hide(whole, PLANTED, Progress()).baseline
    estimates = [adjust(hidden, [confounder]).estimate]
    if by_rows:
        estimates.append(refit(hidden, imputed_features(ElicitedImputer(hidden), [confounder]), Progress()).estimate())
    bias = hidden.measured.value - whole.measured.value
    return [abs((each.value - whole.measured.value) / bias) for each in estimates]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds twins/; see docs/experiments.md")
    parser.add_argument("--runs", type=int, default=16)
    options = parser.parse_args()

    def line(name: str, real: Baseline) -> dict[str, str]:
        elicited, rows = zip(*(errors_left(real, seed, by_rows=True) for seed in range(options.runs)), strict=True)
        shares = {"elicited": elicited, "rows": rows}
        return {"Table": name} | {key: f"{median(left):.0%} (worst {max(left):.0%})" for key, left in shares.items()}

    studies = real_studies(options.data, ["jobs", "nhefs", "twins"])
    print_table(line(name, fit_baseline(prepare(table, study), 0, Progress())) for name, table, study in studies)


if __name__ == "__main__":
    main()
