"""A confounder's strengths, as sliders under the sentences they set."""

import math
from collections.abc import Callable, Iterable

import streamlit as st

from proci_app import session
from proci_app.text import plain
from proci_engine.confounders.answers import significant
from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.ranges import Range
from proci_engine.report.phrases import Phrases, number, ratio

RATIOS = (1, 1.1, 1.25, 1.5, 1.75, 2, 2.5, 3, 4, 5, 7, 10, 20)
LOG_ODDS_STOPS = [sign * math.log(each) for each in RATIOS for sign in (1, -1)]
SPREAD_STOPS = (0, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 1.5, 2)


def show(confounder: Confounder, baseline: Baseline, say: Phrases) -> None:
    def times(log_odds: float) -> str:
        return f"\u00d7{ratio(log_odds)}"

    def amount(value: float) -> str:
        return number(value, signed=True)

    amounts = [significant(sign * stop * baseline.unexplained_spread) for stop in SPREAD_STOPS for sign in (1, -1)]
    outcome_scale = (LOG_ODDS_STOPS, times) if baseline.sample.binary else (amounts, amount)
    for contrast in range(len(confounder.belief.strengths)):
        left, right = st.columns(2, gap="medium", vertical_alignment="bottom")
        with left:
            _slider(confounder, contrast, "treatment", say.on_treatment(confounder, contrast), LOG_ODDS_STOPS, times)
        with right:
            _slider(confounder, contrast, "outcome", say.on_outcome(confounder, contrast), *outcome_scale)


def _slider(
    confounder: Confounder,
    contrast: int,
    side: str,
    sentence: str,
    stops: Iterable[float],
    spell: Callable[[float], str],
) -> None:
    strength = confounder.belief.strengths[contrast]
    now: Range = getattr(strength, side)
    values = {spell(value): value + 0.0 for value in (*stops, now.low, now.high)}
    key = session.key("strength", confounder.name, contrast, side)

    drawn = (spell(now.low), spell(now.high))

    def save() -> None:
        if tuple(st.session_state[key]) == drawn:  # Streamlit also calls back for a slider that has left the page
            return
        ends = Range.between(*(values[label] for label in st.session_state[key]))
        session.save(lambda latest: latest.revise(confounder.name, lambda old: old.with_strength(contrast, side, ends)))

    author = "you" if getattr(strength, f"{side}_set_by") == "analyst" else "the model"
    st.select_slider(
        f"{plain(sentence)} :gray[· set by {author}]",
        sorted(values, key=values.__getitem__),
        drawn,
        key=key,
        on_change=save,
    )
