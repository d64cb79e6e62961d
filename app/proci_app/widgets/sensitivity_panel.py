"""How much hidden confounding the result can bear, and which confounder moved it."""

import pandas as pd
import streamlit as st

from proci_app.text import plain
from proci_app.widgets.charts import chart
from proci_engine.analysis.result import Result
from proci_engine.report import sensitivity_phrases as words
from proci_engine.report.phrases import Phrases
from proci_engine.report.sensitivity_figures import contours, share_bars


def show(result: Result, say: Phrases) -> None:
    places, found = result.places, result.robustness
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.markdown(f"**{plain(words.tipping_sentence(result, say))}**")
        st.metric("Robustness value", words.share(found.robustness_value))
        st.caption(plain(f"{words.robustness_sentence(result)} {words.benchmark_sentence(result, say)}"))
        st.metric("E-value", f"{found.e_value:.2f}")
        st.caption(plain(words.e_value_sentence(result)))
    with right:
        chart(
            contours(result.baseline, places, say), "contours", "The estimate at each strength of a hidden confounder"
        )
        cards = [f"{number}. {each.name}" for number, each in enumerate(places, start=1) if each.standing != "measured"]
        st.caption(plain(f"{words.CONTOURS_SHOW} {'; '.join(cards)}"))
    with st.expander("Every mark, in numbers", type="compact"):
        st.dataframe(pd.DataFrame(words.place_rows(places, say)), hide_index=True, alt="Where each confounder lies")


def shares(result: Result, say: Phrases) -> None:
    if not result.analysis.accepted:
        st.caption("Accept a confounder to see how far it moves the estimate.")
        return
    with st.spinner("Trying each confounder on its own"):
        found = result.shares
    chart(share_bars(found, say), "shares", "How far each accepted confounder moves the estimate")
