"""The ordinal Bradley-Terry model, in which one network gives every item its strength. Many copies train at once."""

from dataclasses import dataclass, fields

import torch
from torch.nn.functional import logsigmoid, silu, softplus

from proci_engine.gpi.contests import Contests
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random

HIDDEN, DROPOUT = 32, 0.1
STEPS, LEARNING_RATE = 160, 0.08
CURVED_DECAY = 4  # times that of the straight part
LEAST_CURVED_DECAY, HEAD_DECAY = 10.0, 1.0


@dataclass(frozen=True)
class PairNetworks:
    """Every field has a row for each member."""

    straight: torch.Tensor  # features
    curved: torch.Tensor  # features by hidden
    categories: torch.Tensor  # categories by hidden
    head: torch.Tensor  # hidden
    cuts: torch.Tensor  # the first threshold, and what gives the width of a tie

    @classmethod
    def fresh(cls, members: int, features: int, categories: int, random: Random) -> "PairNetworks":
        """All start alike, so that they differ only by their data."""
        curved = random.normal(features, HIDDEN) / (10 * max(features, 1) ** 0.5)
        head = curved.new_tensor([1.0, -1.0]).repeat(HIDDEN // 2) / HIDDEN**0.5
        parts = (curved.new_zeros(features), curved, curved.new_zeros(categories, HIDDEN), head, head.new_zeros(2))
        return cls(*(part.float().expand(members, *part.shape).clone().requires_grad_() for part in parts))

    def strengths(self, x: torch.Tensor, category: torch.Tensor, kept: torch.Tensor | float = 1.0) -> torch.Tensor:
        hidden = silu(x @ self.curved + self.categories[:, category]) * kept
        return self.straight @ x.T + (hidden @ self.head[..., None])[..., 0]

    def unit_effects(self, x: torch.Tensor) -> torch.Tensor:
        """Members by categories by hidden units: each unit's mean part in the strength, had all items the category."""
        content = x @ self.curved
        means = [silu(content + each[:, None]).mean(1) for each in self.categories.unbind(1)]
        return torch.stack(means, 1) * self.head[:, None]

    def _thresholds(self, strengths: torch.Tensor, contests: Contests) -> tuple[torch.Tensor, torch.Tensor]:
        """The log odds that the first item wins, and how much larger they are for a win or a tie."""
        lower = self.cuts[:, :1] + strengths[:, contests.first] - strengths[:, contests.second]
        return lower, softplus(self.cuts[:, 1:]) * (contests.verdict == 1).any()

    def expected(self, strengths: torch.Tensor, contests: Contests) -> torch.Tensor:
        lower, tie = self._thresholds(strengths, contests)
        return 2 - lower.sigmoid() - (lower + tie).sigmoid()

    def misfit(self, strengths: torch.Tensor, contests: Contests) -> torch.Tensor:
        """Members by comparisons: the negative log likelihood."""
        (lower, tie), verdict = self._thresholds(strengths, contests), contests.verdict
        tied = (verdict == 1).nonzero()[:, 0]
        # A tie's chance is the difference of two logistics, which factors into three terms.
        outer = logsigmoid(torch.where(verdict == 0, lower, (lower + tie) * (3 - 2 * verdict)))
        return -outer.index_add(1, tied, logsigmoid(-lower[:, tied]) + (-(-tie.clamp(min=1e-6)).expm1()).log())


def dropout_masks(random: Random, *shape: int) -> torch.Tensor:
    return (random.uniform(*shape, HIDDEN) > DROPOUT).float() / (1 - DROPOUT)


def train_pairs(
    x: torch.Tensor, contests: Contests, weights: torch.Tensor, decays: torch.Tensor, seed: int, progress: Progress
) -> PairNetworks:
    """`weights` is members by comparisons, and `decays` is members by features."""
    random = Random(seed, "pair network")
    networks = PairNetworks.fresh(len(weights), x.shape[1], len(contests.categories), random)
    parameters = [getattr(networks, field.name) for field in fields(networks)]
    curved_decays = (CURVED_DECAY * decays).clamp(min=LEAST_CURVED_DECAY)
    optimiser = torch.optim.Adam(parameters, LEARNING_RATE, betas=(0.8, 0.99))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    with torch.enable_grad():
        for _ in range(STEPS):
            progress.check()
            strengths = networks.strengths(x, contests.category, dropout_masks(random, len(x)))
            sizes = networks.straight.square() * decays + networks.curved.square().sum(2) * curved_decays
            penalty = sizes.sum() + HEAD_DECAY * (
                networks.head.square().sum() + networks.categories.square().sum() / 10
            )
            optimiser.zero_grad()
            ((networks.misfit(strengths, contests) * weights).sum() + penalty / 2).backward()
            optimiser.step()
            schedule.step()
    return PairNetworks(*(each.detach() for each in parameters))
