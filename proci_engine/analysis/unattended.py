"""A whole analysis in one call, with nobody reviewing."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import get_args

import pandas as pd

from proci_engine.analysis.fitted import new_imputer
from proci_engine.analysis.growth import Models, finish
from proci_engine.analysis.record import MAX_PROPOSALS, SHORTLIST, Analysis, Method
from proci_engine.analysis.result import Result, conclude
from proci_engine.confounders.baseline import fit_baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.rows.plan import Plan, make_plans
from proci_engine.confounders.rows.records import Records
from proci_engine.confounders.rows.topics import RowSettings
from proci_engine.confounders.text_scoring import texts_of
from proci_engine.data.reading import as_table
from proci_engine.data.sample import Sample, prepare
from proci_engine.data.study import Study
from proci_engine.data.table import Table
from proci_engine.diagnostics.drill.hiding import USUAL_DRILLS, refuse_unhideable, worth_hiding
from proci_engine.estimators.grids import grid_named
from proci_engine.estimators.registry import estimator_names
from proci_engine.llm.loading import open_model
from proci_engine.llm.providers import ModelSpec, choose_model
from proci_engine.runtime.errors import ConsentError, InputError
from proci_engine.runtime.memory import explaining_memory
from proci_engine.runtime.progress import Progress


@explaining_memory()
def run(
    data: str | Path | pd.DataFrame | Table,
    study: Study,
    *,
    rounds: int = SHORTLIST,
    confounders: Sequence[Confounder] = (),
    method: Method = "elicited",
    rows: RowSettings | None = None,
    send_rows: bool = False,
    model: ModelSpec | None = None,
    api_key: str | None = None,
    counterfactual_api_key: str | None = None,
    estimators: Sequence[str] = (),
    grid: str = "quick",
    drill: Sequence[str] = (),
    score_texts: bool = False,
    seed: int = 0,
    progress: Progress | None = None,
) -> Result:
    """Accept your own `confounders`, then up to `rounds` of the model's. With neither, no model is loaded.

    `drill` names covariates to hide from the model, or is "auto" for those that matter most. With `score_texts`, each
    confounder is scored from the study's text column.
    """
    if not 0 <= rounds <= MAX_PROPOSALS:
        raise InputError(f"There cannot be {rounds} rounds. Choose from 0 to {MAX_PROPOSALS}.")
    if method not in get_args(Method):
        raise InputError(f"There is no method '{method}'. Choose from: {', '.join(get_args(Method))}.")
    if rows is not None and method != "rows" and not score_texts:
        raise InputError("The row settings belong to the rows method. Choose that method, or leave them out.")
    names = estimator_names(estimators)
    searched, progress = grid_named(grid), progress or Progress()
    title = Path(data).stem if isinstance(data, str | Path) else ""
    data = as_table(data)
    analysis = Analysis(
        title=title,
        study=data.described(study),
        method=method,
        row_settings=rows or RowSettings(),
        model=model or choose_model(),
        seed=seed,
        started=True,
        shortlist=rounds,
        score_all=score_texts,
    )
    for confounder in confounders:
        analysis = analysis.add(confounder)
    sample = prepare(data, analysis.study)
    if score_texts:
        analysis = _agreed_to_texts(analysis, sample, send_rows)
    baseline = cache(lambda: fit_baseline(sample, seed, progress))
    drill = [drill] if isinstance(drill, str) else list(drill)
    hidden = worth_hiding(baseline())[: USUAL_DRILLS[method]] if drill == ["auto"] else drill
    if drill:
        refuse_unhideable(sample, hidden)
    analysis = announced(analysis.ask_for_drills(hidden).run_unattended(), sample, send_rows, progress)

    imputer = new_imputer(analysis, baseline())
    if analysis.wants_work:
        progress.report(f"Asking {analysis.model.identity}")
    models = models_with(analysis.model, analysis.row_settings, api_key, counterfactual_api_key)
    return conclude(finish(analysis, imputer, models, progress), imputer, names, progress, searched)


def _agreed_to_texts(analysis: Analysis, sample: Sample, send_rows: bool) -> Analysis:
    count = min(texts_of(sample).nunique(), analysis.texts_to_read)
    if not send_rows and not analysis.model.on_this_machine:
        raise ConsentError(
            f"Nothing was sent, because {count:,} texts from '{sample.study.text}' would go to "
            f"{analysis.model.base_url}. To agree, add --send-rows (send_rows=True in Python). Or choose a local model."
        )
    return analysis.allow_texts()


def models_with(model: ModelSpec, rows: RowSettings, api_key: str | None, counterfactual_api_key: str | None) -> Models:
    """Each model is opened once, with the key given for its own address."""
    keys = {model.base_url: api_key}
    if rows.counterfactual_model and counterfactual_api_key:
        keys[rows.counterfactual_model.base_url] = counterfactual_api_key
    return cache(lambda spec: open_model(spec, keys.get(spec.base_url)))


def plans_for(analysis: Analysis, sample: Sample) -> list[Plan]:
    cards = len(analysis.cards) + analysis.shortlist - analysis.proposed + len(analysis.open_drills)
    return make_plans(Records(sample, analysis.seed), analysis.model, analysis.row_settings, cards, analysis.shortlist)


def announced(analysis: Analysis, sample: Sample, send_rows: bool, progress: Progress, times: int = 1) -> Analysis:
    """Say what the rows method is about to do, and refuse if rows would leave this machine without agreement."""
    if analysis.method != "rows" or not analysis.wants_work:
        return analysis
    plans = [plan.repeated(times) for plan in plans_for(analysis, sample)]
    if not send_rows and not all(plan.model.on_this_machine for plan in plans):
        details = " ".join(f"{plan.disclosure} {plan.cost}" for plan in plans if not plan.model.on_this_machine)
        raise ConsentError(
            f"Nothing was sent, because rows would leave this machine. {details} To agree, add --send-rows "
            "(send_rows=True in Python). Or choose a local model, or the elicited method."
        )
    for plan in plans:
        progress.report(f"{plan.disclosure} {plan.cost}")
    return analysis.allow_rows()
