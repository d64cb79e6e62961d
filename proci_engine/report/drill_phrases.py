"""What the drill found, in words."""

from collections.abc import Sequence

from proci_engine.confounders.ranges import Range
from proci_engine.diagnostics.drill.scoring import Score, Side, share_removed
from proci_engine.report.findings import Finding
from proci_engine.report.phrases import Phrases, number, ratio

HELPFUL, HARMFUL = 0.5, -0.1
DRILL_IS = (
    "The drill hides one measured covariate, so that the truth is known. The model is asked for proposals, then about "
    "the covariate by name, and its answer is imputed as a card's would be."
)


def by_model(scores: Sequence[Score]) -> dict[str, list[Score]]:
    models = dict.fromkeys(each.trial.model for each in scores)
    return {model: [each for each in scores if each.trial.model == model] for model in models}


def drill_finding(scores: Sequence[Score]) -> Finding:
    """Of one model's drills."""
    directions: list[str] = [side.direction for each in scores for side in (each.on_treatment, each.on_outcome)]
    sizes = [side.size for each in scores for side in (each.on_treatment, each.on_outcome)]
    right, wrong, undecided = map(directions.count, ("right", "wrong", "undecided"))
    proposed = sum(each.trial.match is not None for each in scores)
    verdict = (
        f"{scores[0].trial.model} proposed {proposed} of {len(scores)} hidden covariates. "
        f"Of {right + wrong + undecided} clear links it had {right} in the right direction "
        f"({sizes.count('about right')} of about the right size), {wrong} wrong and {undecided} undecided."
    )
    removed = share_removed(scores)
    if removed is None:
        return Finding(
            None,
            f"{verdict} Hiding them hardly moved the estimate, so there was no bias to remove.",
            "Judge the model by its directions alone.",
        )
    if removed < HARMFUL:
        return Finding(
            False,
            f"{verdict} Imputation {_worsened(removed)}.",
            "Do not rely on this model's strengths here. Set them yourself, or try a stronger model.",
        )
    if removed < HELPFUL:
        did = f"removed {removed:.0%} of the bias" if removed >= 0.005 else "left the bias about as it was"
        return Finding(
            False,
            f"{verdict} Imputation {did}.",
            "Use its names as prompts, and have someone who knows the field set the strengths.",
        )
    return Finding(
        True,
        f"{verdict} Imputation removed {removed:.0%} of the bias.",
        "Still read each card: what was never measured may be harder to judge.",
    )


def _worsened(removed: float) -> str:
    return f"added {-removed:.0%} to the bias" if removed > -2 else "made the error several times as large"


def drill_lines(score: Score, say: Phrases) -> dict[str, str]:
    """Each question of the drill, with its answer."""
    trial, step = score.trial, say.subject(score.confounder, 0)
    proposed = (
        f"Yes, as '{trial.match}'." if trial.match else f"No. It proposed: {'; '.join(trial.names) or 'nothing'}."
    )
    lines = {
        "Did it propose it?": proposed,
        "Link to treatment": _side(score.on_treatment, step, True, ""),
        "Link to outcome": _side(score.on_outcome, step, say.sample.binary, say.unit),
        "Bias removed": _removed(score, say),
    }
    if score.correlation is not None:
        lines["Imputed rows"] = (
            f"They correlate {number(round(score.correlation, 2), signed=True)} with the real values."
        )
    return lines


def _side(side: Side, step: str, as_odds: bool, unit: str) -> str:
    def spell(ends: Range) -> str:
        span = " to ".join(
            dict.fromkeys(ratio(end) if as_odds else number(end, signed=True) for end in (ends.low, ends.high))
        )
        return f"odds \u00d7{span}" if as_odds else f"{span} {unit}".strip()

    judged = {
        "right": f"Right direction, {side.size}",
        "wrong": "Wrong direction",
        "undecided": "Undecided",
        "no clear link": "The table shows no clear link",
    }[side.direction]
    truth = spell(Range.exactly(side.truth.strength))
    return f"{judged}. {step}: {spell(side.stated)} by the model, {truth} in the table."


def _removed(score: Score, say: Phrases) -> str:
    moved = f"Hidden, the estimate is off by {say.amount(score.bias)}; imputed, by {say.figure(score.left)}."
    if (removed := share_removed([score])) is None:
        return f"Too little to judge by. {moved}"
    return f"{max(removed, 0):.0%}. {moved}" if removed > -0.02 else f"None: it {_worsened(removed)}. {moved}"
