"""The curve of a dose."""

import numpy as np
import pytest
import torch
from scipy.special import expit
from scipy.stats import norm

from benchmarks.gpi.designs import dose, true_curve
from proci_engine import InputError
from proci_engine.gpi import estimate_curve
from proci_engine.runtime.seeds import Random
from proci_engine.stats.smoothing import density, local_weights


def errors(found, truth=true_curve):
    return np.abs(found.means.cpu().numpy() - truth(found.doses.cpu().numpy()))


def within_band(found, truth=true_curve):
    return bool((errors(found, truth) < found.band.cpu().numpy()).all())


def test_a_plain_tables_bands_cover_the_true_curve_that_the_raw_one_leaves():
    drawn = [dose(seed, False, 1000, width=1) for seed in range(20)]
    found = [estimate_curve(None, each.t, each.y, covariates=each.latent[:, :4]) for each in drawn]
    assert np.mean([errors(each) < each.margins.cpu().numpy() for each in found]) > 0.9
    assert sum(map(within_band, found)) >= 17
    assert sum(each.low < np.diff(true_curve(np.array(each.step)))[0] < each.high for each in found) >= 17
    assert all(each.margins.mean() < 0.5 and (each.raw - each.means).abs().max() > 1 for each in found)


@pytest.mark.parametrize("role", ["confounder", "treatment"])
def test_the_curve_is_found_from_vectors(role):
    drawn = dose(0, role == "treatment", 1200, width=400)
    found = estimate_curve(drawn.r, drawn.t, drawn.y, role)
    assert within_band(found)
    assert errors(found).mean() < 0.25


def test_skewed_doses_in_steps_and_a_yes_no_outcome():
    random = np.random.default_rng(0)
    z = random.normal(size=6000)
    t = np.exp(1 + 0.3 * z + 0.6 * random.normal(size=6000)).round()
    found = estimate_curve(None, t, random.random(6000) < expit(z + np.log1p(t) - 1.5), covariates=z)
    assert within_band(found, lambda at: expit(z[:, None] + np.log1p(at) - 1.5).mean(0))
    assert found.band.mean() < 0.08


def test_clusters_widen_the_band():
    random, cluster = np.random.default_rng(0), np.arange(1000) // 20
    z, t = random.normal(size=1000), random.normal(size=50)[cluster] + 0.2 * random.normal(size=1000)
    y = t + z + random.normal(size=50)[cluster] + 0.3 * random.normal(size=1000)
    assert (
        estimate_curve(None, t, y, covariates=z, cluster=cluster).margin
        > 1.5 * estimate_curve(None, t, y, covariates=z).margin
    )


def test_a_dose_that_the_covariates_determine_is_refused():
    drawn = dose(0, False, 400, width=1)
    with pytest.raises(InputError, match="all but determines the dose"):
        estimate_curve(None, drawn.latent[:, :2].sum(1), drawn.y, covariates=drawn.latent[:, :2])
    with pytest.raises(InputError, match="at least 10 different values"):
        estimate_curve(None, drawn.t > 0, drawn.y, covariates=drawn.latent[:, :2])


@pytest.mark.parametrize("degree", [1, 2])
def test_local_fits_equal_weighted_polynomial_regression(degree):
    x, y = Random(0).normal(2, 300).cpu()
    weights, _ = local_weights(x, torch.tensor([-1.0, 0.3], dtype=torch.float64), 0.5, degree)
    expected = [np.polyfit(x - at, y, degree, w=norm.pdf(x, at, 0.5) ** 0.5)[-1] for at in (-1.0, 0.3)]
    assert (weights @ y).tolist() == pytest.approx(expected)


def test_the_density_of_normal_draws_is_normal():
    grid, heights = (each.cpu() for each in density(Random(0).normal(20_000)))
    assert heights.numpy() == pytest.approx(norm.pdf(grid), abs=0.015)
