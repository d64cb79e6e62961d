"""Opening a model lazily. A local one is loaded once and shared."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from proci_engine.llm.allowed import require_allowed
from proci_engine.llm.cache import CachedModel
from proci_engine.llm.interface import LanguageModel, Reply
from proci_engine.llm.providers import ModelSpec
from proci_engine.runtime.progress import Progress

Model = TypeVar("Model")
_loaded: dict[tuple[object, str], Any] = {}
_loading = threading.Lock()


def open_model(spec: ModelSpec, api_key: str | None = None, replies: dict[str, Reply] | None = None) -> CachedModel:
    """Nothing is downloaded, loaded or contacted until a reply is needed that is not already known."""
    return CachedModel(spec.identity, lambda progress: _start(spec, api_key, progress), replies or {})


def _start(spec: ModelSpec, api_key: str | None, progress: Progress) -> LanguageModel:
    # Imported here because transformers and openai each take seconds to import.
    if spec.base_url is not None:
        from proci_engine.llm.hosted import HostedModel

        require_allowed(spec.base_url)
        return HostedModel(spec, api_key)
    if not any(name == spec.name for _, name in list(_loaded)):
        progress.report(f"Loading {spec.name}")
    from proci_engine.llm.local import LocalModel

    return resident(LocalModel, spec.name, progress)


def resident(kind: Callable[[str, Progress], Model], name: str, progress: Progress) -> Model:
    """One of each kind stays loaded, so that a review and a reading of texts do not keep evicting each other."""
    require_allowed(name)
    with _loading:
        if (kind, name) not in _loaded:
            for other in [each for each in _loaded if each[0] is kind]:
                del _loaded[other]
            _loaded[kind, name] = kind(name, progress)
        return _loaded[kind, name]
