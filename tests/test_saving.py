"""The report, the table and the analysis file, through the command."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from benchmarks.designs import STUDY, simulate
from proci_app.command import main
from proci_engine import InputError, replay, run, save
from proci_engine.analysis.archive import read_archive, unpack
from proci_engine.analysis.store import Store
from tests.beliefs import confounder
from tests.scripted import NAMES, failure, sensible_answer

FORMAT_3 = Path(__file__).parent / "format-3" / "study.proci"


@pytest.fixture
def command(tmp_path, monkeypatch, server):
    monkeypatch.chdir(tmp_path)
    simulate("linear", 300, 0).frame.assign(u="Jo Secret").to_csv("study.csv", index=False)
    study = [
        "--treatment",
        "t",
        "--outcome",
        "y",
        "--covariates",
        "a,b,c",
        "--model",
        "scripted",
        "--base-url",
        server.url,
    ]
    return ["run", "study.csv", *study]


@pytest.mark.parametrize("more", [["--event", ">1", "--where", "d=1"], ["--method", "rows", "--row-budget", "40"]])
def test_a_saved_run_replays_to_the_same_numbers_with_no_model(command, server, capsys, monkeypatch, more):
    monkeypatch.setenv("PROCI_API_KEY", "sk-mine")
    saves = [part for suffix in ("proci", "html", "csv", "parquet", "json") for part in ("--save", f"out.{suffix}")]
    assert main([*command, *more, *saves, "--rounds", "1", "--drill", "a", "--json"]) == 0
    first, calls = json.loads(capsys.readouterr().out), len(server.requests)
    assert first == json.loads(Path("out.json").read_text())
    assert (len(first["drills"]), list(first["shares"])) == (1, NAMES[:1])

    monkeypatch.setenv("PROCI_HOME", "elsewhere")
    assert main(["replay", "out.proci", "--json"]) == 0
    captured = capsys.readouterr()
    assert (json.loads(captured.out), len(server.requests)) == (first, calls)
    assert "match those saved" in captured.err

    as_csv, as_parquet = pd.read_csv("out.csv"), pd.read_parquet("out.parquet")
    pd.testing.assert_frame_equal(as_csv, as_parquet, check_dtype=False)
    assert (len(as_csv), set(as_csv[f"{NAMES[0]} (imputed)"])) == (first["rows_used"], {"yes", "no"})
    archive = read_archive("out.proci")
    assert ("u" in archive.table.frame, archive.analysis.paused, archive.analysis.row_servers) == (False, True, ())
    assert archive.table.frame["y"].count() == first["rows_used"]
    shared = Path("out.html").read_text(encoding="utf-8") + archive.analysis.model_dump_json()
    assert not any(secret in shared for secret in ("Jo Secret", "sk-mine"))


def test_a_late_failure_keeps_the_earlier_rounds(command, server, capsys):
    def failing_on_the_second_card(prompt):
        if "Also covered" in prompt:
            server.always = failure(401, "Wrong key")
        return sensible_answer(prompt)

    server.answer = failing_on_the_second_card
    assert main([*command, "--rounds", "3", "--save", "out.proci"]) == 2
    assert "resumes" in capsys.readouterr().err
    kept = replay("out.unfinished.proci")
    assert ([each.name for each in kept.confounders], Path("out.proci").exists()) == (NAMES[:1], False)
    assert any("provisional" in warning for warning in kept.warnings)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--save", "study.csv", "--overwrite"], "would replace the input"),
        (["--save", "old.html"], "add --overwrite"),
        (["--save", "out.pdf"], "End its name in"),
        (["--save", "nowhere/out.html"], "folder that exists"),
    ],
)
def test_a_bad_destination_is_refused_before_the_run(command, server, capsys, more, message):
    Path("old.html").write_text("kept")
    assert main([*command, *more]) == 2
    assert message in capsys.readouterr().err
    assert (server.requests, Path("old.html").read_text()) == ([], "kept")


def changed(name, change):
    content = io.BytesIO()
    with zipfile.ZipFile(FORMAT_3) as source, zipfile.ZipFile(content, "w") as copy:
        for part in source.namelist():
            copy.writestr(part, change(source.read(part)) if part == name else source.read(part))
    return content.getvalue()


def test_an_analysis_file_of_format_three_opens_whole(tmp_path):
    archive, result = read_archive(FORMAT_3), replay(shutil.copy(FORMAT_3, tmp_path))
    study = Store().load(Store().create(archive.analysis, archive.table).id).study
    assert (study.event, study.filters[0].above, study.filters[1].excluding) == (">1", -2, ("1",))
    assert [(each.name, each.accepted, each.reason) for each in result.analysis.decisions] == [
        (NAMES[0], True, ""),
        (NAMES[1], False, "not here"),
    ]
    assert [each.trial.column for each in result.drills] == ["a"]
    assert result.adjusted.value < result.measured.value


def test_a_replay_that_gives_other_numbers_says_so(tmp_path):
    (tmp_path / "other.proci").write_bytes(
        changed("analysis.json", lambda text: text.replace(b'"seed":0', b'"seed":1'))
    )
    assert "differ from those saved" in replay(tmp_path / "other.proci").warnings[0]


@pytest.mark.parametrize(
    "damage",
    [
        lambda: b"t,y\n1,2",
        lambda: FORMAT_3.read_bytes()[:-200],
        lambda: changed("table.parquet", lambda rows: rows[:-10]),
        lambda: changed(
            "analysis.json", lambda text: text.replace(b'"decisions":[{"name":"', b'"decisions":[{"name":"x')
        ),
    ],
)
def test_a_damaged_analysis_file_is_refused(damage):
    with pytest.raises(InputError, match="not an analysis file, or it is damaged"):
        unpack("study.proci", damage())


def test_an_export_can_be_analysed_and_exported_again(tmp_path):
    data = simulate("linear", 200, 0).frame
    for name in ("first.parquet", "second.parquet"):
        save(run(data, STUDY, rounds=0, confounders=[confounder(1, 1, name="v")]), data := tmp_path / name)
    assert {"v (imputed)", "new v (imputed)", "new row in file"} <= set(pd.read_parquet(data))
