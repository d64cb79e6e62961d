"""What the rows method measured about a model's answers, in plain words."""

from proci_engine.analysis.fitted import AnyImputer
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.rows.check import ImputerCheck
from proci_engine.confounders.rows.implied import Rival
from proci_engine.confounders.rows.surrogate import Extended
from proci_engine.report.phrases import Phrases, number


def implied_strengths(imputer: AnyImputer, confounder: Confounder, say: Phrases) -> tuple[str, str]:
    """On treatment, and on the outcome."""
    implied = imputer.implied(confounder)
    contrasts = range(len(confounder.belief.strengths))
    on_treatment, on_outcome = (
        " ".join([*(f"{sentence(implied.confounder, contrast)}." for contrast in contrasts), _against(rival, say)])
        for sentence, rival in ((say.on_treatment, implied.on_treatment), (say.on_outcome, implied.on_outcome))
    )
    return on_treatment, on_outcome


def _against(rival: Rival, say: Phrases) -> str:
    size = f"{rival.times:.0%} of" if rival.times < 1 else f"{rival.times:.1f} times"
    return f"The link has {size} the strength of the strongest measured covariate, {say.name(rival.column)}."


def coverage(found: Extended) -> str:
    rest = len(found.answers) - found.covered
    if found.fidelity is None:
        return f"The model answered for every row ({found.asked:,} different records)."
    return (
        f"The model answered for {found.covered:,} rows. A surrogate extends that to the other {rest:,}, "
        f"and reproduces {found.fidelity:.0%} of the variation in held-out answers."
    )


def check_sentence(check: ImputerCheck) -> str:
    return (
        f"{'Passed' if check.passed else 'Failed'} the check on hidden outcomes: predicting them, the model's skill is "
        f"{number(round(check.skill, 2))}, against {number(round(check.reference_skill, 2))} for a plain regression "
        "(0 is each arm's base rate, and 1 is perfect)."
    )
