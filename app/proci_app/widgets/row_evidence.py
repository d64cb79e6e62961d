"""On a card of the rows method: what the model's answers imply, and how far they can be trusted."""

import streamlit as st

from proci_app.text import plain
from proci_engine.analysis.cautions import about_values
from proci_engine.analysis.fitted import AnyImputer
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.rows.imputer import RowImputer
from proci_engine.confounders.rows.topics import Topic
from proci_engine.report import row_phrases
from proci_engine.report.phrases import Phrases


def strengths(confounder: Confounder, imputer: AnyImputer, say: Phrases) -> None:
    sentences = row_phrases.implied_strengths(imputer, confounder, say)
    for column, side, sentence in zip(st.columns(2, gap="medium"), ("treatment", "outcome"), sentences, strict=True):
        column.markdown(f":gray[Implied for the {side}]  \n{plain(sentence)}")


def show(confounder: Confounder, imputer: RowImputer, say: Phrases) -> None:
    strengths(confounder, imputer, say)
    st.caption(plain(row_phrases.coverage(imputer.extended(Topic.values(confounder)))))
    for caution in about_values(imputer, confounder):
        st.warning(plain(caution), icon=":material/warning:")
