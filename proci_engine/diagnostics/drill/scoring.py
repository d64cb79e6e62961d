"""A trial against the truth that was hidden from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch

from proci_engine.confounders.adjustment import adjust
from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.ranges import Range
from proci_engine.confounders.rows.topics import Topic
from proci_engine.diagnostics.drill.hiding import TrueLink, hide
from proci_engine.diagnostics.drill.trial import Trial, row_imputer
from proci_engine.estimators.estimate import Estimate
from proci_engine.runtime.progress import Progress
from proci_engine.stats.features import standardise
from proci_engine.stats.intervals import NORMAL_MARGIN

CLOSE = 2  # a size is about right within this factor
MATTERS = 0.5  # standard errors; a smaller bias is mostly the noise of refitting

Direction = Literal["right", "wrong", "undecided", "no clear link"]
Size = Literal["about right", "too weak", "too strong"]


@dataclass(frozen=True)
class Side:
    """The link to treatment, or to the outcome."""

    stated: Range
    truth: TrueLink

    @property
    def direction(self) -> Direction:
        if not self.truth.clear:
            return "no clear link"
        agreement = self.stated.direction * self.truth.strength
        return "right" if agreement > 0 else "wrong" if agreement < 0 else "undecided"

    @property
    def size(self) -> Size | None:
        """Only where the direction is right."""
        if self.direction != "right":
            return None
        ratio = self.stated.middle / self.truth.strength
        if 1 / CLOSE <= ratio <= CLOSE or self.stated.low <= self.truth.strength <= self.stated.high:
            return "about right"
        return "too weak" if ratio < 1 else "too strong"


@dataclass(frozen=True)
class Score:
    trial: Trial
    confounder: Confounder  # with the strengths stated, or implied by the rows
    on_treatment: Side
    on_outcome: Side
    whole: Estimate
    hidden: Estimate
    imputed: Estimate
    correlation: float | None  # of the imputed rows with the real ones, under the rows method

    @property
    def bias(self) -> float:
        return self.hidden.value - self.whole.value

    @property
    def left(self) -> float:
        return self.imputed.value - self.whole.value

    @property
    def matters(self) -> bool:
        """Whether there was an error to judge by, before imputation or after."""
        return (
            max(abs(self.bias), abs(self.left)) > MATTERS * (self.whole.interval[1] - self.whole.value) / NORMAL_MARGIN
        )


def score(whole: Baseline, trial: Trial, progress: Progress) -> Score:
    return whole.memo.get(("score", trial), lambda: _score(whole, trial, progress))


def _score(whole: Baseline, trial: Trial, progress: Progress) -> Score:
    hidden, confounder, correlation = hide(whole, trial.column, progress), trial.confounder, None
    if trial.answers is None:
        imputed = adjust(hidden.baseline, [confounder]).estimate
    else:
        topic = Topic.values(confounder)
        imputer = row_imputer(whole, hidden.baseline).given({topic.key: trial.answers}, trial.model)
        imputed, confounder = imputer.refit([confounder], progress).estimate(), imputer.in_force(confounder)
        expected = imputer.extended(topic).answers[:, int(hidden.feature.two_valued)]
        correlation = float(standardise(torch.stack([expected, hidden.values], 1)).prod(1).mean())
    [strength] = confounder.belief.strengths
    sides = Side(strength.treatment, hidden.on_treatment), Side(strength.outcome, hidden.on_outcome)
    return Score(trial, confounder, *sides, whole.measured, hidden.baseline.measured, imputed, correlation)


def share_removed(scores: Sequence[Score]) -> float | None:
    """Of the summed bias; negative if imputation added more. None if there was no error to judge by.

    Error that imputation adds counts even where there was no bias to remove.
    """
    if not any(each.matters for each in scores):
        return None
    return 1 - sum(abs(each.left) for each in scores) / max(sum(abs(each.bias) for each in scores), 1e-300)
