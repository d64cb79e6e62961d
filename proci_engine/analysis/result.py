"""Where an analysis stands: the numbers behind the results page, the command's output and `run`."""

from collections.abc import Sequence
from dataclasses import dataclass

from proci_engine.analysis.record import Analysis
from proci_engine.confounders.adjustment import worst_case
from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.bias import VARIANCE_CAP
from proci_engine.confounders.comparison import Comparison, compare_estimators
from proci_engine.confounders.elicited import ElicitedImputer
from proci_engine.confounders.review import Round, rounds
from proci_engine.estimators.estimate import Estimate
from proci_engine.estimators.registry import HEADLINE
from proci_engine.runtime.progress import Progress


@dataclass(frozen=True)
class Result:
    analysis: Analysis
    baseline: Baseline
    rounds: list[Round]
    estimators: dict[str, Comparison]
    worst_case: tuple[float, float] | None
    warnings: tuple[str, ...]

    @property
    def measured(self) -> Estimate:
        return self.baseline.measured

    @property
    def adjusted(self) -> Estimate | None:
        return self.estimators[HEADLINE].adjusted

    @property
    def confounders(self) -> list[Confounder]:
        return self.analysis.accepted

    @property
    def p_values(self) -> list[float]:
        return [each.p_value for each in self.rounds]


def conclude(analysis: Analysis, imputer: ElicitedImputer, estimators: Sequence[str], progress: Progress) -> Result:
    baseline, accepted = imputer.baseline, analysis.accepted
    comparisons = compare_estimators(imputer, accepted, estimators, progress)
    warnings = [*baseline.sample.warnings, *baseline.population.warnings]
    warnings += [each.measured.note for each in comparisons.values() if each.measured.note]
    if accepted and (adjustment := imputer.adjustment(accepted)).capped:
        warnings.append(cap_notice(adjustment.kept))
    if unreviewed := sum(each.unattended and analysis.card(each.name).model is not None for each in analysis.decisions):
        warnings.append(f"{unreviewed} of the accepted confounders and their strengths come from a model, unreviewed.")
    if analysis.out_of_ideas:
        warnings.append(f"The model found nothing new after {analysis.proposed} proposals.")
    if analysis.proposed and not analysis.study.introduction.strip():
        warnings.append("The study has no introduction, so the model had little to go on. Say who the rows are.")
    if not analysis.cards:
        warnings.append("No confounder was proposed, so the test has nothing to detect and its p-value says nothing.")
    return Result(
        analysis,
        baseline,
        rounds(imputer, analysis.decided, analysis.undecided),
        comparisons,
        worst_case(baseline, accepted) if accepted else None,
        tuple(warnings),
    )


def cap_notice(kept: float) -> str:
    return (
        f"As stated, the confounders would explain over {VARIANCE_CAP:.0%} of the variation left in the outcome. "
        f"Their effects on it are capped, at {kept:.0%} of their stated size on average."
    )
