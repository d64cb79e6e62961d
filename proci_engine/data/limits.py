"""How large a file may be. Each limit is checked before the work that it guards."""

import io
import zipfile
from pathlib import Path

from proci_engine.runtime.errors import InputError

MAX_MEGABYTES = 2_000
MAX_UNPACKED_MEGABYTES = 4_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 80_000_000


def refuse_past(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise InputError(f"The file has {size:,} {unit}, and the limit is {limit:,}. Keep only the part you need.")


def refuse_large(rows: int, columns: int) -> None:
    refuse_past(rows, MAX_ROWS, "rows")
    refuse_past(columns, MAX_COLUMNS, "columns")
    refuse_past(rows * columns, MAX_CELLS, "cells")


def refuse_large_zip(archive: zipfile.ZipFile, megabytes: int = MAX_UNPACKED_MEGABYTES) -> None:
    unpacked = sum(part.file_size for part in archive.infolist())
    refuse_past(unpacked // 10**6, megabytes, "megabytes when unpacked")


def refuse_large_parquet(content: bytes) -> None:
    import pyarrow.parquet

    metadata = pyarrow.parquet.read_metadata(io.BytesIO(content))
    refuse_large(metadata.num_rows, metadata.num_columns)
    unpacked = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    refuse_past(unpacked // 10**6, MAX_UNPACKED_MEGABYTES, "megabytes when unpacked")


def read_file(path: Path) -> bytes:
    try:
        refuse_past(path.stat().st_size // 10**6, MAX_MEGABYTES, "megabytes")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
