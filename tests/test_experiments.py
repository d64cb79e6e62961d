"""Every experiment through its command, on small made-up data and a scripted model."""

import re

import numpy as np
import pandas as pd
import pytest

from proci_app import command, options
from proci_engine import ModelSpec
from proci_engine.analysis.catalogue import example_file
from proci_engine.estimators.registry import ESTIMATORS
from proci_engine.experiments import datasets, twins_study
from proci_engine.experiments.metrics import against_both_outcomes, against_experiment
from proci_engine.experiments.registry import EXPERIMENTS
from tests.scripted import NAMES, sensible_answer


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    names = {"training": "treat", "schooling": "education", "no_diploma": "nodegree", "earnings_1975": "re75"}
    jobs = pd.read_csv(example_file("jobs", ".csv")).rename(columns=names)[:722]
    jobs.assign(randomized=1)[::2].to_csv(folder / "jobs.csv", index=False)
    twins = pd.DataFrame(random.integers(2, size=(400, 50)), columns=list(twins_study.COVARIATES))
    twins["gestat10"] = random.integers(1, 10, 400)
    deaths = (random.random((2, 400)) < 0.6 / twins["gestat10"].to_numpy()).astype(int)
    twins.assign(mort_0=deaths[0], mort_1=deaths[1]).to_csv(folder / "twins.csv.gz", index=False)
    ihdp = pd.DataFrame({"replication": np.repeat([1, 2], 300), "treat": random.integers(2, size=600)})
    ihdp = ihdp.assign(bw=random.normal(size=600), mu0=lambda rows: rows["bw"], mu1=lambda rows: 4 + 3 * rows["bw"])
    ihdp["y_factual"] = ihdp["mu1"].where(ihdp["treat"] == 1, ihdp["mu0"]) + 0.2 * random.normal(size=600)
    ihdp.to_csv(folder / "ihdp_10_replications.csv", index=False)
    return folder


@pytest.fixture
def experiment(data, server, tmp_path):
    def run(name, *options, rounds=1):
        model = ["--model", "scripted", "--base-url", server.url, "--row-budget", "40", "--rounds", str(rounds)]
        places = ["--data", str(data), "--out", str(tmp_path), "--repeats", "2", "--model-runs", "1"]
        assert command.main(["experiment", name, *model, *places, "--estimators", "matching", *options]) == 0
        assert "Plotly.newPlot" in (tmp_path / f"{name}.html").read_text(encoding="utf-8")
        assert len(pd.read_csv(tmp_path / f"{name}.csv"))
        table = pd.read_csv(tmp_path / f"{name}-repeats.csv")
        assert np.isfinite(table["value"]).all()
        return table

    return run


def test_the_metrics_match_a_calculation_by_hand():
    rows = pd.DataFrame({"t": [1, 1, 0, 0, 0, 0], "y": [1, 0, 1, 0, 0, 1], "randomized": [1, 1, 1, 1, 1, 0]})
    found = against_experiment(rows, np.array([0.3, -0.1, -1, -1, 1, 9]))
    assert found == pytest.approx({"ATT error": 1 / 2 - 1 / 3 - 0.1, "policy risk": 1 - (0.4 * 1 + 0.6 * 0.5)})
    found = against_both_outcomes(pd.DataFrame({"y0": [0, 1], "y1": [1, 1]}), np.array([0.0, 0.5]))
    assert found == pytest.approx({"ATE error": 0.25, "root PEHE": np.sqrt(1.25 / 2)})


def test_longer_gestation_makes_the_heavier_twin_likelier_and_its_own_outcome_is_seen(data):
    frame = datasets.twins(data).frame
    assert frame.loc[frame["gestat10"] > 38, "t"].mean() > 0.9 > 0.75 > frame.loc[frame["gestat10"] < 30, "t"].mean()
    assert (frame["y"] == frame["y1"].where(frame["t"] == 1, frame["y0"])).all()


@pytest.mark.parametrize("name", ["jobs", "twins"])
def test_a_benchmark_has_every_variant_in_and_out_of_sample(experiment, server, name):
    table = experiment(name).pivot_table("value", ["metric", "repeat"], "variant")
    assert set(table) == {"trivial", "measured covariates", "rows", "rows, test rows blind", "elicited"}
    differs = (table["rows"] != table["rows, test rows blind"]).groupby(lambda key: key[0].split(", ")[1]).any()
    assert differs.to_dict() == {"in sample": False, "out of sample": True}
    hidden = ("joining the job", "being employed", "heavier twin;", "dying")
    assert any(not any(word in batch[0] for word in hidden) for batch in server.records)


def test_ihdp_chooses_by_validation_error_and_needs_no_model(experiment, server):
    table = experiment("ihdp", "--estimators", "matching,dr-learner")
    best = table[(table["estimator"] == "Best on validation rows") & table["metric"].str.contains("PEHE")]
    assert (len(best), best["value"].max() < 0.2, server.requests) == (4, True, [])


def test_removal_goes_from_none_to_six(experiment):
    assert set(experiment("removal")["removed"]) == set(range(7))


def test_each_ablation_changes_the_columns(experiment):
    values = experiment("ablation", rounds=2).groupby("variant")["value"].sum()
    assert len(values) == 5
    assert values["whole method"] not in (values["without distributions"], values["measured covariates"])


def test_information_tells_a_column_that_reads_the_treatment_from_a_blind_one(experiment, server):
    server.numbers = lambda prompt, record: [0.9, 0.1] if "not joining" in record else [0.1, 0.9]
    table = experiment("information")
    means = table[table["metric"] == "I(U;T|X)"].groupby("variant")["value"].mean()
    assert means["rows"] > 0.25 > 0.01 > max(means["rows, t and y hidden"], means["random"])


def test_each_temperature_reaches_the_server(experiment, server):
    assert set(experiment("temperature")["temperature"]) == {0.1, 0.3, 0.5, 0.7, 0.9}
    assert {body["temperature"] for _, body in server.requests} >= {0.1, 0.3, 0.5, 0.7, 0.9}


def test_counterfactuals_are_scored_against_the_hidden_twin(experiment, server, data):
    server.numbers = lambda prompt, record: [0.5, 0.5]
    table = experiment("counterfactuals").query("metric == 'Brier score'").set_index(["predictor", "hidden twin"])
    seen = datasets.twins(data).frame.query("t == 1")
    assert table.loc["the model", "value"].tolist() == pytest.approx([0.25, 0.25])
    assert table.loc[("a copy of the real outcome", "lighter"), "value"] == pytest.approx((seen.y0 != seen.y1).mean())


def test_recovery_finds_a_covariate_in_other_words(experiment, server):
    server.answer = lambda prompt: sensible_answer(prompt, ["Marital status", *NAMES])
    found = experiment("recovery").set_index("removed")
    assert (found.loc["being married", "match"], found.loc["being Hispanic", "match"] != "strong") == ("strong", True)


def test_the_plan_covers_every_run_and_a_remote_server_needs_agreement(experiment, server, capsys, monkeypatch, data):
    experiment("information", "--model-runs", "2")
    rows, requests = re.search(r"up to (\d+) rows.*About (\d+) requests", capsys.readouterr().err).groups()
    people = {tuple(sorted(re.findall(r"[^;]+: \d+", record))) for batch in server.records for record in batch}
    assert 40 < len(people) <= int(rows)
    assert int(requests) / 3 < len(server.requests) <= int(requests)
    monkeypatch.setattr(ModelSpec, "on_this_machine", False)
    server.requests = []
    arguments = ["--data", str(data), "--out", str(data), "--model", "other", "--base-url", server.url]
    assert (command.main(["experiment", "removal", *arguments]), server.requests) == (2, [])


def test_a_folder_without_the_data_says_where_to_look(tmp_path, capsys):
    assert command.main(["experiment", "jobs", "--data", str(tmp_path), "--out", str(tmp_path)]) == 2
    assert "docs/experiments.md" in capsys.readouterr().err


def test_the_help_lists_what_exists():
    assert (options.EXPERIMENTS.split(", "), options.ESTIMATORS.split(", ")) == (list(EXPERIMENTS), list(ESTIMATORS))
