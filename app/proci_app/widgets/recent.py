"""The saved analyses, latest first."""

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets import deleting
from proci_engine.runtime.errors import StorageError

RECENT = 6


def show() -> None:
    count, ids = st.session_state.get("recent", RECENT), session.services().store.ids()
    if ids:
        st.subheader("Recent analyses", anchor=False)
    with st.container(gap="xxsmall"):
        for analysis_id in ids[:count]:
            _line(analysis_id)
    if len(ids) > count:
        st.button("Show older ones", type="tertiary", on_click=lambda: st.session_state.update(recent=count * 4))


def _line(analysis_id: str) -> None:
    try:
        analysis = session.services().store.load(analysis_id)
    except StorageError:  # it stays listed, so that it can be restored or deleted
        title, screen, status = "An analysis that cannot be read", "describe", "open it to see why"
    else:
        title, screen = analysis.title or "Untitled", session.first_screen(analysis)
        decided = f"{len(analysis.decisions)} of {len(analysis.cards)} decided"
        stage = {"describe": "being described", "gpi": "text, images or dose", "review": decided}[screen]
        status = f"{stage}, saved {analysis.saved.astimezone():%d %b %Y, %H:%M}"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.page_link(
            f"screens/{screen}.py",
            label=plain(title),
            icon=":material/history:",
            query_params={"analysis": analysis_id},
        )
        st.caption(status, text_alignment="right")
        deleting.button(analysis_id, f"'{title}'")
