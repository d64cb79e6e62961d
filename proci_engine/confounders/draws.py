"""Turning a belief's ranges into particular values."""

import itertools
from dataclasses import dataclass

import torch

from proci_engine.confounders.belief import Belief, Confounder
from proci_engine.confounders.families.base import Latent
from proci_engine.data.sample import Sample
from proci_engine.runtime.device import to_tensor
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.seeds import Random

DRAWS = 200
MOST_EXPLAINED_BY_LINKS = 0.9
ROWS_FOR_BASE_RATES = 400

# A quantile table has a row a draw. Its columns: base rate, links, then treatment and outcome for each contrast.
RATE, LINKS, STRENGTHS = 0, 1, 2


def spread_quantiles(confounder: Confounder, seed: int) -> torch.Tensor:
    """Mirrored in fours, so that ranges centred on no effect cancel instead of adding noise."""
    random = Random(seed, "strengths", confounder.name)
    contrasts = len(confounder.belief.strengths)
    base = torch.stack([random.stratified(DRAWS // 4) for _ in range(STRENGTHS + 2 * contrasts)], 1)
    flips = to_tensor([[0, 0, *pair * contrasts] for pair in itertools.product((0, 1), repeat=2)])
    return (flips[:, None] - base).abs().flatten(0, 1)[random.permutation(DRAWS)]


def corner_quantiles(belief: Belief) -> torch.Tensor:
    return to_tensor(list(itertools.product((0, 0.5, 1), *[(0, 1)] * (1 + 2 * len(belief.strengths)))))


def middle_quantiles(belief: Belief) -> torch.Tensor:
    return to_tensor([[0.5] * (STRENGTHS + 2 * len(belief.strengths))])


@dataclass(frozen=True)
class Drawn:
    belief: Belief
    latent: Latent
    treatment: torch.Tensor  # draws by contrasts
    outcome: torch.Tensor


def draw(belief: Belief, quantiles: torch.Tensor, sample: Sample, rows: torch.Tensor) -> Drawn:
    """The belief at each row of `quantiles`, for the given rows of the sample."""
    strengths = quantiles[:, STRENGTHS:].unflatten(1, (-1, 2))
    treatment = torch.stack([s.treatment.at(strengths[:, i, 0]) for i, s in enumerate(belief.strengths)], 1)
    outcome = torch.stack([s.outcome.at(strengths[:, i, 1]) for i, s in enumerate(belief.strengths)], 1)
    return Drawn(belief, _latent(belief, quantiles, sample, rows), treatment, outcome)


def _latent(belief: Belief, quantiles: torch.Tensor, sample: Sample, rows: torch.Tensor) -> Latent:
    if not belief.links:
        nothing = quantiles.new_zeros(len(quantiles), 1)
        return Latent(nothing.expand(-1, len(rows)), nothing + 1, quantiles[:, RATE], nothing)
    positions = {(feature.column, feature.level): i for i, feature in enumerate(sample.features)}
    for link in belief.links:
        if (link.column, link.level) not in positions:
            labels = ", ".join(feature.label for feature in sample.features[:12])
            raise InputError(f"A confounder is linked to '{link.column}', which is not in use. Choose from: {labels}.")
    linked = sample.x[:, [positions[link.column, link.level] for link in belief.links]]
    correlations = torch.stack([link.correlation.at(quantiles[:, LINKS]) for link in belief.links], 1)
    slopes = correlations @ torch.linalg.pinv(linked.T @ linked / len(linked), rtol=0.01, hermitian=True)
    explained = (slopes * correlations).sum(1, keepdim=True)
    slopes = slopes * (MOST_EXPLAINED_BY_LINKS / explained.clamp(min=MOST_EXPLAINED_BY_LINKS)).sqrt()
    everyone = linked[evenly_spaced((linked @ slopes.mean(0)).argsort(stable=True), ROWS_FOR_BASE_RATES)]
    spread = (1 - explained.clamp(max=MOST_EXPLAINED_BY_LINKS)).sqrt()
    return Latent(slopes @ linked[rows].T, spread, quantiles[:, RATE], slopes @ everyone.T)


def evenly_spaced(ordered: torch.Tensor, at_most: int) -> torch.Tensor:
    count = min(len(ordered), at_most)
    return ordered[(2 * torch.arange(count, device=ordered.device) + 1) * len(ordered) // (2 * count)]
