"""What is measured in one run of a design."""

from typing import Literal

import torch

from benchmarks.scorecard.designs import STATED, Design, Run, generate
from proci_engine.confounders.baseline import Baseline, fit_baseline
from proci_engine.confounders.belief import Belief, Confounder, Link, Strength
from proci_engine.confounders.distributions import Bernoulli, Normal
from proci_engine.confounders.elicited import ElicitedImputer
from proci_engine.confounders.ranges import Range
from proci_engine.runtime.device import to_numpy
from proci_engine.runtime.progress import Progress
from proci_engine.stats.kcit import kcit

Measures = dict[str, float]
IDLE_EVERY = 25
POWER_ROWS = 1_000
ALTERNATIVES: tuple[Literal["steady", "flipping"], ...] = ("steady", "flipping")


@torch.inference_mode()
def calibration(design: Design, seed: int) -> Measures:
    run = generate(design, seed)
    baseline = fit_baseline(run.sample, seed, Progress())
    imputer = ElicitedImputer(baseline)
    estimate = imputer.estimate([STATED]) if design.twist == "hidden" else baseline.measured
    (low, high), truth = estimate.interval, float(run.effects[to_numpy(baseline.population.rows)].mean())
    measures = {"covered": float(low < truth < high), "error": estimate.value - truth, "margin": (high - low) / 2}
    measures["drawn p"] = imputer.test([], []).p_value or 0.0
    if not design.twist:  # elsewhere the true outcomes do depend on treatment, or the rows on each other
        measures["null p"] = _p_value(run, seed, "auto")
    if seed % IDLE_EVERY == 0:
        moved = imputer.estimate(idle_confounders(baseline)).value - baseline.measured.value
        measures["idle shift"] = abs(moved) / ((baseline.measured.interval[1] - baseline.measured.value) / 1.96)
    return measures


@torch.inference_mode()
def power(design: Design, seed: int) -> Measures:
    """`exact` is causal-learn's KCI: the tests hold their p-values to within 0.00001 of each other."""
    runs: dict[str, Run] = {name: generate(design, seed, name) for name in ALTERNATIVES}
    runs["null"] = generate(design, seed)
    return {
        f"{name} {method}": _p_value(run, seed, method) for name, run in runs.items() for method in ("auto", "exact")
    }


def _p_value(run: Run, seed: int, method: str) -> float:
    return kcit(run.untreated, run.sample.t, run.sample.x, method, seed).p_value


def idle_confounders(baseline: Baseline) -> list[Confounder]:
    """Five wide beliefs, centred on no effect on treatment, on the outcome, or on both."""
    spread, link = baseline.unexplained_spread, Link(column="x1", correlation=Range(low=0.2, high=0.5))
    unsure_pull, unsure_effect = Range(low=-1, high=1), Range(low=-0.5 * spread, high=0.5 * spread)
    pairs = [(unsure_pull, unsure_effect)] * 3
    pairs += [(Range(low=0.3, high=1), unsure_effect), (unsure_pull, Range(low=0.1 * spread, high=0.5 * spread))]
    return [
        Confounder(
            name=f"idle {number}",
            belief=Belief(
                distribution=Normal() if number == 1 else Bernoulli(),
                strengths=(Strength(treatment=pull, outcome=effect),),
                links=(link,) if number == 2 else (),
            ),
        )
        for number, (pull, effect) in enumerate(pairs)
    ]
