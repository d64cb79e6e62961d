"""The loop's state after each decision: the test, the estimate and what is still undecided."""

from collections.abc import Sequence
from dataclasses import dataclass

from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.elicited import ElicitedImputer
from proci_engine.estimators.estimate import Estimate

LEVEL = 0.05


@dataclass(frozen=True)
class Round:
    label: str
    p_value: float
    remaining_bias: float
    estimate: Estimate


def rounds(
    imputer: ElicitedImputer, decided: Sequence[tuple[Confounder, bool]], undecided: Sequence[Confounder]
) -> list[Round]:
    """Round 0 has nothing decided. Every round is judged against today's list, so a new card revises them all."""
    history = []
    for count in range(len(decided) + 1):
        accepted = [confounder for confounder, verdict in decided[:count] if verdict]
        waiting = [*(confounder for confounder, _ in decided[count:]), *undecided]
        label = "Measured covariates only"
        if count:
            confounder, verdict = decided[count - 1]
            label = f"{'Accepted' if verdict else 'Rejected'} {confounder.name}"
        estimate = imputer.adjustment(accepted).estimate if accepted else imputer.baseline.measured
        history.append(Round(label, imputer.p_value(accepted, waiting), imputer.remaining_bias(waiting), estimate))
    return history
