"""Where the values of a confounder that was scored from text come from."""

from proci_engine.analysis.record import Analysis
from proci_engine.confounders.belief import TextScores
from proci_engine.data.sample import Sample
from proci_engine.report.phrases import METHOD


def score_source(scores: TextScores, sample: Sample) -> str:
    source = (
        f"{scores.model} scored {scores.asked:,} texts from '{sample.study.text}', and saw no treatment or outcome."
    )
    if scores.fidelity is not None:
        source += (
            f" A surrogate scores the others, and reproduces {scores.fidelity:.0%} of the variation in held-out ones."
        )
    lacking = len(sample) - len(scores.rows)
    return source + (f" The rows without a text ({lacking:,}) get the average." if lacking else "")


def method_sentence(analysis: Analysis) -> str:
    scored = any(card.scores for card in analysis.cards)
    return METHOD[analysis.method] + " The exceptions are the confounders that it scored from the texts alone." * scored
