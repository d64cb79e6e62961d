"""The list of families, by the name under which each is saved."""

from typing import Annotated

from pydantic import Field

from proci_engine.confounders.families.continuous import Beta, LogNormal, Normal
from proci_engine.confounders.families.discrete import Bernoulli, Categorical, Ordinal, Poisson

__all__ = ["EXAMPLES", "Bernoulli", "Beta", "Categorical", "Distribution", "LogNormal", "Normal", "Ordinal", "Poisson"]

Distribution = Annotated[
    Normal | Bernoulli | Categorical | Ordinal | LogNormal | Poisson | Beta, Field(discriminator="family")
]
# One of each, to start from when a confounder changes its family.
EXAMPLES: tuple[Distribution, ...] = (
    Bernoulli(),
    Normal(),
    Categorical(levels=("low", "middle", "high"), shares=(1, 1, 1)),
    Ordinal(),
    LogNormal(),
    Poisson(),
    Beta(),
)
