"""Each accepted confounder's part in the move from the measured estimate to the adjusted one."""

from collections.abc import Sequence

from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.imputer import Imputer


def shares_of_shift(imputer: Imputer, accepted: Sequence[Confounder]) -> dict[str, float]:
    """In outcome units, summing to the whole shift, whatever the order of acceptance.

    Each gets what it would do alone. Together they do a little more or less, which is shared in proportion to that.
    """
    if not accepted:
        return {}
    measured = imputer.baseline.measured.value
    alone = {each.name: imputer.estimate([each]).value - measured for each in accepted}
    rest, size = imputer.estimate(accepted).value - measured - sum(alone.values()), sum(map(abs, alone.values()))
    return {name: own + rest * (abs(own) / size if size else 1 / len(alone)) for name, own in alone.items()}
