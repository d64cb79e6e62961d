"""Review: one card on the left, and on the right what the decisions have done."""

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets import card, job_status, live_panel, own_confounder
from proci_engine.analysis.record import Analysis
from proci_engine.confounders.review import rounds
from proci_engine.report.phrases import Phrases
from proci_engine.runtime.progress import urgent

UNATTENDED = {
    "elicited": "Accept every remaining card as it stands.",
    "rows": "Accept cards one by one, until the test passes or the list ends.",
}


def actions(analysis: Analysis, outcome_spread: float) -> None:
    finished = not analysis.undecided and not analysis.wants_proposals
    with st.container(horizontal=True):
        if st.button("See the results", type="primary" if finished else "secondary", icon=":material/insights:"):
            session.go_to("results", analysis)
        own_confounder.button(outcome_spread, analysis.method == "rows")
        st.button(
            "Ask for more",
            on_click=session.save,
            args=(Analysis.ask_for_more,),
            icon=":material/lightbulb:",
            help="One more proposal from the live model. A local model is downloaded on first use.",
        )
        if not finished and not analysis.unattended:
            st.button(
                "Run unattended",
                on_click=session.save,
                args=(Analysis.run_unattended,),
                icon=":material/fast_forward:",
                help=f"{UNATTENDED[analysis.method]} You can undo each afterwards.",
            )


analysis = session.current(started="proci")
with st.container():
    imputer = session.fitted(analysis)
say = Phrases(imputer.baseline.sample)

st.markdown(f"#### {plain(f'What else could link {say.treatment} and {say.outcome}?')}", anchors=False)
if analysis.study.estimand:  # a choice that the data cannot support must not look settled here
    for warning in imputer.baseline.population.warnings:
        st.warning(plain(warning), icon=":material/warning:")
left, right = st.columns([3, 2], gap="medium")
with urgent():
    with right:
        with st.spinner("Updating the estimate and the test"):
            history = rounds(imputer, analysis.decided, analysis.undecided)
        live_panel.show(analysis, history, imputer, say)
    with left:
        with st.container():
            finish_card = card.show(analysis, imputer, say) if analysis.undecided else None
            if not analysis.undecided and not analysis.wants_proposals:
                st.success(
                    "Nothing is waiting for a decision. See the results, or keep looking.", icon=":material/done_all:"
                )
        with st.container():
            job_status.show(analysis, say.sample)
        actions(analysis, imputer.baseline.unexplained_spread)
        live_panel.decisions(analysis)
    if finish_card:
        finish_card()
