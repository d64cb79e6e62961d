"""Which models and servers this process may use. An app that is shared restricts them; otherwise any will do."""

from collections.abc import Iterable

from proci_engine.data.columns import listing
from proci_engine.runtime.errors import ModelError

_allowed: list[str] = []


def allow_only(names_and_addresses: Iterable[str]) -> None:
    """A visitor could otherwise have the server read its own folders, fill its disk, or call into its network."""
    _allowed[:] = names_and_addresses


def last_address() -> str | None:
    """That of the server which the operator added last, if the choice is restricted."""
    return next((each for each in reversed(_allowed) if "://" in each), None)


def refusal(name_or_address: str) -> str | None:
    if not _allowed or name_or_address in _allowed:
        return None
    alike = [each for each in _allowed if ("://" in each) == ("://" in name_or_address)]
    return (
        f"This shared app does not offer '{name_or_address}'. Choose one of: {listing(alike)}. "
        "Whoever runs it can add others with --allow."
    )


def require_allowed(name_or_address: str) -> None:
    if reason := refusal(name_or_address):
        raise ModelError(reason)
