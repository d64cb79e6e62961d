"""Finding a confounder that is new in meaning."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from proci_engine.confounders import prompts
from proci_engine.data.sample import Sample
from proci_engine.llm.interface import Comparison, LanguageModel
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import derive_seed

OPEN_SAMPLES = 9
THEMED_SAMPLES = 3
SAME_MEANING = 0.5
# A good confounder often speaks of the treatment or outcome, as "motivation to quit" does, without being either.
SAME_AS_TREATMENT_OR_OUTCOME = 0.8
MAX_NAME_WORDS = 6
_UNUSABLE = re.compile(
    r"[;,+]|\b(after|post|subsequent|later|following|confound\w*|unmeasured|treatment|outcome|none|vs)\b"
)
_FILLER = re.compile(r"an|the|of|in|to|and|or|for|levels?|status|prior|previous|past|personal|pre|existing")
_VAGUE = re.compile(
    r"background|behaviou?r|circumstance|experience|factor|family|genetic|habit|history|life(style)?"
    r"|personality|predisposition|situation|trait|type"
)


@dataclass(frozen=True)
class History:
    listed: Sequence[str] = ()
    rejected: Sequence[tuple[str, str]] = ()  # name and reason
    offered: Sequence[str] = ()
    dry_spells: int = 0

    @property
    def considered(self) -> list[str]:
        return [*self.listed, *(name for name, _ in self.rejected)]


def sample_names(
    model: LanguageModel,
    sample: Sample,
    history: History,
    seed: int,
    attempt: int,
    temperature: float,
    progress: Progress,
) -> list[str]:
    """Some samples are steered to a theme, because a small model keeps returning to its favourites."""
    seed = derive_seed(seed, "names", len(history.considered) + 1, history.dry_spells, attempt)
    context, start = prompts.study_context(sample), THEMED_SAMPLES * len(history.considered)
    themes = [prompts.THEMES[(start + i) % len(prompts.THEMES)] for i in range(THEMED_SAMPLES)]
    requests = [
        prompts.name_request(context, history.listed, history.rejected, theme, derive_seed(seed, i), temperature)
        for i, theme in enumerate([*[None] * OPEN_SAMPLES, *themes])
    ]
    return [name for reply in model.generate(requests, progress) if (name := tidy_name(reply))]


def fresh_names(
    model: LanguageModel, sample: Sample, considered: Sequence[str], offered: Sequence[str], progress: Progress
) -> list[str]:
    """The offered names that repeat nothing known. Those the model keeps offering come first."""
    study = sample.study
    limits = dict.fromkeys(map(study.meaning, (str(study.treatment), str(study.outcome))), SAME_AS_TREATMENT_OR_OUTCOME)
    limits |= dict.fromkeys([*map(study.meaning, study.covariates), *considered], SAME_MEANING)
    taken = [words(phrase) for phrase in (*limits, *(column for column, _ in study.roles()))]
    names = [name for name in dict.fromkeys(offered) if not any(words(name) <= each for each in taken)]
    likeness = model.compare([Comparison(name, tuple(limits)) for name in names], progress)
    nearness = {
        name: max(like / limit for like, limit in zip(row, limits.values(), strict=True))
        for name, row in zip(names, likeness, strict=True)
    }
    fresh = [name for name in offered if nearness.get(name, 1) < 1]
    support = {name: sum(_overlap(name, other) for other in fresh) for name in fresh}
    return sorted(support, key=lambda name: nearness[name] - support[name])


def list_names(
    model: LanguageModel, sample: Sample, count: int, seed: int, temperature: float, progress: Progress
) -> list[str]:
    """The names of a shortlist on which nothing is rejected, without the rest of each card."""
    listed, offered, attempt = list[str](), list[str](), 0
    for _ in range(count):
        offered += sample_names(model, sample, History(listed), seed, attempt, temperature, progress)
        fresh = fresh_names(model, sample, listed, offered, progress)[:1]
        listed, attempt = listed + fresh, 0 if fresh else attempt + 1
    return listed


def tidy_name(reply: str) -> str | None:
    parts = re.sub(r"\(.*", "", reply).replace("_", " ").replace('"', "").strip(" '*`.,:;-\u201c\u201d").split()
    name = " ".join(part if part.isupper() and len(part) < 5 else part.lower() for part in parts)
    if len(parts) > MAX_NAME_WORDS or all(map(_VAGUE.fullmatch, words(name))) or _UNUSABLE.search(name.lower()):
        return None
    return name[0].upper() + name[1:]


def words(phrase: str) -> set[str]:
    found = re.findall(r"[^\W\d_]{2,}", phrase.lower())
    return {word.removesuffix("s") for word in found if not _FILLER.fullmatch(word)}


def _overlap(name: str, other: str) -> float:
    return len(words(name) & words(other)) / len(words(name) | words(other))
