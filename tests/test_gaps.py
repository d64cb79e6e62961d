import numpy as np
import pytest
from scipy.special import expit

from benchmarks.designs import STUDY, simulate
from proci_engine import run

ROWS = 6000


@pytest.mark.parametrize("cause", ["chance", "its own value", "being extreme", "unknown when treatment was chosen"])
def test_gaps_in_a_strong_confounder_keep_their_rows_and_bias_nothing(cause):
    random, frame = np.random.default_rng(0), simulate("linear", ROWS, 0).frame
    a = frame["a"]
    empty = random.random(ROWS) < (expit(a - 1) if cause == "its own value" else 0.3)
    empty = a.abs() > 0.5 if cause == "being extreme" else empty
    t = random.random(ROWS) < expit(a.mask(empty & cause.startswith("unknown"), 0))
    result = run(frame.assign(a=a.mask(empty), t=t, y=2 * a + t + random.normal(size=ROWS)), STUDY, rounds=0)
    assert result.measured.low < 1 < result.measured.high < result.measured.low + 0.25
    assert result.measured.population.description == "all 6,000 rows"
    assert any(f"stand in for the {empty.sum():,}" in warning for warning in result.warnings)


def test_those_who_stand_in_are_like_those_with_gaps():
    """The effect is 1 or 5 by group, and only the second group has gaps."""
    random, frame = np.random.default_rng(1), simulate("linear", ROWS, 1).frame
    a, d = frame["a"], frame["d"]
    t = random.random(ROWS) < expit(a)
    y = 2 * a + t * (1 + 4 * d) + random.normal(size=ROWS)
    found = run(frame.assign(a=a.mask(random.random(ROWS) < 0.6 * d), t=t, y=y), STUDY, rounds=0).measured
    assert found.value == pytest.approx(1 + 4 * d.mean(), abs=0.12)


def test_gaps_in_a_harmless_covariate_cost_no_precision():
    frame = simulate("linear", 1000, 2, pull=0).frame
    whole, gappy = (
        run(each, STUDY, rounds=0) for each in (frame, frame.assign(d=frame["d"].mask(frame.index % 2 == 0)))
    )
    assert gappy.baseline.population.known.all()
    assert np.ptp(gappy.measured.interval) == pytest.approx(np.ptp(whole.measured.interval), rel=0.05)


def test_gaps_too_many_to_set_aside_widen_the_interval():
    random, frame = np.random.default_rng(3), simulate("linear", 60, 3).frame
    t = np.arange(60) % 2
    a = t + random.normal(size=60)
    frame = frame.assign(a=np.where(np.arange(60) < 24, np.nan, a), t=t, y=3 * a + t + random.normal(size=60))
    population = run(frame, STUDY, rounds=0).baseline.population
    assert population.known.all()
    assert population.unresolved_bias == pytest.approx(0.4 * 3, rel=0.6)
    assert "lack 'a' (40%) are not adjusted" in population.warnings[-1]
