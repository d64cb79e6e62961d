"""The experiments that score estimated effects: Tables 1, 2 and 4, Figure 4, and IHDP."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
import torch

from proci_engine.estimators.problem import Fit
from proci_engine.estimators.registry import ESTIMATORS
from proci_engine.experiments import datasets
from proci_engine.experiments.datasets import Dataset
from proci_engine.experiments.imputing import Columns, RowRun, elicit
from proci_engine.experiments.setup import Findings, Setup
from proci_engine.experiments.splits import Measurement, Split
from proci_engine.runtime.cluster import fit_each
from proci_engine.runtime.seeds import Random, derive_seed

MEASURED, ROWS, ROWS_BLIND, ELICITED = "measured covariates", "rows", "rows, test rows blind", "elicited"


@dataclass(frozen=True)
class Case:
    """One way of presenting one split, which each estimator is fitted to."""

    split: Split
    variant: str
    columns: Columns | None
    labels: dict[str, object]


def _splits(setup: Setup, dataset: Dataset, run_seed: int) -> Iterator[tuple[int, Split]]:
    for repeat, seed in setup.split_seeds(run_seed).items():
        yield repeat, Split.draw(setup, dataset, seed)


def _cases(split: Split, variants: dict[str, Columns | None], **labels: object) -> list[Case]:
    return [Case(split, variant, columns, labels) for variant, columns in variants.items()]


def _fit(setup: Setup, cases: list[Case], names: Iterable[str]) -> Iterator[tuple[Case, str, Fit]]:
    """Each case with each estimator's label and fit. They are asked for all at once, to keep a cluster busy."""
    problems = [(case, case.split.problem(case.columns)) for case in cases]
    wanted = list(itertools.product(problems, [ESTIMATORS[name] for name in names]))
    fits = fit_each([partial(estimator.fit, problem, setup.progress) for (_, problem), estimator in wanted])
    for (case, _), estimator in wanted:
        labels = ", ".join(f"{name} {value}" for name, value in case.labels.items())
        setup.progress.report(f"{case.split.dataset.name}, {labels}, {case.variant}: {estimator.label}")
        yield case, estimator.label, next(fits)


def _measure(setup: Setup, cases: list[Case], usual: Iterable[str]) -> Iterator[Measurement]:
    for case, label, fit in _fit(setup, cases, setup.estimators or usual):
        views = {case.variant: False, **({ROWS_BLIND: True} if case.columns and case.columns.blind else {})}
        for shown, blind in views.items():
            for score in case.split.scores(fit.effects, blind):
                yield {**case.labels, "estimator": label, "variant": shown, **score}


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
    found, cases = list[Measurement](), list[Case]()
    for seed in setup.run_seeds:
        dataset, imputed, elicited = load(setup.data, seed), None, None
        if setup.rounds:
            run = RowRun(setup, dataset, seed)
            imputed, elicited = run.columns(run.confounders(), blind=True), elicit(setup, dataset, run.baseline)
        for repeat, split in _splits(setup, dataset, seed):
            variants = {MEASURED: None, **({ROWS: imputed, ELICITED: split.elicited(elicited)} if elicited else {})}
            found += _trivial(split, repeat)
            cases += _cases(split, variants, repeat=repeat)
    found += _measure(setup, cases, ESTIMATORS)
    return Findings(f"{dataset.name} (Tables 1 and 4)", pd.DataFrame(found), ("estimator", "variant"))


def removal(setup: Setup) -> Findings:
    whole, cases = datasets.jobs(setup.data), list[Case]()
    for seed in setup.run_seeds:
        covariates = whole.study.covariates
        order = [covariates[i] for i in Random(seed, "removal").permutation(len(covariates))]
        setup.notes.append(f"Seed {seed} removes, in turn: {', '.join(order[:-1])}.")
        for count in range(len(order)):
            dataset = whole.without(order[:count])
            run = RowRun(setup, dataset, seed)
            variants = {MEASURED: None, ROWS: run.columns(run.confounders())}
            for repeat, split in _splits(setup, dataset, seed):
                cases += _cases(split, variants, removed=count, repeat=repeat)
    table = pd.DataFrame(_measure(setup, cases, ("cfr-wass", "escfr")))
    table["variant"] = table.pop("estimator") + ", " + table["variant"]
    return Findings("Jobs with covariates removed (Figure 4)", table, ("removed", "variant"))


def ablation(setup: Setup) -> Findings:
    dataset, cases = datasets.jobs(setup.data), list[Case]()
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
            cases += _cases(split, variants, repeat=repeat)
    table = pd.DataFrame(_measure(setup, cases, ("cfr-wass",)))
    return Findings("Ablations on Jobs (Table 2)", table, ("variant", "estimator"))


def ihdp(setup: Setup) -> Findings:
    """Needs no model. Each replication is one repeat, and picks its own best estimator without seeing any truth."""
    found, cases = [], []
    for repeat, dataset in enumerate(datasets.ihdp(setup.data)):
        split = Split.draw(setup, dataset, derive_seed(setup.seed, "repeat", repeat))
        cases += _cases(split, {MEASURED: None}, repeat=repeat)
    names = setup.estimators or list(ESTIMATORS)
    fitted = _fit(setup, cases, names)
    for repeat, case in enumerate(cases):
        fits = {label: fit for _, label, fit in itertools.islice(fitted, len(names))}
        if errors := {label: fit.validation_error for label, fit in fits.items() if fit.validation_error is not None}:
            best = min(errors, key=errors.__getitem__)
            setup.notes.append(f"Replication {repeat + 1} chose {best}.")
            fits["Best on validation rows"] = fits[best]
        for label, fit in fits.items():
            labels = {"repeat": repeat, "estimator": label, "variant": MEASURED}
            found += [labels | score for score in case.split.scores(fit.effects)]
    return Findings("IHDP", pd.DataFrame(found), ("estimator", "variant"))
