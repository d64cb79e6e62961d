import numpy as np
import pytest
from causallearn.utils.KCI.KCI import KCI_CInd
from scipy.stats import binomtest

from benchmarks.designs import COVARIATES, OUTCOMES, simulate
from proci_engine import InputError, kcit
from proci_engine.runtime.device import to_tensor
from proci_engine.stats.kcit_fast import FastTest


def untreated(outcome, rows, seed, **design):
    """(y, t, z) in which y depends on t only through z and, if it has any pull, the hidden confounder."""
    simulation = simulate(outcome, rows, seed, **design)
    return simulation.untreated, simulation.frame["t"], simulation.frame[list(COVARIATES)]


@pytest.mark.parametrize(("rows", "binary"), [(150, True), (400, True), (1250, True), (120, False)])
def test_exact_equals_causal_learn(rows, binary):
    random = np.random.default_rng(rows)
    z = random.normal(size=(rows, 3))
    t = z[:, :1] + random.normal(size=(rows, 1))
    t = (t > 0).astype(float) if binary else t
    y = np.sin(z[:, :2]) + 0.05 * t + random.normal(size=(rows, 2))
    expected, _ = KCI_CInd().compute_pvalue(y, t, z)
    assert 1e-4 < expected < 0.999
    assert kcit(y, t, z, method="exact").p_value == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_the_default_rarely_rejects_a_true_null(outcome):
    p_values = np.array([kcit(*untreated(outcome, 600, seed, pull=0), seed=seed).p_value for seed in range(150)])
    assert binomtest(int((p_values < 0.05).sum()), len(p_values), 0.06, alternative="greater").pvalue > 0.01
    assert 0.4 < p_values.mean() < 0.6


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_the_default_detects_a_hidden_confounder(outcome):
    assert kcit(*untreated(outcome, 4000, 1)).p_value < 0.01


def test_the_default_detects_a_change_in_spread_alone_and_takes_a_continuous_t():
    z, t, noise = np.random.default_rng(0).normal(size=(3, 1500))
    assert kcit(z + noise * (1 + (t > 0)), t > 0, z).p_value < 0.001
    assert kcit(z + t**2 + noise, t, z).p_value < 0.001


def test_the_default_detects_a_dependence_that_flips_with_z_and_averages_out():
    z, t, noise = np.random.default_rng(0).normal(size=(3, 1500))
    assert kcit(noise + 0.4 * np.sign(z) * np.sign(t), t > 0, z).p_value < 0.001


def test_copies_of_a_row_in_a_cluster_add_no_evidence():
    def p_values(clusters):
        copies = [
            [to_tensor(each).repeat_interleave(5, 0) for each in untreated("linear", 200, seed, pull=0)]
            for seed in range(40)
        ]
        return np.array([FastTest(t[:, None], z, 0, clusters).run(y[:, None])[1] for y, t, z in copies])

    assert (p_values(to_tensor(np.arange(1000) // 5).long()) < 0.05).sum() <= 7 < 20 < (p_values(None) < 0.05).sum()


@pytest.mark.parametrize("method", ["auto", "exact"])
def test_units_and_constant_columns_do_not_matter(method):
    y, t, z = untreated("linear", 300, 2, pull=0)
    expected = kcit(y, t, z, method).p_value
    assert kcit(1000 * y + 5, t, z / 7 - 3, method).p_value == pytest.approx(expected, abs=1e-4)
    assert 0 <= kcit(y, t, z.assign(constant=1), method).p_value <= 1
    assert kcit(0 * y, t, z, method).p_value == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.full(50, np.nan)}, "missing or infinite"),
        ({"t": np.zeros(49)}, "t has 49"),
        ({"z": ["a"] * 50}, "not numeric"),
        ({"method": "fast"}, "'auto' or 'exact'"),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises(InputError, match=message):
        kcit(**{"y": np.arange(50), "t": np.arange(50) % 2, "z": np.arange(50) % 7, **change})


def test_a_long_table_keeps_the_level_and_finds_a_faint_confounder():
    p_values = np.array([kcit(*untreated("nonlinear", 25_000, seed, pull=0)).p_value for seed in range(40)])
    assert binomtest(int((p_values < 0.05).sum()), len(p_values), 0.06, alternative="greater").pvalue > 0.01
    assert 0.35 < p_values.mean() < 0.65
    assert kcit(*untreated("nonlinear", 25_000, 0, pull=0.2)).p_value < 0.01


def test_single_precision_on_a_long_table_survives_offsets_copies_and_constants():
    y, t, z = untreated("linear", 25_000, 0, pull=0)
    assert kcit(y + 1e9, t, z * 1e-3 + 1.7e6).p_value == pytest.approx(kcit(y, t, z).p_value, abs=0.01)
    for awkward in (z.assign(copy=z["a"], constant=1), z[["d"]].join(z[["a", "b"]] > 0)):
        assert 0 <= kcit(y, t, awkward).p_value <= 1
    assert kcit(y, t, z[["d", "e"]]).p_value < 1e-6  # with no amount to curve, and the confounders left out
    assert kcit(y, z["c"] + z["b"], z.drop(columns="c")).p_value < 1e-6
