"""Putting a hidden covariate to a model, with the questions that it gets about any confounder."""

import re

from proci_engine.confounders.anchors import find_anchors
from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.distributions import Bernoulli, Normal
from proci_engine.confounders.elicitation import Interview, without_strengths
from proci_engine.confounders.naming import SAME_MEANING, list_names, words
from proci_engine.confounders.prompts import Contrast
from proci_engine.confounders.proposals import TEMPERATURE
from proci_engine.confounders.rows.imputer import RowImputer
from proci_engine.confounders.rows.records import Records
from proci_engine.confounders.rows.topics import RowAnswers, RowSettings, Topic
from proci_engine.data.covariates import Feature
from proci_engine.data.study import Record, Study
from proci_engine.diagnostics.drill.hiding import hide
from proci_engine.llm.interface import Comparison, LanguageModel
from proci_engine.llm.providers import ModelSpec
from proci_engine.runtime.progress import Progress

NAMES = 5


class Trial(Record):
    """All that a model said in one drill. With the table, it is enough to work out the score."""

    column: str
    model: str
    names: tuple[str, ...]  # what it proposed, not knowing what was hidden
    match: str | None  # the one that means the hidden covariate
    confounder: Confounder  # what it said once told the covariate's name
    answers: RowAnswers | None = None  # under the rows method


def run_trial(
    whole: Baseline, column: str, model: LanguageModel, spec: ModelSpec, rows: RowSettings | None, progress: Progress
) -> Trial:
    hidden, study = hide(whole, column, progress), whole.sample.study
    sample, name = hidden.baseline.sample, study.bare_meaning(column)
    progress.report(f"Drill without '{column}': asking for proposals", 0.05)
    names = list_names(model, sample, NAMES, whole.seed, TEMPERATURE, progress)
    match = _closest(model, name, names, progress)

    progress.report(f"Drill without '{column}': asking about it by name", 0.4)
    contrast, answers = _contrast(study, hidden.feature), None
    if rows is None:
        interview = Interview(model, sample, find_anchors(hidden.baseline), progress)
        distribution = interview.yes_or_no(contrast) if hidden.feature.two_valued else Normal()
        belief = interview.belief(name, distribution, [contrast])
    else:
        belief = without_strengths(Bernoulli() if hidden.feature.two_valued else Normal())
    confounder = Confounder(name=name, meaning=contrast.having, belief=belief, proposed_by="model")
    if rows is not None:
        answers = row_imputer(whole, hidden.baseline).ask(Topic.values(confounder), model, spec, rows, progress, column)
    return Trial(column=column, model=spec.identity, names=names, match=match, confounder=confounder, answers=answers)


def row_imputer(whole: Baseline, reduced: Baseline) -> RowImputer:
    """Its records are the whole study's, so that the rows shown are those the analyst agreed to."""
    return RowImputer(reduced, Records(whole.sample, whole.seed))


def _closest(model: LanguageModel, meaning: str, names: list[str], progress: Progress) -> str | None:
    """By the rule that would have dropped it as a repeat, had the covariate been in the study."""
    if not names:
        return None
    [likeness] = model.compare([Comparison(meaning, tuple(names))], progress)
    best, name = max(
        (1.0 if words(name) <= words(meaning) else like, name) for like, name in zip(likeness, names, strict=True)
    )
    return name if best >= SAME_MEANING else None


def _contrast(study: Study, feature: Feature) -> Contrast:
    """Written here and not by the model, so that "having" is sure to mean the column's higher value."""
    meaning = study.bare_meaning(feature.column)
    if feature.level is not None:
        return Contrast(f"{feature.level} as their {meaning}", f"another {meaning} than {feature.level}")
    if not feature.two_valued:
        return Contrast(f"high {meaning}", f"low {meaning}")
    if not re.match(r"\w+ing ", meaning):
        return Contrast(meaning, f"no {meaning}")
    if not meaning.startswith("having "):
        return Contrast(f"the trait of {meaning}", f"the trait of not {meaning}")
    thing = meaning.removeprefix("having ")
    return Contrast(thing, thing[3:] if thing.startswith("no ") else f"no {re.sub('^an? ', '', thing)}")
