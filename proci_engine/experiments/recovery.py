"""Does the model propose a covariate that was taken away? (appendix E.4)"""

import pandas as pd

from proci_engine.confounders import prompts
from proci_engine.confounders.naming import list_names
from proci_engine.data.sample import Sample
from proci_engine.experiments import datasets
from proci_engine.experiments.setup import Findings, Setup
from proci_engine.llm.embeddings import SentenceEncoder
from proci_engine.llm.interface import Comparison
from proci_engine.runtime.errors import ModelError

MATCHES = {"full": 0.8, "strong": 0.5, "weak": 0.3, "none": 0.0}  # the least likeness for each


def recovery(setup: Setup) -> Findings:
    """Likeness is judged by a sentence encoder, so that it is the same for every model and nobody's opinion."""
    whole, model, found = datasets.jobs(setup.data), setup.models(setup.model), []
    encoder = SentenceEncoder(setup.progress)
    for column in whole.study.covariates:
        sample, meaning = whole.without([column]).sample, whole.study.meaning(column)
        for seed in setup.run_seeds:
            setup.progress.report(f"Proposing without '{column}'")
            names = _names(setup, sample, seed)
            likeness, name = max(zip(encoder.likeness(Comparison(meaning, tuple(names))), names, strict=True))
            [scope] = model.generate([prompts.scope_request(prompts.study_context(sample), name)], setup.progress)
            match = next(grade for grade, least in MATCHES.items() if likeness >= least)
            setup.notes.append(
                f"Without {meaning} ({whole.frame[column].min():,.0f} to {whole.frame[column].max():,.0f}): "
                f"{'; '.join(names)}. Closest: {name} ({scope or 'no range given'}). Match: {match}."
            )
            labels = {"repeat": seed, "removed": meaning, "closest proposal": name, "range": scope, "match": match}
            found.append(labels | {"metric": "likeness in meaning", "value": likeness})
    return Findings("Recovery of a removed covariate (appendix E.4)", pd.DataFrame(found), ("removed", "match"))


def _names(setup: Setup, sample: Sample, seed: int) -> list[str]:
    listed = list_names(setup.models(setup.model), sample, setup.rounds, seed, setup.rows.temperature, setup.progress)
    if not listed:
        raise ModelError("The model proposed no usable name. Try another seed or model.")
    return listed
