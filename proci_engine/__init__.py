"""ProCI's engine. Names load on first use, because importing torch takes seconds."""

from importlib import import_module
from typing import Any

_PUBLIC = {
    "runtime.errors": ["ProciError", "InputError", "ModelError"],
    "runtime.cluster": ["on_cluster"],
    "data.reading": ["read_table"],
    "data.study": ["Study", "Variable", "Filter"],
    "llm.providers": ["ModelSpec"],
    "stats.kcit": ["kcit"],
    "stats.cmi": ["cmi"],
    "confounders.ranges": ["Range"],
    "confounders.distributions": ["Normal", "Bernoulli", "Categorical", "Ordinal", "LogNormal", "Poisson", "Beta"],
    "confounders.rows.topics": ["RowSettings"],
    "confounders.belief": ["Confounder", "Belief", "Strength", "Link"],
    "analysis.unattended": ["run"],
    "analysis.gpi_runs": ["run_gpi"],
    "analysis.replaying": ["replay"],
    "report.saving": ["save"],
}
_MODULES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name == "gpi":
        return import_module("proci_engine.gpi")
    if name not in _MODULES:
        raise AttributeError(f"module 'proci_engine' has no attribute '{name}'")
    return getattr(import_module(f"proci_engine.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
