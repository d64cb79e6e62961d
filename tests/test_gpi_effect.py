"""GPI's effect of two arms, against known truths and plain references."""

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr

import proci_engine
from benchmarks.gpi.designs import represented, two_arms
from proci_engine import InputError
from proci_engine.data.sample import encode
from proci_engine.data.study import Study
from proci_engine.data.table import table_from_frame
from proci_engine.gpi import estimate_effect, residual_check
from proci_engine.gpi.deconfounder import Content, Shape, fit_deconfounder
from proci_engine.gpi.plain import RAW, REGRESSION, plain_comparisons
from proci_engine.gpi.words import Words
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random
from proci_engine.stats.components import components


def small(seed, recorded=False, twist="", rows=800):
    return two_arms(seed, recorded, twist, rows, width=300)


@pytest.mark.parametrize(("recorded", "twist"), [(False, ""), (True, ""), (False, "clusters")])
def test_intervals_cover_the_true_effect_that_the_raw_gap_misses(recorded, twist):
    drawn = [small(seed, recorded, twist) for seed in range(10)]
    role = "treatment" if recorded else "confounder"
    found = [proci_engine.gpi.estimate_effect(each.r, each.t, each.y, role, cluster=each.cluster) for each in drawn]
    assert sum(each.low < 1 < each.high for each in found) >= 8
    assert abs(np.mean([each.estimate for each in found]) - 1) < 0.25
    assert all(each.high - each.low < (0.5 if not (recorded or twist) else 1.8) and each.separable for each in found)
    assert min(each.y[each.t == 1].mean() - each.y[each.t == 0].mean() for each in drawn) > 1.7


def test_a_confounder_that_records_the_treatment_gives_no_confident_effect():
    drawn, clean = small(1, recorded=True), small(1)
    mistaken, meant = (estimate_effect(drawn.r, drawn.t, drawn.y, role) for role in ("confounder", "treatment"))
    assert (mistaken.estimate, mistaken.low < 0 < meant.low) == (meant.estimate, True)
    assert ("bound up" in mistaken.warnings[0], meant.warnings) == (True, ())
    assert not estimate_effect(clean.r, clean.t, clean.y).warnings


@pytest.mark.parametrize(("role", "exceptions"), [("confounder", 0), ("confounder", 0.03), ("treatment", 0.01)])
def test_a_trait_that_nearly_always_comes_with_the_treatment_is_not_taken_for_its_effect(role, exceptions):
    for random in map(np.random.default_rng, range(4)):
        angry = np.arange(300) % 2
        t = angry ^ (np.arange(300) < 400 * exceptions)
        r = represented(np.column_stack([random.normal(size=(300, 10)), 2 * angry]), random, 200)
        found = estimate_effect(r, t, random.normal(size=300) - 3 * angry, role)
        assert found.low < 0 < found.high
        assert not found.separable


def test_the_overlap_check_catches_a_treatment_that_cannot_be_separated():
    drawn = small(0, recorded=True)
    t = (drawn.latent[:, 0] > 0).astype(float)
    assert not estimate_effect(drawn.r, t, drawn.y - drawn.t + t, "treatment").separable
    flag = np.sign(drawn.latent[:, :1])
    with pytest.raises(InputError, match="cannot be told apart"):
        estimate_effect(drawn.r, t, drawn.y, "treatment", covariates=flag * 3 + drawn.latent[:, :1])


def test_a_curved_confounder_and_a_yes_no_outcome_are_adjusted_for():
    drawn = small(2, twist="curved", rows=2000)
    assert estimate_effect(drawn.r, drawn.t, drawn.y).estimate == pytest.approx(1, abs=0.2)
    drawn = small(3, rows=2000)
    untreated = drawn.y - drawn.t
    truth = (untreated + 1 > 1).mean() - (untreated > 1).mean()
    assert estimate_effect(drawn.r, drawn.t, drawn.y > 1).estimate == pytest.approx(truth, abs=0.05)


def test_a_covariate_that_the_vectors_lack_is_adjusted_for_and_shows_in_the_residuals_until_then():
    drawn, random = small(4), np.random.default_rng(0)
    hidden = random.normal(size=800) + drawn.t
    y = drawn.y + hidden
    without, within = (estimate_effect(drawn.r, drawn.t, y, covariates=z) for z in (None, pd.DataFrame({"z": hidden})))
    assert within.low < 1 < within.high < without.low
    assert (
        residual_check(without.residuals, hidden).p_value
        < 1e-6
        < 0.05
        < residual_check(within.residuals, hidden).p_value
    )


@settings(max_examples=4, deadline=None, derandomize=True)
@given(st.floats(0.01, 1000), st.floats(-1e4, 1e4))
def test_the_effect_follows_the_outcomes_units_and_not_the_vectors(scale, shift):
    drawn = small(5, rows=300)
    plain, moved = (
        estimate_effect(drawn.r, drawn.t, drawn.y),
        estimate_effect(drawn.r / scale + 3, drawn.t, drawn.y * scale + shift),
    )
    assert [moved.low / scale, moved.high / scale] == pytest.approx([plain.low, plain.high], abs=0.03)


def test_a_deconfounder_of_pure_noise_explains_nothing_in_held_out_rows():
    random = np.random.default_rng(0)
    t = random.random(400) < 0.5
    found = estimate_effect(random.normal(size=(400, 1000)), t, t + random.normal(size=400))
    assert found.deconfounder.explained < 0.04
    assert found.low < 1 < found.high


def test_one_word_is_found_where_the_vectors_miss_it_unless_it_is_the_treatment():
    random = np.random.default_rng(0)
    urgent = random.random(500) < 0.3
    t = random.random(500) < 0.25 + 0.45 * urgent
    texts = [
        " ".join(
            [*random.choice(list("abcdefgh"), 3), *["Urgent!"] * int(flag), *["coupon"] * int(given and place % 2)]
        )
        for place, (flag, given) in enumerate(zip(urgent, t, strict=True))
    ]
    y = 3 * urgent + 2 * t * (np.arange(500) % 2) + random.normal(size=500)
    sample = encode(table_from_frame(pd.DataFrame({"t": t, "y": y})), Study(treatment="t", outcome="y"))
    content = Content(Random(0).normal(500, 30), Words.of(texts))
    assert fit_deconfounder(content, sample, "treatment", Shape(), 5, 0, Progress()).words == ("urgent",)


def test_components_match_an_exact_decomposition():
    drawn = small(0, rows=300)
    found = components(torch.tensor(drawn.r), torch.tensor(drawn.t)[:, None], Random(0))
    within = drawn.r - np.where(drawn.t[:, None] == 1, drawn.r[drawn.t == 1].mean(0), drawn.r[drawn.t == 0].mean(0))
    exact = np.linalg.svd(within / within.std(0), compute_uv=False) ** 2 / 300
    assert found.variances[:23].tolist() == pytest.approx(exact[:23], rel=1e-3)


def test_the_plain_comparisons_are_least_squares_with_robust_errors():
    drawn = small(0)
    frame = pd.DataFrame({"t": drawn.t, "y": drawn.y, "z": drawn.latent[:, 0]})
    found = plain_comparisons(encode(table_from_frame(frame), Study(treatment="t", outcome="y", covariates=["z"])))
    for name, design in ((RAW, frame[["t"]]), (REGRESSION, frame[["t", "z"]])):
        solver = np.linalg.pinv(design.assign(one=1).to_numpy())
        errors = drawn.y - design.assign(one=1).to_numpy() @ solver @ drawn.y
        assert found[name].estimate == pytest.approx(solver[0] @ drawn.y)
        assert found[name].high - found[name].estimate == pytest.approx(
            1.96 * np.linalg.norm(solver[0] * errors), rel=0.01
        )


def test_the_residual_check_is_spearmans_and_holds_its_level_with_clusters():
    random = np.random.default_rng(0)
    e, v = random.normal(size=200), random.integers(4, size=200).astype(float)
    v[:9] = np.nan
    found, reference = residual_check(e, v), spearmanr(e, v, nan_policy="omit")
    assert (found.rho, found.p_value, found.rows) == pytest.approx((*reference, 191))
    cluster = np.arange(600) // 10
    pairs = [random.normal(size=(2, 60))[:, cluster] + 0.3 * random.normal(size=(2, 600)) for _ in range(40)]
    assert sum(residual_check(*pair, cluster).p_value < 0.05 for pair in pairs) <= 5
    assert sum(residual_check(*pair).p_value < 0.05 for pair in pairs) > 12


def test_tuning_is_repeatable_and_never_predicts_worse():
    drawn = small(6, rows=300)
    plain, tuned, again = (estimate_effect(drawn.r, drawn.t, drawn.y, trials=trials) for trials in (0, 4, 4))
    assert tuned.deconfounder.explained >= plain.deconfounder.explained
    assert tuned.estimate == again.estimate


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: {"r": d.r[:-1]}, "as many of r"),
        (lambda d: {"r": d.r * np.nan}, "missing or infinite"),
        (lambda d: {"r": d.r * 0}, "same content"),
        (lambda d: {"t": d.y}, "estimate_curve"),
        (lambda d: {"y": d.y[:5]}, "one length"),
        (lambda d: {"role": "mediator"}, "'confounder' or 'treatment'"),
        (lambda d: {"cluster": d.t}, "2 clusters"),
    ],
)
def test_bad_arrays_are_refused(change, message):
    drawn = small(0, rows=200)
    with pytest.raises(InputError, match=message):
        estimate_effect(**{"r": drawn.r, "t": drawn.t, "y": drawn.y} | change(drawn))
