"""The fields that give columns their roles."""

from typing import Any

import streamlit as st

from proci_app import session
from proci_engine.analysis.record import MAX_PROPOSALS, Analysis
from proci_engine.data.coding import open_choices
from proci_engine.data.study import Study
from proci_engine.data.table import Table

ESTIMANDS = {None: "Everyone, if the data can tell", "ate": "Everyone (ATE)", "att": "The treated (ATT)"}
# What a new choice for a field makes meaningless.
DEPENDENT = {"treatment": ("treated", "control"), "outcome": ("event",)}


def _saved(analysis: Analysis, field: str, *variant: object) -> dict[str, Any]:
    """Widget arguments that save its value to this field of the study as soon as it changes."""
    key = session.key(field, *variant)

    def change(latest: Analysis) -> Analysis:
        fields = {**dict(latest.study), field: st.session_state[key], **dict.fromkeys(DEPENDENT.get(field, ()))}
        taken = (fields["treatment"], fields["outcome"])
        fields["covariates"] = [name for name in fields["covariates"] if name not in taken]
        return latest.but(study=Study(**fields))

    return {"key": key, "on_change": lambda: session.save(change), "disabled": analysis.started}


def _select(analysis: Analysis, label: str, field: str, options: list[str], *variant: object, **more: Any) -> None:
    chosen = getattr(analysis.study, field)
    index = options.index(chosen) if chosen in options else None
    st.selectbox(label, options, index=index, **_saved(analysis, field, *variant), **more)


def question(analysis: Analysis, table: Table) -> None:
    study, columns = analysis.study, list(table.frame.columns)
    st.text_area(
        "Introduction",
        study.introduction,
        max_chars=2000,
        height=80,
        placeholder="Who are the rows, where and when? When and how was treatment decided? The model reads this.",
        **_saved(analysis, "introduction"),
    )
    left, right = st.columns(2)
    with left:
        _select(analysis, "Treatment", "treatment", columns, placeholder="Who was treated?")
        if study.treatment and (values := open_choices(table.frame[study.treatment], study, outcome=False)):
            _select(analysis, "Treated value", "treated", values, study.treatment)
            if len(values) > 2:
                _select(analysis, "Control value", "control", values, study.treatment)
    with right:
        _select(analysis, "Outcome", "outcome", columns, placeholder="What might it have changed?")
        if study.outcome and (values := open_choices(table.frame[study.outcome], study, outcome=True)):
            _select(analysis, "Event to count", "event", values, study.outcome)


def covariates(analysis: Analysis, table: Table) -> None:
    study = analysis.study
    taken = (study.treatment, study.outcome)
    st.multiselect(
        "Covariates",
        [name for name in table.frame.columns if name not in taken],
        default=list(study.covariates),
        placeholder="Choose the columns to adjust for",
        select_all=True,
        wrap=True,
        **_saved(analysis, "covariates", taken),
    )


def settings(analysis: Analysis, table: Table) -> None:
    def number(label: str, field: str, least: int, most: int) -> None:
        key = session.key(field)
        st.number_input(
            label,
            least,
            most,
            getattr(analysis, field),
            key=key,
            disabled=analysis.started,
            on_change=lambda: session.save(lambda latest: latest.but(**{field: st.session_state[key]})),
        )

    with st.expander("More settings"):
        left, right = st.columns(2)
        with left:
            index = list(ESTIMANDS).index(analysis.study.estimand)
            st.radio("Whose effect", list(ESTIMANDS), index, ESTIMANDS.get, **_saved(analysis, "estimand"))
            clusters = [None, *table.frame.columns]
            st.selectbox(
                "Cluster",
                clusters,
                clusters.index(analysis.study.cluster),
                lambda column: column or "None: rows are independent",
                placeholder="None: rows are independent",
                **_saved(analysis, "cluster"),
            )
        with right:
            number("Proposals to prepare", "shortlist", 0, MAX_PROPOSALS)
            number("Seed", "seed", 0, 2**31)
