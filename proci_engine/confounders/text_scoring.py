"""Asking a model how far each row's own text shows a confounder. It sees no row's treatment or outcome."""

import numpy as np
import pandas as pd
from scipy.special import logit

from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder, TextScores
from proci_engine.confounders.families.discrete import yes_or_no
from proci_engine.data.columns import guess_kind
from proci_engine.data.sample import Sample
from proci_engine.llm.interface import LanguageModel, RowQuestion
from proci_engine.runtime.device import to_numpy
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random

READ_CHARACTERS = 1_200
FEWEST_TEXTS, MOST_TEXTS = 20, 200_000
LEAST_CHANCE = 0.005
PENALTIES = np.logspace(-2, 2, 9)


def texts_of(sample: Sample) -> "pd.Series[str]":
    """By row number, as the model will read them."""
    if sample.study.text is None:
        raise InputError("The study has no text column to score from. Choose one first.")
    column = sample.frame[sample.study.text].dropna()
    if not FEWEST_TEXTS <= len(column) <= MOST_TEXTS or guess_kind(column) == "number":
        raise InputError(
            f"'{column.name}' must hold text, in {FEWEST_TEXTS} to {MOST_TEXTS:,} rows. Choose another column."
        )
    return column.map(lambda text: " ".join(text[: 2 * READ_CHARACTERS].split())[:READ_CHARACTERS])


def score_texts(
    baseline: Baseline, confounder: Confounder, model: LanguageModel, budget: int, progress: Progress
) -> TextScores:
    """Past the budget, a regression on sentence embeddings gives the rest."""
    sample, texts = baseline.sample, texts_of(baseline.sample)
    codes, distinct = pd.factorize(texts, sort=True)
    asked = to_numpy(Random(baseline.seed, "scored texts").subset(len(distinct), budget))
    context = f"Each record is one person's {sample.study.meaning(str(sample.study.text))}."
    scale = yes_or_no(f"this person having {confounder.trait}")
    progress.report(f"Scoring '{confounder.name}' from {len(asked):,} texts", 0.0)
    answers = model.judge([RowQuestion(context, f'"{distinct[place]}"', scale, 1.0) for place in asked], progress)
    said = logit(np.array(answers)[:, 1].clip(LEAST_CHANCE, 1 - LEAST_CHANCE))
    values, fidelity = np.full(len(distinct), said.mean()), None
    if len(asked) < len(distinct) and np.ptp(said) > 0:
        values, fidelity = _extended(baseline, list(distinct), asked, said, progress)
    values[asked] = said
    return TextScores(
        model=model.identity,
        rows=texts.index.tolist(),
        values=values[codes].round(4).tolist(),
        asked=len(asked),
        fidelity=fidelity,
    )


def _extended(
    baseline: Baseline, texts: list[str], asked: np.ndarray, said: np.ndarray, progress: Progress
) -> tuple[np.ndarray, float]:
    from sklearn.linear_model import RidgeCV

    from proci_engine.llm.embeddings import SentenceEncoder  # transformers takes seconds to import

    embedded = baseline.memo.get("embedded texts", lambda: to_numpy(SentenceEncoder(progress).embed(texts, progress)))
    surrogate = RidgeCV(PENALTIES).fit(embedded[asked].astype(np.float64), said)
    held_out_error = -surrogate.best_score_
    return surrogate.predict(embedded).clip(said.min(), said.max()), max(0.0, float(1 - held_out_error / said.var()))
