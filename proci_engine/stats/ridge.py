"""Ridge and logistic ridge regression for all folds and several penalties at once."""

import torch

NEWTON_STEPS = 30
TOLERANCE = 1e-4


def ridge_path(
    x: torch.Tensor, y: torch.Tensor, train: torch.Tensor, penalties: torch.Tensor, binary: bool
) -> torch.Tensor:
    """Coefficients, as penalty by feature by fold, with the intercept first.

    `x` starts with a column of ones. `train` marks each fold's training rows, as rows by folds.
    `penalties` is penalty by feature, heaviest first, so that each fit starts from the last.
    """
    weights = train.to(x.dtype)
    if not binary:
        grams, moments = _grams(x, torch.ones_like(y), train), (x.T @ (weights * y[:, None])).T
        return torch.stack([torch.linalg.solve(grams + penalty.diag(), moments).T for penalty in penalties])
    coefficients = x.new_zeros(x.shape[1], train.shape[1])
    coefficients[0] = ((y @ weights + 0.5) / (weights.sum(0) + 1)).logit()
    path = []
    for penalty in penalties:
        coefficients = _newton(x, y, train, penalty, coefficients)
        path.append(coefficients)
    return torch.stack(path)


def _grams(x: torch.Tensor, weights: torch.Tensor, train: torch.Tensor) -> torch.Tensor:
    """Each fold's X'WX, as the whole less its held-out part: two passes over the rows instead of one a fold."""
    scaled = x * weights.sqrt()[:, None]
    whole = scaled.T @ scaled
    return torch.stack([whole - (held := scaled[~rows]).T @ held for rows in train.T])


def _newton(
    x: torch.Tensor, y: torch.Tensor, train: torch.Tensor, penalty: torch.Tensor, coefficients: torch.Tensor
) -> torch.Tensor:
    """The folds share their curvature weights. Each still follows its own gradient, to its own optimum."""

    def loss(candidate: torch.Tensor) -> torch.Tensor:
        logits = x @ candidate
        return ((torch.nn.functional.softplus(logits) - y[:, None] * logits) * train).sum(
            0
        ) + penalty @ candidate**2 / 2

    current = loss(coefficients)
    for _ in range(NEWTON_STEPS):
        risk = (x @ coefficients).sigmoid()
        gradient = x.T @ ((risk - y[:, None]) * train) + penalty[:, None] * coefficients
        curvature = _grams(x, (risk * (1 - risk)).mean(1), train) + penalty.diag()
        step = torch.linalg.solve(curvature, gradient.T).T
        for _ in range(20):
            reached = loss(coefficients - step)
            overshot = reached > current + 1e-9
            if not overshot.any():
                break
            step = torch.where(overshot, step / 2, step)
        coefficients, gain, current = coefficients - step, (current - reached).max(), reached
        if gain < TOLERANCE * len(y) ** 0.5:
            break
    return coefficients


def with_intercept(x: torch.Tensor) -> torch.Tensor:
    return torch.cat([x.new_ones(len(x), 1), x], 1)


def fit_index(x: torch.Tensor, y: torch.Tensor, binary: bool, penalty: float = 1.0) -> torch.Tensor:
    """Slopes of one lightly penalised regression on all rows: log odds ratios if `binary`."""
    penalties = x.new_full((1, x.shape[1] + 1), penalty)
    penalties[0, 0] = 1e-6
    everyone = torch.ones(len(x), 1, dtype=torch.bool, device=x.device)
    return ridge_path(with_intercept(x), y, everyone, penalties, binary)[0, 1:, 0]
