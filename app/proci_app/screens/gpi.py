"""Text and images: the model's progress through them, then GPI's results."""

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets import gpi_panels, job_status
from proci_engine.analysis.gpi_runs import gpi_copy
from proci_engine.runtime.progress import Progress, urgent

analysis, services = session.current(started="gpi"), session.services()

if analysis.kind != "gpi":
    st.markdown("#### Does the answer hide in a text or an image?", anchors=False)
    st.markdown(
        "GPI reads each row's text or image with a generative model, and adjusts for whatever in it bears on the "
        "outcome. It also traces the curve of a dose. Any confounder that you scored from the text becomes its check."
    )
    if st.button("Take this study to GPI", type="primary", icon=":material/content_copy:"):
        session.go_to("describe", services.store.create(*gpi_copy(analysis, session.table(analysis.id))))
elif analysis.represented:
    with st.spinner("Estimating the effect"), urgent():
        result = services.fitted.gpi(analysis, Progress())
    gpi_panels.show(result)
else:
    st.header(plain(analysis.title), anchor=False)
    job = session.ensure_job(analysis)
    if job and not job.error:
        job_status.running(job, analysis.saved)
        st.caption("You can leave this page. What the model has read is kept, even if you stop.")
    else:
        if job:
            st.error(plain(str(job.error)), icon=":material/error:", title="The analysis could not go on")
        else:
            st.caption("Stopped. What the model has read is kept.")
        with st.container(horizontal=True):
            label = "Try again" if job else "Resume"
            st.button(
                label, on_click=job_status.resume, args=(analysis.id,), type="primary", icon=":material/play_arrow:"
            )
            if st.button("Change the description", icon=":material/edit_note:"):
                services.jobs.dismiss(analysis.id)
                session.save(lambda latest: latest.but(started=latest.represented, paused=False))
                session.go_to("describe", analysis)
