"""Editing a confounder's distribution, and its overlap with the measured covariates."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_engine.analysis.record import Card
from proci_engine.confounders.belief import Confounder, Link
from proci_engine.confounders.distributions import EXAMPLES, Bernoulli
from proci_engine.confounders.families.discrete import Levelled
from proci_engine.confounders.ranges import Range
from proci_engine.data.sample import Sample

FAMILIES = {each.label: each for each in EXAMPLES}
JUST_ABOVE = 0.001
NEW_LINK = Range(low=0.1, high=0.3)


def show(card: Card, sample: Sample, with_assumptions: bool) -> None:
    """Without assumptions, shares and links are left out: the model's answers about rows settle those."""
    confounder = card.confounder

    def field(
        name: object, drawn: object, change: Callable[[Confounder, Any], Confounder], reset: bool = False
    ) -> dict[str, Any]:
        key = session.key("distribution", confounder.name, name)

        def save() -> None:
            value = st.session_state[key]
            if value == drawn:  # Streamlit also calls back for a field that has left the page
                return
            session.save(lambda latest: latest.revise(confounder.name, lambda old: change(old, value)))
            if reset:
                session.reset_widgets()

        return {"key": key, "on_change": save}

    links = " or its links to measured covariates" if with_assumptions else ""
    with st.expander(f"Change its distribution{links}", type="compact"):
        family = confounder.belief.distribution.label
        on_family = field("family", family, lambda old, name: old.with_distribution(FAMILIES[name]), reset=True)
        st.segmented_control("Distribution", list(FAMILIES), default=family, required=True, **on_family)
        _parameters(confounder, field, with_assumptions)
        if with_assumptions:
            _links(confounder, sample, field)
        else:
            st.caption("After a change, the model is asked about the rows again.")
        if card.edited and card.model:
            st.button("Restore the model's version", on_click=_restore, args=(card,), icon=":material/restart_alt:")


def _restore(card: Card) -> None:
    session.save(lambda latest: latest.edit(card.original))
    session.reset_widgets()


def _parameters(confounder: Confounder, field: Callable[..., dict[str, Any]], with_shares: bool) -> None:
    distribution = confounder.belief.distribution

    def revised(old: Confounder, **changes: object) -> Confounder:
        return old.with_distribution(old.belief.distribution.model_copy(update=changes))

    if isinstance(distribution, Bernoulli):
        if with_shares:
            percent = (round(distribution.rate.low * 100), round(distribution.rate.high * 100))
            on_rate = field(
                "rate", percent, lambda old, ends: revised(old, rate=Range.between(ends[0] / 100, ends[1] / 100))
            )
            st.slider("Share of rows that have it", 1, 99, percent, format="%d%%", **on_rate)
    elif isinstance(distribution, Levelled):
        pairs, family = zip(distribution.levels, distribution.shares, strict=True), type(distribution)
        shares = (f"{level}: {100 * share / sum(distribution.shares):.3g}" for level, share in pairs)
        written = ", ".join(shares if with_shares else distribution.levels)
        st.text_input(
            f"Two to {family.most_levels} levels{' and their shares' if with_shares else ''}, from the reference up",
            written,
            **field("levels", written, lambda old, text: old.with_distribution(family.from_text(text)), reset=True),
        )
    else:
        with st.container(horizontal=True):
            for name, about in distribution.model_json_schema()["properties"].items():
                if about["type"] == "number":
                    least = (
                        about["exclusiveMinimum"] + JUST_ABOVE if "exclusiveMinimum" in about else about.get("minimum")
                    )
                    low, high = (None if each is None else float(each) for each in (least, about.get("maximum")))
                    now = float(getattr(distribution, name))
                    on_number = field(name, now, lambda old, value, name=name: revised(old, **{name: value}))
                    st.number_input(about["title"], low, high, now, **on_number)


def _links(confounder: Confounder, sample: Sample, field: Callable[..., dict[str, Any]]) -> None:
    labels = {(feature.column, feature.level): feature.label for feature in sample.features}
    places = {label: place for place, label in labels.items()}
    ranges = {labels[link.column, link.level]: link.correlation for link in confounder.belief.links}

    def linked(old: Confounder, wanted: dict[str, Range]) -> Confounder:
        links = [
            Link(column=places[label][0], level=places[label][1], correlation=ends) for label, ends in wanted.items()
        ]
        return old.with_links(links)

    on_choice = field(
        "links", list(ranges), lambda old, chosen: linked(old, {label: ranges.get(label, NEW_LINK) for label in chosen})
    )
    hint = "What a measured covariate already captures is not counted twice."
    st.multiselect("Goes with", list(places), default=list(ranges), max_selections=5, help=hint, **on_choice)
    for label, ends in ranges.items():
        on_slide = field(
            ("link", label),
            (ends.low, ends.high),
            lambda old, new, label=label: linked(old, ranges | {label: Range.between(*new)}),
        )
        st.slider(plain(f"Correlation with {label}"), -0.9, 0.9, (ends.low, ends.high), 0.01, **on_slide)
