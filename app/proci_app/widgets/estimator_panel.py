"""The forest plot of estimators, which fills in as each is fitted."""

import math

import pandas as pd
import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets.charts import chart
from proci_app.widgets.job_status import POLL_SECONDS
from proci_engine.analysis.comparing import Comparing
from proci_engine.analysis.result import Result
from proci_engine.estimators.registry import ESTIMATORS
from proci_engine.report.phrases import Phrases
from proci_engine.report.result_figures import forest

GRIDS = {"quick": "Quick", "paper": "The paper's full grid"}


def comparing(result: Result, grid: str | None = None, resume: bool = False) -> Comparing:
    return session.services().comparisons.ensure(result.analysis, result.imputer, grid, resume)


def show(result: Result, say: Phrases) -> None:
    job = comparing(result)
    running = not job.finished.is_set()
    st.fragment(_panel, run_every=2 * POLL_SECONDS if running else None)(result, job, running, say)


def _panel(result: Result, job: Comparing, was_running: bool, say: Phrases) -> None:
    if was_running and job.finished.is_set():
        st.rerun()  # the whole page, which ends the polling
    found = result.estimators | job.found
    chart(forest(list(found.values()), say, len(ESTIMATORS) + 1), "forest", "Each estimator's effect")
    with st.container(horizontal=True, vertical_alignment="center"):
        if was_running:
            st.progress((len(found) - 1) / len(ESTIMATORS), plain(job.progress.message))
            st.button("Stop", on_click=job.progress.cancel, icon=":material/stop:")
        elif len(found) <= len(ESTIMATORS):
            st.caption(plain(job.error or f"Stopped after {len(found) - 1} of {len(ESTIMATORS)} estimators."))
            if st.button("Fit the rest", icon=":material/play_arrow:"):
                comparing(result, resume=True)
                st.rerun()
    notes = " ".join(each.measured.note for each in found.values())
    st.caption(
        "Doubly robust is the headline, with its 95% interval. The others are cross-checks and have none: "
        f"a network's ticks are its separate training runs. {plain(notes)}"
    )
    with st.expander("Averages, and the networks' settings", type="compact"):
        hint = "The full grid tries 100 settings for most networks. On a CPU it can take an hour."
        key = session.key("grid", job.grid)
        grid = st.segmented_control(
            "Search", list(GRIDS), default=job.grid, format_func=GRIDS.__getitem__, key=key, help=hint
        )
        if grid and grid != job.grid:
            st.session_state.pop(key)
            comparing(result, grid)
            st.rerun()
        st.dataframe(_averages(job, say), hide_index=True, alt="Each estimator's ATE and ATT")
        st.caption("An average over rows that have no counterparts in the other arm is extrapolation.")


def _averages(job: Comparing, say: Phrases) -> pd.DataFrame:
    rows = [
        {
            "Estimator": each.label,
            "Using": using,
            **{
                name: "" if value is None or math.isnan(value) else say.figure(value)
                for name, value in (("ATE", estimate.ate), ("ATT", estimate.att))
            },
            "Setting": estimate.setting,
        }
        for name, each in job.found.items()
        for using, estimate in (("covariates", each.measured), ("confounders too", each.adjusted))
        if estimate and name in ESTIMATORS
    ]
    return pd.DataFrame(rows)
