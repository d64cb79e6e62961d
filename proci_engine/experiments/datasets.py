"""Jobs, Twins and IHDP, read from the user's folder and set up as in the paper."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from proci_engine.analysis.examples import describe_example
from proci_engine.data.sample import Sample, prepare
from proci_engine.data.study import Study, Variable
from proci_engine.data.table import table_from_frame
from proci_engine.experiments import twins_study
from proci_engine.experiments.metrics import Effects, against_both_outcomes, against_experiment
from proci_engine.runtime.device import to_numpy, to_tensor
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.seeds import Random

JOBS_COLUMNS = {
    "treat": "t",
    "employed": "y",
    "education": "schooling",
    "nodegree": "no_diploma",
    "re75": "earnings_1975",
}
IHDP_COLUMNS = {"treat": "t", "y_factual": "y", "mu0": "y0", "mu1": "y1"}


@dataclass(frozen=True)
class Dataset:
    """The frame names the treatment `t` and the outcome `y`, and also holds the truth, which no study is shown."""

    name: str
    frame: pd.DataFrame
    study: Study
    shares: tuple[float, float]  # for training and for validation; the rest is the test set
    score: Callable[[pd.DataFrame, Effects], dict[str, float]]

    @cached_property
    def sample(self) -> Sample:
        return prepare(table_from_frame(self.frame), self.study)

    def without(self, columns: Sequence[str]) -> "Dataset":
        kept = tuple(name for name in self.study.covariates if name not in columns)
        return replace(self, study=self.study.model_copy(update={"covariates": kept}))


def jobs(folder: Path, seed: int = 0) -> Dataset:
    example = describe_example("jobs").study
    renamed = {new: old for old, new in JOBS_COLUMNS.items()}
    wanted = [renamed.get(name, name) for name in ("t", "y", "randomized", *example.covariates)]
    roles = {"t": example.variable(str(example.treatment)), "y": example.variable(str(example.outcome))}
    study = example.model_copy(update={"treatment": "t", "outcome": "y", "variables": example.variables | roles})
    frame = _read(folder, "jobs/jobs.csv", wanted)[wanted].rename(columns=JOBS_COLUMNS)
    return Dataset("Jobs", frame, study, (0.56, 0.24), against_experiment)


def twins(folder: Path, seed: int = 0) -> Dataset:
    """One twin of each pair is hidden, by the rule of appendix D.1."""
    covariates = list(twins_study.COVARIATES)
    frame = _read(folder, "twins/twins.csv.gz", [*covariates, "mort_0", "mort_1"])
    random, others = Random(seed, "twins"), to_tensor(frame[[name for name in covariates if name != "gestat10"]])
    # The paper gives no scale for these; on their raw codes the treatment would be all but certain.
    others = (others - others.mean(0)) / (others.amax(0) - others.amin(0)).clamp(min=1)
    weights = 0.1**0.5 * random.normal(others.shape[1] + 1)
    log_odds = others @ weights[1:] + (5 + weights[0]) * (to_tensor(frame["gestat10"]) / 10 - 0.1)
    heavier = to_numpy(random.uniform(len(frame)) < log_odds.sigmoid())
    frame = frame[covariates].assign(
        gestat10=frame["gestat10"].map(twins_study.WEEKS),
        data_year=frame["data_year"] % 100 + 1900,
        t=heavier.astype(float),
        y=frame["mort_1"].where(heavier, frame["mort_0"]),
        y0=frame["mort_0"],
        y1=frame["mort_1"],
    )
    return Dataset("Twins", frame, twins_study.STUDY, (0.63, 0.27), against_both_outcomes)


def ihdp(folder: Path) -> list[Dataset]:
    frame = _read(folder, "ihdp/ihdp_10_replications.csv.gz", ["replication", *IHDP_COLUMNS])
    covariates = [name for name in frame if name not in ("replication", "child", "y_cfactual", *IHDP_COLUMNS)]
    study = Study(
        treatment="t", outcome="y", covariates=covariates, variables=dict.fromkeys(covariates, Variable(kind="number"))
    )
    return [
        Dataset("IHDP", rows.rename(columns=IHDP_COLUMNS), study, (0.63, 0.27), against_both_outcomes)
        for _, rows in frame.groupby("replication")
    ]


def _read(folder: Path, name: str, columns: list[str]) -> pd.DataFrame:
    """A file may also lie directly in the folder, and need not be compressed."""
    places = [folder / each for whole in (name, Path(name).name) for each in (whole, whole.removesuffix(".gz"))]
    path, remedy = next((each for each in places if each.is_file()), None), "docs/experiments.md says how to make it."
    if path is None:
        raise InputError(f"{folder} has no {name}. {remedy}")
    try:
        frame = pd.read_csv(path)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path} is not a readable CSV file. {remedy}") from error
    for column in columns:
        if column not in frame or not pd.api.types.is_numeric_dtype(frame[column]) or frame[column].isna().any():
            raise InputError(f"{path} needs a column '{column}' with a number in every row. {remedy}")
    return frame
