"""A confounder scored from text by the review's default model: python -m benchmarks.gpi.scores DATA"""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.gpi.real import clothing_reviews, standard
from benchmarks.tables import print_table
from benchmarks.timing import timed
from proci_engine.analysis.catalogue import example_file
from proci_engine.analysis.examples import describe_example
from proci_engine.analysis.unattended import run
from proci_engine.confounders.belief import blank_confounder
from proci_engine.data.study import Study, Variable
from proci_engine.llm.providers import ModelSpec


def studies(data: Path) -> Iterator[tuple[str, pd.DataFrame, Study, str, str, float]]:
    tickets = pd.read_csv(example_file("tickets", ".csv"))
    yield "Tickets", tickets, describe_example("tickets").study, "anger", "how_upset", 8
    frame, random = clothing_reviews(data), np.random.default_rng(0)
    t = standard(frame["rating"]) > random.logistic(size=len(frame))
    frame = frame.assign(t=t, y=t + 2 * standard(frame["rating"]) + random.normal(size=len(frame)))
    described = {"text": Variable(description="review of a garment")}
    study = Study(text="text", treatment="t", outcome="y", covariates=["age"], variables=described)
    yield "Reviews", frame, study, "high satisfaction", "rating", 1


def lines(data: Path) -> Iterator[dict[str, str]]:
    for name, frame, study, trait, truth, effect in studies(data):
        card = blank_confounder(trait, trait, "", 1)
        result, seconds = timed(
            partial(run, frame, study, rounds=0, confounders=[card], score_texts=True, model=ModelSpec())
        )
        scores = result.analysis.accepted[0].scores
        yield {
            "Table": name,
            "Trait": trait,
            "Correlation with the truth": f"{np.corrcoef(scores.values, frame[truth])[0, 1]:.2f}",
            "Fidelity": f"{scores.fidelity:.0%}",
            "Bias removed": f"{1 - (result.adjusted.value - effect) / (result.measured.value - effect):.0%}",
            "Time": f"{seconds:.0f} s",
        }


if __name__ == "__main__":
    print_table(lines(Path(sys.argv[1])))
