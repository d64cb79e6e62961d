"""The loop's state after each decision: the test and the estimate."""

from collections.abc import Sequence
from dataclasses import dataclass

from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.imputer import Imputer, Verdict
from proci_engine.estimators.estimate import Estimate


@dataclass(frozen=True)
class Round:
    label: str
    verdict: Verdict
    estimate: Estimate


def rounds(
    imputer: Imputer, decided: Sequence[tuple[Confounder, bool]], undecided: Sequence[Confounder]
) -> list[Round]:
    """Round 0 has nothing decided. Every round is judged against today's list, so a new card may revise them all."""
    history = []
    for count in range(len(decided) + 1):
        accepted = [confounder for confounder, verdict in decided[:count] if verdict]
        waiting = [*(confounder for confounder, _ in decided[count:]), *undecided]
        label = "Measured covariates only"
        if count:
            confounder, verdict = decided[count - 1]
            label = f"{'Accepted' if verdict else 'Rejected'} {confounder.name}"
        estimate = imputer.estimate(accepted) if accepted else imputer.baseline.measured
        history.append(Round(label, imputer.test(accepted, waiting), estimate))
    return history
