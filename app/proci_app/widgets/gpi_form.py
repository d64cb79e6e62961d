"""Choosing GPI, and the text or images that it reads."""

from typing import Any

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets.gpi_fields import column_choice, saving
from proci_engine.analysis.record import Analysis
from proci_engine.analysis.store import IMAGES
from proci_engine.data.images import FORMATS, names_images, unpack_images, zipped
from proci_engine.data.table import Table
from proci_engine.gpi.contests import Pairing
from proci_engine.runtime.errors import ProciError

KINDS = {
    "proci": ("Look for hidden confounders", "A language model names suspects, and you judge each."),
    "gpi": (
        "Adjust for text or images, or trace a dose",
        "GPI reads each row's text or image, and adjusts for what it holds.",
    ),
}
ROLES = {
    "confounder": ("It came before the treatment", "Such as a case note, or a photo taken beforehand."),
    "treatment": ("The treatment is a feature of it", "Such as whether a message cites a law."),
    "pairs": ("Each row compares two", "Someone chose between two texts or images."),
}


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


def _with_study(analysis: Analysis, **changes: Any) -> Analysis:
    return analysis.but(study=analysis.study.model_copy(update=changes))


def kind(analysis: Analysis) -> None:
    def change(latest: Analysis, value: str) -> Analysis:
        return latest.but(kind=value)

    _choice(
        "Analysis", KINDS, analysis.kind, label_visibility="collapsed", **saving(analysis, "kind", change, reset=True)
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
        saved = saving(analysis, "content", choose, reset=True)
        label = "First item's text or image" if settings.pairing else "Text or image column"
        column_choice(label, list(table.frame.columns), column, placeholder=placeholder, **saved)
        if column:
            saved = saving(analysis, "holds", lambda latest, value: choose(latest, column, value != "Text"), reset=True)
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
        _choice("Its role", ROLES, role, **saving(analysis, "role", set_role, reset=True))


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
