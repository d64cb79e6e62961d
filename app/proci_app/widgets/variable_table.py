"""The editable table of each column's type, missing codes and description."""

import pandas as pd
import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_engine.analysis.record import Analysis
from proci_engine.data.columns import guess_kind, listing
from proci_engine.data.descriptions import parse_descriptions
from proci_engine.data.study import Study, Variable
from proci_engine.data.table import Table

COLUMNS = {
    "Column": st.column_config.TextColumn(disabled=True),
    "Role": st.column_config.TextColumn(disabled=True, width="small"),
    "Description": st.column_config.TextColumn(width="large", max_chars=300),
    "Type": st.column_config.SelectboxColumn(options=["number", "category"], required=True, width="small"),
    "Missing codes": st.column_config.TextColumn(help="Values that mean 'missing', separated by commas, such as -99"),
}
FIELDS = {"Description": "description", "Type": "kind", "Missing codes": "missing_codes"}


def show(analysis: Analysis, table: Table) -> None:
    roles = dict(analysis.study.roles())
    if not roles:
        return
    use = "The model knows your columns only by" if analysis.kind == "proci" else "The results are worded with"
    advice = "Short phrases work best, with the unit in brackets: *quitting smoking*, *weight gain (kg)*."
    st.caption(
        f"{use} these descriptions." + ("" if analysis.started else f" {advice} Double-click a cell to edit it.")
    )
    key = session.key("variables", tuple(roles.items()))
    # The grid keeps its edits relative to the frame it started from, so that frame must not follow them.
    if key not in st.session_state:
        st.session_state["variable_rows"] = _rows(analysis.study, roles, table)
    st.data_editor(
        st.session_state["variable_rows"],
        key=key,
        hide_index=True,
        column_config=COLUMNS,
        disabled=analysis.started or ["Column", "Role"],
        on_change=lambda: _save_edits(key, list(roles)),
        alt="Each column's description, type and missing codes",
    )
    if not analysis.started:
        with st.expander("Paste descriptions from a codebook"), st.form("codebook", border=False):
            pasted = session.key("pasted")
            st.text_area(
                "One column a line: its name, then its description", key=pasted, placeholder="age: age in years"
            )
            st.form_submit_button("Use these descriptions", on_click=lambda: _save_pasted(pasted, table))


def _rows(study: Study, roles: dict[str, str], table: Table) -> pd.DataFrame:
    rows = []
    for name, role in roles.items():
        variable = study.variable(name)
        kind = variable.kind or guess_kind(table.frame[name])
        rows.append((name, role, variable.description, kind, ", ".join(variable.missing_codes)))
    return pd.DataFrame(rows, columns=list(COLUMNS))


def _save_edits(key: str, names: list[str]) -> None:
    def change(latest: Analysis) -> Analysis:
        variables = dict(latest.study.variables)
        for row, cells in st.session_state[key]["edited_rows"].items():
            fields = {FIELDS[column]: value or "" for column, value in cells.items()}
            if "missing_codes" in fields:
                fields["missing_codes"] = [code.strip() for code in fields["missing_codes"].split(",") if code.strip()]
            variables[names[row]] = Variable(**{**dict(latest.study.variable(names[row])), **fields})
        return latest.but(study=latest.study.model_copy(update={"variables": variables}))

    session.save(change)


def _save_pasted(key: str, table: Table) -> None:
    found, unmatched = parse_descriptions(st.session_state[key], list(table.frame.columns))
    session.save(lambda latest: latest.but(study=latest.study.described(found, overwrite=True)))
    session.reset_widgets()
    if unmatched:
        st.toast(
            plain(f"These lines start with no column's name, and were skipped: {listing(unmatched, 3)}"),
            duration="long",
        )
