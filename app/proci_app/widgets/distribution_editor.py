"""Editing a confounder's distribution, and its overlap with the measured covariates."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_engine.analysis.record import Card
from proci_engine.confounders.belief import Confounder, Link
from proci_engine.confounders.distributions import MAX_CATEGORIES, Bernoulli, Categorical, Distribution, Normal
from proci_engine.confounders.ranges import Range
from proci_engine.data.sample import Sample

FAMILIES: dict[str, Distribution] = {
    "Yes or no": Bernoulli(),
    "An amount": Normal(),
    "Categories": Categorical(levels=("low", "middle", "high"), shares=(1, 1, 1)),
}
NEW_LINK = Range(low=0.1, high=0.3)


def show(card: Card, sample: Sample) -> None:
    confounder = card.confounder

    def field(name: object, change: Callable[[Confounder, Any], Confounder], reset: bool = False) -> dict[str, Any]:
        key = session.key("distribution", confounder.name, name)

        def save() -> None:
            value = st.session_state[key]
            session.save(lambda latest: latest.edit(change(latest.card(confounder.name).confounder, value)))
            if reset:
                session.reset_widgets()

        return {"key": key, "on_change": save}

    with st.expander("Change its distribution or its links to measured covariates", type="compact"):
        family = next(name for name, each in FAMILIES.items() if each.family == confounder.belief.distribution.family)
        on_family = field("family", lambda old, name: old.with_distribution(FAMILIES[name]), reset=True)
        st.segmented_control("Distribution", list(FAMILIES), default=family, required=True, **on_family)
        _parameters(confounder, field)
        _links(confounder, sample, field)
        if card.edited and card.model:
            st.button("Restore the model's version", on_click=_restore, args=(card,), icon=":material/restart_alt:")


def _restore(card: Card) -> None:
    session.save(lambda latest: latest.edit(card.original))
    session.reset_widgets()


def _parameters(confounder: Confounder, field: Callable[..., dict[str, Any]]) -> None:
    distribution = confounder.belief.distribution

    def revised(old: Confounder, **changes: object) -> Confounder:
        return old.with_distribution(old.belief.distribution.model_copy(update=changes))

    if isinstance(distribution, Bernoulli):
        percent = (round(distribution.rate.low * 100), round(distribution.rate.high * 100))
        on_rate = field("rate", lambda old, ends: revised(old, rate=Range.between(ends[0] / 100, ends[1] / 100)))
        st.slider("Share of rows that have it", 1, 99, percent, format="%d%%", **on_rate)
    elif isinstance(distribution, Normal):
        with st.container(horizontal=True):
            st.number_input("Mean", value=distribution.mean, **field("mean", lambda old, mean: revised(old, mean=mean)))
            on_spread = field("sd", lambda old, sd: revised(old, sd=sd))
            st.number_input("Standard deviation (one step)", min_value=0.001, value=distribution.sd, **on_spread)
    else:
        pairs = zip(distribution.levels, distribution.shares, strict=True)
        st.text_input(
            f"Two to {MAX_CATEGORIES} categories and their shares; the first is the reference",
            ", ".join(f"{level}: {100 * share / sum(distribution.shares):.3g}" for level, share in pairs),
            **field("levels", lambda old, text: old.with_distribution(Categorical.from_text(text)), reset=True),
        )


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
        "links", lambda old, chosen: linked(old, {label: ranges.get(label, NEW_LINK) for label in chosen})
    )
    hint = "What a measured covariate already captures is not counted twice."
    st.multiselect("Goes with", list(places), default=list(ranges), max_selections=5, help=hint, **on_choice)
    for label, ends in ranges.items():
        on_slide = field(
            ("link", label), lambda old, new, label=label: linked(old, ranges | {label: Range.between(*new)})
        )
        st.slider(plain(f"Correlation with {label}"), -0.9, 0.9, (ends.low, ends.high), 0.01, **on_slide)
