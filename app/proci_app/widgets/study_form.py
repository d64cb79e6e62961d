"""The fields that give columns their roles."""

from typing import Any

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets import bound
from proci_engine.analysis.record import MAX_PROPOSALS, Analysis
from proci_engine.data.coding import is_amount, open_choices
from proci_engine.data.columns import as_declared, middle_of, text_columns
from proci_engine.data.study import Study
from proci_engine.data.table import Table
from proci_engine.data.thresholds import Threshold
from proci_engine.gpi.inputs import wants_curve

ESTIMANDS = {
    None: "Everyone, if the data can tell",
    "ate": "Everyone (ATE)",
    "att": "The treated (ATT)",
    "overlap": "Those who could be in either arm",
}
# What a new choice for a field makes meaningless.
DEPENDENT = {"treatment": ("treated", "control"), "outcome": ("event",)}
THRESHOLDS = {
    "treated": ("Split into two arms at a threshold", "Treated if"),
    "event": ("Count only whether it passes a threshold", "An event if"),
}
SIDES = {">": "over", ">=": "at least", "<": "under", "<=": "at most"}


def taken_columns(analysis: Analysis) -> list[str]:
    """Those that cannot be covariates."""
    study, others = analysis.study, analysis.gpi.columns if analysis.kind == "gpi" else []
    return [name for name in (study.treatment, study.outcome, study.text, study.image, *others) if name]


def with_one_role_each(analysis: Analysis) -> Analysis:
    kept = tuple(name for name in analysis.study.covariates if name not in taken_columns(analysis))
    return analysis.but(study=analysis.study.model_copy(update={"covariates": kept}))


def _saved(analysis: Analysis, field: str, *variant: object) -> dict[str, Any]:
    """Widget arguments that save its value to this field of the study as soon as it changes."""
    key = session.key(field, *variant)

    def change(latest: Analysis) -> Analysis:
        fields = {**dict(latest.study), field: st.session_state[key], **dict.fromkeys(DEPENDENT.get(field, ()))}
        return with_one_role_each(latest.but(study=Study(**fields)))

    return {"key": key, "on_change": lambda: session.save(change), "disabled": analysis.started}


def select(analysis: Analysis, label: str, field: str, options: list[str], *variant: object, **more: Any) -> None:
    chosen = getattr(analysis.study, field)
    index = options.index(chosen) if chosen in options else None
    st.selectbox(label, options, index=index, **_saved(analysis, field, *variant), **more)


def introduction(analysis: Analysis) -> None:
    if analysis.started:  # a disabled field is too faint to read out in a room
        st.markdown(plain(analysis.study.introduction))
        return
    reader = "The model reads this." if analysis.kind == "proci" else "This goes into the report."
    st.text_area(
        "Introduction",
        analysis.study.introduction,
        max_chars=2000,
        height=80,
        placeholder=f"Who are the rows, where and when? When and how was treatment decided? {reader}",
        **_saved(analysis, "introduction"),
    )


def question(analysis: Analysis, table: Table) -> None:
    study, columns = analysis.study, list(table.frame.columns)
    introduction(analysis)
    left, right = st.columns(2)
    with left:
        select(analysis, "Treatment", "treatment", columns, placeholder="Who was treated?")
        if study.treatment and not _threshold(analysis, table, study.treatment, "treated"):
            values = open_choices(table.frame[study.treatment], study)
            if analysis.kind == "gpi" and wants_curve(table, study, analysis.gpi):
                st.caption("As an amount, it gives a curve of the outcome at each level.")
                values = []
            if values:
                select(analysis, "Treated value", "treated", values, study.treatment)
            if len(values) > 2:
                select(analysis, "Control value", "control", values, study.treatment)
    with right:
        select(analysis, "Outcome", "outcome", columns, placeholder="What might it have changed?")
        if study.outcome and not _threshold(analysis, table, study.outcome, "event"):
            column = table.frame[study.outcome]
            if not is_amount(column, study) and (values := open_choices(column, study)):
                select(analysis, "Event to count", "event", values, study.outcome)


def _threshold(analysis: Analysis, table: Table, name: str, field: str) -> bool:
    """Offer to cut a column of amounts in two, and say whether it is cut."""
    column = as_declared(table.frame[name], analysis.study.variable(name))
    offer, subject = THRESHOLDS[field]
    if not is_amount(column, analysis.study):
        return False
    now = Threshold.parse(getattr(analysis.study, field))
    keys = {part: session.key("threshold", field, name, part) for part in ("on", "side", "value")}

    def save() -> None:
        state = st.session_state
        value = state.get(keys["value"])
        cut = Threshold(state.get(keys["side"], ">"), middle_of(column) if value is None else value)
        changes = {field: str(cut) if state[keys["on"]] else None} | ({"control": None} if field == "treated" else {})
        session.save(lambda latest: latest.but(study=latest.study.model_copy(update=changes)))

    shared: dict[str, Any] = {"on_change": save, "disabled": analysis.started}
    st.toggle(offer, now is not None, key=keys["on"], **shared)
    if now:
        with st.container(horizontal=True):
            st.selectbox(
                subject, list(SIDES), list(SIDES).index(now.side), SIDES.__getitem__, key=keys["side"], **shared
            )
            role = "treatment" if field == "treated" else "outcome"
            bound.show(f"Threshold for the {role}", column, now.value, key=keys["value"], **shared)
    return now is not None


def covariates(analysis: Analysis, table: Table) -> None:
    study = analysis.study
    taken = taken_columns(analysis)
    st.multiselect(
        "Covariates",
        [name for name in table.frame.columns if name not in taken],
        default=list(study.covariates),
        placeholder="Choose the columns to adjust for",
        select_all=True,
        wrap=True,
        **_saved(analysis, "covariates", taken),
    )


def text_column(analysis: Analysis, table: Table) -> None:
    if (options := text_columns(table.frame)) or analysis.study.text:
        select(
            analysis,
            "Text column",
            "text",
            list(dict.fromkeys([*options, *filter(None, [analysis.study.text])])),
            placeholder="Optional. A confounder can then be scored from each row's own text",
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

    left, right = st.columns(2)
    with left:
        if analysis.study.estimand or analysis.kind == "proci" or _has_arms(analysis, table):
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
        if analysis.kind == "proci":
            number("Proposals to prepare", "shortlist", 0, MAX_PROPOSALS)
        number("Seed", "seed", 0, 2**31)


def _has_arms(analysis: Analysis, table: Table) -> bool:
    return not (analysis.gpi.pairing or wants_curve(table, analysis.study, analysis.gpi))
