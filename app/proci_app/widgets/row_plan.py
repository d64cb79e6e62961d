"""What the rows method will cost and disclose, and the analyst's agreement to it."""

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_engine.analysis.record import Analysis
from proci_engine.analysis.unattended import plans_for
from proci_engine.confounders.rows.plan import Plan
from proci_engine.data.sample import Sample

PLANNED_FROM = {"id", "study", "model", "row_settings", "shortlist", "seed"}


@st.cache_resource(max_entries=8, show_spinner="Counting the requests")
def _plans(key: str, _analysis: Analysis, _sample: Sample) -> list[Plan]:
    return plans_for(_analysis, _sample)


def show(analysis: Analysis, sample: Sample) -> bool:
    """Say whether the rows may be sent. Any change to the plan clears the tick."""
    key = analysis.model_dump_json(include=PLANNED_FROM)
    for plan in _plans(key, analysis, sample):
        with st.container(border=True, gap="xsmall"):
            st.markdown(plain(plan.disclosure))
            st.caption(plain(f"One of them, as it is sent: {plan.example}"))
            with st.container(horizontal=True):
                st.metric("Requests", f"{plan.requests:,}")
                st.metric("Tokens read", f"{plan.tokens_in:,}")
                st.metric("Tokens written", f"{plan.tokens_out:,}")
                st.metric("Expected time", plan.duration)
    st.caption(
        f"Estimates for {analysis.shortlist} cards, all accepted. A server is taken to write 50 tokens a second."
    )
    servers = analysis.unapproved_servers
    return not servers or st.checkbox(
        plain(f"I agree to send these rows to {' and '.join(servers)}"), key=session.key("send rows", key)
    )
