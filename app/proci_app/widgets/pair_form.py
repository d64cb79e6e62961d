"""The fields of a study in which each row compares two items."""

from typing import Any

import streamlit as st

from proci_app.widgets import study_form
from proci_app.widgets.gpi_fields import column_choice, saving
from proci_engine.analysis.record import Analysis
from proci_engine.data.coding import MAX_OFFERED_VALUES
from proci_engine.data.columns import as_levels, distinct_levels
from proci_engine.data.table import Table
from proci_engine.gpi.contests import Pairing

VERDICTS = {"first_wins": "The first won if", "second_wins": "The second won if", "tie": "A tie if"}


def question(analysis: Analysis, table: Table) -> None:
    study, pairing, columns = analysis.study, analysis.gpi.pairing, list(table.frame.columns)
    assert pairing is not None
    study_form.introduction(analysis)
    with st.container(horizontal=True):
        study_form.select(analysis, "First item's category", "treatment", columns)
        column_choice("Second item's text or image", columns, pairing.content, **_paired(analysis, "content"))
        column_choice("Second item's category", columns, pairing.treatment, **_paired(analysis, "treatment"))
    with st.container(horizontal=True):
        study_form.select(analysis, "Outcome", "outcome", columns, placeholder="Which item won?")
        if study.outcome and table.frame[study.outcome].nunique() <= MAX_OFFERED_VALUES:
            values = distinct_levels(as_levels(table.frame[study.outcome]))
            for field, label in VERDICTS.items():
                column_choice(label, values, getattr(pairing, field), **_paired(analysis, field, study.outcome))


def _paired(analysis: Analysis, field: str, *variant: object) -> dict[str, Any]:
    def change(latest: Analysis, value: Any) -> Analysis:
        return latest.with_gpi(pairing=Pairing(**{**dict(latest.gpi.pairing or Pairing()), field: value}))

    return saving(analysis, ("pairing", field, *variant), change)


def second_covariates(analysis: Analysis, table: Table) -> None:
    if pairing := analysis.gpi.pairing:
        label = "The second item's covariates, in the same order"
        st.multiselect(label, list(table.frame.columns), list(pairing.covariates), **_paired(analysis, "covariates"))
