"""The errors that a deconfounder adds to an estimate: a step that shrinks one, and the variances of what is left.

A contrast is a weight for each row, whose sum with the outcome is the estimate. The outcome has unit variance.
"""

import torch

from proci_engine.gpi.deconfounder import Deconfounder
from proci_engine.stats.components import unexplained


def rebalanced(
    found: Deconfounder,
    weights: torch.Tensor,
    target: torch.Tensor,
    rows: torch.Tensor,
    given: torch.Tensor | None = None,
) -> torch.Tensor:
    """Each row of weights, nudged on `rows` to match `target` in every component, as far as it bears on the outcome.

    A deconfounder learnt from a sample points slightly the wrong way, so balancing it alone leaves a bias.
    The weights' sums, alone and with `given`, stay as they are.
    """
    likely = found.parts.scores * (found.prior.variances / found.prior.noise).sqrt()
    scores = torch.cat([found.features, likely], 1)
    own = unexplained(scores[rows], scores[rows, :0] if given is None else given[rows])
    curvature = own.T @ own + torch.eye(own.shape[1], dtype=own.dtype, device=own.device)
    nudged = weights.clone()
    nudged[:, rows] -= (own @ torch.linalg.solve(curvature, ((weights - target) @ scores).T)).T
    return nudged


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
