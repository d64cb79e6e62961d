"""From a design's runs to its line of the scorecard. A figure that misses its target is marked."""

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from benchmarks.scorecard.measures import ALTERNATIVES
from proci_engine.confounders.imputer import LEVEL

MOST_FALSE_ALARMS, MOST_MISSES, MOST_POWER_LOST, MOST_IDLE_SHIFT = 0.07, 0.07, 0.05, 0.25
SIGNIFICANT = 0.01
MISSED = " MISSED"


def holds(failures: "pd.Series[bool]", at_most: float) -> bool:
    """A rate holds unless it is significantly worse than its target."""
    return bool(binomtest(int(failures.sum()), len(failures), at_most, alternative="greater").pvalue > SIGNIFICANT)


def _marked(text: str, good: bool) -> str:
    return text if good else text + MISSED


def calibration_line(runs: pd.DataFrame) -> dict[str, str]:
    line = {
        "Coverage": _marked(f"{runs['covered'].mean():.1%}", holds(runs["covered"] == 0, MOST_MISSES)),
        "Bias / spread": f"{runs['error'].mean() / runs['error'].std():+.2f}",
        "Width / needed": f"{runs['margin'].mean() / (1.96 * runs['error'].pow(2).mean() ** 0.5):.2f}",
    }
    for title, column in (("False alarms", "null p"), ("On drawn outcomes", "drawn p")):
        alarms = runs[column] < LEVEL if column in runs else None
        line[title] = "" if alarms is None else _marked(f"{alarms.mean():.1%}", holds(alarms, MOST_FALSE_ALARMS))
    worst = runs["idle shift"].max()
    return line | {"Idle shift": _marked(f"{worst:.3f}", worst < MOST_IDLE_SHIFT)}


def power_line(runs: pd.DataFrame) -> dict[str, str]:
    """KCI rejects below the p-value that gives it as many false alarms as the default test had."""
    alarms = (runs["null auto"] < LEVEL).mean()
    threshold = np.quantile(runs["null exact"], alarms)
    line = {"False alarms": f"{alarms:.1%}", "KCI's at 5%": f"{(runs['null exact'] < LEVEL).mean():.1%}"}
    for name in ALTERNATIVES:
        ours, theirs = (runs[f"{name} auto"] < LEVEL).mean(), (runs[f"{name} exact"] < threshold).mean()
        line[f"Power, {name}"] = _marked(f"{ours:.0%}", ours >= theirs - MOST_POWER_LOST)
        line[f"KCI, {name}"] = f"{theirs:.0%}"
    return line
