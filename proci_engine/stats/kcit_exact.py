"""The kernel conditional independence test of Zhang, Peters, Janzing and Schölkopf (2011)."""

import torch
from scipy.special import gammaincc

from proci_engine.runtime.errors import InputError
from proci_engine.runtime.seeds import Random
from proci_engine.stats.features import standardise

RIDGE = 1e-3
JITTER = 1e-14  # for each row
NEGLIGIBLE_EIGENVALUE = 1e-5  # as a share of the largest
TINY = 1e-12  # products of smaller numbers become denormal in single precision, which is very slow
MAX_ROWS = 20_000
STRIPS = 8  # by which a triangular or symmetric matrix is worked on, to skip its idle half
PROBES, PROBING_STEPS, POWER_STEPS = 16, 10, 4


def exact_test(y: torch.Tensor, t: torch.Tensor, z: torch.Tensor) -> tuple[float, float]:
    """The statistic and p-value. The gamma null needs only the trace and norm of an elementwise product."""
    rows = len(z)
    if rows > MAX_ROWS:
        raise InputError(f"The exact test takes at most {MAX_ROWS:,} rows, not {rows:,}. Use method='auto'.")
    y, t, z = standardise(y), standardise(t), standardise(z)
    width = 1.2 if rows < 200 else 0.7 if rows < 1200 else 0.4
    precision = 1 / (width**2 * z.shape[1])
    given = _kernel_root(z, precision, RIDGE)

    y_kernel = _residual_kernel(_kernel_root(torch.cat([y, z / 2], 1), precision, JITTER * rows), given)
    if t.shape[1] == 1 and len(t.unique()) == 2:
        # The kernel of a two-valued t has rank one, and its scale cancels in the p-value.
        residual = RIDGE * _solve(given, t.float())
        t_kernel, left_out = residual * residual.T, 0.0
    else:
        t_kernel = _residual_kernel(_kernel_root(t, precision, JITTER * rows), given)
        left_out = _negligible_trace(t_kernel, y_kernel.diagonal())
    left_out += _negligible_trace(y_kernel, t_kernel.diagonal())
    product = y_kernel.mul_(t_kernel)
    statistic, mean = float(product.sum(1).double().sum()), float(product.diagonal().double().sum()) - left_out
    variance = 2 * float(product.norm(dim=1).double().square().sum())
    return statistic, float(gammaincc(mean**2 / variance, max(statistic, 0) * mean / variance))


def _kernel_root(x: torch.Tensor, precision: float, ridge: float) -> torch.Tensor:
    """The Cholesky factor of the centred kernel. Only this step needs double precision."""
    halves = x.square().sum(1) / 2
    kernel = (x @ x.T).sub_(halves).sub_(halves[:, None]).mul_(precision).exp_()
    means = kernel.mean(0)
    kernel.sub_(means).sub_(means[:, None] - means.mean()).diagonal().add_(ridge)
    return torch.nn.functional.hardshrink(torch.linalg.cholesky(kernel).float(), TINY)


def _solve(root: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    halfway = torch.linalg.solve_triangular(root, values, upper=False)
    return torch.linalg.solve_triangular(root.mT, halfway, upper=True)


def _residual_kernel(root: torch.Tensor, given: torch.Tensor) -> torch.Tensor:
    """What the kernel ridge regression on z leaves of the kernel with this factor, which is overwritten."""
    size = -(-len(root) // STRIPS)
    for start in range(0, len(root), size):
        strip = root[start:, start : start + size]
        strip.copy_(torch.linalg.solve_triangular(given[start:, start:], strip, upper=False))
    root = torch.linalg.solve_triangular(given.mT, root, upper=True).mul_(RIDGE)
    root, kernel = torch.nn.functional.hardshrink(root, TINY), torch.empty_like(root)
    for start in range(0, len(root), size):
        strip = root[start:] @ root[start : start + size].T
        kernel[start:, start : start + size], kernel[start : start + size, start:] = strip, strip.T
    return kernel


def _negligible_trace(kernel: torch.Tensor, weights: torch.Tensor) -> float:
    """The published code leaves the smallest eigenvalues out of the null's mean, which moves p in its fourth digit.

    Finding them all would take longer than the rest of the test. A few probes, by inverse iteration, are ample.
    """
    probes = Random(0, "small eigenvalues").normal(len(kernel), PROBES).sign().float() * weights.sqrt()[:, None]
    leading = probes
    for _ in range(POWER_STEPS):
        leading = torch.linalg.qr(kernel @ leading).Q
    threshold = NEGLIGIBLE_EIGENVALUE * torch.linalg.eigvalsh(leading.T @ (kernel @ leading))[-1]
    shifted = kernel.clone()
    shifted.diagonal().add_(threshold)
    root, blocks = torch.linalg.cholesky(shifted), [probes]
    for _ in range(PROBING_STEPS):
        blocks.append(threshold * _solve(root, blocks[-1]))
    basis = torch.linalg.qr(torch.cat(blocks[1:], 1)).Q
    values, vectors = torch.linalg.eigh((basis.T @ (kernel @ basis)).double())
    masses = (vectors.T @ (basis.T @ probes).double()).square().mean(1)
    return float((values * masses)[values <= threshold].sum())
