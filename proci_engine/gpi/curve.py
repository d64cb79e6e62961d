"""The mean outcome if everyone had the same dose, for each dose: Kennedy and others' (2017) doubly robust curve."""

from dataclasses import dataclass

import torch

from proci_engine.data.sample import Sample
from proci_engine.gpi.deconfounder import Deconfounder, treatment_terms
from proci_engine.gpi.dose_models import fit_dose_models
from proci_engine.gpi.doubt import leak_variance, learning_variance, rebalanced
from proci_engine.gpi.effect import with_deconfounder
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random
from proci_engine.stats.intervals import LEVEL, NORMAL_MARGIN, by_cluster, margin
from proci_engine.stats.smoothing import best_width, grid_over, local_weights, quantiles

POINTS, REPORTED = 41, (0.05, 0.95)
LEAST_CAP, CAP_SHARE = 10.0, 0.5  # of the square root of the number of rows
MOST_TOLD = 0.95
BAND_DRAWS = 4_000


@dataclass(frozen=True)
class Curve:
    sample: Sample
    deconfounder: Deconfounder | None
    doses: torch.Tensor
    means: torch.Tensor
    margins: torch.Tensor  # of the 95% interval at each dose
    band: torch.Tensor  # the wider margins that hold the whole curve at once
    raw: torch.Tensor  # the outcome smoothed in the same way, with no adjustment
    step: tuple[float, float]  # a low and a high dose, between which the headline effect lies
    step_weights: torch.Tensor  # whose sum with any column is its smoothed change over that step
    estimate: float
    margin: float
    capped: int
    effective: int  # how many equally weighted rows the weights leave
    told: float
    residuals: torch.Tensor

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.deconfounder.warnings if self.deconfounder else ()

    @property
    def low(self) -> float:
        return self.estimate - self.margin

    @property
    def high(self) -> float:
        return self.estimate + self.margin


def fit_curve(sample: Sample, found: Deconfounder | None, seed: int, progress: Progress) -> Curve:
    wider, t = with_deconfounder(sample, found) if found else sample, sample.t
    ends = quantiles(t, *REPORTED)
    if len(t[(t >= ends[0]) & (t <= ends[1])].unique()) < 4:
        raise InputError("Nearly all rows have one of three doses, too few for a curve. Compare two arms instead.")
    models = fit_dose_models(wider, seed, progress)
    if models.told > MOST_TOLD:
        raise InputError(
            "What is adjusted for all but determines the dose, so no two doses have comparable rows. "
            "Leave out any covariate that records the dose itself, or bring rows that overlap."
        )
    cap = max(LEAST_CAP, CAP_SHARE * len(t) ** 0.5)
    ratio, residuals, typical = models.ratio.clamp(max=cap), sample.y - models.expected, models.row_terms.mean(0)
    pseudo = residuals * ratio + models.dose_terms @ typical

    step = quantiles(t, 0.25, 0.75)
    step = step if step[0] < step[1] else ends
    doses, width = torch.cat([grid_over(ends, POINTS), step]), best_width(t, pseudo, *ends.tolist())
    # A quadratic at the line's best width takes out the line's smoothing bias, which its interval would not cover.
    weights = local_weights(t, doses, width, degree=2)[0]
    weights = torch.cat([weights[:POINTS], weights[POINTS:].diff(dim=0)])
    inverted, doubts = weights * ratio, t.new_zeros(len(weights))
    if found:
        even = inverted.mean(1, keepdim=True)
        finer = rebalanced(found, inverted, even, torch.ones_like(t, dtype=torch.bool), treatment_terms(t))
        pairs = zip(inverted - even, finer - even, strict=True)
        doubts += t.new_tensor([leak_variance(found, was) + learning_variance(found, now) for was, now in pairs])
        inverted, doubts = finer, doubts * sample.y.var()
    means = inverted @ residuals + weights @ models.dose_terms @ typical
    if found and found.entangled:  # all of the curve's rise and fall could be confounding
        doubts += torch.cat([means[:POINTS] - means[:POINTS].mean(), means[POINTS:]]).square()
    averaging = (models.row_terms - typical) @ (weights @ models.dose_terms).T / len(t)
    influence = inverted.T * residuals[:, None] + averaging
    margins = t.new_tensor(
        [margin(column, sample.clusters, float(doubt)) for column, doubt in zip(influence.T, doubts, strict=True)]
    )
    widening = _band_widening(by_cluster(influence[:, :POINTS], sample.clusters), Random(seed, "band"))
    return Curve(
        sample=wider,
        deconfounder=found,
        doses=doses[:POINTS],
        means=means[:POINTS].clamp(0, 1) if sample.binary else means[:POINTS],
        margins=margins[:POINTS],
        band=margins[:POINTS] * widening,
        raw=weights[:POINTS] @ sample.y,
        step=(float(step[0]), float(step[1])),
        step_weights=weights[-1].clone(),
        estimate=float(means[-1]),
        margin=float(margins[-1]),
        capped=int((models.ratio > cap).sum()),
        effective=round(float(ratio.sum().square() / ratio.square().sum())),
        told=max(models.told, 0.0),
        residuals=residuals,
    )


def _band_widening(influence: torch.Tensor, random: Random) -> float:
    """From draws of the curve's error: how far its worst point strays, against one point's margin."""
    unit = torch.nn.functional.normalize(influence, dim=0, eps=1e-300)
    sizes, directions = torch.linalg.eigh(unit.T @ unit)
    errors = random.normal(BAND_DRAWS, len(sizes)) @ (directions * sizes.clamp(min=0).sqrt()) @ directions.T
    return max(float(errors.abs().amax(1).quantile(LEVEL)) / NORMAL_MARGIN, 1.0)
