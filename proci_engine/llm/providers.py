"""Which model an analysis uses, and which key may go to which server."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import field_validator

from proci_engine.data.study import Record
from proci_engine.runtime.errors import InputError

LOCAL_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
OPENAI_MODEL = "gpt-6-luna"
OPENAI_URL = "https://api.openai.com/v1"
DEEPSEEK_URL = "https://api.deepseek.com"
KEY_VARIABLES = {"api.openai.com": "OPENAI_API_KEY", "api.deepseek.com": "DEEPSEEK_API_KEY"}
CONCURRENT_REQUESTS = 8


class ModelSpec(Record):
    """Saved with the analysis, so it never holds a key."""

    name: str = LOCAL_MODEL
    base_url: str | None = None  # None: run on this machine

    @field_validator("base_url")
    @classmethod
    def _checked(cls, url: str | None) -> str | None:
        return None if url is None else checked_url(url)

    @property
    def host(self) -> str:
        return urlsplit(self.base_url or "").hostname or ""

    @property
    def on_this_machine(self) -> bool:
        return self.base_url is None or self.host in ("localhost", "127.0.0.1", "::1")

    @property
    def identity(self) -> str:
        return self.name if self.base_url is None else f"{self.name} at {self.base_url}"


def checked_url(url: str) -> str:
    try:
        parts = urlsplit("".join(filter(str.isprintable, url)).strip())  # one copied from a page has invisible joiners
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError("The server's address is not a web address. Write it like http://localhost:11434/v1.")
    if parts.username or parts.password or parts.query or parts.fragment:
        raise InputError("The server's address is saved, so it may hold no password or query. Give the key separately.")
    if parts.hostname in KEY_VARIABLES and parts.scheme != "https":
        raise InputError(f"{parts.hostname} would get your key unencrypted. Begin the address with https://.")
    return parts.geturl().rstrip("/")


def choose_model(name: str | None = None, base_url: str | None = None) -> ModelSpec:
    """Local unless there is a server's address, or an OpenAI key and no name of a Hub model or folder."""
    if base_url is not None:
        if not name:
            raise InputError("A server needs a model name. Give the name that the server uses.")
        return ModelSpec(name=name, base_url=checked_url(base_url))
    local_name = name and ("/" in name or Path(name).expanduser().is_dir())
    if os.environ.get("OPENAI_API_KEY") and not local_name:
        return ModelSpec(name=name or OPENAI_MODEL, base_url=OPENAI_URL)
    return ModelSpec(name=name or LOCAL_MODEL)


def key_from_environment(spec: ModelSpec) -> str | None:
    variable = KEY_VARIABLES.get(spec.host)
    return os.environ.get(variable) if variable else None


def request_settings(spec: ModelSpec, max_tokens: int) -> dict[str, Any]:
    """What each kind of server is known to need. Unknown servers get only the widely understood fields."""
    if spec.host == "api.openai.com":
        return {"max_completion_tokens": max_tokens, "reasoning_effort": "none", "store": False}
    if spec.host == "api.deepseek.com":
        return {
            "max_tokens": max_tokens,
            "response_format": {"type": "json_object"},
            "extra_body": {"thinking": {"type": "disabled"}},
        }
    return {"max_tokens": max_tokens}
