"""Where an analysis stands: the numbers behind the results page, the command's output and `run`."""

from collections.abc import Sequence
from dataclasses import dataclass

from proci_engine.analysis.cautions import cautions, trusted
from proci_engine.analysis.fitted import AnyImputer, up_to_date
from proci_engine.analysis.record import Analysis
from proci_engine.confounders.adjustment import worst_case
from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.comparison import Comparison, compare_estimators
from proci_engine.confounders.review import Round, rounds
from proci_engine.confounders.rows.check import ImputerCheck
from proci_engine.confounders.rows.imputer import RowImputer
from proci_engine.diagnostics.drill.scoring import Score, score
from proci_engine.diagnostics.placement import Place, Standing, confounder_place, covariate_places
from proci_engine.diagnostics.sensitivity import Robustness, robustness
from proci_engine.diagnostics.shares import shares_of_shift
from proci_engine.estimators.estimate import Estimate
from proci_engine.estimators.grids import GRIDS, Grid
from proci_engine.estimators.registry import HEADLINE
from proci_engine.runtime.progress import Progress


@dataclass(frozen=True)
class Result:
    analysis: Analysis
    imputer: AnyImputer
    rounds: list[Round]
    estimators: dict[str, Comparison]
    worst_case: tuple[float, float] | None
    notes: tuple[str, ...] = ()

    @property
    def baseline(self) -> Baseline:
        return self.imputer.baseline

    @property
    def warnings(self) -> tuple[str, ...]:
        notes = [each.measured.note for each in self.estimators.values() if each.measured.note]
        ours = cautions(self.analysis, self.imputer)
        return (*self.notes, *self.baseline.sample.warnings, *self.baseline.population.warnings, *notes, *ours)

    @property
    def check(self) -> ImputerCheck | None:
        return self.imputer.check() if isinstance(self.imputer, RowImputer) else None

    @property
    def answer(self) -> Estimate:
        """The estimate to lead with."""
        return self.adjusted if self.adjusted and trusted(self.imputer, self.analysis.accepted) else self.measured

    @property
    def answer_adjusted_by(self) -> str | None:
        return self.analysis.method if self.answer is self.adjusted else None

    @property
    def measured(self) -> Estimate:
        return self.baseline.measured

    @property
    def adjusted(self) -> Estimate | None:
        return self.estimators[HEADLINE].adjusted

    @property
    def confounders(self) -> list[Confounder]:
        """The accepted ones, with the strengths that were stated for them or that their rows imply."""
        return list(map(self.imputer.in_force, self.analysis.accepted))

    @property
    def p_values(self) -> list[float | None]:
        return [each.verdict.p_value for each in self.rounds]

    @property
    def robustness(self) -> Robustness:
        """Of the measured estimate."""
        return robustness(self.baseline, self.measured)

    @property
    def shares(self) -> dict[str, float]:
        return shares_of_shift(self.imputer, self.analysis.accepted)

    @property
    def places(self) -> list[Place]:
        """Every card whose strengths are known, then every covariate."""
        analysis, imputer = self.analysis, self.imputer
        cards: list[tuple[Confounder, Standing]] = [
            (each, "accepted" if accepted else "rejected") for each, accepted in analysis.decided
        ]
        cards += [(each, "undecided") for each in analysis.undecided]
        known = [
            confounder_place(self.baseline, imputer.in_force(each), how) for each, how in cards if imputer.knows(each)
        ]
        return known + covariate_places(self.baseline)

    @property
    def drills(self) -> list[Score]:
        return [score(self.baseline, trial, Progress()) for trial in self.analysis.trials]


def conclude(
    analysis: Analysis, imputer: AnyImputer, estimators: Sequence[str], progress: Progress, grid: Grid = GRIDS["quick"]
) -> Result:
    imputer, accepted = up_to_date(imputer, analysis), analysis.accepted
    stated = any(not each.scores for each in accepted)
    return Result(
        analysis,
        imputer,
        rounds(imputer, analysis.decided, analysis.undecided),
        dict(compare_estimators(imputer, accepted, estimators, progress, grid)),
        worst_case(imputer.baseline, accepted) if stated and analysis.method == "elicited" else None,
    )
