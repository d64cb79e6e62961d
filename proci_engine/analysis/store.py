"""Analyses on disk: a folder each, with the table as Parquet and everything else as JSON."""

import io
import json
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
from filelock import FileLock

from proci_engine.analysis.record import FORMAT_VERSION, Analysis
from proci_engine.data.images import Images, read_images
from proci_engine.data.table import Table
from proci_engine.gpi.representations.column import Representation
from proci_engine.runtime.errors import StaleWriteError, StorageError
from proci_engine.runtime.paths import data_folder, write_whole

RECORD, TABLE, TABLE_NOTES = "analysis.json", "table.parquet", "table.json"
IMAGES, VECTORS = "images.zip", "vectors.npz"
ADDED_BY_JOBS = ("replies", "row_answers", "offered", "trials", "drills")


class Store:
    def __init__(self, root: Path | None = None) -> None:
        self.root = root or data_folder("analyses")

    def create(self, analysis: Analysis, table: Table, attached: Mapping[str, bytes] | None = None) -> Analysis:
        folder = self.root / analysis.id
        with _saving():
            folder.mkdir(mode=0o700)
            for name, content in {**(attached or {}), **as_files(analysis, table)}.items():
                write_whole(folder / name, content)
        return analysis

    def load(self, analysis_id: str) -> Analysis:
        path = self._folder(analysis_id) / RECORD
        with _reading(path), FileLock(path.with_suffix(".lock")):
            return parse_analysis(path.read_bytes())

    def table(self, analysis_id: str) -> Table:
        folder = self._folder(analysis_id)
        with _reading(folder / TABLE):
            return parse_saved_table((folder / TABLE).read_bytes(), (folder / TABLE_NOTES).read_bytes())

    def attach(self, analysis_id: str, name: str, content: bytes) -> None:
        with _saving():
            write_whole(self._folder(analysis_id) / name, content)

    def attachment(self, analysis_id: str, name: str) -> Path | None:
        path = self._folder(analysis_id) / name
        return path if path.exists() else None

    def images(self, analysis_id: str) -> Images:
        return read_images([path]) if (path := self.attachment(analysis_id, IMAGES)) else {}

    def image_names(self, analysis_id: str) -> list[str]:
        if (path := self.attachment(analysis_id, IMAGES)) is None:
            return []
        with _reading(path), zipfile.ZipFile(path) as archive:
            return archive.namelist()

    def representation(self, analysis: Analysis) -> Representation | None:
        if not (analysis.study.text or analysis.study.image):
            return None
        with _reading(path := self._folder(analysis.id) / VECTORS):
            return Representation.from_bytes(path.read_bytes())

    def update(self, analysis_id: str, change: Callable[[Analysis], Analysis], seen: int | None = None) -> Analysis:
        """Apply `change` to the latest version. With `seen`, refuse if that revision is no longer the latest.

        New cards and answers leave the revision alone: they overwrite nothing, so they must not void a click.
        """
        path = self._folder(analysis_id) / RECORD
        with _saving(), FileLock(path.with_suffix(".lock")):
            with _reading(path):
                before = parse_analysis(path.read_bytes())
            if seen is not None and seen != before.revision:
                raise StaleWriteError(
                    "This analysis was changed elsewhere, so your last step was not saved. This is the latest."
                )
            after = change(before)
            if after == before:
                return before
            taken_back = {added: getattr(before, added) for added in ADDED_BY_JOBS}
            only_added = before == after.model_copy(update=taken_back | {"cards": after.cards[: len(before.cards)]})
            only_added &= set(after.drills) <= set(before.drills)
            after = after.but(revision=before.revision + (not only_added), saved=datetime.now(UTC))
            write_whole(path, after.model_dump_json().encode())
        return after

    def recent(self, count: int) -> list[Analysis]:
        analyses: list[Analysis] = []
        for path in sorted(self.root.glob(f"*/{RECORD}"), key=lambda path: -path.stat().st_mtime_ns)[:count]:
            with suppress(StorageError):  # one damaged analysis must not hide the others
                analyses.append(self.load(path.parent.name))
        return analyses

    def _folder(self, analysis_id: str) -> Path:
        if not re.fullmatch(r"[0-9a-f]{16}", analysis_id) or not (self.root / analysis_id / RECORD).exists():
            raise StorageError("There is no analysis at this address. Open one from the start page.")
        return self.root / analysis_id


def as_files(analysis: Analysis, table: Table) -> dict[str, bytes]:
    """The record comes last: without it, a folder is not listed."""
    return {
        TABLE: table.frame.to_parquet(index=True),
        TABLE_NOTES: json.dumps({"labels": table.labels, "notes": table.notes}).encode(),
        RECORD: analysis.model_dump_json().encode(),
    }


def parse_saved_table(rows: bytes, notes: bytes) -> Table:
    about = json.loads(notes)
    return Table(pd.read_parquet(io.BytesIO(rows)), about["labels"], tuple(about["notes"]))


def parse_analysis(content: bytes) -> Analysis:
    saved = json.loads(content)
    if saved["format"] > FORMAT_VERSION:
        raise StorageError("This analysis was saved by a newer ProCI. Upgrade to open it.")
    return Analysis.model_validate(saved | {"format": FORMAT_VERSION})  # later formats only added fields


@contextmanager
def _saving() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"Could not save ({error.strerror}). Earlier work is intact. Free some space and try again."
        ) from error


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise StorageError(
            f"{path} is damaged or unreadable. Restore it from a backup, or start again from the table."
        ) from error
