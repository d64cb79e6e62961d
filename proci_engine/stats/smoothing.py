"""Kernel densities and local polynomial regression in one variable."""

import torch

DENSITY_POINTS = 512
TUNING_ROWS, TUNING_POINTS, BANDWIDTHS = 5_000, 60, 14


def grid_over(values: torch.Tensor, points: int) -> torch.Tensor:
    return torch.linspace(float(values.min()), float(values.max()), points, dtype=values.dtype, device=values.device)


def quantiles(values: torch.Tensor, *levels: float) -> torch.Tensor:
    return values.sort().values[[round(level * (len(values) - 1)) for level in levels]]


def interpolate(at: torch.Tensor, grid: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    """Linearly along the first axis of `values`, on an even grid, and flat beyond its ends."""
    place = ((at - grid[0]) / (grid[1] - grid[0])).clamp(0, len(grid) - 1 - 1e-9)
    below = place.long()
    return values[below].lerp(values[below + 1], (place - below).view(*at.shape, *[1] * (values.ndim - 1)))


def density(values: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """A grid and the Gaussian kernel density on it, for standardised values."""
    width = 1.06 * len(values) ** -0.2
    grid = grid_over(values.new_tensor([-8.0, 8.0]), DENSITY_POINTS)
    counts = ((values.clamp(-8, 8) - grid[0]) / (grid[1] - grid[0])).round().long().bincount(minlength=len(grid))
    # Drawn in, so that smoothing does not widen the distribution.
    kernel = (-0.5 * (((1 + width**2) ** 0.5 * grid[:, None] - grid) / width).square()).exp()
    heights = kernel @ counts.double()
    return grid, heights / (heights.sum() * (grid[1] - grid[0]))


def local_weights(x: torch.Tensor, at: torch.Tensor, width: float, degree: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Points by rows: the weights whose sum with y is the fit there. Then the weight of a row at each point itself."""
    u = (x - at[:, None]) / width
    term, moments = (-0.5 * u.square()).exp(), []
    kernel = term
    for _ in range(2 * degree + 1):
        moments.append(term.sum(1))
        term = term * u
    gram = torch.stack(moments, 1).unfold(1, degree + 1, 1)
    first = torch.linalg.pinv(gram, 1e-12, hermitian=True)[:, 0]
    return kernel * sum(first[:, power, None] * u**power for power in range(degree + 1)), first[:, 0]


def best_width(x: torch.Tensor, y: torch.Tensor, low: float, high: float) -> float:
    """That of the local linear fit which best predicts left-out rows from `low` to `high`."""
    step = 1 + (len(x) - 1) // TUNING_ROWS
    order = x.argsort(stable=True)[::step]
    x, y, grid = x[order], y[order], grid_over(x.new_tensor([low, high]), TUNING_POINTS)
    inside = (x >= low) & (x <= high)

    def error(width: float) -> float:
        weights, own = local_weights(x, grid, width, 1)
        fitted, leverage = (interpolate(x[inside], grid, each) for each in (weights @ y, own))
        return float(((y[inside] - fitted) / (1 - leverage).clamp(min=0.01)).square().mean())

    # Doses often come in steps, and a window narrower than those holds nothing to fit a line to.
    levels = x[inside].unique()
    narrowest = max((high - low) / 40, float(levels.diff().max()) / 2)
    widths = (narrowest * ((high - low) / 2 / narrowest) ** (place / (BANDWIDTHS - 1)) for place in range(BANDWIDTHS))
    return max(min(widths, key=error) * step**-0.2, narrowest)
