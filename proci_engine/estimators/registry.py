"""The estimators that stand beside the headline."""

from collections.abc import Callable
from dataclasses import dataclass

import torch

from proci_engine.data.sample import Sample
from proci_engine.estimators.estimate import Estimate, Population
from proci_engine.estimators.matching import matching
from proci_engine.estimators.s_learner import s_learner
from proci_engine.runtime.errors import InputError


@dataclass(frozen=True)
class Estimator:
    label: str
    # The features come apart from the sample, because they may include imputed columns.
    fit: Callable[[Sample, torch.Tensor, Population, int], Estimate]


HEADLINE = "doubly-robust"
HEADLINE_LABEL = "Doubly robust"
ESTIMATORS = {
    "s-learner": Estimator("S-learner", s_learner),
    "matching": Estimator("Propensity matching", matching),
}


def estimator_names(wanted: list[str]) -> list[str]:
    """The checked names, without the headline, which always runs."""
    for name in wanted:
        if name not in (*ESTIMATORS, HEADLINE, "all"):
            raise InputError(f"There is no estimator '{name}'. Choose from: {', '.join(ESTIMATORS)}, or all.")
    return [name for name in ESTIMATORS if name in wanted or "all" in wanted]
