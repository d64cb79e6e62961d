"""Reading a CSV, Excel, Parquet or Stata file as a table of numbers and text."""

import csv
import gzip
import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from proci_engine.data.layout import column_names, find_table
from proci_engine.data.numbers import type_columns
from proci_engine.runtime.errors import InputError

MAX_MEGABYTES = 1_000
MAX_UNPACKED_MEGABYTES = 4_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 80_000_000
SNIFFED_LINES = 200


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame  # float64 or text columns; the index is each row's number in the file
    labels: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def read_file(path: Path) -> bytes:
    try:
        refuse_past(path.stat().st_size // 10**6, MAX_MEGABYTES, "megabytes")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from error


def read_table(path: str | Path) -> Table:
    return parse_table(Path(path).name, read_file(Path(path)))


def as_table(data: str | Path | pd.DataFrame | Table) -> Table:
    if isinstance(data, Table):
        return data
    return table_from_frame(data) if isinstance(data, pd.DataFrame) else read_table(data)


def parse_table(file_name: str, content: bytes) -> Table:
    suffix = Path(file_name).suffix.lower().lstrip(".")
    if suffix == "proci":
        raise InputError(f"'{file_name}' is a whole analysis, not a table. Open it with `proci replay`, or in the app.")
    if suffix not in READERS:
        raise InputError(f"ProCI cannot read '{file_name}'. Save it as CSV, Excel, Parquet or Stata.")
    if not content.strip():
        raise InputError(f"'{file_name}' is empty. Choose a file with a header row and data.")
    try:
        return READERS[suffix](content)
    except InputError:
        raise
    except Exception as error:  # each format's library has errors of its own
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
        raise InputError(f"'{file_name}' is not a readable .{suffix} file ({cause}). Save it again.") from error


def table_from_frame(frame: pd.DataFrame, labels: dict[str, str] | None = None) -> Table:
    _refuse_large(*frame.shape)
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index()
    frame = frame.set_axis(column_names([str(name) for name in frame.columns]), axis=1)
    return Table(type_columns(frame.set_axis(range(1, len(frame) + 1)), points_by_custom=True), labels or {})


def refuse_past(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise InputError(f"The file has {size:,} {unit}, and the limit is {limit:,}. Keep only the part you need.")


def _refuse_large(rows: int, columns: int) -> None:
    refuse_past(rows, MAX_ROWS, "rows")
    refuse_past(columns, MAX_COLUMNS, "columns")
    refuse_past(rows * columns, MAX_CELLS, "cells")


def refuse_large_zip(archive: zipfile.ZipFile, megabytes: int = MAX_UNPACKED_MEGABYTES) -> None:
    unpacked = sum(part.file_size for part in archive.infolist())
    refuse_past(unpacked // 10**6, megabytes, "megabytes when unpacked")


def _read_text(content: bytes) -> Table:
    import chardet
    import clevercsv

    text = content.decode(chardet.detect(content, max_bytes=len(content))["encoding"] or "utf-8")
    lines = [line for line in text[:1_000_000].splitlines()[:SNIFFED_LINES] if line.strip()]
    dialect = clevercsv.Sniffer().detect("\n".join(lines), delimiters=[",", ";", "\t", "|"])
    separator = (dialect and dialect.delimiter) or ","
    width = max(len(row) for row in csv.reader(lines, delimiter=separator))
    _refuse_large(text.count("\n") - 1, width)
    cells = pd.read_csv(
        io.StringIO(text, newline=None),
        sep=separator,
        names=range(width + 1),  # one to spare, so that an overlong row is named rather than shifted
        dtype="str",
        keep_default_na=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    frame, notes = find_table(cells)
    return Table(type_columns(frame, points_by_custom=separator != ";"), notes=tuple(notes))


def _read_gzipped_text(content: bytes) -> Table:
    unpacked = gzip.GzipFile(fileobj=io.BytesIO(content)).read((MAX_MEGABYTES + 1) * 10**6)
    refuse_past(len(unpacked) // 10**6, MAX_MEGABYTES, "or more megabytes when unpacked")
    return _read_text(unpacked)


def _read_excel(content: bytes) -> Table:
    if zipfile.is_zipfile(io.BytesIO(content)):
        refuse_large_zip(zipfile.ZipFile(io.BytesIO(content)))
    sheets = pd.read_excel(
        io.BytesIO(content), sheet_name=None, header=None, dtype="str", keep_default_na=False, engine="calamine"
    )
    sizes = {name: int(sheet.ne("").sum().sum()) for name, sheet in sheets.items()}
    name = max(sizes, key=lambda sheet: sizes[sheet])
    _refuse_large(*sheets[name].shape)
    frame, notes = find_table(sheets[name])
    if sum(size > 0 for size in sizes.values()) > 1:
        notes.insert(0, f"Read the largest sheet, '{name}'. To use another, save it as a file of its own.")
    return Table(type_columns(frame, points_by_custom=True), notes=tuple(notes))


def refuse_large_parquet(content: bytes) -> None:
    import pyarrow.parquet

    metadata = pyarrow.parquet.read_metadata(io.BytesIO(content))
    _refuse_large(metadata.num_rows, metadata.num_columns)


def _read_parquet(content: bytes) -> Table:
    refuse_large_parquet(content)
    return table_from_frame(pd.read_parquet(io.BytesIO(content)))


def _read_stata(content: bytes) -> Table:
    import pyreadstat

    frame, meta = pyreadstat.read_dta(io.BytesIO(content), apply_value_formats=True)
    return table_from_frame(frame, {name: label for name, label in meta.column_names_to_labels.items() if label})


READERS: dict[str, Callable[[bytes], Table]] = {
    **dict.fromkeys(("csv", "tsv", "txt"), _read_text),
    **dict.fromkeys(("xlsx", "xlsm", "xls"), _read_excel),
    "gz": _read_gzipped_text,
    "parquet": _read_parquet,
    "dta": _read_stata,
}
