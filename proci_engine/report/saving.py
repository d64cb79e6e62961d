"""The files that a result can be saved as."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from proci_engine.analysis.archive import pack
from proci_engine.analysis.gpi_result import GpiResult
from proci_engine.analysis.result import Result
from proci_engine.data.suffixes import ANALYSIS
from proci_engine.report.document import html_report
from proci_engine.report.export import augmented, spreadsheet_csv
from proci_engine.report.gpi_outputs import gpi_json, gpi_report, gpi_table
from proci_engine.report.json_summary import as_json
from proci_engine.runtime.errors import InputError, StorageError
from proci_engine.runtime.paths import write_whole

AnyResult = Result | GpiResult


@dataclass(frozen=True)
class Format:
    label: str
    mime: str
    content: Callable[[AnyResult], bytes]


def json_text(result: AnyResult) -> str:
    return json.dumps(as_json(result) if isinstance(result, Result) else gpi_json(result), indent=2, allow_nan=False)


def _report(result: AnyResult) -> bytes:
    return (html_report(result) if isinstance(result, Result) else gpi_report(result)).encode()


def _table(result: AnyResult) -> pd.DataFrame:
    return augmented(result) if isinstance(result, Result) else gpi_table(result)


def _csv(result: AnyResult) -> bytes:
    frame = _table(result)
    return spreadsheet_csv(frame, str(frame.index.name))


def _parquet(result: AnyResult) -> bytes:
    return _table(result).reset_index().to_parquet(index=False)


FORMATS = {
    "html": Format("Report (HTML)", "text/html", _report),
    ANALYSIS: Format("Analysis file", "application/zip", pack),
    "csv": Format("Table (CSV)", "text/csv", _csv),
    "parquet": Format("Table (Parquet)", "application/vnd.apache.parquet", _parquet),
    "json": Format("Numbers (JSON)", "application/json", lambda result: json_text(result).encode()),
}


def format_for(path: Path, overwrite: bool) -> Format:
    """Whatever is wrong with the path is said here, so that it can be said before a long run."""
    if (found := FORMATS.get(path.suffix.lower().lstrip("."))) is None:
        raise InputError(f"ProCI cannot save '{path.name}'. End its name in one of: .{', .'.join(FORMATS)}.")
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(f"Cannot save {path}. Name a file in a folder that exists.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists. Choose another name, or add --overwrite (overwrite=True in Python).")
    return found


def save(result: AnyResult, path: str | Path, overwrite: bool = False) -> None:
    """The name's ending says what to save: the report, the analysis file, the table or the numbers."""
    write_file(Path(path), format_for(Path(path), overwrite).content(result))


def write_file(path: Path, content: bytes) -> None:
    try:
        write_whole(path, content)
    except OSError as error:
        raise StorageError(f"Could not save {path} ({error.strerror}). Choose another place.") from error
