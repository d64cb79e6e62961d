"""What a reader must know about the confounders before using a result."""

from proci_engine.analysis.fitted import AnyImputer
from proci_engine.analysis.record import Analysis
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.bias import VARIANCE_CAP
from proci_engine.confounders.families.continuous import Continuous
from proci_engine.confounders.rows.imputer import LEAST_FIDELITY, RowImputer
from proci_engine.confounders.rows.topics import Topic

LEAST_SCORE_RANGE = 0.2  # in log odds
OFF_SCALE = 1.5  # standard deviations


def cautions(analysis: Analysis, imputer: AnyImputer) -> list[str]:
    found, accepted = [], analysis.accepted
    if isinstance(imputer, RowImputer):
        found += _about_rows(analysis, imputer)
    elif accepted and (adjustment := imputer.adjustment(accepted)).capped:
        found.append(cap_notice(adjustment.kept))
    found += [caution for each in accepted for caution in about_scores(each)]
    unattended = [each.name for each in analysis.decisions if each.unattended and each.accepted]
    if unreviewed := sum(analysis.card(name).model is not None for name in unattended):
        found.append(f"{unreviewed} of the accepted confounders and their strengths come from a model, unreviewed.")
    if analysis.undecided or analysis.wants_proposals:
        found.append("The review is not finished, so this result is provisional.")
    if analysis.out_of_ideas:
        found.append(f"The model found nothing new after {analysis.proposed} proposals.")
    if analysis.proposed and not analysis.study.introduction.strip():
        found.append("The study has no introduction, so the model had little to go on. Say who the rows are.")
    if not analysis.cards and analysis.method == "elicited":
        found.append("No confounder was proposed, so the test has nothing to detect and its p-value says nothing.")
    return found


def trusted(imputer: AnyImputer, accepted: list[Confounder]) -> bool:
    """Imputed rows may replace the measured estimate only if their model has passed its check."""
    return not isinstance(imputer, RowImputer) or all(map(imputer.vouched_for, accepted))


def cap_notice(kept: float) -> str:
    return (
        f"As stated, the confounders would explain over {VARIANCE_CAP:.0%} of the variation left in the outcome. "
        f"Their effects on it are capped, at {kept:.0%} of their stated size on average."
    )


def about_values(imputer: RowImputer, confounder: Confounder) -> list[str]:
    """For one card of the rows method."""
    answers, implied, found = imputer.extended(Topic.values(confounder)), imputer.implied(confounder), []
    if answers.collapsed:
        found.append(f"The model gave nearly every row the same answer for '{confounder.name}', so it is only noise.")
    elif answers.fidelity is not None and answers.fidelity < LEAST_FIDELITY:
        found.append(
            f"The surrogate reproduces only {answers.fidelity:.0%} of the variation in the answers about "
            f"'{confounder.name}', which understates its links. A larger row budget may help."
        )
    if isinstance(confounder.belief.distribution, Continuous) and imputer.draws(confounder).mean().abs() > OFF_SCALE:
        found.append(f"The answers about '{confounder.name}' lie far from its stated scale. Check its distribution.")
    sides = {"treatment": implied.on_treatment, "outcome": implied.on_outcome}
    if stronger := [side for side, rival in sides.items() if rival.times > 1]:
        found.append(
            f"As imputed, '{confounder.name}' matters more to the {' and the '.join(stronger)} than any measured "
            "covariate. The model saw each row's treatment and outcome, and may have read its values off them."
        )
    return found


def about_scores(confounder: Confounder) -> list[str]:
    if (scores := confounder.scores) is None:
        return []
    if max(scores.values) - min(scores.values) < LEAST_SCORE_RANGE:
        return [f"The model gave nearly every text the same score for '{confounder.name}', so it is mostly noise."]
    if scores.fidelity is not None and scores.fidelity < LEAST_FIDELITY:
        return [
            f"The surrogate reproduces only {scores.fidelity:.0%} of the variation in the scores for "
            f"'{confounder.name}', so it is only partly adjusted for. Let the model read more texts."
        ]
    return []


def _about_rows(analysis: Analysis, imputer: RowImputer) -> list[str]:
    accepted, verdict = analysis.accepted, imputer.test(analysis.accepted)
    found = []
    if verdict.doubt:
        found.append(f"The p-value is not evidence, and cannot end an unattended run: {verdict.doubt}.")
    elif verdict.p_value is None:
        found.append("The test has not been run, as the model has not given its counterfactuals.")
    elif verdict.passed and not accepted:
        found.append("The test passed with no confounder accepted.")
    elif not verdict.passed:
        found.append("The test has not passed: the model's counterfactuals still depend on who was treated.")
    if not trusted(imputer, accepted):
        found.append("The measured estimate leads, as the model that imputed the rows has not passed the check.")
    found += [
        f"'{each.name}' was rejected unattended: {each.reason}."
        for each in analysis.decisions
        if each.unattended and not each.accepted
    ]
    found += [caution for each in accepted if not each.scores for caution in about_values(imputer, each)]
    return found + ([note] if accepted and (note := imputer.estimate(accepted).note) else [])
