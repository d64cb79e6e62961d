"""CSV and other delimited text."""

import csv
import gzip
import io

import pandas as pd

from proci_engine.data import limits
from proci_engine.data.layout import find_table, tidy_cells
from proci_engine.data.numbers import type_columns
from proci_engine.data.table import Table

SNIFFED_LINES, SNIFFED_CHARACTERS = 200, 1_000_000
CELLS_AT_ONCE = 1_000_000


def read_text(content: bytes) -> Table:
    import chardet
    import clevercsv

    line_ends = content.count(b"\n")
    limits.refuse_past(line_ends - 1, limits.MAX_ROWS, "rows")
    encoding = chardet.detect(content, max_bytes=len(content))["encoding"] or "utf-8"
    text = io.TextIOWrapper(io.BytesIO(content), encoding)
    lines = [line for line in text.read(SNIFFED_CHARACTERS).splitlines()[:SNIFFED_LINES] if line.strip()]
    dialect = clevercsv.Sniffer().detect("\n".join(lines), delimiters=[",", ";", "\t", "|"])
    separator = (dialect and dialect.delimiter) or ","
    width = max(len(row) for row in csv.reader(lines, delimiter=separator))
    limits.refuse_large((line_ends or content.count(b"\r")) - 1, width)
    text.seek(0)
    pieces = pd.read_csv(
        text,
        sep=separator,
        names=range(width + 1),  # one to spare, so that an overlong row is named rather than shifted
        dtype="str",
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        chunksize=CELLS_AT_ONCE // width,
    )
    frame, notes = find_table(pd.concat(map(tidy_cells, pieces)))
    return Table(type_columns(frame, points_by_custom=separator != ";"), notes=tuple(notes))


def read_gzipped_text(content: bytes) -> Table:
    unpacked = gzip.GzipFile(fileobj=io.BytesIO(content)).read((limits.MAX_MEGABYTES + 1) * 10**6)
    limits.refuse_past(len(unpacked) // 10**6, limits.MAX_MEGABYTES, "or more megabytes when unpacked")
    return read_text(unpacked)
