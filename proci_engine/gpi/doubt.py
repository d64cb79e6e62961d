"""Two errors that the deconfounder adds to an estimate, and that its influence values do not show.

A contrast is a weight for each row, whose sum with the outcome is the estimate. The outcome has unit variance.
"""

import torch

from proci_engine.gpi.deconfounder import Deconfounder


def learning_variance(found: Deconfounder, contrast: torch.Tensor) -> float:
    """The weights balance the deconfounder, not the whole object. What stays unbalanced meets the slopes' errors."""
    parts, prior = found.parts, found.prior
    uncertain = 1 / (1 / prior.variances + len(contrast) * parts.variances / prior.noise)
    return max(float(uncertain @ parts.gaps(contrast)), 0.0)


def leak_variance(found: Deconfounder, contrast: torch.Tensor) -> float:
    """A treatment that is part of the object moves its vector, by chance partly along the deconfounder.

    No data can tell that part from confounding. Its likely size is that of the move in the other directions.
    """
    if not found.holds_treatment:
        return 0.0
    parts, likely = found.parts, found.prior.variances * found.parts.major
    beside = float(likely @ parts.gaps(contrast) / likely.sum())
    return float(found.slopes[parts.major].square().sum()) * max(beside, parts.minor_gap(contrast))
