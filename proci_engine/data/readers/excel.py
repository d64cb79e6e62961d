"""One sheet of an Excel workbook."""

import io
import re
import zipfile
from functools import partial

import pandas as pd

from proci_engine.data import limits
from proci_engine.data.columns import level_key, listing
from proci_engine.data.layout import find_table, tidy_cells
from proci_engine.data.numbers import type_columns
from proci_engine.data.table import Table
from proci_engine.runtime.errors import InputError

FEWEST_ROWS = 40  # of a sheet that could hold a study, and is not just a note
SCANNED_BYTES = 10_000_000
_STATED_CORNER = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*><(?:\w+:)?(?:v|is|f)\b')


def read_excel(content: bytes, sheet: str | None = None) -> Table:
    if zipfile.is_zipfile(io.BytesIO(content)):
        _refuse_large_sheets(zipfile.ZipFile(io.BytesIO(content)))
    with pd.ExcelFile(io.BytesIO(content), engine="calamine") as book:
        names = [str(name) for name in book.sheet_names]
        wanted = names if sheet is None else [_named(sheet, names)]
        read = partial(pd.read_excel, book, header=None, dtype="str", keep_default_na=False)
        cells = {name: tidy_cells(read(name)) for name in wanted}
    name, *others = sorted(cells, key=lambda each: -cells[each].count().sum())
    limits.refuse_large(*cells[name].shape)
    frame, notes = find_table(cells[name])
    if others := [each for each in others if cells[each].count().sum()]:
        notes.insert(0, f"The table is the largest sheet, '{name}', not {listing([repr(each) for each in others])}.")
    rivals = [each for each in others if len(cells[each]) > FEWEST_ROWS]
    return Table(type_columns(frame, points_by_custom=True), notes=tuple(notes), sheets=(name, *rivals))


def _named(sheet: str, names: list[str]) -> str:
    for name in sorted(names, key=lambda name: name != sheet):
        if level_key(name) == level_key(sheet):
            return name
    raise InputError(f"The workbook has no sheet '{sheet}'. Choose one of: {listing(names, 20)}.")


def _refuse_large_sheets(book: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full grid, so one stray cell far out would take all memory."""
    limits.refuse_large_zip(book)
    for part in (name for name in book.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)):
        with book.open(part) as sheet:
            piece = sheet.read(SCANNED_BYTES)
            if (stated := _STATED_CORNER.search(piece)) and _column(stated[1]) * int(stated[2]) <= limits.MAX_CELLS:
                continue
            rows = columns = 0  # formatting alone often stretches the stated corner
            while piece:
                if filled := _FILLED_CELL.findall(piece):
                    columns = max(columns, *map(_column, {letters for letters, _ in filled}))
                    rows = max(rows, int(filled[-1][1]))
                if rows * columns > limits.MAX_CELLS:
                    raise InputError(
                        f"A sheet reaches row {rows:,} and column {columns:,}, and the limit is {limits.MAX_CELLS:,} "
                        "cells. Delete any stray cells far from the table, or keep only the part you need."
                    )
                piece = piece[-200:] + more if (more := sheet.read(SCANNED_BYTES)) else b""


def _column(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
