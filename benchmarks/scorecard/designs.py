"""The scorecard's designs. They are fixed: change the estimator, never a design, to improve a figure."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit

from proci_engine.confounders.belief import Belief, Confounder, Strength
from proci_engine.confounders.distributions import Bernoulli
from proci_engine.confounders.ranges import Range
from proci_engine.data.sample import Sample, prepare
from proci_engine.data.study import Study
from proci_engine.data.table import table_from_frame
from proci_engine.runtime.seeds import derive_seed

Array = NDArray[np.float64]
Outcome = Literal["normal", "binary", "skewed", "mostly zero"]
Twist = Literal["", "clusters", "treated clusters", "random gaps", "shared gaps", "hidden"]

CLUSTERS = 50
GAP_SHARE = 0.15
RATE, PULL, STRENGTH = Range(low=0.2, high=0.5), Range(low=0.4, high=1.6), Range(low=0.5, high=1.5)
STATED = Confounder(
    name="hidden",
    belief=Belief(distribution=Bernoulli(rate=RATE), strengths=(Strength(treatment=PULL, outcome=STRENGTH),)),
)


@dataclass(frozen=True)
class Design:
    name: str
    rows: int
    covariates: int
    curved: bool
    outcome: Outcome
    treated: float
    twist: Twist = ""
    runs: int = 500


DESIGNS = {
    design.name: design
    for design in (
        Design("plain", 500, 5, False, "normal", 0.5),
        Design("curved", 500, 5, True, "normal", 0.4),
        Design("few-treated", 1000, 10, False, "normal", 0.1),
        Design("curved-wide", 1000, 20, True, "normal", 0.3),
        Design("very-wide", 1000, 50, False, "normal", 0.3),
        Design("binary", 500, 10, False, "binary", 0.3),
        Design("binary-curved", 2000, 20, True, "binary", 0.2),
        Design("skewed", 1000, 5, False, "skewed", 0.3),
        Design("skewed-curved", 2000, 10, True, "skewed", 0.5),
        Design("zeros", 1000, 10, False, "mostly zero", 0.2),
        Design("zeros-curved", 5000, 5, True, "mostly zero", 0.1),
        Design("long-wide", 5000, 50, True, "normal", 0.3),
        Design("clusters", 1000, 5, False, "normal", 0.4, "clusters"),
        Design("treated-clusters", 1000, 5, False, "binary", 0.5, "treated clusters"),
        Design("random-gaps", 2000, 10, True, "normal", 0.4, "random gaps"),
        Design("shared-gaps", 1000, 5, False, "normal", 0.4, "shared gaps"),
        Design("hidden", 2000, 5, True, "normal", 0.3, "hidden"),
        Design("hidden-binary", 2000, 5, False, "binary", 0.3, "hidden"),
        Design("large", 50_000, 20, True, "normal", 0.3, runs=50),
    )
}


@dataclass(frozen=True)
class Run:
    sample: Sample
    untreated: Array  # every row's outcome without treatment
    effects: Array  # every row's expected effect


def generate(design: Design, seed: int, alternative: Literal["", "steady", "flipping"] = "") -> Run:
    """An `alternative` adds a confounder for the test to find: one that always pushes one way, or flips with x1."""
    random, rows = np.random.default_rng(derive_seed(seed, design.name, alternative)), design.rows
    clustered = design.twist.endswith("clusters")
    cluster = random.choice(CLUSTERS, rows, p=random.dirichlet(np.full(CLUSTERS, 4.0)))  # of unequal sizes
    columns, scores = _covariates(design, random)
    gaps = (random.random((rows, 3)) < GAP_SHARE) & design.twist.endswith("gaps")
    seen = scores.copy()
    if design.twist == "shared gaps":  # whoever chose the treatment lacked these values too
        seen[:, :3][gaps] = 0
    selection, signal = _selection(seen, design.curved), _signal(scores, design.curved)

    if design.twist == "hidden":
        rate, pull, strength = (random.uniform(ends.low, ends.high) for ends in (RATE, PULL, STRENGTH))
        hidden = (random.random(rows) < rate) - rate
        selection, signal = selection + pull * hidden, signal + strength * hidden
    if alternative:
        hidden, flip = random.normal(size=rows), 1.5 * np.sign(scores[:, 0]) if alternative == "flipping" else 1
        selection, signal = selection + 0.6 * hidden, signal + 0.5 * hidden * flip
    luck, gain = random.random(rows), 1 + 0.5 * scores[:, 1] + 0.3 * np.tanh(scores[:, 0])
    if clustered:
        shared = random.normal(size=(3, CLUSTERS))[:, cluster]
        signal, gain = signal + 0.7 * shared[0], gain + 0.5 * shared[1]
        selection = selection + 0.7 * shared[2]
    if design.twist == "treated clusters":
        selection, luck = np.zeros(rows), random.random(CLUSTERS)[cluster]
    intercept = brentq(lambda shift: expit(shift + selection).mean() - design.treated, -10, 10)
    t = luck < expit(intercept + selection)

    expected, outcomes = _outcomes(design.outcome, signal, gain, random)
    frame = pd.DataFrame(columns)
    for position, name in enumerate(list(columns)[:3]):
        frame[name] = frame[name].mask(gaps[:, position])
    frame = frame.assign(t=t.astype(float), y=np.where(t, outcomes[1], outcomes[0]), cluster=cluster)
    study = Study(treatment="t", outcome="y", covariates=tuple(columns), cluster="cluster" if clustered else None)
    return Run(prepare(table_from_frame(frame), study), outcomes[0], expected[1] - expected[0])


def _covariates(design: Design, random: np.random.Generator) -> tuple[dict[str, NDArray[np.generic]], Array]:
    """Normal, yes/no, skewed, three categories and uniform, in turn and correlated; and each as a standard score."""
    latent = 0.5 * random.normal(size=(design.rows, 1)) + 0.75**0.5 * random.normal(
        size=(design.rows, design.covariates)
    )
    columns, scores = {}, []
    for position, z in enumerate(latent.T):
        level = np.digitize(z, (-0.3, 0.8))
        column, score = (
            (z, z),
            ((z > 0.25).astype(float), 2 * (z > 0.25) - 0.8),
            (np.exp(z / 2), (np.exp(z / 2) - 1.13) / 0.6),
            (np.array(["north", "south", "west"])[level], np.array([-1.0, 1.0, 0.0])[level]),
            (50 + 30 * np.tanh(z), 1.6 * np.tanh(z)),
        )[position % 5]
        columns[f"x{position + 1}"] = column
        scores.append(score)
    return columns, np.column_stack(scores)


def _tail(scores: Array) -> Array:
    """Past the fifth, covariates confound ever more weakly."""
    places = np.arange(5, scores.shape[1])
    return scores[:, 5:] @ ((-1.0) ** places * 5 / places)


def _selection(scores: Array, curved: bool) -> Array:
    a, b, c, d, e = scores[:, :5].T
    if curved:
        return 0.5 * np.sin(1.5 * a) + 0.3 * b * e + 0.4 * (c > 0.3) + 0.25 * e**2 + 0.2 * d + 0.15 * _tail(scores)
    return 0.45 * a + 0.3 * b - 0.25 * c + 0.25 * d + 0.15 * _tail(scores)


def _signal(scores: Array, curved: bool) -> Array:
    a, b, c, d, e = scores[:, :5].T
    if curved:
        shape = np.sin(1.5 * a) + 0.5 * b * e + 0.6 * (c > 0.3) + 0.4 * e**2 + 0.3 * a * d - 0.6
        return shape + 0.3 * d + 0.25 * _tail(scores)
    return 0.7 * a + 0.4 * b - 0.3 * c + 0.3 * d + 0.3 * e + 0.25 * _tail(scores)


def _outcomes(outcome: Outcome, signal: Array, gain: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """Arms by rows: the expected outcome, and the one that occurs."""
    rows, arms = len(signal), np.array([[0.0], [1.0]])
    if outcome == "normal":
        return signal + arms * gain, signal + arms * gain + random.normal(size=rows)
    if outcome == "binary":
        risks = expit(-1 + signal + 0.5 * arms * gain)
        return risks, (random.random(rows) < risks).astype(float)
    if outcome == "skewed":
        expected = np.exp(0.5 * signal + 0.2 * arms * gain)
        return expected, expected * random.lognormal(-0.32, 0.8, rows)
    chances, amounts = expit(-1.8 + 0.8 * signal + 0.4 * arms * gain), np.exp(1 + 0.2 * signal)
    return chances * amounts, (random.random(rows) < chances) * amounts * random.gamma(2, 0.5, rows)
