"""The examples' names and files. It imports nothing heavy, so that the first screen need not wait."""

import json
from pathlib import Path
from typing import Any

from proci_engine.runtime.paths import bundled

EXAMPLES = ("jobs", "jobs-rows", "nhefs")
GPI_EXAMPLES = ("tickets", "digits")


def example_file(name: str, suffix: str) -> Path:
    return bundled("assets") / "examples" / f"{name}{suffix}"


def example_fields(name: str) -> dict[str, Any]:
    """An example that names another's table takes from it whatever it does not say itself."""
    own = json.loads(example_file(name, ".json").read_bytes())
    return example_fields(own["table"]) | own if "table" in own else own | {"table": name}
