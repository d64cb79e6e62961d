"""Starting from an example, from the analyst's own table, or from a colleague's analysis file."""

from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from proci_app import session
from proci_app.text import plain
from proci_engine.analysis.archive import disagreement, unpack
from proci_engine.analysis.catalogue import GPI_EXAMPLES
from proci_engine.analysis.deleting import finish_deleting
from proci_engine.analysis.examples import open_example, open_gpi_example
from proci_engine.analysis.gpi_result import GpiResult
from proci_engine.analysis.record import Analysis
from proci_engine.analysis.result import Result, conclude
from proci_engine.analysis.store import VECTORS
from proci_engine.data.reading import parse_table
from proci_engine.data.study import Study
from proci_engine.data.suffixes import ANALYSIS
from proci_engine.data.table import Table
from proci_engine.llm.providers import choose_model
from proci_engine.runtime.errors import ProciError
from proci_engine.runtime.memory import explaining_memory
from proci_engine.runtime.progress import Progress, urgent

PREVIEW_ROWS = 4


def example(name: str) -> None:
    services = session.services()
    with urgent():
        if name in GPI_EXAMPLES:
            analysis = open_gpi_example(name, services.store)
        else:
            analysis = open_example(name, services.store, services.fitted, Progress())
    session.go_to(session.first_screen(analysis), analysis)


def upload(file: UploadedFile | None) -> None:
    if not file:
        st.session_state.pop("upload", None)
        return
    try:
        with st.spinner("Reading the file"), explaining_memory():
            analysis = _from_archive(file) if file.name.lower().endswith(f".{ANALYSIS}") else _from_table(file)
    except ProciError as error:
        st.error(plain(str(error)), icon=":material/error:")
    else:
        if analysis:
            st.session_state.pop("upload", None)
            session.go_to("results" if analysis.started else "describe", analysis)


def _read(file: UploadedFile, sheet: str | None = None) -> Table:
    """Remembered while a sheet is being chosen."""
    read = st.session_state.setdefault("upload", {})
    if (file.file_id, sheet) not in read:
        read[file.file_id, sheet] = parse_table(file.name, file.getvalue(), sheet)
    return read[file.file_id, sheet]


def _from_table(file: UploadedFile) -> Analysis | None:
    """None until one of several sheets is chosen."""
    table, title = _read(file), Path(file.name).stem
    if len(sheets := table.sheets) > 1:
        sheet = st.selectbox("Which sheet holds the study?", sheets)
        table, title = _read(file, sheet), f"{title} ({sheet})"
        st.dataframe(table.frame.head(PREVIEW_ROWS), hide_index=True, alt="The first rows of that sheet")
        if not st.button("Use this sheet", type="primary", icon=":material/arrow_forward:"):
            return None
    analysis = Analysis(title=title, study=table.described(Study()), model=choose_model())
    return session.services().store.create(analysis, table)


def _from_archive(file: UploadedFile) -> Analysis:
    title, services = Path(file.name).stem, session.services()
    archive = unpack(file.name, file.getvalue())
    analysis, known = archive.analysis.but(title=archive.analysis.title or title), archive.representation
    services.store.create(analysis, archive.table, {VECTORS: known.to_bytes()} if known else None)
    result: Result | GpiResult
    try:
        if analysis.kind == "gpi":
            result = services.fitted.gpi(analysis.but(represented=True), Progress())
        else:
            result = conclude(analysis, services.fitted.get(analysis, Progress()), [], Progress())
    except Exception:  # a file that cannot be analysed must leave nothing behind
        services.store.remove(analysis.id)
        finish_deleting(services.store)
        raise
    if differs := disagreement(archive.numbers, result):
        st.session_state["notice"] = differs
    return analysis
