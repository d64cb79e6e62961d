"""What the model is doing in the background, with Cancel, and a way on when it fails."""

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets import model_choice
from proci_engine.analysis.jobs import Job
from proci_engine.analysis.record import Analysis

POLL_SECONDS = 0.7


def show(analysis: Analysis) -> None:
    job = session.ensure_job(analysis)
    if job and job.error:
        st.error(plain(job.error), icon=":material/error:", title="The model could not go on")
        model_choice.show(analysis)
        st.button("Try again", on_click=_resume, args=(analysis.id,), type="primary", icon=":material/refresh:")
    elif job:
        _running(job, len(analysis.cards))
        if not analysis.undecided and analysis.model.base_url is None:
            st.info("The next card is on its way. On a CPU, the local model takes about a minute for each.")
    elif analysis.wants_proposals:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"Stopped after {analysis.proposed} of {analysis.shortlist} proposals.")
            st.button("Resume", on_click=_resume, args=(analysis.id,), icon=":material/play_arrow:")
    elif analysis.out_of_ideas:
        st.info("The model found nothing new. Ask again, add your own, or choose another model under Describe.")


@st.fragment(run_every=POLL_SECONDS)
def _running(job: Job, cards_shown: int) -> None:
    if job.finished.is_set() or len(session.services().store.load(job.analysis_id).cards) != cards_shown:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(job.progress.fraction or 0.0, plain(job.progress.message))
        if st.button("Cancel", icon=":material/stop:"):
            services = session.services()
            # Stopping overwrites nobody's work, so it is not refused for being stale.
            services.store.update(job.analysis_id, lambda latest: latest.but(paused=True, unattended=False))
            services.jobs.dismiss(job.analysis_id)
            st.rerun()


def _resume(analysis_id: str) -> None:
    session.services().jobs.dismiss(analysis_id)
    session.save(lambda latest: latest.but(paused=False))
