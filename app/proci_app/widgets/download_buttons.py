"""A button for each file that a result can be saved as."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from proci_engine.analysis.record import Analysis
from proci_engine.report.saving import FORMATS, AnyResult, Format

CONTENTS = {
    "html": "The results, the checks and what they assume. It opens offline, prints, and holds no rows.",
    "proci": "For a colleague to open in ProCI, with no model. It holds the rows and columns in use.",
    "csv": "The rows used, with all their columns, and what was imputed or modelled for each.",
    "parquet": "The same table, with exact types.",
    "json": "The numbers, for a script.",
}


def show(analysis: Analysis, latest: Callable[[], AnyResult]) -> None:
    def content(kind: Format) -> bytes:
        return kind.content(latest())

    with st.container(horizontal=True):
        for suffix, kind in FORMATS.items():
            st.download_button(
                kind.label,
                partial(content, kind),
                f"{analysis.title}-proci.{suffix}".replace("-proci.proci", ".proci"),
                kind.mime,
                help=CONTENTS[suffix],
                on_click="ignore",
                type="primary" if suffix == "html" else "secondary",
                icon=":material/download:",
            )
