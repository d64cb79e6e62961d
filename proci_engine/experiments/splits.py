"""Fitting on the training rows of a split, and scoring in and out of sample."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import torch

from proci_engine.confounders.baseline import fit_baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.imputer import IMPUTATIONS, as_features
from proci_engine.confounders.posterior import impute, impute_from_covariates
from proci_engine.estimators.problem import Problem
from proci_engine.experiments.datasets import Dataset
from proci_engine.experiments.imputing import Columns
from proci_engine.experiments.setup import Setup
from proci_engine.runtime.device import to_numpy
from proci_engine.runtime.seeds import Random

Measurement = dict[str, Any]
IN_SAMPLE, OUT_OF_SAMPLE = "in sample", "out of sample"


@dataclass(frozen=True)
class Split:
    setup: Setup
    dataset: Dataset
    seed: int
    known: torch.Tensor  # training and validation rows: "in sample"
    validation: torch.Tensor

    @classmethod
    def draw(cls, setup: Setup, dataset: Dataset, seed: int) -> "Split":
        place, (training, validation) = Random(seed, "split").stratified(len(dataset.sample)), dataset.shares
        known = place < training + validation
        return cls(setup, dataset, seed, known, known & (place >= training))

    def problem(self, columns: Columns | None = None) -> Problem:
        """The test rows' treatment and outcome are erased. With blind columns they follow once more, at the end."""
        sample, rows = self.dataset.sample, self.dataset.sample.everyone
        imputed = columns.seen if columns else {}
        if columns and columns.blind:
            rows = torch.cat([rows, rows[~self.known]])
            imputed = {
                name: torch.cat([each, columns.blind[name][:, ~self.known]], 1) for name, each in imputed.items()
            }
        known, taken = self.known[rows], sample.subset(rows)
        return Problem(
            replace(taken, t=taken.t * known, y=taken.y * known),
            known,
            self.validation[rows],
            self.seed,
            self.setup.grid,
            as_features(columns.confounders, imputed) if columns else None,
        )

    def scores(self, effects: torch.Tensor, blind: bool = False) -> Iterator[Measurement]:
        count = len(self.known)
        tested = effects[count:] if blind else effects[:count][~self.known]
        for rows, own, where in (
            (self.known, effects[:count][self.known], IN_SAMPLE),
            (~self.known, tested, OUT_OF_SAMPLE),
        ):
            for metric, value in self.dataset.score(self.dataset.frame[to_numpy(rows)], to_numpy(own)).items():
                yield {"metric": f"{metric}, {where}", "value": value}

    def elicited(self, confounders: list[Confounder]) -> Columns:
        """The known rows are imputed from (x, t, y), by a fit that never saw the others; those from x alone."""
        sample = self.dataset.sample
        baseline = fit_baseline(sample.subset(sample.everyone[self.known]), self.seed, self.setup.progress)
        values = impute_from_covariates(sample, confounders, IMPUTATIONS, self.seed)
        for name, draws in impute(baseline, confounders, IMPUTATIONS, baseline.sample.everyone).items():
            values[name][:, self.known] = draws
        return Columns(confounders, values)
