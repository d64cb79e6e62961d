"""Starting from the analyst's own table, or from a colleague's analysis file."""

from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from proci_app import session
from proci_app.text import plain
from proci_engine.analysis.archive import SUFFIX, disagreement, unpack
from proci_engine.analysis.gpi_result import GpiResult, conclude_gpi
from proci_engine.analysis.record import Analysis
from proci_engine.analysis.result import Result, conclude
from proci_engine.analysis.store import VECTORS
from proci_engine.data.reading import READERS, parse_table
from proci_engine.data.sample import prepare
from proci_engine.data.study import Study
from proci_engine.data.table import Table
from proci_engine.llm.providers import choose_model
from proci_engine.runtime.errors import ProciError
from proci_engine.runtime.progress import Progress

PREVIEW_ROWS = 4


def show() -> None:
    upload = st.file_uploader(
        "A table with one row for each person or unit, or a colleague's analysis file. It is kept on this machine.",
        type=[*READERS, SUFFIX],
    )
    if not upload:
        st.session_state.pop("upload", None)
        return
    try:
        with st.spinner("Reading the file"):
            analysis = _from_archive(upload) if upload.name.lower().endswith(f".{SUFFIX}") else _from_table(upload)
    except ProciError as error:
        st.error(plain(str(error)), icon=":material/error:")
    else:
        if analysis:
            st.session_state.pop("upload", None)
            session.go_to("results" if analysis.started else "describe", analysis)


def _read(upload: UploadedFile, sheet: str | None = None) -> Table:
    """Remembered while a sheet is being chosen."""
    read = st.session_state.setdefault("upload", {})
    if (upload.file_id, sheet) not in read:
        read[upload.file_id, sheet] = parse_table(upload.name, upload.getvalue(), sheet)
    return read[upload.file_id, sheet]


def _from_table(upload: UploadedFile) -> Analysis | None:
    """None until one of several sheets is chosen."""
    table, title = _read(upload), Path(upload.name).stem
    if len(sheets := table.sheets) > 1:
        sheet = st.selectbox("Which sheet holds the study?", sheets)
        table, title = _read(upload, sheet), f"{title} ({sheet})"
        st.dataframe(table.frame.head(PREVIEW_ROWS), hide_index=True, alt="The first rows of that sheet")
        if not st.button("Use this sheet", type="primary", icon=":material/arrow_forward:"):
            return None
    analysis = Analysis(title=title, study=table.described(Study()), model=choose_model())
    return session.services().store.create(analysis, table)


def _from_archive(upload: UploadedFile) -> Analysis:
    title, services = Path(upload.name).stem, session.services()
    archive = unpack(upload.name, upload.getvalue())
    analysis, known = archive.analysis.but(title=archive.analysis.title or title), archive.representation
    result: Result | GpiResult
    # A file that cannot be analysed must leave nothing behind.
    if analysis.kind == "gpi":
        result = conclude_gpi(analysis, archive.table, known, Progress())
        services.store.create(analysis, archive.table, {VECTORS: known.to_bytes()} if known else None)
    else:
        prepare(archive.table, analysis.study)
        result = conclude(analysis, session.fitted(services.store.create(analysis, archive.table)), [], Progress())
    if differs := disagreement(archive.numbers, result):
        st.session_state["notice"] = differs
    return analysis
