"""The experiments that look at the model's answers themselves: Figure 3 and appendices E.2 and E.3."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
import torch
from sklearn.metrics import roc_auc_score

from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.imputer import IMPUTATIONS
from proci_engine.confounders.posterior import impute
from proci_engine.confounders.rows.topics import Topic
from proci_engine.diagnostics.information import InformationMeter
from proci_engine.experiments import datasets
from proci_engine.experiments.effects import ELICITED, ROWS
from proci_engine.experiments.imputing import RowRun, elicit
from proci_engine.experiments.setup import Findings, Setup
from proci_engine.experiments.splits import Measurement
from proci_engine.runtime.device import to_numpy

TEMPERATURES = (0.1, 0.3, 0.5, 0.7, 0.9)


def _information(baseline: Baseline, variants: dict[str, dict[str, torch.Tensor]]) -> Iterator[Measurement]:
    """Each imputation is a repeat."""
    meter = InformationMeter(baseline)
    columns = [
        (variant, name, draws[:, meter.rows]) for variant, named in variants.items() for name, draws in named.items()
    ]
    for variant, name, draws in [*columns, ("random", "Random column", meter.noise)]:
        for number, draw in enumerate(draws):
            labels = {"variant": variant, "confounder": name, "repeat": f"{baseline.seed}.{number}"}
            for metric, value in zip(("I(U;T|X)", "I(U;Y|X)"), meter.measure(draw), strict=True):
                yield labels | {"metric": metric, "value": value}


def information(setup: Setup) -> Findings:
    dataset, found = datasets.jobs(setup.data), list[Measurement]()
    for seed in setup.run_seeds:
        run = RowRun(setup, dataset, seed)
        columns, beliefs = run.columns(run.confounders(), blind=True), elicit(setup, dataset, run.baseline)
        variants = {
            ROWS: columns.seen,
            "rows, t and y hidden": columns.blind or {},
            ELICITED: impute(run.baseline, beliefs, IMPUTATIONS, dataset.sample.everyone),
        }
        found += _information(run.baseline, variants)
    return Findings("Information in imputed columns on Jobs (Figure 3)", pd.DataFrame(found), ("confounder", "variant"))


def temperature(setup: Setup) -> Findings:
    dataset, found = datasets.jobs(setup.data), list[Measurement]()
    for seed in setup.run_seeds:
        baseline = None
        for value in TEMPERATURES:
            warmed = replace(setup, rows=setup.rows.model_copy(update={"temperature": value}))
            run = RowRun(warmed, dataset, seed, baseline)
            baseline, variants = run.baseline, {ROWS: run.columns(run.confounders()).seen}
            found += [each | {"temperature": value} for each in _information(baseline, variants)]
    return Findings("Temperature on Jobs (appendix E.2)", pd.DataFrame(found), ("temperature", "variant"))


def counterfactuals(setup: Setup) -> Findings:
    """The chance given to the hidden twin's death, against what happened to that twin."""
    found = []
    for seed in setup.run_seeds:
        dataset = datasets.twins(setup.data, seed)
        run, sample, frame = RowRun(setup, dataset, seed), dataset.sample, dataset.frame
        accepted = run.confounders()
        imputer = run.with_counterfactuals(accepted)
        base_rates = torch.stack([sample.y[sample.t == arm].mean() for arm in (0, 1)])
        predictors = {
            "the model": imputer.extended(Topic.counterfactuals(accepted, imputer.judge)).answers[:, 1],
            "the other arm's base rate": base_rates[1 - sample.t.long()],
            "regression on covariates": run.baseline.nuisance.counterfactual(sample.t),
            "a copy of the real outcome": sample.y,
        }
        for hidden, (arm, twin) in enumerate((("y0", "lighter"), ("y1", "heavier"))):
            rows = to_numpy(sample.t != hidden)
            truth = frame[arm].to_numpy()[rows]
            for label, predicted in predictors.items():
                chances = to_numpy(predicted)[rows]
                scores = {
                    "Brier score": ((chances - truth) ** 2).mean(),
                    "area under the ROC curve": roc_auc_score(truth, chances),
                    "error in the death rate": chances.mean() - truth.mean(),
                }
                labels = {"repeat": seed, "predictor": label, "hidden twin": twin}
                found += [labels | {"metric": metric, "value": float(value)} for metric, value in scores.items()]
    return Findings("Counterfactuals on Twins (appendix E.3)", pd.DataFrame(found), ("predictor", "hidden twin"))
