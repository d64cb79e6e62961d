"""The review's progress: the test, the estimate and the decisions so far."""

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets.charts import chart
from proci_engine.analysis.record import Analysis
from proci_engine.confounders.review import LEVEL, Round
from proci_engine.report.phrases import PASS_MEANS, Phrases, p_value
from proci_engine.report.review_figures import estimate_by_round, p_value_by_round


def show(analysis: Analysis, rounds: list[Round], say: Phrases) -> None:
    first, now = rounds[0], rounds[-1]
    which = "Adjusted" if analysis.accepted else "Its"
    with st.container(border=True, key="estimate", gap="xsmall"):
        with st.container(horizontal=True):
            if analysis.accepted:
                st.metric("With accepted confounders", plain(say.amount(now.estimate.value)))
            st.metric("From measured covariates", plain(say.amount(first.estimate.value)))
        whose = f"Effect on {say.outcome}, for {now.estimate.population.description}."
        st.caption(plain(f"{whose} {which} {say.interval(now.estimate)}."))
        chart(estimate_by_round(rounds, len(analysis.cards), say), "estimates", "The estimate after each decision")

    with st.container(border=True, key="test", gap="xsmall"):
        with st.container(horizontal=True):
            provisional = " (provisional)" if analysis.wants_proposals else ""
            st.metric(f"KCIT p-value{provisional}", plain(p_value(now.p_value)) if analysis.cards else None)
            st.metric(
                "Bias still undecided", plain(say.amount(now.remaining_bias, signed=False)) if analysis.cards else None
            )
        if not analysis.cards:
            st.caption("The test begins with the first card.")
        else:
            verdict = "Passes." if now.p_value > LEVEL else "Not passing: the undecided cards could still matter."
            st.caption(f"**{verdict}** {PASS_MEANS}")
            chart(p_value_by_round(rounds, len(analysis.cards)), "p-values", "The p-value after each decision")


def decisions(analysis: Analysis) -> None:
    if not analysis.decisions:
        return
    with st.container(border=True, key="decisions", gap="xsmall"):
        for decision in analysis.decisions:
            with st.container(horizontal=True, vertical_alignment="center"):
                badge = ":green-badge[Accepted]" if decision.accepted else ":gray-badge[Rejected]"
                aside = decision.reason or ("unattended" if decision.unattended else "")
                st.markdown(
                    f"{badge} {plain(decision.name)}" + (f" :gray[· {plain(aside)}]" if aside else ""), width="stretch"
                )
                st.button(
                    "Undo",
                    f"undo {decision.name}",
                    on_click=_undo,
                    args=(decision.name,),
                    type="tertiary",
                    icon=":material/undo:",
                )


def _undo(name: str) -> None:
    session.save(lambda latest: latest.undo(name))
