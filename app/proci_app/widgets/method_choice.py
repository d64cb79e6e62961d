"""Choosing the method, and the settings of the one that reads rows."""

from typing import Any

import streamlit as st

from proci_app import session
from proci_app.widgets import model_choice
from proci_engine.analysis.record import Analysis
from proci_engine.confounders.rows.topics import MAX_BUDGET, MAX_COLUMNS, MIN_BUDGET

METHODS = {
    "elicited": (
        "Ask about each confounder (elicited)",
        "The model says how strong each one is, and you can change that. It sees no rows.",
    ),
    "rows": (
        "Ask about each row (rows)",
        "The paper's method. The model reads rows and imputes a value for each. It takes longer.",
    ),
}


def show(analysis: Analysis) -> None:
    key = session.key("method")
    st.radio(
        "Method",
        list(METHODS),
        list(METHODS).index(analysis.method),
        lambda method: METHODS[method][0],
        captions=[caption for _, caption in METHODS.values()],
        horizontal=True,
        key=key,
        on_change=lambda: session.save(lambda latest: latest.but(method=st.session_state[key])),
        disabled=analysis.started,
    )


def row_settings(analysis: Analysis) -> bool:
    """Say whether they are complete."""
    settings, model = analysis.row_settings, analysis.model

    def saved(field: str) -> dict[str, Any]:
        key = session.key("rows", field)
        return {
            "key": key,
            "on_change": lambda: session.save(
                lambda latest: latest.with_row_settings(**{field: st.session_state[key]})
            ),
            "disabled": analysis.started,
        }

    with st.container(horizontal=True):
        st.number_input(
            "Row budget",
            MIN_BUDGET,
            MAX_BUDGET,
            settings.budget,
            20,
            placeholder=f"{settings.budget_for(model):,}",
            help="The most rows that the model is asked about. A fitted surrogate answers for the rest.",
            **saved("budget"),
        )
        st.number_input(
            "Covariates shown",
            1,
            MAX_COLUMNS,
            settings.columns,
            placeholder=f"Up to {settings.columns_for(model)}",
            help="The model sees those that go most with treatment and outcome. The estimate still uses them all.",
            **saved("columns"),
        )
        st.number_input("Temperature", 0.0, 2.0, settings.temperature, 0.1, "%.1f", **saved("temperature"))
    separate = session.key("separate model")
    st.toggle(
        "Use a separate model for the counterfactuals",
        settings.counterfactual_model is not None,
        key=separate,
        help="Otherwise the model that proposes confounders also judges whether they were enough.",
        on_change=lambda: session.save(
            lambda latest: latest.with_row_settings(
                counterfactual_model=latest.model if st.session_state[separate] else None
            )
        ),
    )
    return settings.counterfactual_model is None or model_choice.show(analysis, counterfactual=True)
