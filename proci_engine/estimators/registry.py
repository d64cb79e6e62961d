"""The estimators that stand beside the headline."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from proci_engine.estimators.dr_learner import dr_learner
from proci_engine.estimators.imbalance import calibrated_transport, mean_discrepancy, wasserstein
from proci_engine.estimators.matching import matching
from proci_engine.estimators.networks import network
from proci_engine.estimators.problem import Fitter
from proci_engine.estimators.s_learner import s_learner
from proci_engine.runtime.errors import InputError


@dataclass(frozen=True)
class Estimator:
    label: str
    fit: Fitter


HEADLINE = "doubly-robust"
HEADLINE_LABEL = "Doubly robust"
ESTIMATORS = {
    "s-learner": Estimator("S-learner", s_learner),
    "matching": Estimator("Propensity matching", matching),
    "dr-learner": Estimator("DR-learner", dr_learner),
    "tarnet": Estimator("TARNet", network),
    "cfr-wass": Estimator("CFR-Wass", partial(network, imbalance=wasserstein)),
    "cfr-mmd": Estimator("CFR-MMD", partial(network, imbalance=mean_discrepancy)),
    "escfr": Estimator("ESCFR", partial(network, imbalance=calibrated_transport)),
}


def estimator_names(wanted: Sequence[str]) -> list[str]:
    """The checked names, without the headline, which always runs."""
    wanted = [wanted] if isinstance(wanted, str) else wanted
    for name in wanted:
        if name not in (*ESTIMATORS, HEADLINE, "all"):
            raise InputError(f"There is no estimator '{name}'. Choose from: {', '.join(ESTIMATORS)}, or all.")
    return [name for name in ESTIMATORS if name in wanted or "all" in wanted]
