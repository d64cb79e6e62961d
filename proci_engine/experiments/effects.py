"""The experiments that score estimated effects: Tables 1, 2 and 4, Figure 4, and IHDP."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd
import torch

from proci_engine.estimators.registry import ESTIMATORS
from proci_engine.experiments import datasets
from proci_engine.experiments.datasets import Dataset
from proci_engine.experiments.imputing import Columns, RowRun, elicit
from proci_engine.experiments.setup import Findings, Setup
from proci_engine.experiments.splits import Measurement, Split
from proci_engine.runtime.seeds import Random, derive_seed

MEASURED, ROWS, ROWS_BLIND, ELICITED = "measured covariates", "rows", "rows, test rows blind", "elicited"


def _splits(setup: Setup, dataset: Dataset, run_seed: int) -> Iterator[tuple[int, Split]]:
    for repeat, seed in setup.split_seeds(run_seed).items():
        yield repeat, Split.draw(setup, dataset, seed)


def _measure(split: Split, name: str, variant: str, columns: Columns | None, **labels: object) -> Iterator[Measurement]:
    label = ESTIMATORS[name].label
    split.setup.progress.report(f"{split.dataset.name}, {', '.join(f'{k} {v}' for k, v in labels.items())}: {label}")
    effects = split.fit(name, columns).effects
    for shown, blind in {variant: False, **({ROWS_BLIND: True} if columns and columns.blind else {})}.items():
        for score in split.scores(effects, blind):
            yield {**labels, "estimator": label, "variant": shown, **score}


def _trivial(split: Split, repeat: int) -> Iterator[Measurement]:
    sample = split.dataset.sample
    untreated, treated = (float(sample.y[split.known & (sample.t == arm)].mean()) for arm in (0, 1))
    constants = {"No effect": 0.0, "Difference in means": treated - untreated, "Treat everyone": 1.0}
    if "y1" in (frame := split.dataset.frame):
        constants["The true average for all"] = float((frame["y1"] - frame["y0"]).mean())
    for label, effect in constants.items():
        for score in split.scores(torch.full_like(sample.y, effect)):
            if label != "Treat everyone" or score["metric"].startswith("policy"):  # a policy, not an estimate
                yield {"repeat": repeat, "estimator": label, "variant": "trivial", **score}


def benchmark(setup: Setup, load: Callable[[Path, int], Dataset]) -> Findings:
    found: list[Measurement] = []
    for seed in setup.run_seeds:
        dataset, imputed, elicited = load(setup.data, seed), None, None
        if setup.rounds:
            run = RowRun(setup, dataset, seed)
            imputed, elicited = run.columns(run.confounders(), blind=True), elicit(setup, dataset, run.baseline)
        for repeat, split in _splits(setup, dataset, seed):
            variants = {MEASURED: None, **({ROWS: imputed, ELICITED: split.elicited(elicited)} if elicited else {})}
            found += _trivial(split, repeat)
            for name in setup.estimators or ESTIMATORS:
                for variant, columns in variants.items():
                    found += _measure(split, name, variant, columns, repeat=repeat)
    return Findings(f"{dataset.name} (Tables 1 and 4)", pd.DataFrame(found), ("estimator", "variant"))


def removal(setup: Setup) -> Findings:
    whole, found = datasets.jobs(setup.data), list[Measurement]()
    for seed in setup.run_seeds:
        covariates = whole.study.covariates
        order = [covariates[i] for i in Random(seed, "removal").permutation(len(covariates))]
        setup.notes.append(f"Seed {seed} removes, in turn: {', '.join(order[:-1])}.")
        for count in range(len(order)):
            dataset = whole.without(order[:count])
            run = RowRun(setup, dataset, seed)
            variants = {MEASURED: None, ROWS: run.columns(run.confounders())}
            for repeat, split in _splits(setup, dataset, seed):
                for name in setup.estimators or ("cfr-wass", "escfr"):
                    for variant, columns in variants.items():
                        found += _measure(split, name, variant, columns, removed=count, repeat=repeat)
    table = pd.DataFrame(found)
    table["variant"] = table.pop("estimator") + ", " + table["variant"]
    return Findings("Jobs with covariates removed (Figure 4)", table, ("removed", "variant"))


def ablation(setup: Setup) -> Findings:
    dataset, found = datasets.jobs(setup.data), list[Measurement]()
    for seed in setup.run_seeds:
        run = RowRun(setup, dataset, seed)
        accepted = run.confounders()
        variants = {
            MEASURED: None,
            "whole method": run.columns(accepted),
            "without distributions": run.best_guesses(accepted),
            "without progression": run.columns(run.all_at_once(setup.rounds)),
            "without the test": run.columns(run.confounders(tested=False)),
        }
        for repeat, split in _splits(setup, dataset, seed):
            for name in setup.estimators or ("cfr-wass",):
                for variant, columns in variants.items():
                    found += _measure(split, name, variant, columns, repeat=repeat)
    return Findings("Ablations on Jobs (Table 2)", pd.DataFrame(found), ("variant", "estimator"))


def ihdp(setup: Setup) -> Findings:
    """Needs no model. Each replication is one repeat, and picks its own best estimator without seeing any truth."""
    found = []
    for repeat, dataset in enumerate(datasets.ihdp(setup.data)):
        setup.progress.report(f"IHDP, replication {repeat + 1}")
        split = Split.draw(setup, dataset, derive_seed(setup.seed, "repeat", repeat))
        fits = {ESTIMATORS[name].label: split.fit(name) for name in setup.estimators or ESTIMATORS}
        if errors := {label: fit.validation_error for label, fit in fits.items() if fit.validation_error is not None}:
            best = min(errors, key=errors.__getitem__)
            setup.notes.append(f"Replication {repeat + 1} chose {best}.")
            fits["Best on validation rows"] = fits[best]
        for label, fit in fits.items():
            labels = {"repeat": repeat, "estimator": label, "variant": MEASURED}
            found += [labels | score for score in split.scores(fit.effects)]
    return Findings("IHDP", pd.DataFrame(found), ("estimator", "variant"))
