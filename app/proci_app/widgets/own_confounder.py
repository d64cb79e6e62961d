"""Adding a confounder that the analyst has thought of."""

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_engine.confounders.belief import blank_confounder
from proci_engine.runtime.errors import InputError


def button(outcome_spread: float, by_rows: bool) -> None:
    # The dialog's state is kept, because a card arriving in the background would otherwise close it mid-sentence.
    st.button("Add my own", icon=":material/add:", on_click=_set_open, args=(True,))
    if st.session_state.get("adding own"):
        _ask(outcome_spread, by_rows)


def _set_open(is_open: bool = False) -> None:
    st.session_state["adding own"] = is_open


@st.dialog("Add my own confounder", on_dismiss=_set_open)
def _ask(outcome_spread: float, by_rows: bool) -> None:
    with st.form("own", border=False):
        name = st.text_input("Name", max_chars=80, placeholder="Car ownership")
        meaning = st.text_input("It concerns those with…", max_chars=80, placeholder="a car")
        explanation = st.text_area("Why it matters (optional)", max_chars=500, height=80)
        then = (
            "and the model is asked about it for each row"
            if by_rows
            else "centred on no effect until you set its strengths"
        )
        st.caption(f"It becomes the next card, {then}.")
        if st.form_submit_button("Add the card", type="primary"):
            try:
                confounder = blank_confounder(name, meaning, explanation, outcome_spread)
                # A new card overwrites nothing, so it need not be checked for staleness.
                session.services().store.update(st.session_state["analysis"], lambda latest: latest.add(confounder))
            except InputError as error:
                st.error(plain(str(error)))
            else:
                _set_open(False)
                st.rerun()
