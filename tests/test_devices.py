from dataclasses import astuple

import pytest
import torch

from benchmarks.designs import COVARIATES, STUDY, simulate
from proci_engine import Categorical, Link, Normal, Range, cmi, kcit, run
from proci_engine.diagnostics.placebo import placebo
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
