"""One proposed confounder, and the analyst's verdict on it."""

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_app.widgets import distribution_editor, strength_sliders
from proci_app.widgets.charts import chart
from proci_engine.analysis.record import Analysis
from proci_engine.analysis.result import cap_notice
from proci_engine.confounders.elicited import ElicitedImputer
from proci_engine.diagnostics.information import imputed_by_arm
from proci_engine.report.phrases import Phrases
from proci_engine.report.review_figures import causal_diagram, values_by_arm


def show(analysis: Analysis, imputer: ElicitedImputer, say: Phrases) -> None:
    confounder = analysis.undecided[0]
    card = analysis.card(confounder.name)
    recorded = card in analysis.cards[: analysis.recorded_cards]
    source = f"{'Recorded from' if recorded else 'Proposed by'} {card.model}" if card.model else "Added by you"
    total = len(analysis.cards) + analysis.shortlist - analysis.proposed

    with st.container(border=True, key="card"):
        st.caption(plain(f"Card {len(analysis.decisions) + 1} of {total} · {source}"))
        st.subheader(plain(confounder.name), anchor=False)
        st.markdown(plain(confounder.explanation))
        left, right = st.columns(2)
        with left:
            chart(causal_diagram(confounder, say), "diagram", "How it would affect treatment and outcome")
        with right:
            chart(
                values_by_arm(confounder, imputed_by_arm(imputer, confounder)),
                "by arm",
                "Its imputed values in each arm",
            )
        st.caption(plain(f"{say.distribution(confounder)} {say.links(confounder.belief)}"))
        with st.container():  # a fixed place, or a change in the number of sliders would close the editor below
            strength_sliders.show(confounder, imputer.baseline, say)

        before = imputer.adjustment(analysis.accepted).estimate if analysis.accepted else imputer.baseline.measured
        after = imputer.adjustment([*analysis.accepted, confounder])
        if say.figure(after.estimate.value) == say.figure(before.value):
            change = f"Accepting leaves the estimate at {say.estimate(after.estimate)}."
        else:
            change = f"Accepting moves the estimate from {say.figure(before.value)} to {say.estimate(after.estimate)}."
        with st.container():
            st.markdown(f"**{plain(change)}**")
            if after.capped:
                st.warning(plain(cap_notice(after.kept)), icon=":material/vertical_align_top:")
        _verdict(confounder.name)
        distribution_editor.show(card, imputer.baseline.sample)


def _verdict(name: str) -> None:
    reason = session.key("reason", name)

    def decide(accepted: bool) -> None:
        session.save(lambda latest: latest.decide(name, accepted, st.session_state.get(reason, "")))

    with st.container(horizontal=True, vertical_alignment="center"):
        # The keys carry the name, so that a double click cannot land on the next card.
        st.button("Accept", f"accept {name}", on_click=decide, args=(True,), type="primary", icon=":material/check:")
        st.button("Reject", f"reject {name}", on_click=decide, args=(False,), icon=":material/close:")
        st.text_input(
            "Reason",
            key=reason,
            max_chars=200,
            label_visibility="collapsed",
            placeholder="Your reason (optional). Later proposals learn from rejections.",
        )
