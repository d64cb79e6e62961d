"""The model, what is taken from it, and the deconfounder's settings."""

from typing import Any

import streamlit as st

from proci_app.widgets import study_form, text_writing
from proci_app.widgets.gpi_fields import column_choice, saving
from proci_engine.analysis.record import Analysis
from proci_engine.data.table import Table
from proci_engine.gpi.representations.images import LARGEST_SIDE, SIDE_STEP, SMALLEST_SIDE
from proci_engine.gpi.settings import MOST_FOLDS, MOST_TRIALS, TOKEN_RANGE
from proci_engine.report.gpi_phrases import POOLINGS


def _setting(analysis: Analysis, field: str) -> dict[str, Any]:
    return saving(analysis, field, lambda latest, value: latest.with_gpi(**{field: None if value == "" else value}))


def show(analysis: Analysis, table: Table) -> None:
    study, chosen = analysis.study, analysis.gpi
    with st.expander("More settings"):
        study_form.settings(analysis, table)
        if study.text or study.image:
            st.text_input(
                "Hugging Face name or folder",
                chosen.model or "",
                placeholder=chosen.model_for(study),
                **_setting(analysis, "model"),
            )
        with st.container(horizontal=True):
            if study.text:
                index = list(POOLINGS).index(chosen.pooling)
                st.selectbox(
                    "States taken", list(POOLINGS), index, POOLINGS.__getitem__, **_setting(analysis, "pooling")
                )
                st.number_input("Tokens read", *TOKEN_RANGE, chosen.max_tokens, 64, **_setting(analysis, "max_tokens"))
            if study.image:
                sizes = list(range(SMALLEST_SIDE, LARGEST_SIDE + 1, SIDE_STEP))
                place = sizes.index(chosen.image_size) if chosen.image_size else None
                st.selectbox(
                    "Pixels a side",
                    sizes,
                    place,
                    placeholder="Their own, up to 128",
                    **_setting(analysis, "image_size"),
                )
            if (study.text or study.image) and not chosen.pairing:
                st.number_input("Folds", 2, MOST_FOLDS, chosen.folds, **_setting(analysis, "folds"))
                st.number_input(
                    "Tuning trials",
                    0,
                    MOST_TRIALS,
                    chosen.trials,
                    10,
                    help="With Optuna.",
                    **_setting(analysis, "trials"),
                )
        if study.text and not chosen.pairing:
            placeholder = "None: this model did not write them"
            column_choice(
                "Prompts behind the texts",
                list(table.frame.columns),
                chosen.prompts,
                placeholder=placeholder,
                **_setting(analysis, "prompts"),
            )
    if not analysis.started and not study.image:
        text_writing.show(analysis, table)
