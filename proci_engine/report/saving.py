"""The files that a result can be saved as."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from proci_engine.analysis.archive import SUFFIX, pack
from proci_engine.analysis.result import Result
from proci_engine.report.document import html_report
from proci_engine.report.export import augmented_csv, augmented_parquet
from proci_engine.report.json_summary import json_text
from proci_engine.runtime.errors import InputError, StorageError
from proci_engine.runtime.paths import write_whole


@dataclass(frozen=True)
class Format:
    label: str
    mime: str
    content: Callable[[Result], bytes]


FORMATS = {
    "html": Format("Report (HTML)", "text/html", lambda result: html_report(result).encode()),
    SUFFIX: Format("Analysis file", "application/zip", pack),
    "csv": Format("Table (CSV)", "text/csv", augmented_csv),
    "parquet": Format("Table (Parquet)", "application/vnd.apache.parquet", augmented_parquet),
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


def save(result: Result, path: str | Path, overwrite: bool = False) -> None:
    """The name's ending says what to save: the report, the analysis file, the table or the numbers."""
    content = format_for(Path(path), overwrite).content(result)
    try:
        write_whole(Path(path), content)
    except OSError as error:
        raise StorageError(f"Could not save {path} ({error.strerror}). Choose another place.") from error
