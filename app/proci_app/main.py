"""The Streamlit entry script."""

import streamlit as st

from proci_app.faults import show_fault
from proci_engine.runtime.errors import ProciError
from proci_engine.runtime.paths import bundled

st.set_page_config(page_title="ProCI", page_icon=str(bundled("assets") / "icon.svg"), layout="wide")
st.logo(str(bundled("assets") / "logo.svg"), size="large")
page = st.navigation(
    [
        st.Page("screens/start.py", title="Start", icon=":material/home:", default=True),
        st.Page("screens/describe.py", title="Describe", icon=":material/edit_note:"),
        st.Page("screens/review.py", title="Review", icon=":material/rule:"),
        st.Page("screens/results.py", title="Results", icon=":material/insights:"),
        st.Page("screens/drill.py", title="Drill", icon=":material/visibility_off:"),
        st.Page("screens/gpi.py", title="Text and images", icon=":material/art_track:"),
    ],
    position="top",
)
try:
    page.run()
except ProciError as error:  # left to Streamlit, it would also fill the terminal with a traceback
    show_fault(error)
