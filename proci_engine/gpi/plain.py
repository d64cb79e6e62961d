"""The plain comparisons that a GPI estimate is set beside."""

from dataclasses import dataclass

import torch

from proci_engine.data.sample import Sample
from proci_engine.gpi.deconfounder import treatment_terms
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


def plain_comparisons(sample: Sample, step: torch.Tensor | None = None) -> dict[str, Interval]:
    """Least squares, without and with the covariates. A dose is a spline, whose change the weights `step` take."""
    terms, found = treatment_terms(sample.t), {}
    if step is None:
        step = sample.t / sample.t.sum() - (1 - sample.t) / (1 - sample.t).sum()
    for name, x in {RAW: sample.x[:, :0], **({REGRESSION: sample.x} if sample.features else {})}.items():
        weights = step @ terms @ torch.linalg.pinv(unexplained(terms, x), 1e-8)
        errors = unexplained(sample.y, torch.cat([terms, x], 1))
        spent = len(errors) / max(len(errors) - x.shape[1] - terms.shape[1], 1)
        half_width = margin(weights * errors * spent**0.5, sample.clusters, 0.0)
        found[name] = Interval.around(float(weights @ sample.y), half_width)
    return found
