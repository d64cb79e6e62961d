"""Numbers and assumptions in plain words. Everything here is plain text; pages and charts escape it."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

from proci_engine.confounders.belief import Belief, Confounder
from proci_engine.confounders.ranges import Range
from proci_engine.data.sample import Sample
from proci_engine.diagnostics.tipping import ODDS_RATIOS, TippingPoint
from proci_engine.estimators.estimate import Estimate

LONGEST_NAME = 45
_UNIT = re.compile(r"\s*\(([^()\d]{1,15})\)$")

PASS_MEANS = {
    "elicited": (
        "A pass means that nothing left on this list is large enough to detect. It tracks your review. "
        "It is not evidence about the effect, and it cannot see a confounder that nobody thought of."
    ),
    "rows": (
        "A pass means that the model's own counterfactuals look independent of treatment. "
        "It cannot see a confounder that the model does not know of."
    ),
}
METHOD = {
    "elicited": (
        "Method: elicited. Strengths are assumptions, set as ranges by the model or by you. The model sees no rows."
    ),
    "rows": "Method: rows. The model read rows and imputed each one. Strengths are measured from its answers.",
}


def number(value: float, signed: bool = False) -> str:
    """About three digits, without an exponent."""
    decimals = 0 if value == 0 else min(max(2 - math.floor(math.log10(abs(value))), 0), 12)
    text = f"{value + 0.0:{'+' if signed and value else ''},.{decimals}f}".replace("-", "\u2212")
    return text.rstrip("0").rstrip(".") if decimals else text


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}" if value < 0.1 else f"{value:.2f}"


def p_clause(value: float) -> str:
    return f"p {'' if value < 0.001 else '= '}{p_value(value)}"


def ratio(log_odds: float) -> str:
    return f"{float(f'{math.exp(log_odds):.2g}'):g}"


@dataclass(frozen=True)
class Phrases:
    sample: Sample

    def name(self, column: str) -> str:
        """The description if it is short enough for a sentence, else the column's own name."""
        description = _UNIT.sub("", self.sample.study.variable(column).without_key.strip().rstrip("."))
        return description if 0 < len(description) <= LONGEST_NAME and not description.isupper() else column

    @property
    def treatment(self) -> str:
        name, arms = self.name(str(self.sample.study.treatment)), self.sample.arms
        return _being(name, arms[1]) if arms else name

    @property
    def outcome(self) -> str:
        name = self.name(str(self.sample.study.outcome))
        return _being(name, self.sample.event) if self.sample.event else name

    @property
    def unit(self) -> str:
        return "points" if self.sample.binary else self.unit_of(str(self.sample.study.outcome))

    def unit_of(self, column: str) -> str:
        match = _UNIT.search(self.sample.study.meaning(column))
        return match[1] if match else ""

    @property
    def in_units(self) -> str:
        return f" ({self.unit})" if self.unit else ""

    @cached_property
    def spread(self) -> float:
        return float(self.sample.y.std())

    @property
    def scale(self) -> int:
        return 100 if self.sample.binary else 1

    def figure(self, effect: float, signed: bool = True) -> str:
        """An effect to a fixed number of decimals for this outcome, so that the ends of an interval line up."""
        decimals = min(max(2 - math.floor(math.log10(self.spread * self.scale)), 0), 12)
        rounded = round(effect * self.scale, decimals) + 0.0
        return f"{rounded:{'+' if signed and rounded else ''},.{decimals}f}".replace("-", "\u2212")

    def amount(self, effect: float, signed: bool = True) -> str:
        return f"{self.figure(effect, signed)} {self.unit}".strip()

    def interval(self, estimate: Estimate) -> str:
        return "95% interval {} to {}".format(*map(self.figure, estimate.interval))

    def estimate(self, estimate: Estimate) -> str:
        within = f" ({self.interval(estimate)})" if estimate.uncertainty == "interval" else ""
        if estimate.by_seed:
            low, high = map(self.figure, (min(estimate.by_seed), max(estimate.by_seed)))
            within = f" ({len(estimate.by_seed)} training runs gave {low} to {high}; not an interval)"
        return self.amount(estimate.value) + within

    def answer(self, estimate: Estimate, adjusted_by: str | None) -> str:
        low, high = estimate.interval
        assumption = "If nothing unmeasured matters"
        if adjusted_by:
            stated = "imputed" if adjusted_by == "rows" else "stated"
            assumption = f"If the accepted confounders are as {stated} and no others matter"
        outcome = f"the chance of {self.outcome}" if self.sample.binary else self.outcome
        treatment = f"{self.treatment} (against {self.sample.arms[0]})" if self.sample.arms else self.treatment
        if low <= 0 <= high:
            return (
                f"{assumption}, it is unclear whether {treatment} raises or lowers {outcome}: "
                f"the estimate is {self.estimate(estimate)}."
            )
        verb = "raises" if low > 0 else "lowers"
        return f"{assumption}, {treatment} {verb} {outcome}: the estimate is {self.estimate(estimate)}."

    def risks(self, estimate: Estimate) -> str:
        if estimate.risks is None:
            return ""
        without, with_treatment = estimate.risks
        times = f", a ratio of {with_treatment / without:.2f}" if without > 0 else ""
        return f"{with_treatment:.1%} with treatment and {without:.1%} without{times}"

    def raw_gap(self) -> float:
        t, y = self.sample.t, self.sample.y
        return float(y[t == 1].mean() - y[t == 0].mean())

    def subject(self, confounder: Confounder, contrast: int) -> str:
        return confounder.belief.distribution.subject(confounder.trait, contrast)

    def on_treatment(self, confounder: Confounder, contrast: int) -> str:
        effect = _on_odds(confounder.belief.strengths[contrast].treatment, self.treatment)
        return f"{self.subject(confounder, contrast)} {effect}"

    def on_outcome(self, confounder: Confounder, contrast: int) -> str:
        strength, subject = confounder.belief.strengths[contrast].outcome, self.subject(confounder, contrast)
        if self.sample.binary:
            return f"{subject} {_on_odds(strength, self.outcome)}"
        if strength.low == strength.high == 0:
            return f"{subject} does not change {self.outcome}"
        verb = ("could move", "raises", "lowers")[strength.direction]
        ends = sorted((abs(strength.low), abs(strength.high))) if strength.direction else [strength.low, strength.high]
        span = " to ".join(dict.fromkeys(number(end, signed=not strength.direction) for end in ends))
        return f"{subject} {verb} {self.outcome} by {span} {self.unit}".strip()

    def distribution(self, confounder: Confounder) -> str:
        return confounder.belief.distribution.describe(confounder.trait)

    def links(self, belief: Belief) -> str:
        parts = [
            f"{self.name(link.column)}{f': {link.level}' if link.level else ''} "
            f"(correlation {number(link.correlation.low, signed=True)} to {number(link.correlation.high, signed=True)})"
            for link in belief.links
        ]
        return f"Goes with {' and '.join(parts)}." if parts else "Taken as unrelated to the measured covariates."

    def tipping(self, points: list[TippingPoint], which: str) -> str:
        if not points:
            return (
                f"One more trait, held by half the rows, would not erase the {which} estimate even if it multiplied "
                f"the odds of {self.treatment} by {ODDS_RATIOS[-1]:g} "
                "and explained half or more of the outcome's remaining variation."
            )
        point = next((point for point in points if point.odds_ratio >= 2), points[-1])
        if self.sample.binary:
            effect = f"the odds of {self.outcome} by {ratio(point.outcome_strength)}"
        else:
            verb = "raised" if point.outcome_strength > 0 else "lowered"
            effect = f"{verb} {self.outcome} by {self.amount(abs(point.outcome_strength), signed=False)}"
        return (
            f"The {which} estimate would reach zero if one more trait, held by half the rows, multiplied the odds of "
            f"{self.treatment} by {point.odds_ratio:g} and {effect}."
        )


def _being(name: str, value: str) -> str:
    """A threshold reads as "dose over 10" or "dose of 10 or more", and a category as "care = coaching"."""
    if re.fullmatch(r"(over|under|after|before) [-\d.]+", value):
        return f"{name} {value}"
    return f"{name} of {value}" if re.fullmatch(r"[-\d.]+ or (more|less|later|earlier)", value) else f"{name} = {value}"


def _on_odds(strength: Range, target: str) -> str:
    if strength.low == strength.high == 0:
        return f"does not change the odds of {target}"
    span = " to ".join(dict.fromkeys((ratio(strength.low), ratio(strength.high))))
    if span == "1":
        return f"hardly changes the odds of {target}"
    verb = ("could raise or lower", "raises", "lowers")[strength.direction]
    return f"{verb} the odds of {target} ({span} times)"
