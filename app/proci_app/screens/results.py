"""Results: the answer, then what it rests on."""

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets import check_panels, drill_panel, estimator_panel, result_panels, sensitivity_panel
from proci_engine.analysis.result import conclude
from proci_engine.report.phrases import Phrases
from proci_engine.report.summary import all_findings
from proci_engine.runtime.progress import Progress, urgent

analysis = session.current(started="proci")
imputer = session.fitted(analysis)
session.ensure_job(analysis)
say = Phrases(imputer.baseline.sample)

with urgent():
    with st.spinner("Gathering the results"):
        result = conclude(analysis, imputer, [], Progress())
    st.markdown(f"#### {plain(say.answer(result.answer, result.answer_adjusted_by))}", anchors=False)
    if analysis.undecided or (analysis.review_wants_work and not analysis.paused):
        st.page_link(
            "screens/review.py",
            label="Back to the review",
            icon=":material/pending:",
            query_params={"analysis": analysis.id},
        )
    result_panels.headline(result, say)
    # Filled last, once the slow checks are in. Its height is fixed, so that nothing moves under the pointer.
    verdicts = st.container(height=32, border=False)
    result_panels.downloads(result)

    left, right = st.columns(2)
    with left.card("Estimators, without and with the confounders"):
        estimator_panel.show(result, say)
    with right:
        with st.card("Each confounder's share of the shift"):
            sensitivity_panel.shares(result, say)
        with st.card("What the confounders add"):
            result_panels.information(result)
    if analysis.accepted:
        with st.card("What the adjustment assumes"):
            result_panels.assumptions(result, say)
    with st.card("What would overturn it"):
        sensitivity_panel.show(result, say)
    left, right = st.columns(2)
    with left.card("Overlap", height="stretch"):
        check_panels.overlap(result.baseline)
    with right.card("Balance", height="stretch"):
        check_panels.balance(result.baseline)
    left, right = st.columns(2)
    with right.card("Who benefits", height="stretch"):
        check_panels.groups(result, say)
    with left.card("Placebo", height="stretch"):
        check_panels.placebo(result.baseline, say)
    with st.card("How far to trust the model"):
        drill_panel.summary(result)
    with verdicts:
        check_panels.at_a_glance(all_findings(result))
