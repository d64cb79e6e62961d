"""Starting from the analyst's own table, or from a colleague's analysis file."""

from pathlib import Path

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_engine.analysis.archive import SUFFIX, disagreement, unpack
from proci_engine.analysis.gpi_result import GpiResult, conclude_gpi
from proci_engine.analysis.record import Analysis
from proci_engine.analysis.result import Result, conclude
from proci_engine.analysis.store import VECTORS
from proci_engine.data.sample import prepare
from proci_engine.data.study import Study
from proci_engine.data.table import READERS, parse_table
from proci_engine.llm.providers import choose_model
from proci_engine.runtime.errors import ProciError
from proci_engine.runtime.progress import Progress


def show() -> None:
    upload = st.file_uploader(
        "A table with one row for each person or unit, or a colleague's analysis file. It is kept on this machine.",
        type=[*READERS, SUFFIX],
    )
    if upload:
        try:
            with st.spinner("Reading the file"):
                analysis = _created_from(upload.name, upload.getvalue())
        except ProciError as error:
            st.error(plain(str(error)), icon=":material/error:")
        else:
            session.go_to("results" if analysis.started else "describe", analysis)


def _created_from(file_name: str, content: bytes) -> Analysis:
    title, services = Path(file_name).stem, session.services()
    if not file_name.lower().endswith(f".{SUFFIX}"):
        table = parse_table(file_name, content)
        return services.store.create(
            Analysis(title=title, study=Study().described(table.labels), model=choose_model()), table
        )
    archive = unpack(file_name, content)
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
