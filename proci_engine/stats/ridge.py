"""Ridge and logistic ridge regression for all folds at once."""

from dataclasses import dataclass

import torch

NEWTON_STEPS = 30
TOLERANCE = 1e-4
RELEVANCE_STEPS = 6
SWITCHED_OFF = 1e9
HOPELESS = 10  # times the curvature: a feature penalised so hard keeps under a tenth of its slope
STALE_DRIFT = 0.5  # in log odds
ROWS_AT_ONCE = 10_000  # so many stay in the processor's cache, and can be summed in single precision
SINGLE_PRECISION_ROWS = 40_000


def design_precision(rows: int) -> torch.dtype:
    return torch.float32 if rows >= SINGLE_PRECISION_ROWS else torch.float64


@dataclass(frozen=True)
class RidgeFit:
    coefficients: torch.Tensor  # features by folds, the intercept first
    grams: torch.Tensor  # folds by features by features: the loss's curvature, without the penalty
    curved_at: torch.Tensor | None = None  # each row's log odds when a logistic fit's curvature was taken


def ridge(
    x: torch.Tensor,
    y: torch.Tensor,
    train: torch.Tensor,
    penalty: torch.Tensor,
    binary: bool,
    start: RidgeFit | None = None,
    first: torch.Tensor | None = None,
) -> RidgeFit:
    """`x` starts with a column of ones; `train` is a mask of rows by folds; `penalty` is features by folds.

    `start` is a fit of the same data under another penalty, which saves most of the work. Without one, `first`
    may be a guess at the coefficients.
    """
    weights = train.to(y.dtype)
    if not binary:
        grams = start.grams if start else _grams(x, torch.ones_like(y), train)
        return RidgeFit(_times(_inverse(grams, penalty.T), _moments(x, weights * y[:, None])), grams)
    coefficients = y.new_zeros(x.shape[1], train.shape[1])
    coefficients[0] = ((y @ weights + 0.5) / (weights.sum(0) + 1)).logit()
    return _newton(x, y, train, penalty, start or RidgeFit(coefficients if first is None else first, x[:0]))


def relevance_penalty(fit: RidgeFit, penalty: torch.Tensor, groups: torch.Tensor, price: torch.Tensor) -> torch.Tensor:
    """Each fold's own penalty for each group of features, by MacKay's evidence updates on the fit's quadratic loss.

    One penalty for all would flatten the few real curves along with the many idle ones. A lone feature
    survives if it lowers the sum of squares, or the deviance, by more than its `price`. Penalties only rise.
    """
    least = penalty = penalty.T
    hopeless = HOPELESS * fit.grams.diagonal(dim1=1, dim2=2).amax(1, keepdim=True)
    moments = (fit.grams + penalty.diag_embed()) @ fit.coefficients.T[..., None]
    together = (groups[:, None] == groups).to(penalty.dtype)
    for _ in range(RELEVANCE_STEPS):
        inverse = _inverse(fit.grams, penalty)
        freedom = (1 - penalty * inverse.diagonal(dim1=1, dim2=2)).clamp(min=1e-12) @ together
        size = (inverse @ moments)[..., 0].square() @ together
        penalty = torch.maximum(price * freedom / size.clamp(min=1e-300), least)
        penalty = penalty.masked_fill(penalty > hopeless.clamp(min=HOPELESS), SWITCHED_OFF)
    return penalty.T


def _inverse(grams: torch.Tensor, penalty: torch.Tensor) -> torch.Tensor:
    """Of each fold's penalised curvature. Features that a fold has switched off cost nothing, and get zeros."""
    live = penalty < SWITCHED_OFF
    kept = penalty.argsort(dim=1, stable=True)[:, : int(live.sum(1).max())]
    block = (torch.arange(len(kept), device=kept.device)[:, None, None], kept[:, :, None], kept[:, None, :])
    inverse = torch.zeros_like(grams).index_put_(
        block, torch.linalg.inv(grams[block] + penalty.gather(1, kept).diag_embed())
    )
    return inverse.mul_(live[:, :, None] & live[:, None, :])


def _times(matrices: torch.Tensor, columns: torch.Tensor) -> torch.Tensor:
    return (matrices @ columns.T[..., None])[..., 0].T


def _grams(x: torch.Tensor, weights: torch.Tensor, train: torch.Tensor) -> torch.Tensor:
    """Each fold's X'WX, as the whole less its held-out part: one pass over the rows instead of one a fold."""
    parts = weights.new_zeros(train.shape[1] + 1, x.shape[1], x.shape[1])
    for piece, roots, mask in zip(*(each.split(ROWS_AT_ONCE) for each in (x, weights.sqrt(), train)), strict=True):
        weighted = piece * roots[:, None]
        for part, rows in zip(parts, (*~mask.T, mask.all(1)), strict=True):
            held = weighted if rows.all() else weighted[rows]
            part.addmm_(held.T, held)
    return parts.sum(0) - parts[:-1]


def predict(x: torch.Tensor, coefficients: torch.Tensor) -> torch.Tensor:
    return (coefficients.T.to(x.dtype) @ x.T).T.to(coefficients.dtype)


def _moments(x: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    pieces = zip(x.split(ROWS_AT_ONCE), values.T.to(x.dtype).contiguous().split(ROWS_AT_ONCE, 1), strict=True)
    return torch.stack([own @ piece for piece, own in pieces]).sum(0, dtype=values.dtype).T


def _newton(
    x: torch.Tensor,
    y: torch.Tensor,
    train: torch.Tensor,
    penalty: torch.Tensor,
    start: RidgeFit,
    offset: torch.Tensor | float = 0.0,
) -> RidgeFit:
    """The folds share their curvature weights, renewed only when stale. Each still finds its own optimum."""

    def loss(candidate: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        logits = predict(x, candidate) + offset
        misfit = (torch.nn.functional.softplus(logits) - y[:, None] * logits) * train
        return misfit.sum(0) + (penalty * candidate**2).sum(0) / 2, logits

    coefficients, grams, curved_at, inverse = (
        start.coefficients * (penalty < SWITCHED_OFF),
        start.grams,
        start.curved_at,
        None,
    )
    current, logits = loss(coefficients)
    for _ in range(NEWTON_STEPS):
        risk = logits.sigmoid()
        if curved_at is None or (logits.mean(1) - curved_at).square().mean() > STALE_DRIFT**2:
            grams, curved_at, inverse = _grams(x, (risk * (1 - risk)).mean(1), train), logits.mean(1), None
        inverse = _inverse(grams, penalty.T) if inverse is None else inverse
        step = _times(inverse, _moments(x, (risk - y[:, None]) * train) + penalty * coefficients)
        for _ in range(20):
            reached, logits = loss(coefficients - step)
            overshot = reached > current + (1e-9 if x.dtype == y.dtype else 1e-7 * len(y))  # beyond rounding
            if not overshot.any():
                break
            step, curved_at = torch.where(overshot, step / 2, step), None
        coefficients, gain, current = coefficients - step, (current - reached).max(), reached
        if gain < TOLERANCE * len(y) ** 0.5:
            break
    return RidgeFit(coefficients, grams, curved_at)


def with_intercept(x: torch.Tensor) -> torch.Tensor:
    return torch.cat([x.new_ones(len(x), 1), x], 1)


def _fit_all(x: torch.Tensor, y: torch.Tensor, binary: bool, penalty: float) -> tuple[RidgeFit, torch.Tensor]:
    penalties = x.new_full((x.shape[1] + 1, 1), penalty)
    penalties[0, 0] = 1e-6
    everyone = torch.ones(len(x), 1, dtype=torch.bool, device=x.device)
    return ridge(with_intercept(x), y, everyone, penalties, binary), penalties


def fit_index(x: torch.Tensor, y: torch.Tensor, binary: bool, penalty: float = 1.0) -> torch.Tensor:
    """Slopes of one lightly penalised regression on all rows: log odds ratios if `binary`."""
    return _fit_all(x, y, binary, penalty)[0].coefficients[1:, 0]


def refine_chances(
    design: torch.Tensor, y: torch.Tensor, known: torch.Tensor, chances: torch.Tensor, penalty: float
) -> torch.Tensor:
    """The chances, corrected by a logistic regression on the `known` rows. It is shrunk towards no correction."""
    offset, zeros = chances.logit()[:, None], y.new_zeros(design.shape[1], 1)
    x = design if known.all() else design[known]
    fit = _newton(x, y[known], known[known, None], zeros + penalty, RidgeFit(zeros, x[:0]), offset[known])
    return (offset + predict(design, fit.coefficients))[:, 0].sigmoid()


def first_slope(x: torch.Tensor, y: torch.Tensor, binary: bool) -> tuple[float, float]:
    """The first column's slope given the others, and its standard error."""
    fit, penalties = _fit_all(x, y, binary, 0.1)
    design = with_intercept(x)
    fitted = design @ fit.coefficients[:, 0]
    weights = fitted.sigmoid() * (-fitted).sigmoid() if binary else torch.ones_like(y)
    noise = 1.0 if binary else (y - fitted).square().mean()
    variance = torch.linalg.inv((design.T * weights) @ design + penalties[:, 0].diag())[1, 1] * noise
    return float(fit.coefficients[1, 0]), float(variance.sqrt())
