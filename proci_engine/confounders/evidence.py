"""A confounder that was scored from each row's text. Its values are evidence, so it is adjusted for as a covariate."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder, TextScores
from proci_engine.data.sample import Sample
from proci_engine.estimators.doubly_robust import doubly_robust
from proci_engine.estimators.nuisance import fit_nuisance
from proci_engine.runtime.device import to_tensor
from proci_engine.runtime.progress import Progress
from proci_engine.stats.features import standardise

FARTHEST = 4.0
SHOWN_TEXTS = 3


def score_column(sample: Sample, scores: TextScores) -> torch.Tensor:
    """Standardised. A row without a text gets the average."""
    places = sample.frame.index.get_indexer(np.array(scores.rows))
    values = standardise(to_tensor(scores.values)[:, None])[:, 0].clamp(-FARTHEST, FARTHEST)
    places = to_tensor(places).long()
    return torch.zeros_like(sample.y).index_put((places[places >= 0],), values[places >= 0])


def absorbing(baseline: Baseline, confounders: Sequence[Confounder]) -> tuple[Baseline, list[Confounder]]:
    """The fit with the scored confounders among the covariates, on the same folds and population; and the others."""
    scored = tuple(each.scores for each in sorted(confounders, key=lambda each: each.name) if each.scores)

    def refit() -> Baseline:
        sample, population = baseline.sample, baseline.population
        wider = replace(sample, x=torch.column_stack([sample.x, *(score_column(sample, each) for each in scored)]))
        nuisance = fit_nuisance(wider, baseline.seed, Progress(), known=population.known)
        return Baseline(sample, nuisance, doubly_robust(sample, nuisance, population), baseline.seed)

    stated = [each for each in confounders if not each.scores]
    return baseline.memo.get(("absorbing", scored), refit) if scored else baseline, stated


def extreme_texts(sample: Sample, scores: TextScores) -> tuple[list[str], list[str]]:
    """The highest-scoring, then the lowest."""
    order = np.array(scores.rows)[np.argsort(scores.values, kind="stable")]
    texts = list(sample.frame[str(sample.study.text)].reindex(order).dropna().unique())
    return texts[: -SHOWN_TEXTS - 1 : -1], texts[:SHOWN_TEXTS]
