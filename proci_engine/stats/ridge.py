"""Ridge and logistic ridge regression for all folds at once."""

from dataclasses import dataclass

import torch

NEWTON_STEPS = 30
TOLERANCE = 1e-4
RELEVANCE_STEPS = 6
SWITCHED_OFF = 1e9


@dataclass(frozen=True)
class RidgeFit:
    coefficients: torch.Tensor  # features by folds, the intercept first
    grams: torch.Tensor  # folds by features by features: the loss's curvature, without the penalty


def ridge(
    x: torch.Tensor,
    y: torch.Tensor,
    train: torch.Tensor,
    penalty: torch.Tensor,
    binary: bool,
    start: RidgeFit | None = None,
) -> RidgeFit:
    """`x` starts with a column of ones; `train` is a mask of rows by folds; `penalty` is features by folds.

    `start` is a fit of the same data under another penalty, which saves most of the work.
    """
    weights = train.to(x.dtype)
    if not binary:
        grams = start.grams if start else _grams(x, torch.ones_like(y), train)
        return RidgeFit(torch.linalg.solve(grams + penalty.T.diag_embed(), (weights * y[:, None]).T @ x).T, grams)
    coefficients = x.new_zeros(x.shape[1], train.shape[1])
    coefficients[0] = ((y @ weights + 0.5) / (weights.sum(0) + 1)).logit()
    return _newton(x, y, train, penalty, start.coefficients if start else coefficients)


def relevance_penalty(fit: RidgeFit, penalty: torch.Tensor, groups: torch.Tensor, price: torch.Tensor) -> torch.Tensor:
    """Each fold's own penalty for each group of features, by MacKay's evidence updates on the fit's quadratic loss.

    One penalty for all would flatten the few real curves along with the many idle ones. A lone feature
    survives if it lowers the sum of squares, or the deviance, by more than its `price`. Penalties only rise.
    """
    least = penalty = penalty.T
    moments = (fit.grams + penalty.diag_embed()) @ fit.coefficients.T[..., None]
    together = (groups[:, None] == groups).to(penalty.dtype)
    for _ in range(RELEVANCE_STEPS):
        inverse = torch.linalg.inv(fit.grams + penalty.diag_embed())
        freedom = (1 - penalty * inverse.diagonal(dim1=1, dim2=2)).clamp(min=1e-12) @ together
        size = (inverse @ moments)[..., 0].square() @ together
        penalty = torch.maximum((price * freedom / size.clamp(min=1e-300)).clamp(max=SWITCHED_OFF), least)
    return penalty.T


def _grams(x: torch.Tensor, weights: torch.Tensor, train: torch.Tensor) -> torch.Tensor:
    """Each fold's X'WX, as the whole less its held-out part: two passes over the rows instead of one a fold."""
    scaled = x * weights.sqrt()[:, None]
    whole = scaled.T @ scaled
    return torch.stack([whole - (held := scaled[~rows]).T @ held for rows in train.T])


def _newton(
    x: torch.Tensor, y: torch.Tensor, train: torch.Tensor, penalty: torch.Tensor, coefficients: torch.Tensor
) -> RidgeFit:
    """The folds share their curvature weights. Each still follows its own gradient, to its own optimum."""

    def loss(candidate: torch.Tensor) -> torch.Tensor:
        logits = x @ candidate
        misfit = (torch.nn.functional.softplus(logits) - y[:, None] * logits) * train
        return misfit.sum(0) + (penalty * candidate**2).sum(0) / 2

    current = loss(coefficients)
    for _ in range(NEWTON_STEPS):
        risk = (x @ coefficients).sigmoid()
        gradient = x.T @ ((risk - y[:, None]) * train) + penalty * coefficients
        grams = _grams(x, (risk * (1 - risk)).mean(1), train)
        step = torch.linalg.solve(grams + penalty.T.diag_embed(), gradient.T).T
        for _ in range(20):
            reached = loss(coefficients - step)
            overshot = reached > current + 1e-9
            if not overshot.any():
                break
            step = torch.where(overshot, step / 2, step)
        coefficients, gain, current = coefficients - step, (current - reached).max(), reached
        if gain < TOLERANCE * len(y) ** 0.5:
            break
    return RidgeFit(coefficients, grams)


def with_intercept(x: torch.Tensor) -> torch.Tensor:
    return torch.cat([x.new_ones(len(x), 1), x], 1)


def fit_index(x: torch.Tensor, y: torch.Tensor, binary: bool, penalty: float = 1.0) -> torch.Tensor:
    """Slopes of one lightly penalised regression on all rows: log odds ratios if `binary`."""
    penalties = x.new_full((x.shape[1] + 1, 1), penalty)
    penalties[0, 0] = 1e-6
    everyone = torch.ones(len(x), 1, dtype=torch.bool, device=x.device)
    return ridge(with_intercept(x), y, everyone, penalties, binary).coefficients[1:, 0]
