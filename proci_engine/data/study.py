"""What the analyst says about a table: the question, each column's role and its meaning."""

import re
from datetime import date
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

Kind = Literal["number", "category"]
Estimand = Literal["ate", "att", "overlap"]
LISTED_CODES = 12


def without_unit(description: str) -> str:
    return re.sub(r"( \([^)]*\)|, in \D+)$", "", description)


class Record(BaseModel):
    """An immutable value that is saved as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Variable(Record):
    description: str = ""
    kind: Kind | None = None  # None: go by the values
    missing_codes: tuple[str, ...] = ()
    codes: dict[str, float] = {}  # the number behind each of a file's value labels

    @property
    def key(self) -> str:
        """The codes, as a description ends with them."""
        pairs = [f"{code:.15g} = {label}" for label, code in self.codes.items()]
        return f" ({', '.join(pairs)})" if 0 < len(pairs) <= LISTED_CODES else ""

    @property
    def without_key(self) -> str:
        return self.description.removesuffix(self.key)


class Filter(Record):
    """Keep the rows whose value is among `values`, if any are given, not among `excluding`, and within the bounds."""

    column: str
    values: tuple[str, ...] = ()
    at_least: float | date | None = None
    at_most: float | date | None = None
    above: float | date | None = None
    below: float | date | None = None
    excluding: tuple[str, ...] = ()


class Study(Record):
    introduction: str = ""
    treatment: str | None = None
    outcome: str | None = None
    covariates: tuple[str, ...] = ()
    cluster: str | None = None
    text: str | None = None  # free text and image names are carried along, never encoded as covariates
    image: str | None = None
    variables: dict[str, Variable] = {}
    filters: tuple[Filter, ...] = ()
    treated: str | None = None  # a value, or a threshold like ">=10". None: understood from 0/1, yes/no or true/false
    control: str | None = None
    event: str | None = None  # the value of the outcome that is counted, or a threshold
    estimand: Estimand | None = None  # None: the ATE, unless overlap cannot support it

    def variable(self, column: str) -> Variable:
        return self.variables.get(column, Variable())

    def meaning(self, column: str) -> str:
        return " ".join(self.variable(column).without_key.split()).rstrip(".") or column.replace("_", " ")

    def bare_meaning(self, column: str) -> str:
        return without_unit(self.meaning(column))

    def described(self, descriptions: dict[str, str], overwrite: bool = False) -> Self:
        changed = {
            column: self.variable(column).model_copy(update={"description": description})
            for column, description in descriptions.items()
            if overwrite or not self.variable(column).description
        }
        return self.model_copy(update={"variables": self.variables | changed})

    @property
    def columns(self) -> list[str]:
        """Those that have a role or are filtered on."""
        return list(dict.fromkeys([*dict(self.roles()), *(rule.column for rule in self.filters)]))

    def roles(self) -> list[tuple[str, str]]:
        """(column, role) for every column in use."""
        single = {"treatment": self.treatment, "outcome": self.outcome, "cluster": self.cluster}
        single |= {"text": self.text, "image": self.image}
        named = [(column, role) for role, column in single.items() if column is not None]
        return named + [(column, "covariate") for column in dict.fromkeys(self.covariates)]
