"""Start: an example, an upload or a recent analysis. It is drawn before the engine, which takes seconds, is loaded."""

import streamlit as st

from proci_engine.analysis.catalogue import EXAMPLES, GPI_EXAMPLES, example_fields
from proci_engine.data.suffixes import ANALYSIS, TABLES

with st.container(horizontal_alignment="center"), st.container(width=1040):
    st.title("Did the treatment work?", anchor=False)
    st.markdown("ProCI names what you never measured, lets you judge each suspect, and shows how far the answer moves.")

    st.subheader("Try an example", anchor=False)
    chosen = None
    for names in (EXAMPLES, GPI_EXAMPLES):
        for column, name in zip(st.columns(len(names)), names, strict=True):
            example = example_fields(name)
            with column.card(example["title"], caption=example["question"], height="stretch"):
                if st.button(f"Open {example['title'].lower()}", type="primary", icon=":material/play_arrow:"):
                    chosen = name, st.container()
                st.caption(example["credit"])

    st.subheader("Use your own table", anchor=False)
    file = st.file_uploader(
        "A table with one row for each person or unit, or a colleague's analysis file. It is kept where ProCI runs.",
        type=[*TABLES, ANALYSIS],
    )

    with chosen[1] if chosen else st.container(), st.spinner("Opening it" if chosen else "Getting ready"):
        from proci_app.widgets import opening, recent
        from proci_engine.runtime.device import hardware

        if chosen:
            opening.example(chosen[0])
    opening.upload(file)
    recent.show()
    st.caption(f"Computing on {hardware()}.")
