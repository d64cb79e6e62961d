"""Drill: hide a measured covariate, and see how much of the harm the model undoes."""

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets import drill_panel, job_status
from proci_engine.diagnostics.drill.hiding import USUAL_DRILLS, refuse_unhideable, worth_hiding
from proci_engine.diagnostics.drill.scoring import score
from proci_engine.report.drill_phrases import DRILL_IS
from proci_engine.report.phrases import Phrases
from proci_engine.runtime.progress import Progress, urgent

analysis = session.current(started="proci")
baseline = session.fitted(analysis).baseline

with st.container(horizontal_alignment="center"), st.container(width=1000), urgent():
    st.markdown("#### How far can this model be trusted on this table?", anchors=False)
    st.caption(DRILL_IS)
    refuse_unhideable(baseline.sample, [])
    done = {trial.column for trial in analysis.trials if trial.model == analysis.model.identity}
    offered = [column for column in worth_hiding(baseline) if column not in done]
    if offered and not analysis.open_drills:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            chosen = st.multiselect(
                "Covariates to hide, one at a time",
                offered,
                [] if done else offered[: USUAL_DRILLS[analysis.method]],
                placeholder="Those that matter most come first",
                key=session.key("drill", len(done)),
            )
            st.button(
                "Run the drill",
                on_click=session.save,
                args=(lambda latest: latest.ask_for_drills(chosen),),
                type="primary",
                icon=":material/play_arrow:",
                disabled=not chosen,
            )
        rows = " It reads only rows and columns that the review's plan listed." if analysis.method == "rows" else ""
        st.caption(plain(f"Each asks {analysis.model.identity} about as much as two cards do.{rows}"))
    with st.container():
        if analysis.open_drills:
            if analysis.review_wants_work:
                st.caption("The drill starts once the model has prepared the review's cards.")
            job_status.show(analysis, baseline.sample)
    with st.spinner("Scoring the drill"):
        scores = [score(baseline, trial, Progress()) for trial in analysis.trials]
    drill_panel.details(scores, Phrases(baseline.sample))
