"""One proposed confounder, and the analyst's verdict on it."""

from collections.abc import Callable

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets import distribution_editor, row_evidence, strength_sliders, text_evidence
from proci_app.widgets.charts import chart
from proci_engine.analysis.cautions import cap_notice
from proci_engine.analysis.fitted import AnyImputer
from proci_engine.analysis.record import Analysis
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.elicited import ElicitedImputer
from proci_engine.diagnostics.information import imputed_by_arm
from proci_engine.report.phrases import Phrases
from proci_engine.report.review_figures import causal_diagram, values_by_arm


def show(analysis: Analysis, imputer: AnyImputer, say: Phrases) -> Callable[[], None]:
    """Returns the step that fills in what accepting would do, which can take seconds and so comes last on the page."""
    confounder = analysis.undecided[0]
    card = analysis.card(confounder.name)
    recorded = card in analysis.cards[: analysis.recorded_cards]
    source = f"{'Recorded from' if recorded else 'Proposed by'} {card.model}" if card.model else "Added by you"
    total = len(analysis.cards) + analysis.shortlist - analysis.proposed

    with st.container(border=True, key="card"):
        st.caption(plain(f"Card {len(analysis.decisions) + 1} of {total} · {source}"))
        st.subheader(plain(confounder.name), anchor=False)
        st.markdown(plain(confounder.explanation))
        scoring = confounder.name in analysis.open_scorings
        ready = imputer.knows(confounder) and not scoring
        with st.container():  # a fixed place, or a change in what it holds would close the editor below
            if ready:
                _strengths(confounder, imputer, say)
            elif scoring:
                st.info("The model is scoring it from the texts.", icon=":material/hourglass_top:")
            else:
                st.info("The model has yet to answer about this for each row.", icon=":material/hourglass_top:")
        consequence = st.container()
        with st.container():
            if ready:
                _pictures(confounder, imputer, say)
        with st.container():
            text_evidence.offer(analysis, confounder, say)
        if not confounder.scores:
            distribution_editor.show(card, imputer.baseline.sample, with_assumptions=analysis.method == "elicited")
    _verdict(confounder.name, ready)

    def finish() -> None:
        if ready:
            with consequence:
                _consequence(analysis.accepted, confounder, imputer, say)

    return finish


def _strengths(confounder: Confounder, imputer: AnyImputer, say: Phrases) -> None:
    """They come before the pictures, so that a small window shows what is being accepted."""
    if confounder.scores:
        text_evidence.show(confounder, imputer, say)
    elif isinstance(imputer, ElicitedImputer):
        strength_sliders.show(confounder, imputer.baseline, say)
    else:
        row_evidence.show(confounder, imputer, say)


def _pictures(confounder: Confounder, imputer: AnyImputer, say: Phrases) -> None:
    in_force = imputer.in_force(confounder)
    left, right = st.columns(2)
    with left:
        chart(causal_diagram(in_force, say), "diagram", "How it would affect treatment and outcome")
    with right:
        chart(
            values_by_arm(confounder, imputed_by_arm(imputer, confounder)), "by arm", "Its imputed values in each arm"
        )
    if not confounder.scores:
        links = say.links(confounder.belief) if isinstance(imputer, ElicitedImputer) else ""
        st.caption(plain(f"{say.distribution(in_force)} {links}"))


def _consequence(accepted: list[Confounder], confounder: Confounder, imputer: AnyImputer, say: Phrases) -> None:
    line, before = st.empty(), imputer.estimate(accepted) if accepted else imputer.baseline.measured
    if not isinstance(imputer, ElicitedImputer):
        line.markdown(":gray[Working out what accepting would do…]")
    after = imputer.estimate([*accepted, confounder])
    if say.figure(after.value) == say.figure(before.value):
        change = f"Accepting leaves the estimate at {say.estimate(after)}."
    else:
        change = f"Accepting moves the estimate from {say.figure(before.value)} to {say.estimate(after)}."
    line.markdown(f"**{plain(change)}**")
    if after.note:
        st.warning(plain(after.note), icon=":material/warning:")
    if isinstance(imputer, ElicitedImputer) and (adjustment := imputer.adjustment([*accepted, confounder])).capped:
        st.warning(plain(cap_notice(adjustment.kept)), icon=":material/vertical_align_top:")


def _verdict(name: str, ready: bool) -> None:
    reason = session.key("reason", name)

    def decide(accepted: bool) -> None:
        session.save(lambda latest: latest.decide(name, accepted, st.session_state.get(reason, "")))

    # Pinned to the window, since on a laptop the card is taller than that.
    with st.bottom, st.container(horizontal=True, vertical_alignment="center"):
        # The keys carry the name, so that a double click cannot land on the next card.
        st.button(
            "Accept",
            f"accept {name}",
            on_click=decide,
            args=(True,),
            type="primary",
            icon=":material/check:",
            disabled=not ready,
        )
        st.button("Reject", f"reject {name}", on_click=decide, args=(False,), icon=":material/close:")
        st.text_input(
            "Reason",
            key=reason,
            max_chars=200,
            label_visibility="collapsed",
            placeholder="Your reason (optional). Later proposals learn from rejections.",
        )
