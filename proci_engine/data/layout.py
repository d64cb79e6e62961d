"""Finding the table within a sheet of cells: its header, and the rows that are not data."""

import re
from collections import Counter

import pandas as pd

from proci_engine.data.numbers import tidy_text
from proci_engine.runtime.errors import InputError

HEADER_SEARCH_ROWS = 50
_NUMBER = r"[-+\u2212(]?[$€£]?[\d.,]*\d[\d., ]*(?:[eE][-+]?\d+)?[%)]?"
_SUMMARY = re.compile(r"(grand |sub-?)?totals?:?|sum|summe|gesamt|mean|average", re.IGNORECASE)


def tidy_cells(cells: pd.DataFrame) -> pd.DataFrame:
    """Without stray spaces and empty rows, and indexed by the row numbers of the file."""
    return cells.set_axis(cells.index + 1).apply(lambda column: column.str.strip()).replace("", None).dropna(how="all")


def find_table(cells: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The data under the header of these tidy cells, and a note on each row left out."""
    cells = cells.dropna(how="all", axis=1)
    if len(cells) < 2 or cells.shape[1] < 2:
        raise InputError("The file holds no table. It needs a header row, then data rows, in at least two columns.")
    header_row = _header_row(cells.head(HEADER_SEARCH_ROWS))
    header, body = cells.iloc[header_row], cells.iloc[header_row + 1 :]
    if header.dropna().str.fullmatch(_NUMBER).mean() > 0.8:
        raise InputError(f"Row {header.name} holds numbers where column names belong. Add a header row.")
    _refuse_overlong_rows(header, body)
    kept = header.notna() | body.notna().any()
    header, body = header[kept], body.loc[:, kept]

    notes = [f"Skipped the rows above the header, which is row {header.name}."] if header_row else []
    for reason, rows in _rows_that_are_not_data(header, body).items():
        if rows:
            notes.append(f"Skipped {reason}: row {', '.join(map(str, rows[:10]))}.")
            body = body.drop(rows, errors="ignore")
    if body.empty:
        raise InputError("The file has a header but no data rows. Add the data and try again.")
    return body.set_axis(column_names(list(header)), axis=1), notes


def column_names(header: list[object]) -> list[str]:
    names = [
        " ".join(name.split()) if isinstance(name, str) and name.strip() else f"column {position}"
        for position, name in enumerate(header, start=1)
    ]
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise InputError(f"Two columns are named '{repeated[0]}'. Rename one of them.")
    return names


def _header_row(top: pd.DataFrame) -> int:
    """The first row about as wide as the data. Titles and band labels above it are narrower."""
    filled = top.notna().sum(axis=1)
    wide = filled >= max(2, 0.75 * filled.quantile(0.75))
    first = int(wide.to_numpy().argmax())
    for row in range(first, min(first + 5, len(top) - 1)):
        cells = top.iloc[row].dropna()
        if filled.iloc[row] >= filled.max() - 1 and not cells.str.fullmatch(_NUMBER).any():
            fuller_follows = filled.iloc[row + 1] > filled.iloc[row]
            if not fuller_follows or top.iloc[row + 1].dropna().str.fullmatch(_NUMBER).any():
                return row
    return first


def _refuse_overlong_rows(header: pd.Series, body: pd.DataFrame) -> None:
    beyond = body.iloc[:, header.index.get_indexer(header.dropna().index)[-1] + 1 :].notna().any(axis=1)
    if beyond.any():
        raise InputError(
            f"Row {beyond.idxmax()} has more cells than the header has names. "
            "Name every column, and put quotes around cells that contain the separator."
        )


def _rows_that_are_not_data(header: pd.Series, body: pd.DataFrame) -> dict[str, list[int]]:
    sample = body.head(200).apply(tidy_text)
    numeric = [name for name in sample if sample[name].dropna().str.fullmatch(_NUMBER).mean() > 0.8]
    named = header.dropna()
    candidates = body[body[named.index[0]] == named.iloc[0]]
    repeats = candidates.index[candidates[named.index].eq(named).all(axis=1)]

    first = body.iloc[0]
    in_words = sample.iloc[0][numeric].count() > 1
    no_numbers = not first[numeric].dropna().astype("str").str.fullmatch(_NUMBER).any()
    units = [body.index[0]] if len(body) > 1 and (sample.iloc[0].isna().all() or (in_words and no_numbers)) else []

    footer = []
    for row in reversed(body.index[-10:]):
        cells = body.loc[row].dropna()
        label = str(cells.iloc[0]) if len(cells) else ""
        footnote = len(cells) == 1 and body.shape[1] > 2 and not re.fullmatch(_NUMBER, label)
        summary = _SUMMARY.fullmatch(label) and (body[cells.index[0]] == label).sum() == 1
        if not (footnote or summary or _sums_the_rest(body, row, numeric)):
            break
        footer.append(row)
    return {"a repeated header": list(repeats), "a row of units": units, "totals or footnotes": footer[::-1]}


def _sums_the_rest(body: pd.DataFrame, row: int, numeric: list[object]) -> bool:
    """A totals row without a label: every number in it is the sum of the column above."""
    matches = 0
    for name in numeric:
        total = pd.to_numeric(body[name].loc[[row]], errors="coerce").iloc[0]
        if pd.notna(total):
            above = pd.to_numeric(body[name].loc[: row - 1], errors="coerce")
            if abs(above.sum() - total) > 1e-3 * abs(total):
                return False
            matches += int((above.fillna(0) != 0).sum() > 2)
    return matches > 0
