"""The fields of Describe that only GPI has."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets import study_form, text_writing
from proci_engine.analysis.record import Analysis
from proci_engine.analysis.store import IMAGES
from proci_engine.data.coding import MAX_OFFERED_VALUES
from proci_engine.data.columns import as_levels, distinct_levels
from proci_engine.data.images import FORMATS, names_images, unpack_images, zipped
from proci_engine.data.table import Table
from proci_engine.gpi.contests import Pairing
from proci_engine.gpi.representations.images import LARGEST_SIDE, SIDE_STEP, SMALLEST_SIDE
from proci_engine.gpi.settings import MOST_FOLDS, MOST_TRIALS, TOKEN_RANGE
from proci_engine.report.gpi_phrases import POOLINGS
from proci_engine.runtime.errors import ProciError

KINDS = {
    "proci": ("Look for hidden confounders", "A language model names suspects, and you judge each."),
    "gpi": (
        "Adjust for text or images, or trace a dose",
        "GPI reads each row's text or image, and adjusts for what it holds.",
    ),
}
VERDICTS = {"first_wins": "The first won if", "second_wins": "The second won if", "tie": "A tie if"}
ROLES = {
    "confounder": ("It came before the treatment", "Such as a case note, or a photo taken beforehand."),
    "treatment": ("The treatment is a feature of it", "Such as whether a message cites a law."),
    "pairs": ("Each row compares two", "Someone chose between two texts or images."),
}


def _saved(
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


def _setting(analysis: Analysis, field: str) -> dict[str, Any]:
    return _saved(analysis, field, lambda latest, value: latest.with_gpi(**{field: None if value == "" else value}))


def _choice(label: str, options: dict[str, tuple[str, str]], chosen: str, **saved: Any) -> None:
    captions = [caption for _, caption in options.values()]
    st.radio(
        label,
        list(options),
        list(options).index(chosen),
        lambda name: options[name][0],
        captions=captions,
        horizontal=True,
        **saved,
    )


def _column(label: str, options: list[str], chosen: str | None, **more: Any) -> None:
    st.selectbox(label, options, options.index(chosen) if chosen in options else None, **more)


def _with_study(analysis: Analysis, **changes: Any) -> Analysis:
    return analysis.but(study=analysis.study.model_copy(update=changes))


def kind(analysis: Analysis) -> None:
    def change(latest: Analysis, value: str) -> Analysis:
        return latest.but(kind=value)

    _choice(
        "Analysis", KINDS, analysis.kind, label_visibility="collapsed", **_saved(analysis, "kind", change, reset=True)
    )


def content(analysis: Analysis, table: Table) -> None:
    study, settings = analysis.study, analysis.gpi

    def choose(latest: Analysis, name: str | None, images: bool | None = None) -> Analysis:
        images = name is not None and names_images(table.frame[name]) if images is None else images
        latest = _with_study(latest, text=None if images else name, image=name if images else None)
        return latest.with_gpi(model=None, prompts=None, **({} if name else {"pairing": None, "trials": 0}))

    def set_role(latest: Analysis, role: str) -> Analysis:
        aside = f"pairing of {latest.id}"  # so that a look at another role loses nothing
        if role != "pairs":
            st.session_state[aside] = latest.gpi.pairing or st.session_state.get(aside)
            return latest.with_gpi(role=role, pairing=None)
        latest = _with_study(latest, treated=None, control=None, event=None, estimand=None)
        return latest.with_gpi(
            role="treatment", pairing=st.session_state.get(aside) or Pairing(), prompts=None, trials=0
        )

    column = study.text or study.image
    with st.container(horizontal=True, vertical_alignment="bottom"):
        placeholder = "Choose a column, or none for a dose in a plain table"
        saved = _saved(analysis, "content", choose, reset=True)
        label = "First item's text or image" if settings.pairing else "Text or image column"
        _column(label, list(table.frame.columns), column, placeholder=placeholder, **saved)
        if column:
            saved = _saved(analysis, "holds", lambda latest, value: choose(latest, column, value != "Text"), reset=True)
            st.segmented_control(
                "It holds",
                ["Text", "Image names"],
                default="Text" if study.text else "Image names",
                required=True,
                **saved,
            )
    if study.image:
        _image_files(analysis)
    if column:
        role = "pairs" if settings.pairing else settings.role
        _choice("Its role", ROLES, role, **_saved(analysis, "role", set_role, reset=True))


def _image_files(analysis: Analysis) -> None:
    key, store = session.key("images"), session.services().store

    def keep() -> None:
        """New files join the earlier ones, and replace those of the same name."""
        try:
            if files := st.session_state[key]:
                added = unpack_images((file.name, file.getvalue()) for file in files)
                if not store.load(analysis.id).started:
                    store.attach(analysis.id, IMAGES, zipped({**store.images(analysis.id), **added}))
                session.reset_widgets()
        except ProciError as error:
            session.refuse(str(error))

    if not analysis.started:
        st.file_uploader("The images, as a zip or as files", ["zip", *FORMATS], True, key=key, on_change=keep)
    if names := session.image_names(analysis.id):
        st.caption(plain(f"{len(names):,} images are kept with this analysis, such as {names[0]}."))


def pairs(analysis: Analysis, table: Table) -> None:
    study, pairing, columns = analysis.study, analysis.gpi.pairing, list(table.frame.columns)
    assert pairing is not None
    study_form.introduction(analysis)
    with st.container(horizontal=True):
        study_form.select(analysis, "First item's category", "treatment", columns)
        _column("Second item's text or image", columns, pairing.content, **_paired(analysis, "content"))
        _column("Second item's category", columns, pairing.treatment, **_paired(analysis, "treatment"))
    with st.container(horizontal=True):
        study_form.select(analysis, "Outcome", "outcome", columns, placeholder="Which item won?")
        if study.outcome and table.frame[study.outcome].nunique() <= MAX_OFFERED_VALUES:
            values = distinct_levels(as_levels(table.frame[study.outcome]))
            for field, label in VERDICTS.items():
                _column(label, values, getattr(pairing, field), **_paired(analysis, field, study.outcome))


def _paired(analysis: Analysis, field: str, *variant: object) -> dict[str, Any]:
    def change(latest: Analysis, value: Any) -> Analysis:
        return latest.with_gpi(pairing=Pairing(**{**dict(latest.gpi.pairing or Pairing()), field: value}))

    return _saved(analysis, ("pairing", field, *variant), change)


def other_columns(analysis: Analysis, table: Table) -> None:
    if pairing := analysis.gpi.pairing:
        label = "The second item's covariates, in the same order"
        st.multiselect(label, list(table.frame.columns), list(pairing.covariates), **_paired(analysis, "covariates"))


def settings(analysis: Analysis, table: Table) -> None:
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
            _column(
                "Prompts behind the texts",
                list(table.frame.columns),
                chosen.prompts,
                placeholder=placeholder,
                **_setting(analysis, "prompts"),
            )
    if not analysis.started and not study.image:
        text_writing.show(analysis, table)
