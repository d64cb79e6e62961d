"""What a file's value labels say about their codes."""

import math
import re
from collections.abc import Collection

MISSING_CODE = re.compile(r"-[789]|-?([789])\1*[6-9]")
_NO_ANSWER = re.compile(
    r"refus|declin|know|unsure|not sure|missing|applic|asked|skip|stated|universe|no (answer|response|data)|invalid"
    r"|\b(dk|na|n/a|nap|niu|nsp)\b|angabe|wei(ß|ss) nicht|verweigert|no sabe|no contesta|sait pas",
    re.IGNORECASE,
)
_OPEN_END = r"( ?\+| (\w+ )?(or|and) (more|less|fewer|over|under|above|below|older|younger))?"
_COMPARISON = re.compile(
    r"\b(control|comparison|placebo|sham|untreated|unexposed|usual|none|not?|non)\b", re.IGNORECASE
)


def is_no_answer(label: str, code: float, codes: Collection[float]) -> bool:
    """By its words, or by a customary code: 9 is one after a scale from 1 to 5, but not on one from 1 to 10."""
    return not spells_its_code(label, code) and (bool(_NO_ANSWER.search(label)) or _set_apart(code, codes))


def _set_apart(code: float, codes: Collection[float]) -> bool:
    if code not in (8, 9) and not MISSING_CODE.fullmatch(f"{code:.15g}"):
        return False
    nearer = code - math.copysign(1, code)
    return nearer not in codes or _set_apart(nearer, codes)


def spells_its_code(label: str, code: float) -> bool:
    """As '3' or '90 or older' does."""
    return bool(re.fullmatch(re.escape(f"{code:.15g}") + _OPEN_END, label, re.IGNORECASE))


def names_a_comparison(label: str) -> bool:
    return bool(_COMPARISON.search(label))
