"""The saved analyses, latest first."""

import streamlit as st

from proci_app import session
from proci_app.text import plain

RECENT = 6


def show() -> None:
    count = st.session_state.get("recent", RECENT)
    recent = session.services().store.recent(count + 1)
    if recent:
        st.subheader("Recent analyses", anchor=False)
    for analysis in recent[:count]:
        screen, decided = session.first_screen(analysis), f"{len(analysis.decisions)} of {len(analysis.cards)} decided"
        stage = {"describe": "being described", "gpi": "GPI", "review": decided}[screen]
        with st.container(horizontal=True, vertical_alignment="center"):
            st.page_link(
                f"screens/{screen}.py",
                label=plain(analysis.title),
                icon=":material/history:",
                query_params={"analysis": analysis.id},
            )
            st.caption(f"{stage}, saved {analysis.saved.astimezone():%d %b %Y, %H:%M}", text_alignment="right")
    if len(recent) > count:
        st.button("Show older ones", type="tertiary", on_click=lambda: st.session_state.update(recent=count * 4))
