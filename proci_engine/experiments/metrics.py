"""The paper's measures of error (appendix D.2). Each takes the rows of one split, and their estimated effects."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Effects = NDArray[np.float64]


def against_experiment(rows: pd.DataFrame, effects: Effects) -> dict[str, float]:
    """For Jobs, whose randomised rows give the truth on average."""
    randomised = rows["randomized"].to_numpy() == 1
    treated, y, effects = (rows["t"].to_numpy() == 1)[randomised], rows["y"].to_numpy()[randomised], effects[randomised]
    value = 0.0
    for arm in (False, True):
        advised = (effects > 0) == arm
        followed = advised & (treated == arm)
        # When none of those advised an arm happened to be in it, the whole arm stands in for them.
        value += advised.mean() * y[followed if followed.any() else treated == arm].mean()
    truth = y[treated].mean() - y[~treated].mean()
    return {"ATT error": float(abs(effects[treated].mean() - truth)), "policy risk": float(1 - value)}


def against_both_outcomes(rows: pd.DataFrame, effects: Effects) -> dict[str, float]:
    """For Twins and IHDP, which have each row's true effect."""
    errors = effects - (rows["y1"] - rows["y0"]).to_numpy()
    return {"ATE error": float(abs(errors.mean())), "root PEHE": float(np.sqrt(np.mean(errors**2)))}
