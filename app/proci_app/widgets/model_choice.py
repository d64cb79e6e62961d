"""Choosing the model: on this machine, at OpenAI, or on another server."""

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_engine.analysis.record import Analysis
from proci_engine.llm.allowed import last_address, refusal
from proci_engine.llm.providers import OPENAI_MODEL, OPENAI_URL, ModelSpec, checked_url, key_from_environment
from proci_engine.runtime.errors import InputError

PLACES = {
    "On this machine": ModelSpec(),
    "OpenAI": ModelSpec(name=OPENAI_MODEL, base_url=OPENAI_URL),
    "Another server": ModelSpec(name="", base_url=last_address() or "http://localhost:11434/v1"),
}


def show(analysis: Analysis, counterfactual: bool = False) -> bool:
    """Say whether the choice is complete."""
    spec = analysis.judge if counterfactual else analysis.model
    place = next((name for name, each in PLACES.items() if each.base_url == spec.base_url), "Another server")
    keys = {field: session.key("model", counterfactual, place, field) for field in ("place", "name", "url")}

    def save(**fields: str | None) -> None:
        def change(latest: Analysis) -> Analysis:
            if counterfactual:
                return latest.with_row_settings(counterfactual_model=ModelSpec(**{**dict(latest.judge), **fields}))
            return latest.but(model=ModelSpec(**{**dict(latest.model), **fields}))

        session.save(change)

    def move() -> None:
        save(**dict(PLACES[st.session_state[keys["place"]]]))
        session.reset_widgets()

    def readdress() -> None:
        try:
            save(base_url=checked_url(st.session_state[keys["url"]]))
        except InputError as error:
            session.refuse(str(error))

    where = "Counterfactual model runs" if counterfactual else "Model runs"
    st.segmented_control(where, list(PLACES), default=place, required=True, key=keys["place"], on_change=move)
    with st.container(horizontal=True):
        if place == "Another server":
            st.text_input(
                "Address",
                spec.base_url,
                key=keys["url"],
                on_change=readdress,
                help="Ollama, vLLM, llama.cpp, DeepSeek…",
            )
        label = "Model name" if spec.base_url else "Hugging Face name or folder"
        st.text_input(
            label, spec.name, key=keys["name"], on_change=lambda: save(name=st.session_state[keys["name"]].strip())
        )
        if spec.base_url:
            _key_field(spec, counterfactual)
    if reason := refusal(spec.base_url or spec.name):
        st.error(plain(reason), icon=":material/lock:")
        return False
    if spec.base_url:
        rows = "It gets rows too, once you agree." if analysis.method == "rows" else "It gets no rows."
        st.caption(f"The server gets your introduction, column descriptions, category names and reasons. {rows}")
    else:
        st.caption("This model needs no server. It is downloaded once (3.4 GB for the default).")
    return bool(spec.name)


def _key_field(spec: ModelSpec, counterfactual: bool) -> None:
    key = f"key for {spec.base_url} {counterfactual}"

    def remember() -> None:
        session.api_keys()[spec.base_url] = st.session_state[key]

    known = session.api_keys().get(spec.base_url) or key_from_environment(spec)
    st.text_input(
        "Key",
        type="password",
        key=key,
        on_change=remember,
        placeholder="Already given" if known else "If the server needs one",
        help="Kept in memory for this tab, sent to this address only, and never saved.",
    )
