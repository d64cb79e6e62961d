"""Deleting an analysis, after asking."""

import streamlit as st

from proci_app import session
from proci_app.text import plain


def button(analysis_id: str, called: str) -> None:
    with st.popover("Delete", icon=":material/delete:", type="tertiary", key=f"delete {analysis_id}"):
        st.markdown(plain(f"Delete {called}? Its table, decisions and model replies go too, for good."))
        st.button("Delete for good", f"really delete {analysis_id}", on_click=session.delete, args=(analysis_id,))
