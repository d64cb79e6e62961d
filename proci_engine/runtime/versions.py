"""The versions that a result depends on."""

import platform
from importlib.metadata import PackageNotFoundError, version

import torch

from proci_engine.runtime.device import device

PACKAGES = ("proci", "torch", "numpy", "pandas", "scipy", "scikit-learn", "transformers")


def versions() -> dict[str, str]:
    hardware = torch.cuda.get_device_name(device()) if device().type == "cuda" else "CPU"
    return {name: _installed(name) for name in PACKAGES} | {"Python": platform.python_version(), "device": hardware}


def _installed(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:  # a checkout that is run in place
        return "not installed"
