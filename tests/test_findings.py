"""Each diagnostic passes a sound study and catches a flawed one."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.designs import STUDY, simulate
from proci_engine import run
from proci_engine.diagnostics import placebo as placebos
from proci_engine.diagnostics.overlap import overlap
from proci_engine.report.check_figures import overlap_histogram
from proci_engine.report.findings import CHECKS
from tests.conftest import example_baseline


@pytest.mark.parametrize("check", CHECKS)
def test_a_sound_study_passes(linear, check):
    finding = CHECKS[check](linear[1])
    assert finding.passed
    assert finding.verdict.endswith(".")


def test_the_rows_trimmed_are_counted_in_words_and_on_the_plot(jobs):
    trimmed = int(((jobs.nuisance.propensity < 297 / 3212 / 5) & (jobs.sample.t == 0)).sum())
    assert overlap(jobs).trimmed == trimmed > 1000
    assert f"{trimmed:,} are trimmed: the effect is for the 297 treated" in CHECKS["overlap"](jobs).verdict
    assert f"Trimmed ({trimmed:,} rows)" in [trace.name for trace in overlap_histogram(jobs).data]


def test_an_effect_for_rows_without_counterparts_fails_overlap_and_balance():
    forced = example_baseline("jobs", estimand="ate")
    assert (CHECKS["overlap"](forced).passed, CHECKS["balance"](forced).passed) == (False, False)
    assert "earnings_1975" in CHECKS["balance"](forced).verdict


def test_the_placebo_is_confounded_and_catches_an_estimator_that_does_not_adjust(linear, monkeypatch):
    assert min(placebos.placebo(linear[1]).raw_gaps) > 0.3
    fit = placebos.fit_nuisance

    def blind(sample, *arguments, **options):
        return fit(replace(sample, x=sample.x[:, -1:]), *arguments, **options)

    monkeypatch.setattr(placebos, "fit_nuisance", blind)
    finding = CHECKS["placebo"](replace(linear[1]))
    assert finding.passed is False
    assert "Distrust" in finding.remedy


def test_a_real_difference_between_groups_is_found_and_named():
    finding = CHECKS["subgroups"](
        run(simulate("linear", 1500, 1).frame.eval("y = y + 2 * t * e"), STUDY, rounds=0).baseline
    )
    assert finding.passed is False
    assert "differs by 'e'" in finding.verdict


def test_a_tiny_study_says_what_it_cannot_check():
    baseline = run(simulate("linear", 40, 0).frame.assign(t=np.arange(40) % 2), STUDY, rounds=0).baseline
    assert CHECKS["subgroups"](baseline).passed is CHECKS["placebo"](baseline).passed is None
