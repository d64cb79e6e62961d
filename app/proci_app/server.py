"""Starting Streamlit with ProCI's settings."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from proci_engine.runtime.errors import InputError
from proci_engine.runtime.paths import bundled


def streamlit_arguments(port: int | None, open_browser: bool) -> list[str]:
    """Flags outrank the user's own Streamlit files and variables, which could otherwise open the app to the network."""
    if port is not None and not 0 < port < 2**16:
        raise InputError(f"There is no port {port}. Choose one from 1 to 65535.")
    settings = tomllib.loads((bundled(".streamlit") / "config.toml").read_text(encoding="utf-8"))
    settings["server"] |= {"headless": not open_browser, **({"port": port} if port else {})}
    return ["run", str(Path(__file__).with_name("main.py")), *_flags("", settings)]


def _flags(prefix: str, settings: dict[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _flags(f"{prefix}{name}.", value)
        else:
            for each in value if isinstance(value, list) else [value]:
                yield f"--{prefix}{name}={str(each).lower() if isinstance(each, bool) else each}"


def serve(port: int | None, open_browser: bool) -> None:
    arguments = streamlit_arguments(port, open_browser)
    from streamlit.web.cli import main

    main(arguments, prog_name="streamlit")
