"""A whole analysis in one call, with nobody reviewing."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from proci_engine.analysis.growth import next_proposal
from proci_engine.analysis.record import MAX_PROPOSALS, SHORTLIST, Analysis
from proci_engine.analysis.result import Result, conclude
from proci_engine.confounders.baseline import fit_baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.elicited import ElicitedImputer
from proci_engine.data.sample import prepare
from proci_engine.data.study import Study
from proci_engine.data.table import Table, read_table, table_from_frame
from proci_engine.estimators.registry import estimator_names
from proci_engine.llm.loading import open_model
from proci_engine.llm.providers import ModelSpec, choose_model
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.progress import Progress


def run(
    data: str | Path | pd.DataFrame | Table,
    study: Study,
    *,
    rounds: int = SHORTLIST,
    confounders: Sequence[Confounder] = (),
    model: ModelSpec | None = None,
    api_key: str | None = None,
    estimators: Sequence[str] = (),
    seed: int = 0,
    progress: Progress | None = None,
) -> Result:
    """Accept your own `confounders`, then up to `rounds` of the model's. With `rounds=0` no model is loaded."""
    if not 0 <= rounds <= MAX_PROPOSALS:
        raise InputError(f"There cannot be {rounds} rounds. Choose from 0 to {MAX_PROPOSALS}.")
    names, progress = (
        estimator_names([estimators] if isinstance(estimators, str) else list(estimators)),
        progress or Progress(),
    )
    if not isinstance(data, Table):
        data = table_from_frame(data) if isinstance(data, pd.DataFrame) else read_table(data)
    study = study.described(data.labels)
    analysis = Analysis(study=study, model=model or choose_model(), seed=seed, started=True, shortlist=rounds)
    for confounder in confounders:
        analysis = analysis.add(confounder)
    analysis = analysis.run_unattended()

    imputer = ElicitedImputer(fit_baseline(prepare(data, study), seed, progress))
    language_model = open_model(analysis.model, api_key)
    if analysis.wants_proposals:
        progress.report(f"Asking {analysis.model.identity}")
    while analysis.wants_proposals:
        analysis = next_proposal(analysis, imputer.baseline, language_model, progress)(analysis)
    return conclude(analysis, imputer, names, progress)
