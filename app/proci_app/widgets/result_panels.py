"""The results page's answer, and what it assumes."""

from dataclasses import replace

import streamlit as st

from proci_app.text import plain
from proci_app.widgets import download_buttons
from proci_app.widgets.charts import chart
from proci_app.widgets.estimator_panel import comparing
from proci_engine.analysis.result import Result
from proci_engine.diagnostics import information as informations
from proci_engine.report import result_figures, row_phrases
from proci_engine.report.assumptions import assumed
from proci_engine.report.phrases import Phrases
from proci_engine.report.score_phrases import method_sentence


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
    st.caption(plain(f"{whose} {method_sentence(result.analysis)}"))
    if result.check:
        st.caption(plain(row_phrases.check_sentence(result.check)))
    if result.warnings:
        st.warning("\n".join(f"- {plain(warning)}" for warning in result.warnings))


def information(result: Result) -> None:
    if not result.confounders:
        st.caption("Accept a confounder to see how much it says about treatment and outcome.")
        return
    measures = informations.information(result.imputer, result.analysis.accepted)
    chart(result_figures.information_bars(measures), "cmi", "Each confounder's information, against a random column")
    if all(each.scores for each in result.analysis.accepted):
        st.caption("These were scored from the texts alone, so the information is evidence.")
    elif result.analysis.method == "rows":
        st.caption("The model saw treatment and outcome, so this shows what it built in, not that it is true.")
    else:
        st.caption("These values follow from the assumed strengths. They show what was assumed, not that it is true.")


def assumptions(result: Result, say: Phrases) -> None:
    for confounder in result.analysis.accepted:
        left, right = st.columns([1, 3])
        left.markdown(f"**{plain(confounder.name)}**")
        left.caption(plain(f"Proposed by {result.analysis.card(confounder.name).model or 'you'}"))
        lines = assumed(result.imputer, confounder, say)
        right.markdown("  \n".join(f"{plain(line)} :gray[{plain(source)}]" for line, source in lines))


def downloads(result: Result) -> None:
    job = comparing(result)
    download_buttons.show(result.analysis, lambda: replace(result, estimators=result.estimators | job.found))
