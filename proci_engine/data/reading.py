"""Reading a table from a file of any kind that ProCI knows."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from proci_engine.data.limits import read_file, refuse_large_parquet
from proci_engine.data.readers.delimited import read_gzipped_text, read_text
from proci_engine.data.readers.excel import read_excel
from proci_engine.data.readers.labelled import read_labelled
from proci_engine.data.suffixes import ANALYSIS, DELIMITED, EXCEL, LABELLED
from proci_engine.data.table import Table, table_from_frame
from proci_engine.runtime.errors import InputError


def _read_parquet(content: bytes) -> Table:
    refuse_large_parquet(content)
    return table_from_frame(pd.read_parquet(io.BytesIO(content)))


READERS: dict[str, Callable[[bytes], Table]] = {
    **dict.fromkeys(DELIMITED, read_text),
    "gz": read_gzipped_text,
    **dict.fromkeys(EXCEL, read_excel),
    "parquet": _read_parquet,
    **{suffix: partial(read_labelled, suffix=suffix) for suffix in LABELLED},
}


def read_table(path: str | Path, sheet: str | None = None) -> Table:
    """Without `sheet`, a workbook's largest one is read."""
    return parse_table(Path(path).name, read_file(Path(path)), sheet)


def as_table(data: str | Path | pd.DataFrame | Table) -> Table:
    if isinstance(data, Table):
        return data
    return table_from_frame(data) if isinstance(data, pd.DataFrame) else read_table(data)


def parse_table(file_name: str, content: bytes, sheet: str | None = None) -> Table:
    suffix = Path(file_name).suffix.lower().lstrip(".")
    if suffix == ANALYSIS:
        raise InputError(f"'{file_name}' is a whole analysis, not a table. Open it with `proci replay`, or in the app.")
    if suffix not in READERS:
        raise InputError(f"ProCI cannot read '{file_name}'. Save it as CSV, Excel, Parquet, Stata, SPSS or SAS.")
    if sheet is not None and suffix not in EXCEL:
        raise InputError(f"'{file_name}' is no Excel workbook, so it has no sheets. Leave the sheet out.")
    if not content or content.isspace():
        raise InputError(f"'{file_name}' is empty. Choose a file with a header row and data.")
    try:
        return READERS[suffix](content) if sheet is None else read_excel(content, sheet)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each format's library has errors of its own
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
        raise InputError(f"'{file_name}' is not a readable .{suffix} file ({cause}). Save it again.") from error
