from dataclasses import astuple

import numpy as np
import pytest
import torch

from benchmarks.designs import COVARIATES, STUDY, simulate
from benchmarks.gpi import designs
from proci_engine import Categorical, Link, Normal, Range, cmi, gpi, kcit, run
from proci_engine.diagnostics.placebo import placebo
from proci_engine.gpi.representations.images import coarse_first
from proci_engine.runtime.device import to_tensor
from tests.beliefs import confounder


def numbers(outcome):
    simulation = simulate(outcome, 1500, 0)
    frame, z = simulation.frame, simulation.frame[list(COVARIATES)]
    believed = [
        simulation.confounder,
        confounder((0, 0.4), (-0.2, 0.3), Normal(), "amount", [Link(column="a", correlation=Range(low=0.2, high=0.5))]),
        confounder([0.2, 0.3], [0.1, -0.2], Categorical(levels=("x", "y", "z"), shares=(1, 1, 2)), "kind"),
    ]
    result = run(frame, STUDY, rounds=0, confounders=believed, estimators=["s-learner", "matching", "dr-learner"])
    return result.baseline.sample.x.device.type, [
        *result.measured.interval,
        *result.adjusted.interval,
        *result.worst_case,
        *result.p_values,
        *astuple(result.robustness),
        *(place.bias for place in result.places),
        *(each.value for each in placebo(result.baseline).estimates),
        *(each.adjusted.value for each in result.estimators.values()),
        *(kcit(frame["c"], frame["t"], z.drop(columns="c"), method).p_value for method in ("auto", "exact")),
        cmi(frame["u"], frame["y"], z),
    ]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("outcome", ["nonlinear", "binary"])
def test_cuda_gives_the_numbers_of_the_cpu(outcome, monkeypatch):
    first_device, on_cuda = numbers(outcome)
    monkeypatch.setenv("PROCI_DEVICE", "cpu")
    second_device, on_cpu = numbers(outcome)
    assert (first_device, second_device) == ("cuda", "cpu")
    assert on_cuda == pytest.approx(on_cpu, abs=1e-4)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_networks_on_cuda_come_close_to_the_cpu(monkeypatch):
    """They train in single precision, where rounding can move an early stop."""

    def effects():
        result = run(simulate("linear", 1500, 0).frame, STUDY, rounds=0, estimators=["cfr-wass", "cfr-mmd", "escfr"])
        return [each.measured.value for each in result.estimators.values()]

    on_cuda = effects()
    monkeypatch.setenv("PROCI_DEVICE", "cpu")
    assert on_cuda == pytest.approx(effects(), abs=0.1)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_gpi_on_cuda_comes_close_to_the_cpu(monkeypatch):
    def estimates():
        arms, dose, random = designs.two_arms(0, True, "clusters"), designs.dose(0, False), np.random.default_rng(0)
        effect = gpi.estimate_effect(arms.r, arms.t, arms.y, "treatment", cluster=arms.cluster)
        curve = gpi.estimate_curve(coarse_first(to_tensor(dose.r), 64), dose.t, dose.y)
        category = designs.planted_categories(dose.latent[:300, 0], random)
        choices = designs.choices(designs.PLANTED[category] + dose.latent[:300, 0], 4000, random)
        ranking = gpi.estimate_pairs(dose.r[:300], category, *choices)
        check = gpi.residual_check(effect.residuals, arms.latent[:, 0], arms.cluster)
        return [effect.low, effect.high, curve.low, curve.high, check.rho, *ranking.adjusted.values.tolist()]

    on_cuda = estimates()
    monkeypatch.setenv("PROCI_DEVICE", "cpu")
    assert on_cuda == pytest.approx(estimates(), abs=0.03)
