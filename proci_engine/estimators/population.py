"""Choosing whose effect the data can support."""

import torch

from proci_engine.data.study import Estimand
from proci_engine.estimators.estimate import Population
from proci_engine.runtime.errors import InputError

NEAR_CERTAIN = 0.02
TOLERATED_SHARE = 0.05
MIN_OVERLAP_ROWS = 20


class NoOverlapError(InputError):
    """The arms have no comparable rows."""


def without_counterparts(t: torch.Tensor, propensity: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The rows that are almost never treated, and those that almost always are."""
    share = float(t.mean())
    return propensity < min(NEAR_CERTAIN, share / 5), 1 - propensity < min(NEAR_CERTAIN, (1 - share) / 5)


def supported_estimands(t: torch.Tensor, propensity: torch.Tensor) -> list[Estimand]:
    options = _options(t, propensity)
    return [name for name, (rows, lone, _) in options.items() if lone.sum() <= TOLERATED_SHARE * rows.sum()]


def _options(t: torch.Tensor, propensity: torch.Tensor) -> dict[Estimand, tuple[torch.Tensor, torch.Tensor, str]]:
    """Each estimand's rows, those of them that lack counterparts, and its population in words."""
    treated, (never, always) = t == 1, without_counterparts(t, propensity)
    alone = never | always
    return {
        "ate": (torch.ones_like(treated), alone, f"all {len(t):,} rows"),
        "att": (treated, always & treated, f"the {int(treated.sum()):,} treated rows"),
        "overlap": (~alone, torch.zeros_like(alone), f"the {int((~alone).sum()):,} rows that could be in either arm"),
    }


def choose_population(t: torch.Tensor, propensity: torch.Tensor, chosen: Estimand | None) -> Population:
    """The ATE if nearly every row has counterparts in the other arm; else the ATT; else the rows that do."""
    options, supported = _options(t, propensity), supported_estimands(t, propensity)
    treated, alone = t == 1, options["ate"][1]
    comparable = min(int((~alone & treated).sum()), int((~alone & ~treated).sum()))
    if alone.any() and comparable < MIN_OVERLAP_ROWS / 2:
        raise NoOverlapError(
            "The covariates all but determine who was treated, so the arms have no comparable rows. "
            "Leave out any covariate that records the treatment itself, or bring rows that overlap."
        )
    estimand = chosen or supported[0]
    rows, lone, description = options[estimand]
    warnings = []
    if estimand not in supported:
        warnings.append(
            f"{int(lone.sum()):,} of {description} have almost no counterparts in the other arm. For them this "
            f"estimate is extrapolation, and its interval is too narrow. "
            f"The data support {options[supported[0]][2]}."
        )
    elif chosen is None and estimand != "ate":
        warnings.append(
            f"{int(alone.sum()):,} of {len(t):,} rows have almost no counterparts in the other arm, "
            f"so the effect is for {description}, not for everyone."
        )
    return Population(estimand, rows, description, tuple(warnings), estimand in supported)
