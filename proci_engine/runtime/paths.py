"""Where ProCI keeps the analyst's data and finds its own files."""

import os
from pathlib import Path

import platformdirs

from proci_engine.runtime.errors import StorageError


def data_folder(name: str) -> Path:
    """A private folder under $PROCI_HOME, or under the user's data folder."""
    home = Path(os.environ.get("PROCI_HOME") or platformdirs.user_data_dir("proci", appauthor=False))
    folder = home.expanduser() / name
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot create {folder}: {error.strerror}. Set PROCI_HOME to a writable folder.") from error
    return folder


def write_whole(path: Path, content: bytes) -> None:
    """Readers see the old content or the new, even if the process dies here."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def bundled(name: str) -> Path:
    """`assets` or `.streamlit`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    return package / name if (package / name).exists() else package.parent / name
