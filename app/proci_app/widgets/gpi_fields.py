"""What the fields of a GPI study share."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from proci_app import session
from proci_app.widgets import study_form
from proci_engine.analysis.record import Analysis


def saving(
    analysis: Analysis, name: object, change: Callable[[Analysis, Any], Analysis], reset: bool = False
) -> dict[str, Any]:
    """With `reset`, other fields depend on this one and are drawn afresh."""
    key = session.key("gpi", name)

    def save() -> None:
        value = st.session_state[key]
        session.save(lambda latest: study_form.with_one_role_each(change(latest, value)))
        if reset:
            session.reset_widgets()

    return {"key": key, "on_change": save, "disabled": analysis.started}


def column_choice(label: str, options: list[str], chosen: str | None, **more: Any) -> None:
    st.selectbox(label, options, options.index(chosen) if chosen in options else None, **more)
