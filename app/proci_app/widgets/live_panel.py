"""The review's progress: the test, the estimate and the decisions so far."""

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets.charts import chart
from proci_engine.analysis.cautions import trusted
from proci_engine.analysis.fitted import AnyImputer
from proci_engine.analysis.record import Analysis
from proci_engine.confounders.review import Round
from proci_engine.confounders.rows.check import ImputerCheck
from proci_engine.confounders.rows.imputer import RowImputer
from proci_engine.report.phrases import PASS_MEANS, Phrases, p_value
from proci_engine.report.review_figures import estimate_by_round, p_value_by_round
from proci_engine.report.row_phrases import check_sentence


def show(analysis: Analysis, rounds: list[Round], imputer: AnyImputer, say: Phrases) -> None:
    check = imputer.check() if isinstance(imputer, RowImputer) else None
    first, now = rounds[0], rounds[-1]
    with st.container(border=True, key="estimate", gap="xsmall"):
        with st.container(horizontal=True):
            st.metric("From measured covariates", plain(say.amount(first.estimate.value)))
            if analysis.accepted:
                st.metric("With accepted confounders", plain(say.amount(now.estimate.value)))
        whose = f"{'Adjusted effect' if analysis.accepted else 'Effect'} on {say.outcome}"
        st.caption(plain(f"{whose}, for {now.estimate.population.description} ({say.interval(now.estimate)})."))
        if not trusted(imputer, analysis.accepted):
            st.warning("Go by the measured estimate: the model that imputed the rows has not passed its check.")
        chart(estimate_by_round(rounds, len(analysis.cards), say), "estimates", "The estimate after each decision")

    with st.container(border=True, key="test", gap="xsmall"):
        if analysis.method == "rows":
            _row_test(now, check)
        else:
            _elicited_test(analysis, now, say)
        if (analysis.cards or check) and any(each.verdict.p_value is not None for each in rounds):
            chart(p_value_by_round(rounds, len(analysis.cards)), "p-values", "The p-value after each decision")


def _elicited_test(analysis: Analysis, now: Round, say: Phrases) -> None:
    verdict, provisional = now.verdict, " (provisional)" if analysis.wants_proposals else ""
    p, bias = p_value(verdict.p_value or 0), say.amount(verdict.remaining_bias or 0, signed=False)
    with st.container(horizontal=True):
        st.metric(f"KCIT p-value{provisional}", plain(p) if analysis.cards else None)
        st.metric("Bias still undecided", plain(bias) if analysis.cards else None)
    if analysis.cards:
        outcome = "Passes." if verdict.passed else "Not passing: the undecided cards could still matter."
        st.caption(f"**{outcome}** {PASS_MEANS['elicited']}")
    else:
        st.caption("The test begins with the first card.")


def _row_test(now: Round, check: ImputerCheck | None) -> None:
    verdict = now.verdict
    shown = None if verdict.p_value is None else plain(p_value(verdict.p_value))
    st.metric(f"KCIT p-value{' (not evidence)' if verdict.doubt else ''}", shown)
    if verdict.p_value is None:
        st.caption("The test is waiting for the model's counterfactuals.")
    elif verdict.doubt:
        st.warning(plain(f"Do not go by this p-value: {verdict.doubt}."), icon=":material/report:")
    else:
        st.caption(f"**{'Passes' if verdict.passed else 'Not passing'}.** {PASS_MEANS['rows']}")
    if check:
        st.caption(plain(check_sentence(check)))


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
