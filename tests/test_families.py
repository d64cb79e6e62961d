import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter
from scipy import stats
from scipy.special import expit

from benchmarks.designs import STUDY, simulate
from proci_engine import Bernoulli, Beta, Categorical, LogNormal, Normal, Ordinal, Poisson, RowSettings, run
from proci_engine.confounders.distributions import EXAMPLES, Distribution
from proci_engine.confounders.posterior import impute_from_covariates
from proci_engine.report.review_figures import values_by_arm
from proci_engine.report.summary import as_text
from proci_engine.runtime.device import to_numpy, to_tensor
from tests.beliefs import confounder
from tests.scripted import sensible_answer

QUANTILES = np.linspace(0.0025, 0.9975, 200)


@pytest.mark.parametrize(
    ("family", "answer", "reference"),
    [
        (Normal(mean=50, sd=10), [58, 4], stats.norm(58, 4)),
        (
            LogNormal(median=100),
            [stats.lognorm(0.5, scale=80).mean(), stats.lognorm(0.5, scale=80).std()],
            stats.lognorm(0.5, scale=80),
        ),
        (Beta(), [0.25, stats.beta(2, 6).std()], stats.beta(2, 6)),
        (Poisson(), [3.5], stats.poisson(3.5)),
        (Poisson(), [0.2], stats.poisson(0.2)),
    ],
)
def test_a_row_is_drawn_from_the_member_with_its_parameters(family, answer, reference):
    values = family.sample(to_tensor([answer]), to_tensor(QUANTILES[:, None]))
    assert family.display(to_numpy(values[:, 0])) == pytest.approx(reference.ppf(QUANTILES), rel=1e-5)


@pytest.mark.parametrize(
    ("family", "chances"),
    [
        (Bernoulli(), [0.7, 0.3]),
        (Ordinal(), [0.5, 0, 0.5]),
        (Categorical(levels=["a", "b", "c"], shares=(1, 1, 1)), [0.1, 0.6, 0.3]),
    ],
)
def test_a_row_gets_each_level_as_often_as_its_chance(family, chances):
    values = family.sample(to_tensor([chances]), to_tensor(QUANTILES[:, None]))
    assert np.bincount(to_numpy(values[:, 0]).astype(int)) / len(QUANTILES) == pytest.approx(chances)


@pytest.mark.parametrize(
    ("family", "reference"),
    [
        (LogNormal(median=3, step=2), stats.lognorm(np.log(2), scale=3)),
        (Beta(mean=0.25, concentration=8), stats.beta(2, 6)),
        (Poisson(mean=4), stats.poisson(4)),
    ],
)
def test_an_elicited_family_has_its_stated_distribution(linear, family, reference):
    values = impute_from_covariates(linear[1].sample, [confounder(0, 0, family)], 5, 0)["u"]
    shown = family.display(to_numpy(values.flatten()))
    assert (shown.mean(), shown.std()) == pytest.approx((reference.mean(), reference.std()), rel=0.04)


@pytest.mark.parametrize("family", [Ordinal(), Poisson(mean=1.5), LogNormal(), Beta()])
def test_true_strengths_remove_the_bias_of_each_family(family):
    random, rows = np.random.default_rng(0), 5000
    if isinstance(family, Ordinal):
        u = random.choice(3, rows, p=family.shares)
    else:
        u = random.poisson(family.mean, rows) if isinstance(family, Poisson) else random.normal(size=rows)
    a = random.normal(size=rows)
    t = random.random(rows) < expit(0.5 * a + 0.8 * (u - u.mean()))
    frame = pd.DataFrame({"a": a, "t": t, "y": a + t + u + random.normal(size=rows)})
    study = STUDY.model_copy(update={"covariates": ("a",)})
    result = run(frame, study, rounds=0, confounders=[confounder(0.8, 1, family)])
    assert result.measured.value > 1.35
    assert result.adjusted.value == pytest.approx(1, abs=0.1)


def test_every_family_is_saved_asked_of_rows_described_and_drawn(server):
    assert [TypeAdapter(Distribution).validate_json(each.model_dump_json()) for each in EXAMPLES] == list(EXAMPLES)
    own = [confounder([0] * each.contrasts, [0] * each.contrasts, each, each.label) for each in EXAMPLES]
    frame, settings = simulate("linear", 200, 0).frame, RowSettings(budget=40)
    result = run(frame, STUDY, method="rows", rows=settings, model=server.spec, rounds=0, confounders=own)
    assert len(result.p_values) == 8
    for each, found in zip(own, result.confounders, strict=True):
        assert found.belief.distribution.describe(found.trait) in as_text(result)
        arms = list(result.imputer.draws(each)[:2])
        assert all(np.isfinite(trace.y).all() for trace in values_by_arm(each, arms).data)


@pytest.mark.parametrize(
    ("kind", "family"),
    [
        ("a score", Normal),
        ("a grade", Ordinal),
        ("a count", Poisson),
        ("money or time", LogNormal),
        ("a percentage", Beta),
    ],
)
def test_the_model_can_choose_each_kind_of_amount(server, kind, family):
    def answer(prompt):
        if "Say what values" in prompt or "Say how each" in prompt:
            return "low to high" if "Say what values" in prompt else kind
        return "high motivation versus low motivation" if ": people with ..." in prompt else sensible_answer(prompt)

    server.answer = answer
    [found] = run(simulate("linear", 200, 0).frame, STUDY, rounds=1, model=server.spec).confounders
    assert type(found.belief.distribution) is family
