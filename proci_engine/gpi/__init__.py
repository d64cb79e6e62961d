"""GenAI-Powered Inference (Imai and Nakamura): effects with texts and images. Names load on first use."""

from importlib import import_module
from typing import Any

_PUBLIC = {
    "arrays": ["estimate_effect", "estimate_curve", "estimate_pairs", "residual_check"],
    "sources": ["represent_texts", "represent_images", "generate_texts"],
    "settings": ["Settings"],
    "contests": ["Pairing"],
}
_MODULES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'proci_engine.gpi' has no attribute '{name}'")
    return getattr(import_module(f"proci_engine.gpi.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
