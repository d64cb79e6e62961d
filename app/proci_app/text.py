"""Keeping text from users and models as text in Streamlit's Markdown."""

import re

WORD_JOINER = "\u2060"
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Escapes stop images and formatting. Addresses and :shortcodes: are found after them, so they are broken invisibly.
_STILL_ACTIVE = re.compile(r"(?<=:)(?=\S)|(?<=www)(?=\.)|(?=@)", re.IGNORECASE)


def plain(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", _STILL_ACTIVE.sub(WORD_JOINER, " ".join(text.split())))
