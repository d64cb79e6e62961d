"""What a model can be asked about every row, and how its answers are saved."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field

from proci_engine.confounders.belief import Confounder
from proci_engine.data.study import Record
from proci_engine.llm.providers import ModelSpec

MIN_BUDGET, MAX_BUDGET = 40, 20_000
MAX_COLUMNS = 100
# A CPU reads about a row a second.
LOCAL_BUDGET, HOSTED_BUDGET = 120, 1_000
LOCAL_COLUMNS, HOSTED_COLUMNS = 8, 50


class RowSettings(Record):
    temperature: float = Field(default=0.7, ge=0, le=2)
    budget: int | None = Field(default=None, ge=MIN_BUDGET, le=MAX_BUDGET)  # different rows asked, for each question
    columns: int | None = Field(default=None, ge=1, le=MAX_COLUMNS)  # covariates shown in a row
    counterfactual_model: ModelSpec | None = None  # None: the model that proposes

    def budget_for(self, model: ModelSpec) -> int:
        return self.budget or (LOCAL_BUDGET if model.base_url is None else HOSTED_BUDGET)

    def columns_for(self, model: ModelSpec) -> int:
        return self.columns or (LOCAL_COLUMNS if model.base_url is None else HOSTED_COLUMNS)


class RowAnswers(Record):
    """All that a model said on one topic. With the table, it is enough to rebuild every draw."""

    model: str
    columns: tuple[str, ...]
    rows: tuple[int, ...]  # numbers in the file
    values: tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Topic:
    """One question for many rows.

    "values" shows (x, t, y) and asks for a confounder; "blind values" shows x alone. "counterfactuals" shows
    (x, t, y) and the confounders, and asks for the other arm's outcome. "check" shows (x, t) and asks for the real one.
    """

    kind: Literal["values", "blind values", "counterfactuals", "check"]
    confounders: tuple[Confounder, ...] = ()
    judge: str = ""  # the model that is checked, or whose counterfactuals these are; values may come from any

    @classmethod
    def values(cls, confounder: Confounder) -> Self:
        return cls("values", (confounder,))

    @classmethod
    def counterfactuals(cls, accepted: Sequence[Confounder], judge: str) -> Self:
        return cls("counterfactuals", tuple(sorted(accepted, key=lambda each: each.name)), judge)

    @classmethod
    def check(cls, judge: str) -> Self:
        return cls("check", judge=judge)

    @property
    def key(self) -> str:
        """Saved answers are found by this, so it depends on what is asked and never on a prompt's wording."""
        asked = [
            (each.name, each.meaning, each.belief.distribution.family, _parameters(each)) for each in self.confounders
        ]
        return hashlib.sha256(json.dumps([self.kind, asked, self.judge], sort_keys=True).encode()).hexdigest()[:32]

    @property
    def activity(self) -> str:
        names = ", ".join(f"'{each.name}'" for each in self.confounders)
        if self.kind == "counterfactuals":
            return f"Asking each row's outcome in the other arm{f', given {names}' if names else ''}"
        return "Checking the model on hidden outcomes" if self.kind == "check" else f"Asking each row about {names}"


def _parameters(confounder: Confounder) -> dict[str, object]:
    if scores := confounder.scores:
        return {"scored by": scores.model, "asked": scores.asked}
    return confounder.belief.distribution.model_dump(mode="json", exclude={"family", "rate", "shares"})
