"""The diagnostics: a verdict, a picture and a remedy each."""

from collections.abc import Iterable

import streamlit as st

from proci_app.text import plain
from proci_app.widgets.charts import chart
from proci_engine.analysis.result import Result
from proci_engine.confounders.baseline import Baseline
from proci_engine.diagnostics import balance as balances
from proci_engine.diagnostics import placebo as placebos
from proci_engine.diagnostics.subgroups import sharpest_split, split_by, subgroups
from proci_engine.report import check_figures, findings
from proci_engine.report.findings import Finding
from proci_engine.report.phrases import Phrases
from proci_engine.report.result_figures import forest

COLOURS = {True: "green", False: "orange", None: "gray"}


def verdict(finding: Finding) -> None:
    st.markdown(
        f":{COLOURS[finding.passed]}-badge[{finding.badge}] {plain(finding.verdict)} :gray[{plain(finding.remedy)}]"
    )


def at_a_glance(judged: Iterable[tuple[str, Finding]]) -> None:
    badges = (f":{COLOURS[each.passed]}-badge[{plain(title)}: {each.badge.lower()}]" for title, each in judged)
    st.markdown(" ".join(badges))


def overlap(baseline: Baseline) -> None:
    verdict(findings.overlap_finding(baseline))
    chart(check_figures.overlap_histogram(baseline), "overlap", "Each arm's chances of treatment")


def balance(baseline: Baseline) -> None:
    verdict(findings.balance_finding(baseline))
    chart(
        check_figures.balance_dots(balances.balance(baseline)),
        "balance",
        "Gaps between the arms, before and after weighting",
    )


def placebo(baseline: Baseline, say: Phrases) -> None:
    with st.spinner("Trying a made-up treatment"):
        found = placebos.placebo(baseline)
    verdict(findings.placebo_finding(baseline))
    if found.estimates:
        chart(check_figures.placebo_dots(found, say), "placebo", "The placebo's estimates, against zero")


@st.fragment
def groups(result: Result, say: Phrases) -> None:
    baseline, columns = result.baseline, result.baseline.sample.covariates
    first = columns.index(sharpest_split(baseline).column)
    column = st.selectbox("Split by", columns, first, help="It starts at the covariate whose groups differ most.")
    split = split_by(baseline, column)
    verdict(findings.split_finding(split))
    if found := subgroups(result.imputer, split, result.analysis.accepted):
        chart(forest(found, say), "groups", "The effect in each group")
