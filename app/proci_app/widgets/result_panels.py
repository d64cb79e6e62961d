"""The panels of the results page."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets.charts import chart
from proci_app.widgets.estimator_panel import comparing
from proci_engine.analysis.result import Result
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.rows.imputer import RowImputer
from proci_engine.confounders.rows.topics import Topic
from proci_engine.diagnostics import balance as balances
from proci_engine.diagnostics import information as informations
from proci_engine.diagnostics.subgroups import subgroups
from proci_engine.diagnostics.tipping import tipping_points
from proci_engine.report import result_figures, row_phrases
from proci_engine.report.export import augmented_csv
from proci_engine.report.phrases import METHOD, Phrases
from proci_engine.report.summary import as_json

Value = TypeVar("Value")


@st.cache_resource(max_entries=32, show_spinner="Computing")
def _cached(key: str, _compute: Callable[[], Any]) -> Any:
    return _compute()


def _once(result: Result, what: str, compute: Callable[[], Value]) -> Value:
    return _cached(repr((result.analysis.id, what, result.analysis.accepted)), compute)


def headline(result: Result, say: Phrases) -> None:
    columns = iter(st.columns(3))
    for label, estimate in (
        ("From measured covariates", result.measured),
        ("With accepted confounders", result.adjusted),
    ):
        if estimate:
            with next(columns).container(border=True, height="stretch", gap="xxsmall"):
                st.metric(label, plain(say.amount(estimate.value)))
                st.caption(plain("; ".join(filter(None, (say.interval(estimate), say.risks(estimate))))))
    if result.worst_case:
        with next(columns).container(border=True, height="stretch", gap="xxsmall"):
            st.metric("Worst case", plain(f"{say.figure(result.worst_case[0])} to {say.amount(result.worst_case[1])}"))
            st.caption("Every strength at the least or most favourable end of its range, before sampling error")
    population = result.measured.population
    whose = f"The effect is for {population.description} ({population.estimand.upper()})."
    st.caption(plain(f"{whose} {METHOD[result.analysis.method]}"))
    if result.check:
        st.caption(plain(row_phrases.check_sentence(result.check)))
    if result.warnings:
        st.warning("\n".join(f"- {plain(warning)}" for warning in result.warnings))


def information(result: Result) -> None:
    if not result.confounders:
        st.caption("Accept a confounder to see how much it says about treatment and outcome.")
        return
    measures = _once(result, "cmi", lambda: informations.information(result.imputer, result.analysis.accepted))
    chart(result_figures.information_bars(measures), "cmi", "Each confounder's information, against a random column")
    if result.analysis.method == "rows":
        st.caption("The model saw treatment and outcome, so this shows what it built in, not that it is true.")
    else:
        st.caption("These values follow from the assumed strengths. They show what was assumed, not that it is true.")


def assumptions(result: Result, say: Phrases) -> None:
    for confounder in result.analysis.accepted:
        left, right = st.columns([1, 3])
        left.markdown(f"**{plain(confounder.name)}**")
        left.caption(plain(f"Proposed by {result.analysis.card(confounder.name).model or 'you'}"))
        lines = _assumed(result, confounder, say)
        right.markdown("  \n".join(f"{plain(line)} :gray[{plain(source)}]" for line, source in lines))


def _assumed(result: Result, confounder: Confounder, say: Phrases) -> list[tuple[str, str]]:
    """Each sentence, and where it came from."""
    imputer, belief, set_by = (
        result.imputer,
        confounder.belief,
        {"analyst": "Set by you.", "model": "Set by the model."},
    )
    if isinstance(imputer, RowImputer):
        topic = Topic.values(confounder)
        return [
            (say.distribution(imputer.in_force(confounder)), row_phrases.coverage(imputer.extended(topic))),
            *(
                (sentence, f"Implied by the answers of {imputer.answers[topic.key].model}.")
                for sentence in row_phrases.implied_strengths(imputer, confounder, say)
            ),
        ]
    lines = [(say.distribution(confounder), belief.distribution_set_by), (say.links(belief), belief.links_set_by)]
    for contrast, strength in enumerate(belief.strengths):
        lines.append((f"{say.on_treatment(confounder, contrast)}.", strength.treatment_set_by))
        lines.append((f"{say.on_outcome(confounder, contrast)}.", strength.outcome_set_by))
    return [(line, set_by[author]) for line, author in lines]


def tipping(result: Result, say: Phrases) -> None:
    estimate = result.answer
    points = _once(result, f"tipping {estimate.value}", lambda: tipping_points(result.baseline, estimate.value))
    st.markdown(plain(say.tipping(points)))
    if len(points) > 1:
        chart(result_figures.tipping_curve(points, say), "tipping", "Pairs of strengths that would erase the estimate")
    if estimate.interval[0] <= 0 <= estimate.interval[1]:
        st.caption("The interval already includes zero.")


@st.fragment
def groups(result: Result, say: Phrases) -> None:
    columns = list(dict.fromkeys(feature.column for feature in result.baseline.sample.features))
    column = st.selectbox("Split by", columns)
    table = session.table(result.analysis.id)
    found = _once(
        result, f"groups of {column}", lambda: subgroups(result.imputer, table, column, result.analysis.accepted)
    )
    if found:
        chart(result_figures.forest(found, say), "groups", "The effect in each group")
    st.caption("Groups with too few rows in either arm are left out. Try enough splits and one will differ by chance.")


def overlap(result: Result) -> None:
    chart(result_figures.overlap_histogram(result.baseline), "overlap", "Each arm's chances of treatment")
    st.caption("The arms can be compared only where both have rows.")


def balance(result: Result) -> None:
    gaps = balances.balance(result.baseline)
    chart(result_figures.balance_dots(gaps), "balance", "Gaps between the arms, before and after weighting")
    uneven = sum(gap.after > balances.BALANCED for gap in gaps)
    verdict = (
        f"{uneven} of {len(gaps)} stay above it, and there the outcome model does the rest"
        if uneven
        else "all end below it"
    )
    st.caption(f"A gap under the dashed line counts as balanced; {verdict}.")


def downloads(result: Result) -> None:
    analysis, table, job = result.analysis, session.table(result.analysis.id), comparing(result)

    def summary() -> str:
        return json.dumps(as_json(replace(result, estimators=result.estimators | job.found)), indent=2)

    with st.container(horizontal=True):
        for label, make, suffix, mime in (
            (
                "Table with imputed columns (CSV)",
                lambda: augmented_csv(table, result.imputer, analysis.accepted),
                "csv",
                "text/csv",
            ),
            ("Results and assumptions (JSON)", summary, "json", "application/json"),
        ):
            st.download_button(
                label, make, f"{analysis.title}-proci.{suffix}", mime, on_click="ignore", icon=":material/download:"
            )
