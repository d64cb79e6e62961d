"""Writing new texts from a column of prompts, for an experiment that has yet to be run."""

from functools import partial

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_engine.analysis.record import Analysis
from proci_engine.data.table import Table
from proci_engine.gpi.representations.texts import WRITTEN_TOKENS
from proci_engine.gpi.settings import TOKEN_RANGE
from proci_engine.gpi.sources import FINISHED, WRITTEN, with_written_texts
from proci_engine.report.export import spreadsheet_csv
from proci_engine.runtime.errors import ProciError
from proci_engine.runtime.memory import explaining_memory
from proci_engine.runtime.progress import Progress

SHOWN_ROWS = 200


class ProgressBar(Progress):
    """Any click stops the work at its next report. What is written by then stays in the cache."""

    def __init__(self) -> None:
        super().__init__()
        self.bar = st.empty()

    def report(self, message: str, fraction: float | None = None) -> None:
        super().report(message, fraction)
        self.bar.progress(fraction or 0.0, plain(message))


def show(analysis: Analysis, table: Table) -> None:
    options, kept = list(table.frame.select_dtypes(exclude="number").columns), f"texts written for {analysis.id}"
    with st.expander("No texts yet? Write them from prompts"):
        st.caption("The model writes one for each prompt. Collect your outcomes for them, then upload that table.")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            prompts = st.selectbox("Column of prompts", options, None)
            model = st.text_input("Model that writes", analysis.gpi.model_for(analysis.study)).strip()
            tokens = st.number_input("Longest text, in tokens", *TOKEN_RANGE, WRITTEN_TOKENS, 50)
        if st.button("Write the texts", icon=":material/stylus_note:", disabled=not (prompts and model)) and prompts:
            progress = ProgressBar()
            try:
                with explaining_memory(), session.services().store.noting(analysis.id):
                    st.session_state[kept] = with_written_texts(table, prompts, model, tokens, progress)
                progress.bar.empty()
            except ProciError as error:
                progress.bar.error(plain(str(error)), icon=":material/error:")
        if (frame := st.session_state.get(kept)) is not None:
            st.caption(f"{frame[FINISHED].count():,} written, of which {(frame[FINISHED] == 0).sum():,} were cut off.")
            st.dataframe(frame[[WRITTEN]].head(SHOWN_ROWS), height=220, alt="The texts that were written")
            content, name = partial(spreadsheet_csv, frame, None), f"{analysis.title}-texts.csv"
            st.download_button("Table with the texts", content, name, "text/csv", on_click="ignore")
