"""The analysis that this browser tab has open, and the services that all tabs share."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import streamlit as st

from proci_app.text import plain
from proci_engine.analysis import deleting
from proci_engine.analysis.comparing import Comparisons
from proci_engine.analysis.fitted import KEPT_IN_MEMORY, AnyImputer, FittedStudies
from proci_engine.analysis.jobs import Job, Jobs
from proci_engine.analysis.record import Analysis
from proci_engine.analysis.store import Store
from proci_engine.data.table import Table
from proci_engine.runtime.errors import ProciError
from proci_engine.runtime.memo import Memo
from proci_engine.runtime.progress import Progress, urgent

STOPPING_SECONDS = 3


@dataclass(frozen=True)
class Services:
    store: Store
    fitted: FittedStudies
    jobs: Jobs
    comparisons: Comparisons


_shared = Memo()  # not Streamlit's cache, which is emptied when an analysis is deleted


def services() -> Services:
    return _shared.get("services", _start_services)


def _start_services() -> Services:
    store = Store()
    with suppress(ProciError):  # the app must start, even on a full disk
        deleting.finish_deleting(store)
    fitted = FittedStudies(store)
    return Services(store, fitted, Jobs(store, fitted), Comparisons())


@st.cache_resource(max_entries=KEPT_IN_MEMORY, show_spinner=False)
def table(analysis_id: str) -> Table:
    return services().store.table(analysis_id)


def image_names(analysis_id: str) -> list[str]:
    return services().store.image_names(analysis_id)


def go_to(screen: str, analysis: Analysis) -> None:
    st.switch_page(f"screens/{screen}.py", query_params={"analysis": analysis.id})


def current(started: str | None = None) -> Analysis:
    """The analysis in the address, else the last one this tab showed. With none, the page stops with a pointer.

    `started` is the kind of analysis that the page shows, once it has been described.
    """
    analysis_id = st.query_params.get("analysis") or st.session_state.get("analysis")
    if not analysis_id:
        st.info("No analysis is open. Try an example, upload a table, or pick a recent one.")
        st.page_link("screens/start.py", label="Go to start", icon=":material/home:")
        st.stop()
    analysis = services().store.load(analysis_id)
    if st.query_params.get("analysis") != analysis.id:
        st.query_params["analysis"] = analysis.id
    if (st.session_state.get("analysis"), st.session_state.get("revision")) != (analysis.id, analysis.revision):
        reset_widgets()
    st.session_state.update(analysis=analysis.id, revision=analysis.revision)
    notices = st.container()  # always there, so that a notice does not rebuild the page below it
    if notice := st.session_state.pop("notice", None):
        notices.warning(plain(notice), icon=":material/warning:")
    if started == "proci" and analysis.kind == "gpi":
        go_to("gpi", analysis)
    if started == analysis.kind and not analysis.started:
        st.info("Describe the study first.")
        st.page_link("screens/describe.py", label="Go to Describe", icon=":material/edit_note:")
        st.stop()
    return analysis


def save(change: Callable[[Analysis], Analysis]) -> None:
    """Save at once, unless the analysis changed since this tab drew it. Meant for widget callbacks."""
    try:
        saved = services().store.update(st.session_state["analysis"], change, seen=st.session_state["revision"])
        st.session_state["revision"] = saved.revision
    except ProciError as error:
        refuse(str(error))


def delete(analysis_id: str) -> None:
    """From the disk and from memory, once its work has stopped."""
    shared = services()
    if job := shared.jobs.dismiss(analysis_id):
        job.finished.wait(STOPPING_SECONDS)
    shared.comparisons.forget(analysis_id)
    try:
        deleting.delete(shared.store, analysis_id)
        st.toast("Deleted.")
    except ProciError as error:
        st.error(plain(str(error)), icon=":material/error:")
    shared.fitted.forget(analysis_id)
    st.cache_resource.clear()
    if st.session_state.get("analysis") == analysis_id or st.query_params.get("analysis") == analysis_id:
        st.session_state.pop("analysis", None)
        st.query_params.clear()


def refuse(reason: str) -> None:
    st.session_state["notice"] = reason
    reset_widgets()


def key(*parts: object) -> str:
    """A widget key that lasts until `reset_widgets`, after which the widget shows what is saved."""
    return repr((st.session_state["epoch"], *parts))


def reset_widgets() -> None:
    st.session_state["epoch"] = st.session_state.get("epoch", 0) + 1


def fitted(analysis: Analysis) -> AnyImputer:
    with st.spinner("Estimating the effect from the measured covariates"), urgent():
        return services().fitted.get(analysis, Progress())


def first_screen(analysis: Analysis) -> str:
    return "describe" if not analysis.started else "gpi" if analysis.kind == "gpi" else "review"


def api_keys() -> dict[str | None, str]:
    """By server address, so that a key never follows a change of address. They live in this tab's memory alone."""
    return st.session_state.setdefault("api_keys", {})


def ensure_job(analysis: Analysis) -> Job | None:
    return services().jobs.ensure(analysis, api_keys())
