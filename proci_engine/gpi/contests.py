"""A table of paired comparisons: the distinct items, and who met whom."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import torch

from proci_engine.data.columns import as_levels, distinct_levels, find_level, level_key, listing
from proci_engine.data.covariates import encode_covariate
from proci_engine.data.limits import refuse_past
from proci_engine.data.sample import cluster_codes, columns_in_use
from proci_engine.data.study import Record, Study
from proci_engine.data.table import Table
from proci_engine.runtime.device import to_tensor
from proci_engine.runtime.errors import InputError

MIN_CONTESTS, MAX_CONTESTS = 100, 200_000
MIN_ITEMS, MAX_ITEMS = 30, 20_000
MAX_CATEGORIES, ITEMS_A_CATEGORY = 50, 5
TIES = ("tie", "tied", "draw", "equal")


class Pairing(Record):
    """The columns of the second item. Those of the first are the study's own."""

    content: str | None = None
    treatment: str | None = None
    covariates: tuple[str, ...] = ()
    first_wins: str | None = None  # values of the outcome
    second_wins: str | None = None
    tie: str | None = None

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.content, self.treatment, *self.covariates) if name is not None]


@dataclass(frozen=True)
class Contests:
    study: Study
    row_ids: np.ndarray
    items: pd.DataFrame = field(repr=False)  # content, category and covariates, under the first item's names
    categories: tuple[str, ...]
    category: torch.Tensor  # of each item
    x: torch.Tensor  # items by features
    first: torch.Tensor
    second: torch.Tensor
    verdict: torch.Tensor  # 0 if the first won, 1 for a tie, 2 if the second won
    clusters: torch.Tensor | None
    warnings: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.verdict)


def read_contests(table: Table, study: Study, pairing: Pairing) -> Contests:
    content = study.text or study.image
    if not (content and study.treatment and study.outcome and pairing.content and pairing.treatment):
        raise InputError("Paired comparisons need each side's text or image, each side's category, and the outcome.")
    if twice := {content, study.treatment, *study.covariates} & set(pairing.columns):
        raise InputError(f"'{min(twice)}' is given for both items. Each side needs a column of its own.")
    if len(pairing.covariates) != len(study.covariates):
        raise InputError(
            "The two sides have different numbers of covariates. Give each one's column for both, in order."
        )
    own = [content, study.treatment, *study.covariates]
    variables = study.variables | {
        theirs: study.variable(mine) for mine, theirs in zip(own, pairing.columns, strict=True)
    }
    both = study.model_copy(update={"covariates": (*study.covariates, *pairing.columns), "variables": variables})
    frame = columns_in_use(table.frame, both)
    complete = frame[[*own[:2], *pairing.columns[:2], study.outcome]].notna().all(axis=1)
    left_out = {
        "by the filters": len(table.frame) - len(frame),
        "for lacking a category or the outcome": (~complete).sum(),
    }
    warnings = [*table.notes, *(f"Left out {why}: {count:,} of the rows." for why, count in left_out.items() if count)]
    frame = frame[complete]
    refuse_past(len(frame), MAX_CONTESTS, "comparisons")

    sides = pd.concat([frame[own], frame[pairing.columns].set_axis(own, axis=1)])
    sides = sides.assign(**{study.treatment: as_levels(sides[study.treatment]).to_numpy()})
    codes = sides.groupby(own, dropna=False, sort=True).ngroup().to_numpy()
    items = sides.iloc[np.unique(codes, return_index=True)[1]]
    categories = _categories(items[study.treatment], len(frame))
    features = [each for name in study.covariates for each in _encoded(items[name], study)]
    first, second = to_tensor(codes).long().view(2, -1)
    return Contests(
        study=study,
        row_ids=frame.index.to_numpy(),
        items=items,
        categories=tuple(categories),
        category=to_tensor(pd.Index(categories).get_indexer(items[study.treatment])).long(),
        x=to_tensor(np.column_stack([np.empty((len(items), 0)), *features])),
        first=first,
        second=second,
        verdict=to_tensor(_verdicts(frame[study.outcome], pairing)).long(),
        clusters=None if study.cluster is None else cluster_codes(frame[study.cluster], None, warnings),
        warnings=tuple(warnings),
    )


def _encoded(column: pd.Series, study: Study) -> list[np.ndarray]:
    return list(encode_covariate(column, study.variable(str(column.name)).kind).values())


def _categories(column: "pd.Series[str]", contests: int) -> list[str]:
    refuse_past(len(column), MAX_ITEMS, "different items")
    if contests < MIN_CONTESTS or len(column) < MIN_ITEMS:
        raise InputError(
            f"There are {contests:,} comparisons of {len(column):,} items. "
            f"Bring at least {MIN_CONTESTS} of {MIN_ITEMS}."
        )
    counts = column.value_counts()
    if not 2 <= len(counts) <= MAX_CATEGORIES:
        raise InputError(f"'{column.name}' has {len(counts):,} categories. It needs from 2 to {MAX_CATEGORIES}.")
    if rare := sorted(counts.index[counts < ITEMS_A_CATEGORY]):
        raise InputError(
            f"These categories have fewer than {ITEMS_A_CATEGORY} items: {listing(rare)}. "
            "Merge them, or filter them out."
        )
    return distinct_levels(column)


def _verdicts(column: pd.Series, pairing: Pairing) -> "pd.Series[float]":
    """Numbers are never guessed at: 0, 1 and 2 are used in two different orders."""
    levels, name = as_levels(column), str(column.name)
    known = distinct_levels(levels)
    spelled_out = {"first", "second"} <= set(map(level_key, known))
    stated = (pairing.first_wins, pairing.second_wins)
    wins = [find_level(name, known, value) for value in stated if value]
    wins = [find_level(name, known, word) for word in ("first", "second")] if spelled_out and not wins else wins
    if len(wins) == 2 and wins[0] == wins[1]:
        raise InputError(f"'{wins[0]}' cannot mean a win for both sides. Choose a different value for each.")
    if len(wins) != 2:
        raise InputError(
            f"The outcome '{name}' has the values {listing(known)}. Say which means that the first item won, "
            "and which that the second did."
        )
    ties = [level_key(pairing.tie)] if pairing.tie else TIES
    if strays := [level for level in known if level not in wins and level_key(level) not in ties]:
        raise InputError(
            f"The outcome '{name}' also has {listing(strays)}. Say which value means a tie, and list any other as a "
            "missing code."
        )
    return levels.map({wins[0]: 0.0, wins[1]: 2.0}).astype("float64").fillna(1.0)
