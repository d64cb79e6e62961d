"""What the drill found."""

import streamlit as st

from proci_app.text import plain
from proci_app.widgets.charts import chart
from proci_app.widgets.check_panels import verdict
from proci_engine.analysis.result import Result
from proci_engine.diagnostics.drill.scoring import Score
from proci_engine.report.check_figures import drill_arrows
from proci_engine.report.drill_phrases import by_model, drill_finding, drill_lines
from proci_engine.report.phrases import Phrases


def summary(result: Result) -> None:
    with st.spinner("Scoring the drill"):
        scores = result.drills
    for own in by_model(scores).values():
        verdict(drill_finding(own))
    if not scores:
        st.markdown(
            "The model is untested on this table. The drill hides a covariate, and sees what the model makes of it."
        )
    label = "See the drill" if scores else "Go to the drill"
    st.page_link(
        "screens/drill.py", label=label, icon=":material/visibility_off:", query_params={"analysis": result.analysis.id}
    )


def details(scores: list[Score], say: Phrases) -> None:
    for number, own in enumerate(by_model(scores).values()):
        with st.container(border=True):
            verdict(drill_finding(own))
            chart(drill_arrows(own, say), f"drill{number}", "The estimate with each covariate hidden, and then imputed")
        for score in own:
            with st.card(plain(f"Without {score.trial.column}")):
                for question, answer in drill_lines(score, say).items():
                    left, right = st.columns([1, 4])
                    left.markdown(f"**{question}**")
                    right.markdown(plain(answer))
