"""What is doubtful about an outcome that can still be analysed."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

FEW_EVENTS = 5
UNEVEN = 2.6  # standard errors, past which the arms lose rows at different rates


def uneven_losses(t: "pd.Series[float]", lost: "pd.Series[bool]") -> list[str]:
    counts = [[int(((t == arm) & (lost == gone)).sum()) for gone in (True, False)] for arm in (1, 0)]
    if not lost[t.notna()].any() or min(map(sum, counts)) == 0:
        return []
    (treated, others), share = (gone / (gone + kept) for gone, kept in counts), lost[t.notna()].mean()
    if (treated - others) ** 2 <= UNEVEN**2 * share * (1 - share) * sum(1 / sum(arm) for arm in counts):
        return []
    return [
        f"The outcome is missing for {treated:.1%} of treated rows and {others:.1%} of comparison rows. "
        "If that depends on the outcome itself, the estimate is biased."
    ]


def rare_events(t: NDArray[np.float64], y: NDArray[np.float64]) -> list[str]:
    fewest = {
        name: int(min(y[t == arm].sum(), (1 - y[t == arm]).sum())) for arm, name in enumerate(("comparison", "treated"))
    }
    return [
        f"The outcome is the same in all {f'but {count} ' if count else ''}{name} rows, so ratios are rough."
        for name, count in fewest.items()
        if count < FEW_EVENTS
    ]
