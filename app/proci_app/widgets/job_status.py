"""What the model is doing in the background, with Cancel, and a way on when it fails."""

from datetime import datetime

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets import model_choice, row_plan
from proci_engine.analysis.jobs import Job
from proci_engine.analysis.record import Analysis
from proci_engine.data.sample import Sample

POLL_SECONDS = 0.7


def show(analysis: Analysis, sample: Sample) -> None:
    if analysis.wants_work and analysis.unapproved_servers:
        _ask_consent(analysis, sample)
        return
    job = session.ensure_job(analysis)
    if job and job.error:
        st.error(plain(job.error), icon=":material/error:", title="The model could not go on")
        _models(analysis)
        st.button("Try again", on_click=resume, args=(analysis.id,), type="primary", icon=":material/refresh:")
    elif job:
        running(job, analysis.saved)
        if not analysis.undecided and analysis.wants_proposals and analysis.model.base_url is None:
            wait = "a few minutes" if analysis.method == "rows" else "about a minute"
            st.info(f"The next card is on its way. On a CPU, the local model takes {wait} for each.")
    elif analysis.wants_work:
        with st.container(horizontal=True, vertical_alignment="center"):
            waiting = ", with questions about rows still open" if analysis.open_topics else ""
            stopped = f"Stopped after {analysis.proposed} of {analysis.shortlist} proposals{waiting}."
            stopped = stopped if analysis.review_wants_work else "The drill was stopped."
            st.caption(plain(f"{stopped} Resuming asks {analysis.model.identity}."))
            st.button("Resume", on_click=resume, args=(analysis.id,), icon=":material/play_arrow:")
    elif analysis.out_of_ideas:
        st.info("The model found nothing new. Ask again, add your own, or choose another model under Describe.")


def _models(analysis: Analysis) -> bool:
    complete = model_choice.show(analysis)
    separate = analysis.method == "rows" and analysis.row_settings.counterfactual_model
    return (not separate or model_choice.show(analysis, counterfactual=True)) and complete


def _ask_consent(analysis: Analysis, sample: Sample) -> None:
    """The model was changed after the review began, to a server that the analyst has not agreed to."""
    with st.container(border=True):
        st.warning("Rows would go to a new server. Nothing is sent until you agree.", icon=":material/cloud_upload:")
        complete, agreed = _models(analysis), row_plan.show(analysis, sample)
        if st.button("Go on", type="primary", disabled=not (complete and agreed)) and agreed:
            session.services().jobs.dismiss(analysis.id)
            session.save(Analysis.allow_rows)
            st.rerun()


@st.fragment(run_every=POLL_SECONDS)
def running(job: Job, shown: datetime) -> None:
    if job.finished.is_set() or job.saved > shown:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(job.progress.fraction or 0.0, plain(job.progress.message))
        if st.button("Cancel", icon=":material/stop:"):
            services = session.services()
            # Stopping overwrites nobody's work, so it is not refused for being stale.
            try:
                services.store.update(job.analysis_id, lambda latest: latest.but(paused=True, unattended=False))
            finally:
                services.jobs.dismiss(job.analysis_id)
            st.rerun()


def resume(analysis_id: str) -> None:
    session.services().jobs.dismiss(analysis_id)
    session.save(lambda latest: latest.but(paused=False))
