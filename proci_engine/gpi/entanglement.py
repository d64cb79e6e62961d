"""Whether a treatment is so bound up with the content that no comparison of like with like is left."""

import torch

from proci_engine.data.sample import Sample
from proci_engine.runtime.seeds import Random
from proci_engine.stats.components import components, likeliest_prior, shrunken_slopes, unexplained
from proci_engine.stats.crossfit import make_folds
from proci_engine.stats.features import standardise
from proci_engine.stats.intervals import by_cluster

MOST_OF_AN_ARM, MOST_OF_A_DOSE = 0.7, 0.9  # of its variance, that the content may predict
READ_COMPONENTS = 128
MATTERS = 3.5  # standard errors


def is_entangled(vectors: torch.Tensor, sample: Sample, holds_treatment: bool, seed: int) -> bool:
    """A confounder that gives the treatment away has too few exceptions to learn its own effect from.

    Content that holds the treatment is meant to give it away, and is in doubt only if the exceptions say so.
    """
    t, dose = standardise(sample.t[:, None])[:, 0], len(sample.t.unique()) > 2
    if dose and holds_treatment:
        return False
    nothing, random = sample.x[:, :0], Random(seed, "entanglement")
    parts, fold_of = (
        components(vectors, nothing, random, READ_COMPONENTS),
        make_folds(sample.t, sample.clusters, random),
    )
    by_fold = shrunken_slopes(
        parts.scores, nothing, t, fold_of[:, None] != fold_of.unique(), likeliest_prior(parts.within, t)
    )
    read = by_fold[1].gather(1, fold_of[:, None])[:, 0]
    if 1 - (t - read).square().mean() <= (MOST_OF_A_DOSE if dose else MOST_OF_AN_ARM):
        return False
    return not holds_treatment or _looks_matter((2 * read > t.min() + t.max()).double(), sample)


def _looks_matter(looks_treated: torch.Tensor, sample: Sample) -> bool:
    """Whether the few rows that look like the other arm differ from their own by over half the gap between the arms."""
    own, y = unexplained(torch.stack([looks_treated, sample.y], 1), torch.cat([sample.t[:, None], sample.x], 1)).T
    if (size := own.square().sum()) < 0.5:
        return False
    variance = size * y.var()
    if sample.clusters is not None:
        variance = variance.maximum(by_cluster(own * y - (own * y).mean(), sample.clusters).square().sum())
    open_t = unexplained(sample.t, sample.x)
    gap = open_t @ sample.y / open_t.square().sum()
    return bool(own @ y / size / gap > 0.5 and (own @ y).square() > MATTERS**2 * variance)
