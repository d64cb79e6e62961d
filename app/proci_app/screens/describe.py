"""Describe: the question, the covariates, their meanings and the model. Every entry is saved as it is made."""

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets import (
    gpi_form,
    gpi_settings,
    gpi_start,
    method_choice,
    model_choice,
    pair_form,
    row_filters,
    row_plan,
    study_form,
    variable_table,
)
from proci_engine.analysis.fitted import KEPT_IN_MEMORY
from proci_engine.analysis.record import Analysis
from proci_engine.analysis.store import IMAGES
from proci_engine.data.sample import Sample, prepare
from proci_engine.data.study import Study
from proci_engine.report.phrases import Phrases
from proci_engine.runtime.errors import InputError

PREVIEW_ROWS = 50


@st.cache_resource(max_entries=KEPT_IN_MEMORY, show_spinner=False)
def prepared(analysis_id: str, study: str) -> Sample:
    return prepare(session.table(analysis_id), Study.model_validate_json(study))


def check(analysis: Analysis) -> Sample | None:
    """Show the arms and whatever is wrong or doubtful. None if the study cannot be analysed."""
    study = analysis.study
    if not (study.treatment and study.outcome and study.covariates):
        st.caption("Choose a treatment, an outcome and at least one covariate to go on.")
        return None
    try:
        sample = prepared(analysis.id, study.model_dump_json())
    except InputError as error:
        st.error(plain(str(error)), icon=":material/error:")
        return None
    say, treated = Phrases(sample), int(sample.t.sum())
    with st.container(horizontal=True):
        st.metric("Treated", f"{treated:,}")
        st.metric("Comparison", f"{len(sample) - treated:,}")
        st.metric(
            "Raw gap in the outcome", plain(say.amount(say.raw_gap())), help="Treated less comparison, unadjusted."
        )
    for warning in sample.warnings:
        st.warning(plain(warning), icon=":material/info:")
    if not (study.introduction.strip() or analysis.started):
        st.info("There is no introduction yet. The model proposes better if it knows who the rows are.")
    return sample


analysis = session.current()
table = session.table(analysis.id)

with st.container(horizontal_alignment="center"), st.container(width=1000):
    st.header(plain(analysis.title), anchor=False)
    if analysis.started:
        st.info("The review depends on this description, so it is fixed. To change it, work on a copy.")
        if st.button("Make a copy to change", icon=":material/content_copy:"):
            kept = {
                field: getattr(analysis, field)
                for field in ("study", "model", "seed", "shortlist", "method", "row_settings", "kind")
            }
            copy = Analysis(title=f"{analysis.title} (copy)", gpi=analysis.gpi, **kept).with_gpi(shape=None)
            store = session.services().store
            images = store.attachment(analysis.id, IMAGES)
            session.go_to("describe", store.create(copy, table, {IMAGES: images.read_bytes()} if images else None))
    st.caption(plain(" ".join([f"{len(table.frame):,} rows and {table.frame.shape[1]:,} columns.", *table.notes])))
    st.dataframe(table.frame.head(PREVIEW_ROWS), height=180, alt="The first rows of the table")

    with st.card("1. The question"):
        gpi_form.kind(analysis)
        with st.container():
            if analysis.kind == "gpi":
                gpi_form.content(analysis, table)
        with st.container():
            (pair_form.question if analysis.kind == "gpi" and analysis.gpi.pairing else study_form.question)(
                analysis, table
            )
        row_filters.show(analysis, table)
    with st.card("2. What was measured before treatment"):
        study_form.covariates(analysis, table)
        with st.container():
            (pair_form.second_covariates if analysis.kind == "gpi" else study_form.text_column)(analysis, table)
        variable_table.show(analysis, table)
    if analysis.kind == "gpi":
        with st.card("3. Check and start"):
            gpi_settings.show(analysis, table)
            gpi_start.show(analysis, table)
        st.stop()
    with st.card("3. Who proposes confounders, and how"):
        method_choice.show(analysis)
        model_ready = model_choice.show(analysis)
        with st.container():
            model_ready &= analysis.method != "rows" or method_choice.row_settings(analysis)
        with st.expander("More settings"):
            study_form.settings(analysis, table)

    with st.card("4. Check and start"):
        sample = check(analysis)
        if analysis.started:
            st.page_link("screens/review.py", label="Go to the review", icon=":material/arrow_forward:")
        else:
            with st.container():
                agreed = sample is not None and (analysis.method != "rows" or row_plan.show(analysis, sample))
            confirmed = st.checkbox(
                "Every covariate was settled before treatment began",
                key=session.key("confirmed", analysis.study.covariates),
                help="Adjusting for something that treatment could have changed can hide or invent an effect.",
            )
            ready = agreed and confirmed and model_ready
            pressed = st.button("Start the review", type="primary", icon=":material/arrow_forward:", disabled=not ready)
            if pressed and ready:  # the click may have come together with an edit that clears a tick
                try:
                    session.fitted(analysis)
                except InputError as error:
                    st.error(plain(str(error)), icon=":material/error:")
                else:
                    session.save(lambda latest: latest.but(started=True).allow_rows())
                    session.go_to("review", analysis)
