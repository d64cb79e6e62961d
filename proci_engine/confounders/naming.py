"""Finding a confounder that is new in meaning."""

import re
from collections.abc import Sequence

import numpy as np

from proci_engine.confounders import prompts
from proci_engine.data.sample import Sample
from proci_engine.llm.interface import Comparison, LanguageModel
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import derive_seed

CANDIDATES = 10
SAME_MEANING = 0.55
MAX_NAME_WORDS = 6
_LATER = re.compile(r"\b(after|post|subsequent|later|following|confound\w*|unmeasured|treatment|outcome|none)\b")
_FILLER = {"a", "an", "the", "of", "in", "to", "and", "or", "level", "status", "prior", "previous", "past", "personal"}


def known_phrases(sample: Sample, considered: Sequence[str]) -> tuple[str, ...]:
    study = sample.study
    columns = [column for column, role in study.roles() if role in ("treatment", "outcome", "covariate")]
    names = [column.replace("_", " ") for column in columns]
    return tuple(dict.fromkeys([*map(study.meaning, columns), *names, *considered]))


def fresh_names(
    model: LanguageModel,
    sample: Sample,
    listed: Sequence[str],
    rejected: Sequence[tuple[str, str]],
    seed: int,
    progress: Progress,
) -> list[str]:
    """Sampled names that repeat nothing known, best first. Those the model offers most often come first."""
    context = prompts.study_context(sample)
    requests = [prompts.name_request(context, listed, rejected, derive_seed(seed, i)) for i in range(CANDIDATES)]
    known = known_phrases(sample, [*listed, *(name for name, _ in rejected)])
    offered = [name for reply in model.generate(requests, progress) if (name := tidy_name(reply or ""))]
    names = [name for name in dict.fromkeys(offered) if not any(_same_words(name, phrase) for phrase in known)]
    likeness = model.compare([Comparison(name, known) for name in names], progress)
    fresh = {name: max(row) for name, row in zip(names, likeness, strict=True) if max(row) < SAME_MEANING}
    support = {name: np.sum([_overlap(name, other) for other in offered]) for name in fresh}
    return sorted(fresh, key=lambda name: 2 * fresh[name] - support[name])


def tidy_name(reply: str) -> str | None:
    name = " ".join(re.sub(r"\(.*", "", reply).strip(" \"'*`.,:;-\u201c\u201d").replace("_", " ").split())
    if not 0 < len(name.split()) <= MAX_NAME_WORDS or not _words(name) or _LATER.search(name.lower()):
        return None
    words = [word if word.isupper() and len(word) < 5 else word.lower() for word in name.split()]
    return " ".join(words)[0].upper() + " ".join(words)[1:]


def _words(phrase: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W\d_]{2,}", phrase.lower()) if word not in _FILLER} - _FILLER


def _same_words(name: str, phrase: str) -> bool:
    return _words(name) <= _words(phrase)


def _overlap(name: str, other: str) -> float:
    return len(_words(name) & _words(other)) / len(_words(name) | _words(other))
