"""Start: an example, an upload or a recent analysis."""

from pathlib import Path

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_engine.analysis.archive import SUFFIX, disagreement, unpack
from proci_engine.analysis.examples import EXAMPLES, GPI_EXAMPLES, describe_example, open_example, open_gpi_example
from proci_engine.analysis.gpi_result import GpiResult, conclude_gpi
from proci_engine.analysis.record import Analysis
from proci_engine.analysis.result import Result, conclude
from proci_engine.analysis.store import VECTORS
from proci_engine.data.sample import prepare
from proci_engine.data.study import Study
from proci_engine.data.table import READERS, parse_table
from proci_engine.llm.providers import choose_model
from proci_engine.runtime.errors import ProciError
from proci_engine.runtime.progress import Progress, urgent

RECENT = 6
services = session.services()


def created_from(file_name: str, content: bytes) -> Analysis:
    title = Path(file_name).stem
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
    upload = st.file_uploader(
        "A table with one row for each person or unit, or a colleague's analysis file. It is kept on this machine.",
        type=[*READERS, SUFFIX],
    )
    if upload:
        try:
            with st.spinner("Reading the file"):
                analysis = created_from(upload.name, upload.getvalue())
        except ProciError as error:
            st.error(plain(str(error)), icon=":material/error:")
        else:
            session.go_to("results" if analysis.started else "describe", analysis)

    count = st.session_state.get("recent", RECENT)
    recent = services.store.recent(count + 1)
    if recent:
        st.subheader("Recent analyses", anchor=False)
    for analysis in recent[:count]:
        screen, decided = session.first_screen(analysis), f"{len(analysis.decisions)} of {len(analysis.cards)} decided"
        stage = {"describe": "being described", "gpi": "GPI", "review": decided}[screen]
        with st.container(horizontal=True, vertical_alignment="center"):
            st.page_link(
                f"screens/{screen}.py",
                label=plain(analysis.title),
                icon=":material/history:",
                query_params={"analysis": analysis.id},
            )
            st.caption(f"{stage}, saved {analysis.saved.astimezone():%d %b %Y, %H:%M}", text_alignment="right")
    if len(recent) > count:
        st.button("Show older ones", type="tertiary", on_click=lambda: st.session_state.update(recent=count * 4))
