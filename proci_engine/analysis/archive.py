"""An analysis as one file, for a colleague or for `proci replay`: a zip of the saved folder and of its numbers."""

import io
import json
import zipfile
import zlib
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import pyarrow

from proci_engine.analysis.gpi_result import GpiResult
from proci_engine.analysis.record import Analysis, new_id
from proci_engine.analysis.result import Result
from proci_engine.analysis.store import RECORD, TABLE, TABLE_NOTES, VECTORS, as_files, parse_analysis, parse_saved_table
from proci_engine.data.filters import passing_rows
from proci_engine.data.limits import read_file, refuse_large_parquet, refuse_large_zip
from proci_engine.data.study import Record
from proci_engine.data.suffixes import ANALYSIS
from proci_engine.data.table import Table
from proci_engine.gpi.representations.column import Representation
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.versions import versions

NUMBERS = "numbers.json"
SAME_WITHIN = 1e-3  # of the interval's width, and for a p-value of the whole range; devices round differently


class Numbers(Record):
    """What the analysis gave where it was saved, so that a replay can tell whether it agrees."""

    estimates: tuple[tuple[float, float, float], ...]  # by round: the estimate and its interval
    p_values: tuple[float | None, ...]
    versions: dict[str, str]

    @classmethod
    def of(cls, result: Result | GpiResult) -> "Numbers":
        if isinstance(result, GpiResult):
            return cls(estimates=list(map(astuple, result.estimates)), p_values=(), versions=versions())
        estimates = [(each.estimate.value, *each.estimate.interval) for each in result.rounds]
        return cls(estimates=estimates, p_values=result.p_values, versions=versions())

    def agree_with(self, other: "Numbers") -> bool:
        if len(self.estimates) != len(other.estimates) or len(self.p_values) != len(other.p_values):
            return False
        p_values = zip(self.p_values, other.p_values, strict=True)
        return all(abs((mine or 0) - (theirs or 0)) <= SAME_WITHIN for mine, theirs in p_values) and all(
            abs(one - another) <= SAME_WITHIN * (mine[2] - mine[1])
            for mine, theirs in zip(self.estimates, other.estimates, strict=True)
            for one, another in zip(mine, theirs, strict=True)
        )


@dataclass(frozen=True)
class Archive:
    analysis: Analysis
    table: Table
    numbers: Numbers
    representation: Representation | None = None


def pack(result: Result | GpiResult) -> bytes:
    """What the study does not use stays behind. Of a row that is filtered out, only the reason goes along."""
    analysis, study = result.analysis, result.analysis.study
    table, known = (
        (result.baseline.sample.table, None) if isinstance(result, Result) else (result.table, result.representation)
    )
    columns = dict.fromkeys([*study.columns, *(analysis.gpi.columns if analysis.kind == "gpi" else ())])
    frame, passing = table.frame[list(columns)], passing_rows(table.frame, study)
    filtered = {rule.column for rule in study.filters}
    frame = frame.apply(lambda column: column if column.name in filtered else column.where(passing))
    labels = {column: label for column, label in table.labels.items() if column in frame}
    files = as_files(analysis, replace(table, frame=frame, labels=labels))
    files |= {VECTORS: known.to_bytes()} if known else {}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, part in (files | {NUMBERS: Numbers.of(result).model_dump_json().encode()}).items():
            archive.writestr(name, part, zipfile.ZIP_STORED if name in (TABLE, VECTORS) else zipfile.ZIP_DEFLATED)
    return content.getvalue()


def unpack(file_name: str, content: bytes) -> Archive:
    """The copy is paused and carries no agreement to send rows, so that opening a file contacts no server."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            refuse_large_zip(archive)
            analysis, rows = parse_analysis(archive.read(RECORD)), archive.read(TABLE)
            refuse_large_parquet(rows)
            table = parse_saved_table(rows, archive.read(TABLE_NOTES))
            numbers = Numbers.model_validate(json.loads(archive.read(NUMBERS)))
            has_vectors = analysis.kind == "gpi" and (analysis.study.text or analysis.study.image)
            known = Representation.from_bytes(archive.read(VECTORS)) if has_vectors else None
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        pyarrow.ArrowException,
        OSError,
        ValueError,
        KeyError,
        TypeError,
        EOFError,
    ) as error:
        raise InputError(
            f"'{file_name}' is not an analysis file, or it is damaged. Save it again from the results, as .{ANALYSIS}."
        ) from error
    copy = analysis.but(id=new_id(), revision=0, paused=True, unattended=False, row_servers=(), text_servers=())
    return Archive(copy, table, numbers, known)


def read_archive(path: str | Path) -> Archive:
    return unpack(Path(path).name, read_file(Path(path)))


def disagreement(saved: Numbers, result: Result | GpiResult) -> str | None:
    now = Numbers.of(result)
    if saved.agree_with(now):
        return None
    changed = [f"{name} {was}" for name, was in saved.versions.items() if now.versions.get(name) != was]
    cause = (
        f"It was saved with {', '.join(changed)}; use the same" if changed else "It may have been edited; save it again"
    )
    was = saved.estimates[-1][0] if saved.estimates else float("nan")
    return (
        f"The numbers differ from those saved in the file, whose last estimate was {was:.4g} and is now "
        f"{now.estimates[-1][0]:.4g}. {cause} to reproduce them."
    )
