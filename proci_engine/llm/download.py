"""Finding a model on disk, or fetching it from the Hugging Face Hub with progress."""

import io
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from tqdm.auto import tqdm

from proci_engine.runtime.errors import CancelledError, ModelError
from proci_engine.runtime.progress import Progress

# Safetensors only, since the older weight format is a pickle; and no exports for other runtimes.
WANTED = [
    "*.json",
    "model*.safetensors",
    "diffusion_pytorch_model.safetensors",
    "*.model",
    "*.jinja",
    "merges.txt",
    "vocab.txt",
]
UNWANTED = ["*/*"]
# Left to its default, transformers fetches and runs compiled kernels from the Hub when it sees a GPU.
LOAD_OPTIONS = {"use_safetensors": True, "use_kernels": False}


def model_folder(name: str, progress: Progress) -> Path:
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    patterns: dict[str, Any] = {"allow_patterns": WANTED, "ignore_patterns": UNWANTED}
    with suppress(OSError, ValueError):
        folder = Path(snapshot_download(name, local_files_only=True, **patterns))
        if any(folder.glob("*.safetensors")):
            return folder
    try:
        progress.report(f"Looking up {name}")
        size = sum(file.file_size for file in snapshot_download(name, dry_run=True, **patterns) if file.will_download)
        label = f"Downloading {name} ({size / 1e9:.2f} GB, first use only)"
        progress.report(label, 0.0)
        return Path(snapshot_download(name, tqdm_class=_reporting_bar(label, size, progress), **patterns))
    except CancelledError:
        raise
    except Exception as error:  # the Hub client raises its own, its HTTP library's and the system's errors
        raise ModelError(
            f"'{name}' is not a folder, and could not be downloaded from Hugging Face. "
            "Check the name, the connection and free disk space; a gated model needs `hf auth login` first."
        ) from error


def _reporting_bar(label: str, size: int, progress: Progress) -> type[Any]:
    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **{**kwargs, "file": io.StringIO(), "disable": False})

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            if self.unit == "B":
                progress.report(label, min(1.0, max(progress.fraction or 0.0, self.n / max(size, 1))))

    return Bar
