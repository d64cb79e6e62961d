"""Small versions of the scorecard, on seeds that it does not use."""

from dataclasses import replace
from statistics import median

import pandas as pd
import pytest

from benchmarks.planted import errors_left
from benchmarks.scorecard import measures, verdicts
from benchmarks.scorecard.designs import DESIGNS

SEEDS = range(5000, 5100)


@pytest.mark.parametrize("name", ["curved", "zeros", "treated-clusters", "shared-gaps", "hidden-binary"])
def test_intervals_cover_alarms_are_rare_and_idle_confounders_move_nothing(name):
    design = replace(DESIGNS[name], rows=400, covariates=5)
    runs = pd.DataFrame([measures.calibration(design, seed) for seed in SEEDS[:16]])
    assert verdicts.MISSED not in str(verdicts.calibration_line(runs))
    assert runs["margin"].mean() < 4 * runs["error"].std()  # or covering would be no feat


def test_the_default_test_is_about_as_powerful_as_kci():
    runs = pd.DataFrame([measures.power(replace(DESIGNS["plain"], rows=300), seed) for seed in SEEDS[:50]])
    assert (runs["steady auto"] < 0.05).mean() > max(
        (runs["steady exact"] < runs["null exact"].quantile(0.05)).mean() - 0.1, 0.2
    )


def test_a_rate_misses_only_when_it_is_significantly_worse():
    assert [verdicts.holds(pd.Series(range(500)) < count, 0.07) for count in (35, 48, 51)] == [True, True, False]


def test_a_confounder_planted_in_a_real_table_is_mostly_removed_by_its_true_strengths(nhefs):
    assert median(errors_left(nhefs, seed, by_rows=False)[0] for seed in SEEDS[:4]) < 0.3
