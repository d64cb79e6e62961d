import json
import subprocess
import sys

import pytest

from benchmarks.designs import simulate
from proci_app.command import main
from proci_engine.analysis.catalogue import example_file
from tests.scripted import NAMES, ScriptedServer


@pytest.fixture
def command(tmp_path):
    simulate("linear", 300, 0).frame.drop(columns="u").to_csv(tmp_path / "study.csv", index=False)
    return ["run", str(tmp_path / "study.csv"), "--treatment", "t", "--outcome", "y", "--covariates", "all"]


def test_no_rounds_loads_no_model_and_prints_one_object():
    arguments = ["run", str(example_file("nhefs", ".csv")), "--treatment", "quit_smoking", "--outcome", "weight_gain"]
    arguments += ["--covariates", "all", "--rounds", "0", "--json"]
    script = (
        f"import sys; from proci_app.command import main; code = main({arguments});"
        "assert not {'transformers', 'openai', 'streamlit'} & set(sys.modules); sys.exit(code)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    result = json.loads(done.stdout)
    assert (result["rows_used"], result["estimand"], result["adjusted"], result["confounders"]) == (
        1566,
        "ate",
        None,
        [],
    )
    assert result["measured"]["low"] < 3 < result["measured"]["estimate"] < 4 < result["measured"]["high"]
    assert len(result["p_values"]) == 1
    assert list(result["estimators"]) == ["doubly-robust"]
    assert "Modelling" in done.stderr


def test_a_run_accepts_its_rounds_and_a_repeat_is_free_and_the_same(command, server, capsys, monkeypatch):
    monkeypatch.setenv("PROCI_API_KEY", "sk-mine")
    command += ["--rounds", "2", "--model", "scripted", "--base-url", server.url, "--estimators", "matching,tarnet"]
    assert main([*command, "--json"]) == 0
    printed, calls = capsys.readouterr().out, len(server.requests)
    result = json.loads(printed)
    assert [(each["name"], each["distribution"]) for each in result["confounders"]] == [
        (name, "bernoulli") for name in NAMES[:2]
    ]
    assert len(result["p_values"]) == 3
    assert result["adjusted"]["estimate"] < result["measured"]["estimate"]
    assert result["estimators"]["matching"]["adjusted"]["low"] is None
    network = result["estimators"]["tarnet"]["adjusted"]
    assert (network["low"], len(network["by_seed"]), network["ate"]) == (None, 5, network["estimate"])
    assert server.requests[0][0]["authorization"] == "Bearer sk-mine"

    main([*command, "--json"])
    assert (capsys.readouterr().out, len(server.requests)) == (printed, calls)
    main(command)
    assert "Motivation (set by scripted)" in capsys.readouterr().out


def test_the_rows_method_says_its_plan_first_and_keeps_each_key_to_its_server(command, server, capsys, monkeypatch):
    monkeypatch.setenv("PROCI_API_KEY", "sk-mine")
    command += ["--method", "rows", "--rounds", "1", "--model", "scripted", "--base-url", server.url, "--json"]
    with ScriptedServer() as judge:
        separate = ["--counterfactual-model", "judge", "--counterfactual-base-url", judge.url]
        assert main([*command, *separate, "--row-budget", "50", "--temperature", "0.2"]) == 0
    captured = capsys.readouterr()
    result = json.loads(captured.out)
    assert captured.err.startswith(
        f"scripted at {server.url} will read up to 50 rows: their values of t, y, a, b, c, d, e."
    )
    assert (result["method"], len(result["p_values"]), result["imputer_check"]["passed"]) == ("rows", 2, False)
    assert result["confounders"][0]["rows"]["asked"] == 50
    assert {(headers["authorization"], body["temperature"]) for headers, body in judge.requests} == {
        ("Bearer none", 0.2)
    }


def test_descriptions_reach_the_model(command, server, tmp_path):
    (tmp_path / "codebook.txt").write_text("t: taking the drug\na: blood pressure")
    described = ["--introduction", "Patients in 2020.", "--descriptions", str(tmp_path / "codebook.txt")]
    main([*command, *described, "--rounds", "1", "--model", "scripted", "--base-url", server.url])
    assert all(text in server.prompts[0] for text in ("Patients in 2020.", "taking the drug", "blood pressure"))


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--outcome", "z"], "no column 'z'"),
        (["--treatment", "a"], "300 different values"),
        (["--estimators", "magic"], "no estimator 'magic'"),
        (["--rounds", "-1"], "Choose from 0"),
        (["--base-url", "http://localhost:1/v1"], "needs a model name"),
        (["--method", "rows", "--row-budget", "3"], "--row-budget must lie from 40"),
        (["--temperature", "0.5"], "belong to the rows method"),
        (["--descriptions", "nowhere.txt"], "Cannot read nowhere.txt"),
    ],
)
def test_bad_input_gives_one_message_and_exit_code_two(command, capsys, more, message):
    assert main([*command, *more]) == 2
    captured = capsys.readouterr()
    assert (captured.out, captured.err.count("\n")) == ("", 1)
    assert message in captured.err
