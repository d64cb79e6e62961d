"""What is assumed of a confounder, sentence by sentence, and who said so."""

from proci_engine.analysis.fitted import AnyImputer
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.rows.imputer import RowImputer
from proci_engine.confounders.rows.topics import Topic
from proci_engine.report import row_phrases
from proci_engine.report.phrases import Phrases
from proci_engine.report.score_phrases import score_source

SET_BY = {"analyst": "Set by the analyst.", "model": "Set by the model."}


def assumed(imputer: AnyImputer, confounder: Confounder, say: Phrases) -> list[tuple[str, str]]:
    belief = confounder.belief
    if not imputer.knows(confounder):
        return []
    if confounder.scores:
        measured = [(sentence, "Measured.") for sentence in row_phrases.implied_strengths(imputer, confounder, say)]
        return [(say.distribution(confounder), score_source(confounder.scores, say.sample)), *measured]
    if isinstance(imputer, RowImputer):
        topic = Topic.values(confounder)
        source = f"Implied by the answers of {imputer.answers[topic.key].model}."
        return [
            (say.distribution(imputer.in_force(confounder)), row_phrases.coverage(imputer.extended(topic))),
            *((sentence, source) for sentence in row_phrases.implied_strengths(imputer, confounder, say)),
        ]
    lines = [(say.distribution(confounder), belief.distribution_set_by), (say.links(belief), belief.links_set_by)]
    for contrast, strength in enumerate(belief.strengths):
        lines.append((f"{say.on_treatment(confounder, contrast)}.", strength.treatment_set_by))
        lines.append((f"{say.on_outcome(confounder, contrast)}.", strength.outcome_set_by))
    return [(line, SET_BY[author]) for line, author in lines]
