"""The ways on from a damaged analysis."""

import streamlit as st

from proci_app import session
from proci_app.widgets import deleting


def offer(analysis_id: str) -> None:
    store = session.services().store
    with st.container(horizontal=True):
        if spare := store.spare(analysis_id):
            st.button(
                f"Restore the copy of {spare.saved.astimezone():%d %b %Y, %H:%M}",
                on_click=store.restore,
                args=(analysis_id,),
                type="primary",
                icon=":material/restore_page:",
            )
        deleting.button(analysis_id, "this damaged analysis")
