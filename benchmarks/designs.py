"""Simulated studies with a known effect, shared by the benchmarks and the tests."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from proci_engine.confounders.baseline import Baseline, fit_baseline
from proci_engine.confounders.belief import Belief, Confounder, Strength
from proci_engine.confounders.distributions import Bernoulli
from proci_engine.confounders.ranges import Range
from proci_engine.data.sample import prepare
from proci_engine.data.study import Study
from proci_engine.data.table import table_from_frame
from proci_engine.runtime.progress import Progress

OUTCOMES = ("linear", "nonlinear", "mostly zero", "binary")
COVARIATES = ("a", "b", "c", "d", "e")
STUDY = Study(treatment="t", outcome="y", covariates=COVARIATES)
RATE = 0.4


@dataclass(frozen=True)
class Simulation:
    frame: pd.DataFrame  # holds the hidden confounder as "u"
    untreated: NDArray[np.float64]  # every row's outcome without treatment
    effect: float
    confounder: Confounder

    def baseline(self, seed: int = 0) -> Baseline:
        return fit_baseline(prepare(table_from_frame(self.frame), STUDY), seed, Progress())


def simulate(outcome: str, rows: int, seed: int, pull: float = 1.6, treated_odds: float = -0.8) -> Simulation:
    """One hidden yes/no confounder with log odds ratio `pull` on treatment. With 0 there is no confounding."""
    random = np.random.default_rng(seed)
    a, b, c = random.normal(size=(3, rows))
    d, e, u = (random.random((3, rows)) < np.array([[0.5], [0.3], [RATE]])).astype(float)
    curved = outcome == "nonlinear"
    selection = 0.5 * np.sin(2 * a) + 0.4 * b * d + 0.3 * (c**2 - 1) if curved else 0.5 * a - 0.4 * b + 0.3 * d
    t = (random.random(rows) < expit(treated_odds + selection + pull * u)).astype(float)
    signal = 1.5 * np.sin(2 * a) + b * d + 0.5 * c**2 if curved else a - 0.5 * b + 0.5 * c + 0.5 * e
    effect, strength = 1.0, 2.2
    arms, luck = np.array([[0.0], [1.0]]), random.random(rows)
    if outcome == "binary":
        strength = 1.5
        risks = expit(-1.3 + 0.6 * signal + strength * u + 0.5 * arms)
        outcomes, effect = (luck < risks).astype(float), float((risks[1] - risks[0]).mean())
    elif outcome == "mostly zero":
        chances = 0.05 + 0.2 * expit(signal) + 0.1 * arms + 0.22 * u  # of a positive amount, which averages 10
        outcomes = (luck < chances) * random.gamma(4, 2.5, rows)
    else:
        outcomes = signal + arms + strength * u + random.normal(size=rows)
    y = np.where(t == 1, outcomes[1], outcomes[0])
    belief = Belief(
        distribution=Bernoulli(rate=Range.exactly(RATE)),
        strengths=(Strength(treatment=Range.exactly(pull), outcome=Range.exactly(strength)),),
    )
    frame = pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "e": e, "u": u, "t": t, "y": y})
    return Simulation(frame, outcomes[0], effect, Confounder(name="hidden", belief=belief))
