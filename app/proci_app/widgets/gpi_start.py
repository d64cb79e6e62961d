"""The last step of describing a GPI study: what will be analysed, and the button that starts it."""

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_engine.analysis.fitted import KEPT_IN_MEMORY
from proci_engine.analysis.record import Analysis
from proci_engine.data.table import Table
from proci_engine.gpi.contests import Contests
from proci_engine.gpi.inputs import Data, items_of, prepare_gpi, wants_curve
from proci_engine.gpi.representations.column import matched_files
from proci_engine.runtime.errors import InputError


@st.cache_resource(max_entries=KEPT_IN_MEMORY, show_spinner=False)
def _prepared(analysis_id: str, description: str, _analysis: Analysis) -> Data:
    return prepare_gpi(session.table(analysis_id), _analysis.study, _analysis.gpi)


def _check(analysis: Analysis, table: Table) -> bool:
    study, settings = analysis.study, analysis.gpi
    if not (study.treatment and study.outcome):
        st.caption("Choose a treatment and an outcome to go on.")
        return False
    if settings.pairing and not (settings.pairing.content and settings.pairing.treatment):
        st.caption("Choose the second item's columns to go on.")
        return False
    try:
        data = _prepared(analysis.id, analysis.model_dump_json(include={"study", "gpi"}), analysis)
        items = list(dict.fromkeys(items_of(data, settings))) if study.text or study.image else []
        lacking = 0
        if study.image and not analysis.represented:
            if not (names := session.image_names(analysis.id)):
                raise InputError("The images themselves are missing. Upload them under the question.")
            lacking = len(items) - len(matched_files(items, names))
    except InputError as error:
        st.error(plain(str(error)), icon=":material/error:")
        return False
    counts = {"Comparisons" if isinstance(data, Contests) else "Rows": len(data)}
    if isinstance(data, Contests):
        counts["Categories"] = len(data.categories)
    elif not wants_curve(table, study, settings):
        counts = {"Treated": int(data.t.sum()), "Comparison": int((1 - data.t).sum())}
    counts |= {f"Different {'texts' if study.text else 'images'}": len(items)} if items else {}
    with st.container(horizontal=True):
        for label, count in counts.items():
            st.metric(label, f"{count:,}")
    for warning in (
        *data.warnings,
        *[f"{lacking:,} of the images named cannot be found, and will be left out."] * bool(lacking),
    ):
        st.warning(plain(warning), icon=":material/info:")
    if items:
        st.caption(plain(f"{settings.model_for(study)} reads them on this machine. It is downloaded on first use."))
    return True


def show(analysis: Analysis, table: Table) -> None:
    with st.container():
        usable = _check(analysis, table)
    if analysis.started:
        st.page_link("screens/gpi.py", label="Go to the results", icon=":material/arrow_forward:")
        return
    study = analysis.study
    before = (study.text or study.image) and analysis.gpi.role == "confounder"
    subject = f"Every {'text' if study.text else 'image'} and covariate" if before else "Every covariate"
    confirmed = not (before or study.covariates) or st.checkbox(
        f"{subject} was settled before treatment began",
        key=session.key("confirmed", study.covariates, before),
        help="Adjusting for something that treatment could have changed can hide or invent an effect.",
    )
    ready = usable and confirmed
    if st.button("Start the analysis", type="primary", icon=":material/arrow_forward:", disabled=not ready) and ready:
        session.save(lambda latest: latest.but(started=True))
        session.go_to("gpi", analysis)
