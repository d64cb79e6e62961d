"""Image files from zips, folders and uploads, and matching them to the names in a column."""

import io
import warnings
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image, ImageOps

from proci_engine.data.columns import level_key, listing
from proci_engine.data.limits import MAX_MEGABYTES, read_file, refuse_large_zip, refuse_past
from proci_engine.runtime.errors import InputError

FORMATS = {"jpg": "JPEG", "jpeg": "JPEG", "png": "PNG", "webp": "WEBP", "bmp": "BMP", "gif": "GIF"}
FORMATS |= {"tif": "TIFF", "tiff": "TIFF"}
MAX_PIXELS = 80_000_000
Images = Mapping[str, bytes]  # by path, with forward slashes


def _is_image(name: str) -> bool:
    """macOS adds a hidden twin of every file that it zips."""
    path = PurePosixPath(name)
    return path.suffix.lower().lstrip(".") in FORMATS and not path.name.startswith(".") and "__MACOSX" not in path.parts


def names_images(column: pd.Series) -> bool:
    """A first guess at whether a column holds file names. Numbers are no text, so they can only be names."""
    head = column.dropna().head(50)
    return pd.api.types.is_numeric_dtype(column) or sum(map(_is_image, head)) > len(head) / 2


def unpack_images(files: Iterable[tuple[str, bytes]]) -> dict[str, bytes]:
    """Each file is an image, or a zip of them."""
    images: dict[str, bytes] = {}
    size = 0
    for file_name, content in files:
        for name, part in (
            _unzipped(file_name, content) if file_name.lower().endswith(".zip") else [(file_name, content)]
        ):
            if images.setdefault(name, part) != part:
                raise InputError(f"Two different images are named '{name}'. Rename one, or zip them in folders.")
            size += len(part)
            refuse_past(size // 10**6, MAX_MEGABYTES, "megabytes of images")
    if not (images := {name: content for name, content in images.items() if _is_image(name)}):
        raise InputError(f"No images were found. Give files that end in .{', .'.join(FORMATS)}, or a zip of them.")
    return images


def _unzipped(file_name: str, content: bytes) -> Iterable[tuple[str, bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            refuse_large_zip(archive, MAX_MEGABYTES)
            for part in archive.infolist():
                if _is_image(name := part.filename.replace("\\", "/")):
                    yield name, archive.read(part)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(f"'{file_name}' is damaged, locked or not a zip file. Zip the images again.") from error


def read_images(paths: Iterable[str | Path]) -> dict[str, bytes]:
    """From image files, zips and folders."""
    named: list[tuple[str, Path]] = []
    for path in map(Path, paths):
        inside = [(file.relative_to(path).as_posix(), file) for file in sorted(path.rglob("*"))]
        named += [(name, file) for name, file in inside if _is_image(name)] if path.is_dir() else [(path.name, path)]
    return unpack_images((name, read_file(file)) for name, file in named)


def zipped(images: Images) -> bytes:
    refuse_past(sum(map(len, images.values())) // 10**6, MAX_MEGABYTES - 10, "megabytes of images")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, image in images.items():
            archive.writestr(name, image)
    return content.getvalue()


def _parts(name: str) -> list[str]:
    return [level_key(part) for part in name.replace("\\", "/").split("/") if part not in ("", ".")]


def match_images(wanted: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """The file that each cell means, whatever its letter case, with or without its ending and folders."""
    by_name: dict[str, list[str]] = defaultdict(list)
    for name in names:
        for key in {level_key(PurePosixPath(name).name), level_key(PurePosixPath(name).stem)}:
            by_name[key].append(name)
    found: dict[str, str] = {}
    for cell in wanted:
        *folders, last = _parts(cell) or [""]
        fitting = [
            name
            for name in by_name.get(last, [])
            if all(mine == its for mine, its in zip(folders[::-1], _parts(name)[-2::-1], strict=False))
        ]
        fitting = [cell] if cell in fitting else fitting
        if len(fitting) > 1:
            raise InputError(f"'{cell}' could mean {listing(fitting, 3)}. Write its folder and ending in the column.")
        if fitting:
            found[cell] = fitting[0]
    return found


def opened(content: bytes) -> Image.Image | None:
    """Only its header is read so far. None if it is no image, or an enormous one."""
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(content), formats=list(dict.fromkeys(FORMATS.values())))
    except Exception:  # each format's reader has errors of its own
        return None
    return image if image.width * image.height <= MAX_PIXELS else None


def pixels(content: bytes, side: int) -> NDArray[np.uint8] | None:
    """Upright, on white, and stretched to a square. None if it cannot be read."""
    if (image := opened(content)) is None:
        return None
    try:
        image.draft("RGB", (2 * side, 2 * side))
        image = ImageOps.exif_transpose(image)
        if image.mode.startswith("I"):  # converting would clip 16 bits to 8, and leave a white square
            image = Image.fromarray((np.asarray(image).clip(0, 2**16 - 1) >> 8).astype(np.uint8))
        square = image.convert("RGBA").resize((side, side), Image.Resampling.BICUBIC)
    except Exception:  # as above
        return None
    return np.asarray(Image.alpha_composite(Image.new("RGBA", square.size, "white"), square).convert("RGB"))
