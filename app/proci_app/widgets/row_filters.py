"""Choosing which rows to study."""

from typing import Any

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets import bound
from proci_engine.analysis.record import Analysis
from proci_engine.data.coding import is_amount
from proci_engine.data.columns import as_declared, as_levels, distinct_levels
from proci_engine.data.filters import describe_filter
from proci_engine.data.study import Filter
from proci_engine.data.table import Table

FEW_VALUES, MOST_LISTED = 6, 1_000


def show(analysis: Analysis, table: Table) -> None:
    rules = {rule.column: rule for rule in analysis.study.filters}
    if analysis.started:
        if described := "; ".join(describe_filter(rule) for rule in analysis.study.filters):
            st.caption(plain(f"Only rows where {described}."))
        return
    key = session.key("filtered")

    def choose(latest: Analysis) -> Analysis:
        kept = [rule for rule in latest.study.filters if rule.column in st.session_state[key]]
        added = [Filter(column=name) for name in st.session_state[key] if name not in {rule.column for rule in kept}]
        return _with(latest, [*kept, *added])

    st.multiselect(
        "Use only some rows",
        list(table.frame.columns),
        list(rules),
        placeholder="All rows. Choose a column to filter by",
        select_all=False,
        key=key,
        on_change=lambda: session.save(choose),
        help="Filter by what was settled before treatment. Rows that are empty in the column are left out.",
    )
    for position, rule in enumerate(analysis.study.filters):
        _rule(analysis, table, position, rule)


def _with(analysis: Analysis, rules: list[Filter]) -> Analysis:
    return analysis.but(study=analysis.study.model_copy(update={"filters": tuple(rules)}))


def _rule(analysis: Analysis, table: Table, position: int, rule: Filter) -> None:
    def saved(field: str) -> dict[str, Any]:
        key = session.key("filter", position, rule.column, field)

        def change(latest: Analysis) -> Analysis:
            rules = list(latest.study.filters)
            rules[position] = Filter(**{**dict(rules[position]), field: st.session_state[key]})
            return _with(latest, rules)

        return {"key": key, "on_change": lambda: session.save(change)}

    column, name = (
        as_declared(table.frame[rule.column], analysis.study.variable(rule.column)),
        plain(rule.column),
    )
    if is_amount(column, analysis.study) and column.nunique() > FEW_VALUES and not rule.values:
        with st.container(horizontal=True):
            for field in ("at_least", "at_most"):
                label = f"{name} is {field.replace('_', ' ')}"
                bound.show(label, column, getattr(rule, field), **saved(field))
    else:
        options = list(dict.fromkeys([*rule.values, *distinct_levels(as_levels(column))[:MOST_LISTED]]))
        st.multiselect(f"{name} is one of", options, list(rule.values), placeholder="Any value", **saved("values"))
    if rule.excluding or rule.above is not None or rule.below is not None:  # only the command and Python set these
        st.caption(plain(f"In all: {describe_filter(rule)}."))
