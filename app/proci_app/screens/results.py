"""Results: the answer, then what it rests on."""

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets import estimator_panel, result_panels
from proci_engine.analysis.result import conclude
from proci_engine.report.phrases import Phrases
from proci_engine.runtime.progress import Progress, urgent

analysis = session.current(started=True)
imputer = session.fitted(analysis)
session.ensure_job(analysis)
say = Phrases(imputer.baseline.sample)

with urgent():
    with st.spinner("Gathering the results"):
        result = conclude(analysis, imputer, [], Progress())
    st.markdown(f"#### {plain(say.answer(result.answer, result.answer_adjusted_by))}", anchors=False)
    if analysis.undecided or (analysis.wants_work and not analysis.paused):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.badge("Provisional: the review is not finished", icon=":material/pending:", color="orange")
            st.page_link("screens/review.py", label="Back to the review", query_params={"analysis": analysis.id})
    result_panels.headline(result, say)

    left, right = st.columns(2)
    with left.card("Estimators, without and with the confounders"):
        estimator_panel.show(result, say)
    with right.card("What the confounders add"):
        result_panels.information(result)
    if analysis.accepted:
        with st.card("What the adjustment assumes"):
            result_panels.assumptions(result, say)
    left, right = st.columns(2)
    with left.card("What would overturn it"):
        result_panels.tipping(result, say)
    with right.card("Who benefits"):
        result_panels.groups(result, say)
    left, right = st.columns(2)
    with left.card("Overlap"):
        result_panels.overlap(result)
    with right.card("Balance"):
        result_panels.balance(result)
    result_panels.downloads(result)
