"""Start: an example, an upload or a recent analysis."""

import streamlit as st

from proci_app import session
from proci_app.widgets import recent, upload
from proci_engine.analysis.examples import EXAMPLES, GPI_EXAMPLES, describe_example, open_example, open_gpi_example
from proci_engine.runtime.progress import Progress, urgent

services = session.services()


with st.container(horizontal_alignment="center"), st.container(width=1040):
    st.title("Did the treatment work?", anchor=False)
    st.markdown("ProCI names what you never measured, lets you judge each suspect, and shows how far the answer moves.")

    st.subheader("Try an example", anchor=False)
    for names in (EXAMPLES, GPI_EXAMPLES):
        for column, name in zip(st.columns(len(names)), names, strict=True):
            example = describe_example(name)
            with column.card(example.title, caption=example.question, height="stretch"):
                opened = st.button(f"Open {example.title.lower()}", type="primary", icon=":material/play_arrow:")
                st.caption(example.credit)
                if opened:
                    with st.spinner("Computing the estimate"), urgent():
                        if name in GPI_EXAMPLES:
                            analysis = open_gpi_example(name, services.store)
                        else:
                            analysis = open_example(name, services.store, services.fitted, Progress())
                    session.go_to(session.first_screen(analysis), analysis)

    st.subheader("Use your own table", anchor=False)
    upload.show()
    recent.show()
