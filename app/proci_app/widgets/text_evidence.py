"""On a card: scoring its confounder from each row's text, and the texts that score highest and lowest."""

import textwrap
from collections.abc import Sequence

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets import row_evidence
from proci_engine.analysis.cautions import about_scores
from proci_engine.analysis.fitted import AnyImputer
from proci_engine.analysis.record import Analysis
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.evidence import extreme_texts
from proci_engine.confounders.rows.topics import MAX_BUDGET, MIN_BUDGET
from proci_engine.confounders.text_scoring import texts_of
from proci_engine.report.phrases import Phrases
from proci_engine.report.score_phrases import score_source
from proci_engine.runtime.errors import InputError

SHOWN_CHARACTERS = 240


def offer(analysis: Analysis, confounder: Confounder, say: Phrases) -> None:
    name, model = confounder.name, analysis.model
    if not analysis.study.text:
        return
    if confounder.scores or name in analysis.open_scorings:
        st.button(
            "Do not score it from the texts",
            on_click=session.save,
            args=(lambda latest: latest.with_scores(name, None).but(score_all=False),),
            type="tertiary",
            icon=":material/undo:",
        )
        return
    try:
        most = min(texts_of(say.sample).nunique(), MAX_BUDGET)
    except InputError as error:
        st.caption(plain(str(error)))
        return

    key = session.key("texts to read", name)

    def ask(latest: Analysis) -> Analysis:
        return latest.but(text_budget=st.session_state[key]).allow_texts().ask_for_scores(name)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        least, usual = min(MIN_BUDGET, most), min(analysis.texts_to_read, most)
        st.number_input("Texts to read", least, most, max(least, usual), 100, key=key, width=150)
        label = "Send texts and score it" if model.base_url else "Score it from the texts"
        st.button(label, f"score {name}", on_click=session.save, args=(ask,), icon=":material/plagiarism:")
    reader = f"They go to {model.base_url}" if model.base_url else "On a CPU the model reads about one a second"
    st.caption(plain(f"{reader}, without treatment or outcome. The confounder's values then rest on evidence."))


def show(confounder: Confounder, imputer: AnyImputer, say: Phrases) -> None:
    assert confounder.scores is not None
    row_evidence.strengths(confounder, imputer, say)
    extremes(*extreme_texts(say.sample, confounder.scores))
    st.caption(plain(score_source(confounder.scores, say.sample)))
    for caution in about_scores(confounder):
        st.warning(plain(caution), icon=":material/warning:")


def extremes(highest: Sequence[str], lowest: Sequence[str]) -> None:
    for column, title, texts in zip(st.columns(2, gap="medium"), ("Highest", "Lowest"), (highest, lowest), strict=True):
        column.caption(f"{title}-scoring texts")
        shortened = (textwrap.wrap(text, SHOWN_CHARACTERS - 1, max_lines=1, placeholder="…") for text in texts)
        column.markdown("\n".join(f"- {plain(''.join(lines))}" for lines in shortened))
