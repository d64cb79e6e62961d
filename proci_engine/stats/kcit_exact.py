"""The kernel conditional independence test of Zhang, Peters, Janzing and Schölkopf (2011)."""

import torch
from scipy.special import gammaincc

from proci_engine.runtime.errors import InputError
from proci_engine.stats.features import standardise

RIDGE = 1e-3
NEGLIGIBLE_EIGENVALUE = 1e-5  # as a share of the largest
MAX_ROWS = 20_000


def exact_test(y: torch.Tensor, t: torch.Tensor, z: torch.Tensor) -> tuple[float, float]:
    """The statistic and p-value. The gamma null needs only the trace and norm of an elementwise product."""
    rows = len(z)
    if rows > MAX_ROWS:
        raise InputError(f"The exact test takes at most {MAX_ROWS:,} rows, not {rows:,}. Use method='auto'.")
    y, t, z = standardise(y), standardise(t), standardise(z)
    width = 1.2 if rows < 200 else 0.7 if rows < 1200 else 0.4
    precision = 1 / (width**2 * z.shape[1])

    regularised = _centred_kernel(z, precision)
    regularised.diagonal().add_(RIDGE)
    residualiser = torch.cholesky_inverse(torch.linalg.cholesky(regularised)).mul_(RIDGE)
    del regularised

    y_kernel = residualiser @ _centred_kernel(torch.cat([y, z / 2], 1), precision) @ residualiser
    if t.shape[1] == 1 and len(t.unique()) == 2:
        # The kernel of a two-valued t has rank one, and its scale cancels in the p-value.
        residual = residualiser @ t[:, 0]
        t_kernel = t_leading = torch.outer(residual, residual)
    else:
        t_kernel = residualiser @ _centred_kernel(t, precision) @ residualiser
        t_leading = _leading_part(t_kernel)
    statistic = float(y_kernel.flatten() @ t_kernel.flatten())
    product = _leading_part(y_kernel).mul_(t_leading)
    mean, variance = float(product.trace()), 2 * float(product.norm()) ** 2
    return statistic, float(gammaincc(mean**2 / variance, max(statistic, 0) * mean / variance))


def _leading_part(kernel: torch.Tensor) -> torch.Tensor:
    """The published null leaves out the smallest eigenvalues, which moves p in its fifth digit.

    Single precision is ample for so small a correction, and twice as fast.
    """
    values, vectors = torch.linalg.eigh((kernel / kernel.diagonal().max()).float())
    small = values <= NEGLIGIBLE_EIGENVALUE * values[-1]
    return kernel - ((vectors[:, small] * values[small]) @ vectors[:, small].T).double() * kernel.diagonal().max()


def _centred_kernel(x: torch.Tensor, precision: float) -> torch.Tensor:
    halves = x.square().sum(1) / 2
    kernel = (x @ x.T).sub_(halves).sub_(halves[:, None]).mul_(precision).exp_()
    means = kernel.mean(0)
    return kernel.sub_(means).sub_(means[:, None]).add_(means.mean())
