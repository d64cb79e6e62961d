"""A confounder, and what is assumed about it."""

import math
from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from proci_engine.confounders.distributions import Bernoulli, Distribution, Normal
from proci_engine.confounders.ranges import Range
from proci_engine.data.study import Record
from proci_engine.runtime.errors import InputError

Author = Literal["model", "analyst"]
MAX_LOG_ODDS = math.log(100)


class Link(Record):
    """How closely the confounder's latent score goes with a measured covariate."""

    column: str
    level: str | None = None
    correlation: Range

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.correlation.low < -1 or self.correlation.high > 1:
            raise ValueError("a correlation must lie between -1 and 1")
        return self


class Strength(Record):
    """The effects of having the trait, of one standard deviation more, or of a category against the first."""

    treatment: Range  # log odds ratio
    outcome: Range  # outcome units, or log odds ratio for a binary outcome
    treatment_set_by: Author = "analyst"
    outcome_set_by: Author = "analyst"

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if max(-self.treatment.low, self.treatment.high) > MAX_LOG_ODDS + 1e-9:
            raise ValueError("the odds ratio on treatment must lie between 1/100 and 100")
        return self


class Belief(Record):
    distribution: Distribution
    strengths: tuple[Strength, ...]
    links: tuple[Link, ...] = ()
    distribution_set_by: Author = "analyst"
    links_set_by: Author = "analyst"

    @model_validator(mode="after")
    def _one_strength_a_contrast(self) -> Self:
        if len(self.strengths) != self.distribution.contrasts:
            raise ValueError(f"this distribution needs {self.distribution.contrasts} strengths")
        return self


class TextScores(Record):
    """How far each row's text shows a confounder, in log odds."""

    model: str
    rows: tuple[int, ...]  # numbers in the file
    values: tuple[float, ...]
    asked: int  # different texts that the model read
    fidelity: float | None = None  # of the surrogate that scored the others

    @model_validator(mode="after")
    def _one_a_row(self) -> Self:
        if len(self.rows) != len(self.values) or not self.rows:
            raise ValueError("each row needs one score")
        return self


class Confounder(Record):
    name: str = Field(min_length=1)
    explanation: str = ""
    meaning: str = ""  # what a "yes" or a high value means, as words that follow "those with"
    belief: Belief
    proposed_by: Author = "analyst"
    scores: TextScores | None = Field(default=None, exclude=True)  # its card keeps them

    @property
    def trait(self) -> str:
        return self.meaning or (self.name[0].lower() + self.name[1:] if self.name[1:].islower() else self.name)

    def with_strength(self, contrast: int, side: str, ends: Range) -> Self:
        strengths = list(self.belief.strengths)
        strengths[contrast] = Strength(**{**dict(strengths[contrast]), side: ends, f"{side}_set_by": "analyst"})
        return self._believing(strengths=strengths)

    def with_distribution(self, distribution: Distribution) -> Self:
        """Strengths carry over as they are; a category that is new starts with the last one's."""
        kept = self.belief.strengths[: distribution.contrasts]
        strengths = (*kept, *[kept[-1]] * (distribution.contrasts - len(kept)))
        return self._believing(distribution=distribution, strengths=strengths, distribution_set_by="analyst")

    def with_links(self, links: Sequence[Link]) -> Self:
        return self._believing(links=links, links_set_by="analyst")

    def scored(self, scores: TextScores) -> Self:
        """Its values then stand in for whatever was assumed about it."""
        nothing = Strength(treatment=Range.exactly(0), outcome=Range.exactly(0))
        return self.model_copy(update={"belief": Belief(distribution=Normal(), strengths=(nothing,)), "scores": scores})

    def _believing(self, **changes: Any) -> Self:
        return self.model_copy(update={"belief": Belief(**{**dict(self.belief), **changes})})


def blank_confounder(name: str, meaning: str, explanation: str, outcome_spread: float) -> Confounder:
    """A yes/no confounder centred on no effect. Its ranges have some width, so that either end can be dragged."""
    if not name.strip():
        raise InputError("The confounder has no name. Give it one.")
    slight, effect = math.log(1.25), float(f"{0.1 * outcome_spread:.2g}")
    nothing = Strength(treatment=Range.between(-slight, slight), outcome=Range.between(-effect, effect))
    belief = Belief(distribution=Bernoulli(), strengths=(nothing,))
    return Confounder(
        name=" ".join(name.split()), meaning=meaning.strip(), explanation=explanation.strip(), belief=belief
    )
