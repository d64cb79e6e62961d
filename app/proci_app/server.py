"""Starting Streamlit with ProCI's settings, for one analyst or for a team."""

import ipaddress
import os
import secrets
import socket
import threading
import tomllib
import webbrowser
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from proci_engine.runtime.errors import InputError
from proci_engine.runtime.paths import bundled

SHORTEST_TOKEN = 16
EVERY_ADDRESS = ("0.0.0.0", "::")


def access_token(host: str) -> str | None:
    """None if only this machine can connect and no token was asked for."""
    if (token := os.environ.get("PROCI_TOKEN", "").strip()) and not (
        len(token) >= SHORTEST_TOKEN and token.isascii() and token.replace("-", "").replace("_", "").isalnum()
    ):
        raise InputError(
            f"PROCI_TOKEN must have {SHORTEST_TOKEN} or more letters, digits, hyphens or underscores. "
            "Change it, or unset it to get a random one."
        )
    return token or (None if _is_loopback(host) else secrets.token_hex(24))


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def streamlit_settings(host: str, port: int | None, shared: bool) -> dict[str, Any]:
    """They outrank the user's own Streamlit files and variables, which could otherwise open the app to the network."""
    settings = dict(_flat(tomllib.loads((bundled(".streamlit") / "config.toml").read_text(encoding="utf-8"))))
    settings |= {"server.address": host, "server.headless": True, "logger.hideWelcomeMessage": True}
    settings |= {"server.port": port} if port else {}
    # A page that rebinds its own name to this address gets no cookie, so the token makes any name safe.
    settings["server.allowedHosts"] = ["*"] if shared else [*settings["server.allowedHosts"], host]
    return settings


def _flat(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        yield from _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else [(prefix + name, value)]


def _refuse_unusable(host: str, port: int | None) -> None:
    if port is not None and not 0 < port < 2**16:
        raise InputError(f"There is no port {port}. Choose one from 1 to 65535.")
    try:
        socket.create_server((host, port or 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}{f', port {port}' if port else ''} ({str(error.strerror).split(' (')[0]}). "
            "Choose a free --port, and as --host an address of this machine or 0.0.0.0."
        ) from error


def _restrict_models(more: Sequence[str]) -> None:
    from proci_engine.gpi.representations.images import IMAGE_MODEL
    from proci_engine.gpi.representations.texts import TEXT_MODEL
    from proci_engine.llm import providers
    from proci_engine.llm.allowed import allow_only

    usual = (providers.LOCAL_MODEL, TEXT_MODEL, IMAGE_MODEL, providers.OPENAI_URL, providers.DEEPSEEK_URL)
    allow_only([*usual, *(providers.checked_url(each) if "://" in each else each for each in more)])


def serve(host: str, port: int | None, open_browser: bool, allow: Sequence[str]) -> None:
    token = access_token(host)
    if allow and not token:
        raise InputError("--allow widens what a shared app offers, and this one is not shared. Leave it out.")
    _refuse_unusable(host, port)
    if token:
        _restrict_models(allow)

    import streamlit as st
    from starlette.middleware import Middleware

    from proci_app.faults import show_fault
    from proci_app.gate import Gate

    @asynccontextmanager
    async def announced(_: object) -> AsyncIterator[None]:
        scheme = "https" if st.get_option("server.sslCertFile") else "http"

        def address(name: str) -> str:
            name = f"[{name}]" if ":" in name else name
            return f"{scheme}://{name}:{st.get_option('server.port')}" + (f"/?token={token}" if token else "")

        own = address("localhost" if host in EVERY_ADDRESS else host)
        lines = [f"ProCI is at {own}"]
        lines += [f"From other machines: {address(socket.gethostname())}"] * (host in EVERY_ADDRESS)
        lines += ["Anyone with this link can open and delete every analysis here."] * bool(token)
        lines += ["It is not encrypted, so share it on a trusted network only."] * (
            scheme == "http" and not _is_loopback(host)
        )
        print(*lines, "Press Ctrl+C to stop.", sep="\n", flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(own,), daemon=True).start()
        yield

    script = Path(__file__).with_name("main.py")
    app = st.App(script, lifespan=announced, middleware=[Middleware(Gate, token=token)], on_script_error=show_fault)
    try:
        app.run(config=streamlit_settings(host, port, shared=token is not None))
    except KeyboardInterrupt:
        print("ProCI has stopped. Every analysis is saved.")
