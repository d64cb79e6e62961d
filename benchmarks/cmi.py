"""CMI against closed forms at 3,000 rows, over many seeds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.stats import entropy

from proci_engine import cmi

ROWS, SEEDS = 3000, 20


def cases(seed: int) -> Iterator[tuple[str, Any, Any, Any, float]]:
    random = np.random.default_rng(1000 + seed)
    z, (one, other) = random.normal(size=(ROWS, 3)), random.normal(size=(2, ROWS))
    for rho in (0.0, 0.3, 0.7):
        v = z[:, 0] - z[:, 1] + rho * one + np.sqrt(1 - rho**2) * other
        yield f"Gaussian, partial correlation {rho}", z.sum(1) + one, v, z, -np.log(1 - rho**2) / 2
    for flip in (0.1, 0.3, 0.5):
        u, given, noise = random.random((3, ROWS)) < np.array([[0.5], [0.5], [flip]])
        yield f"Exclusive or, flipped {flip}", u, u ^ given ^ noise, given, np.log(2) - entropy([flip, 1 - flip])
    level, shares = random.integers(3, size=ROWS), [0.7, 0.2, 0.1]
    yield "Three categories", level, (level + random.choice(3, ROWS, p=shares)) % 3, z, np.log(3) - entropy(shares)


def main() -> None:
    errors: dict[str, list[float]] = {}
    for seed in range(SEEDS):
        for label, u, v, z, truth in cases(seed):
            errors.setdefault(label, []).append(cmi(u, v, z, seed) - truth)
    for label, each in errors.items():
        within = sum(abs(error) <= 0.03 for error in each)
        print(f"{label}: mean error {np.mean(each):+.4f}, largest {np.abs(each).max():.4f}, {within} within 0.03")


if __name__ == "__main__":
    main()
