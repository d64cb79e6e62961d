"""The plain comparisons that a GPI estimate is set beside."""

from dataclasses import dataclass

import torch

from proci_engine.data.sample import Sample
from proci_engine.stats.components import unexplained
from proci_engine.stats.intervals import margin

RAW, REGRESSION = "No adjustment", "Regression on covariates"


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float

    @classmethod
    def around(cls, estimate: float, margin: float) -> "Interval":
        return cls(estimate, estimate - margin, estimate + margin)


def plain_comparisons(sample: Sample, step: float = 1.0) -> dict[str, Interval]:
    """Least squares, without and with the covariates, for a change of `step` in the treatment."""
    found = {}
    for name, x in {RAW: sample.x[:, :0], **({REGRESSION: sample.x} if sample.features else {})}.items():
        t, y = unexplained(torch.stack([sample.t, sample.y], 1), x).T
        weights = t / t.square().sum().clamp(min=1e-300)
        slope, spent = weights @ y, len(t) / max(len(t) - x.shape[1] - 1, 1)
        half_width = margin(weights * (y - slope * t) * spent**0.5, sample.clusters, 0.0)
        found[name] = Interval.around(step * float(slope), step * half_width)
    return found
