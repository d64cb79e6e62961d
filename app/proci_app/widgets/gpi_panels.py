"""The parts of a GPI result's page."""

import numpy as np
import streamlit as st
from numpy.typing import NDArray

from proci_app import session
from proci_app.text import plain
from proci_app.widgets import check_panels, download_buttons, text_evidence
from proci_app.widgets.charts import chart
from proci_engine.analysis.gpi_result import GpiResult
from proci_engine.analysis.record import Analysis
from proci_engine.confounders.evidence import SHOWN_TEXTS
from proci_engine.data.images import match_images, pixels
from proci_engine.gpi.effect import Effect
from proci_engine.gpi.inputs import candidate_values
from proci_engine.report.check_figures import overlap_histogram
from proci_engine.report.findings import Finding
from proci_engine.report.gpi_figures import main_figure
from proci_engine.report.gpi_findings import caveat, gpi_findings, suspect_title
from proci_engine.report.gpi_phrases import GpiPhrases

SHOWN_IMAGES, THUMBNAIL = 12, 72


def show(result: GpiResult) -> None:
    words, findings = GpiPhrases(result), gpi_findings(result)
    st.caption(plain(" · ".join(filter(None, (result.analysis.title, result.analysis.study.introduction)))))
    st.markdown(f"#### {plain(words.answer)}", anchors=False)
    if doubt := caveat(findings):
        st.caption(plain(doubt))
    if result.warnings:
        st.warning("\n".join(f"- {plain(warning)}" for warning in result.warnings))
    check_panels.at_a_glance(findings.items())
    download_buttons.show(result.analysis, lambda: result)

    left, right = st.columns([3, 2])
    with left.card(plain(words.question), height="stretch"):
        chart(main_figure(result), "estimate", "The estimate, beside the plain comparisons")
        st.dataframe(words.table, hide_index=True, alt="The estimates and their intervals")
        st.caption(plain(words.caption))
    with right:
        for title in ("Overlap", "Separability"):
            if title in findings:
                with st.card(title):
                    check_panels.verdict(findings[title])
                    if isinstance(result.found, Effect) and not result.entangled:
                        chart(overlap_histogram(result.found.baseline), "overlap", "Each arm's chances of treatment")
        with st.card("Check a suspected confounder"):
            _candidates(result, findings)
    if "Deconfounder" in findings:
        with (st if result.by_deconfounder else right).card("What the deconfounder found"):
            check_panels.verdict(findings["Deconfounder"])
            _extremes(result)
    with st.card("What it assumes"):
        st.markdown("\n".join(f"- {plain(assumption)}" for assumption in words.assumptions))
        st.caption(plain(f"Rows: {words.data['Rows']}. Model: {words.reading}. Seed: {result.analysis.seed}."))


def _candidates(result: GpiResult, findings: dict[str, Finding]) -> None:
    analysis, key = result.analysis, session.key("candidates")
    used = {*dict(analysis.study.roles()), *analysis.gpi.columns} - set(analysis.gpi.candidates)

    def change(latest: Analysis) -> Analysis:
        for name in st.session_state[key]:
            candidate_values(result.table, latest.study, name, result.fitted.data.row_ids)
        return latest.with_gpi(candidates=st.session_state[key])

    st.multiselect(
        "Columns that were not adjusted for",
        [name for name in result.table.frame.columns if name not in used],
        list(analysis.gpi.candidates),
        placeholder="Numbers, or yes and no",
        select_all=False,
        key=key,
        on_change=lambda: session.save(change),
        help="If the adjustment has caught a confounder, it no longer goes with what the fit leaves unexplained.",
    )
    for name in analysis.gpi.candidates:
        check_panels.verdict(findings[suspect_title(name)])


def _extremes(result: GpiResult) -> None:
    if not (ranked := result.by_deconfounder):
        return
    st.caption("High scores go with a high outcome, whatever the treatment.")
    if result.analysis.study.text:
        text_evidence.extremes(ranked[:SHOWN_TEXTS], ranked[: -SHOWN_TEXTS - 1 : -1])
        return
    ends = (ranked[:SHOWN_IMAGES], ranked[: -SHOWN_IMAGES - 1 : -1])
    shown = _thumbnails(result.analysis.id, ends)
    for column, title, images in zip(st.columns(2, gap="medium"), ("Highest", "Lowest"), shown, strict=True):
        if images:  # an analysis file carries the vectors, not the images
            column.caption(f"{title}-scoring images")
            column.image(images, width=THUMBNAIL, alt=[f"One of the {title.lower()}-scoring images"] * len(images))


@st.cache_resource(max_entries=8, show_spinner=False)
def _thumbnails(analysis_id: str, ends: tuple[list[str], ...]) -> list[list[NDArray[np.uint8]]]:
    """Redrawn from their pixels, so that no uploaded file is served as it is."""
    images = session.services().store.images(analysis_id)
    drawn = ([pixels(images[file], 2 * THUMBNAIL) for file in match_images(names, images).values()] for names in ends)
    return [[square for square in squares if square is not None] for squares in drawn]
