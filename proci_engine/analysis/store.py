"""Analyses on disk: a folder each, with the table as Parquet and everything else as JSON."""

import io
import json
import os
import re
import shutil
import time
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
from filelock import FileLock

from proci_engine.analysis.record import FORMAT_VERSION, Analysis
from proci_engine.data.images import Images, read_images
from proci_engine.data.table import Table
from proci_engine.gpi.representations.column import Representation
from proci_engine.llm.ledger import noting_in
from proci_engine.runtime.errors import DamagedError, StaleWriteError, StorageError
from proci_engine.runtime.paths import data_folder, write_whole

RECORD, TABLE, TABLE_NOTES = "analysis.json", "table.parquet", "table.json"
SPARE, LEDGER = "analysis.spare.json", "cached.txt"
ABANDONED_SECONDS = 3_600
IMAGES, VECTORS = "images.zip", "vectors.npz"
ID_PATTERN = "[0-9a-f]" * 16
ADDED_BY_JOBS = ("replies", "row_answers", "offered", "trials", "drills")


class Store:
    def __init__(self, root: Path | None = None) -> None:
        self.root = root or data_folder("analyses")

    def create(self, analysis: Analysis, table: Table, attached: Mapping[str, bytes] | None = None) -> Analysis:
        """It appears in one step, so that a kill cannot leave half an analysis to be opened."""
        folder = self.root / f"{analysis.id}.unfinished"
        with _saving():
            folder.mkdir(mode=0o700)
            try:
                for name, content in {**(attached or {}), **as_files(analysis, table)}.items():
                    write_whole(folder / name, content)
                _keep_spare(folder, analysis.model_dump_json().encode())
                folder.rename(self.root / analysis.id)
            finally:  # on a full disk, half a table must not keep the room
                shutil.rmtree(folder, ignore_errors=True)
        return analysis

    def load(self, analysis_id: str) -> Analysis:
        path = self._folder(analysis_id) / RECORD
        with _locked(path) if os.name == "nt" else nullcontext(), _reading(path):  # Windows cannot replace an open file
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
        with _saving(), _locked(path):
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
            write_whole(path, content := after.model_dump_json().encode())
            _keep_spare(path.parent, content)
        return after

    def spare(self, analysis_id: str) -> Analysis | None:
        """The second copy of the record, if the first is damaged and this one is not."""
        folder = self._folder(analysis_id)
        return None if _intact(folder / RECORD) else _intact(folder / SPARE)

    def restore(self, analysis_id: str) -> None:
        path = self._folder(analysis_id) / RECORD
        with _saving(), _locked(path):
            if spare := self.spare(analysis_id):
                write_whole(path, spare.model_dump_json().encode())

    def noting(self, analysis_id: str) -> AbstractContextManager[None]:
        """Within it, whatever is cached counts as this analysis's, and is deleted with it."""
        return noting_in(self._folder(analysis_id) / LEDGER)

    def ids(self) -> list[str]:
        """The latest first."""
        changed = {}
        for path in self.root.glob(f"{ID_PATTERN}/{RECORD}"):
            with suppress(FileNotFoundError):  # it is being deleted
                changed[path.parent.name] = path.stat().st_mtime_ns
        return sorted(changed, key=lambda analysis_id: -changed[analysis_id])

    def remove(self, analysis_id: str) -> None:
        """All but its ledger, which `deleting` needs."""
        try:
            folder = self._folder(analysis_id).rename(self.root / f"{analysis_id}.deleted")
            for path in set(folder.iterdir()) - {folder / LEDGER}:
                path.unlink()
        except OSError as error:
            raise StorageError(f"Could not delete it ({error.strerror}). Close what uses its files.") from error

    def remains(self) -> list[Path]:
        """What is left of removed analyses, and of any whose creation a kill cut short."""
        found = list(self.root.glob(f"{ID_PATTERN}.deleted"))
        for folder in self.root.glob(f"{ID_PATTERN}.unfinished"):
            with suppress(FileNotFoundError):  # a recent one may be in the making
                found += [folder] * (time.time() - folder.stat().st_mtime > ABANDONED_SECONDS)
        return found

    def _folder(self, analysis_id: str) -> Path:
        if not re.fullmatch(ID_PATTERN, analysis_id) or not (self.root / analysis_id / RECORD).exists():
            raise StorageError("There is no analysis at this address. It may have been deleted. Open another.")
        return self.root / analysis_id


def as_files(analysis: Analysis, table: Table) -> dict[str, bytes]:
    return {
        TABLE: table.frame.to_parquet(index=True, write_page_checksum=True),
        TABLE_NOTES: json.dumps({"labels": table.labels, "notes": table.notes}).encode(),
        RECORD: analysis.model_dump_json().encode(),
    }


def parse_saved_table(rows: bytes, notes: bytes) -> Table:
    about = json.loads(notes)
    return Table(
        pd.read_parquet(io.BytesIO(rows), page_checksum_verification=True), about["labels"], tuple(about["notes"])
    )


def parse_analysis(content: bytes) -> Analysis:
    saved = json.loads(content)
    if saved["format"] > FORMAT_VERSION:
        raise StorageError("This analysis was saved by a newer ProCI. Upgrade to open it.")
    return Analysis.model_validate(saved | {"format": FORMAT_VERSION})  # later formats only added fields


def _intact(path: Path) -> Analysis | None:
    with suppress(DamagedError), _reading(path):
        return parse_analysis(path.read_bytes())
    return None


def _keep_spare(folder: Path, record: bytes) -> None:
    with suppress(OSError):  # the step itself is saved, and must not be reported as lost
        write_whole(folder / SPARE, record)


def _locked(record: Path) -> AbstractContextManager[object]:
    return FileLock(record.with_suffix(".lock"))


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
        remedy = "Restore it" if path.name == RECORD else "Put back a backup of it"
        raise DamagedError(
            f"The file {path.name} of analysis {path.parent.name} is damaged or unreadable. "
            f"{remedy}, or start again from your table or from a saved analysis file.",
            path.parent.name,
        ) from error
