"""`proci gpi` from a table to its files, on real small models."""

import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.gpi.designs import contest_table, dose, true_curve
from proci_app.command import main
from proci_engine import InputError, replay
from proci_engine.analysis.archive import read_archive
from proci_engine.analysis.catalogue import example_file
from proci_engine.analysis.examples import describe_example
from proci_engine.data.images import read_images, zipped
from proci_engine.data.table import table_from_frame
from proci_engine.gpi import Settings
from proci_engine.gpi.inputs import prepare_gpi
from proci_engine.llm import loading

TINY = describe_example("tickets").gpi.model
FORMAT_4 = Path(__file__).parent / "format-4"
TICKETS = ["gpi", "study.csv", "--text", "message", "--treatment", "called_back", "--outcome", "satisfaction"]
TICKETS += ["--model", TINY]


@pytest.fixture(autouse=True)
def tickets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.read_csv(example_file("tickets", ".csv")).head(160)
    frame.to_csv("study.csv", index=False)
    return frame


def printed(capsys, *arguments):
    assert main([*arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_text_as_a_confounder_from_a_messy_table_to_a_replay_with_no_model(tickets, capsys, monkeypatch):
    tickets.loc[[3, 5], "message"] = ["", "  "]
    tickets.loc[7, "message"] += ' "Again",\n' + "and again " * 30
    tickets.assign(name="Jo Secret").to_csv("study.csv", index=False)
    saves = [part for suffix in ("proci", "html", "csv") for part in ("--save", f"out.{suffix}")]
    options = [
        "--role",
        "confounder",
        "--covariates",
        "years_as_customer",
        "--max-tokens",
        "40",
        "--candidates",
        "how_upset",
    ]
    found = printed(capsys, *TICKETS, *options, *saves)
    assert abs(found["estimate"] - 8) < abs(found["plain"]["raw"]["estimate"] - 8) / 2
    assert found["warnings"] == [
        "Left out for an empty text: 2 rows (5, 7).",
        "Only the start of an overlong text in 'message' was read: row 9.",
    ]
    assert (found["rows_used"], found["residual_checks"]["how_upset"]["rows"]) == (158, 158)
    exported = pd.read_csv("out.csv")
    assert exported["deconfounder (modelled)"].corr(exported["how_upset"]) < -0.8
    assert not any(
        text in Path("out.html").read_text(encoding="utf-8") for text in ("Jo Secret", tickets["message"][0])
    )
    assert "name" not in read_archive("out.proci").table.frame

    Path("study.csv.gz").write_bytes(gzip.compress(tickets.to_csv(index=False, sep=";").encode("utf-16")))
    assert printed(capsys, "gpi", "study.csv.gz", *TICKETS[2:], *options)["estimate"] == found["estimate"]
    monkeypatch.setenv("PROCI_HOME", "elsewhere")
    monkeypatch.setattr(loading, "_loaded", None)
    assert printed(capsys, "replay", "out.proci") == found


def test_images_and_a_dose_with_a_missing_and_a_broken_file(capsys):
    frame, images = pd.read_csv(example_file("digits", ".csv")).head(130), read_images([example_file("digits", ".zip")])
    frame.assign(image=frame["image"].str.upper().str.removesuffix(".PNG")).to_csv("study.csv", index=False)
    del images["digit-001.png"]
    Path("study.zip").write_bytes(zipped(images | {"digit-002.png": b"broken"}))
    study = ["--images", "image", "--role", "confounder", "--treatment", "shown_ms", "--outcome", "score"]
    found = printed(capsys, "gpi", "study.csv", *study, "--save", "out.html")
    assert found["warnings"] == [
        "Left out since no file has the image's name: row 3. Files: DIGIT-001.",
        "Left out since the image cannot be read: row 4. Files: DIGIT-002.",
    ]
    curve = pd.DataFrame(found["curve"])
    errors = curve[["mean", "raw"]].sub(60 + 12 * np.tanh((curve["dose"] - 270) / 90), axis=0)
    assert errors["mean"].std() < errors["raw"].std() / 2


def test_a_curve_on_a_plain_table_loads_no_model(capsys, monkeypatch):
    monkeypatch.setattr(loading, "_loaded", None)
    drawn = dose(1, False, 600, width=1)
    pd.DataFrame(drawn.latent[:, :3], columns=list("abc")).assign(t=drawn.t, y=drawn.y).to_csv("study.csv", index=False)
    command = ["gpi", "study.csv", "--treatment", "t", "--outcome", "y", "--covariates", "all"]
    curve = pd.DataFrame(printed(capsys, *command, "--save", "out.proci")["curve"])
    assert true_curve(curve["dose"]).between(curve["band_low"], curve["band_high"]).all()
    assert main(["replay", "out.proci"]) == 0
    assert "moving t from" in capsys.readouterr().out


def test_paired_texts(tickets, capsys):
    items, random = tickets.drop_duplicates("message").head(60), np.random.default_rng(0)
    category = np.arange(60) % 2
    frame = contest_table(items["message"], category, category + items["how_upset"].to_numpy() / 3, 600, random)
    years = dict(zip(items["message"], items["years_as_customer"], strict=True))
    frame.assign(ya=frame["a"].map(years), yb=frame["b"].map(years)).to_csv("study.csv", index=False)
    first = ["--text", "a", "--treatment", "kind a", "--covariates", "ya", "--outcome", "winner", "--first-wins", "0"]
    second = [
        "--tie",
        "1",
        "--versus",
        "b",
        "--versus-treatment",
        "kind b",
        "--versus-covariates",
        "yb",
        "--second-wins",
        "2",
    ]
    found = printed(
        capsys, "gpi", "study.csv", *first, *second, "--model", TINY, "--save", "out.proci", "--save", "out.html"
    )
    worse, better = found["categories"]
    assert worse["high"] < 0 < better["low"] < 0.5 < better["high"]
    assert (found["items"], set(better["plain"])) == (60, {"raw", "regression"})
    assert main(["replay", "out.proci"]) == 0
    assert "'1' ranks first and '0' last" in capsys.readouterr().out


def test_texts_are_written_from_prompts(capsys):
    pd.DataFrame({"prompt": ["Say hi.", None, "Tell me a long story."], "id": ["007", "008", "010"]}).to_csv(
        "study.csv", index=False
    )
    assert (
        main(
            ["generate", "study.csv", "--prompts", "prompt", "--save", "out.csv", "--model", TINY, "--max-tokens", "14"]
        )
        == 0
    )
    written = pd.read_csv("out.csv", dtype=str)
    assert (list(written["generated text"].notna()), list(written["id"])) == (
        [True, False, True],
        ["007", "008", "010"],
    )
    assert "1 of them were cut off" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ([], "Add --role"),
        (["--role", "treatment", "--text", "how_upset"], "holds numbers, not text"),
        (["--role", "treatment", "--text", "mesage"], "Did you mean 'message'"),
        (["--role", "treatment", "--folds", "1"], "--folds must lie"),
        (["--role", "treatment", "--where", "how_upset=0"], "each arm needs"),
        (["--role", "treatment", "--candidates", "called_back"], "two roles"),
        (["--role", "treatment", "--image-files", "study.csv"], "no column that names them"),
        (["--versus", "message", "--versus-treatment", "how_upset"], "given for both items"),
        (["--versus", "how_upset"], "holds numbers, not text"),
    ],
)
def test_bad_input_is_refused_before_a_model_is_loaded(capsys, monkeypatch, more, message):
    monkeypatch.setattr(loading, "_loaded", None)
    assert main([*TICKETS, *more]) == 2
    assert message in capsys.readouterr().err


def test_many_readers_of_few_texts_count_as_few(tickets):
    study, settings = describe_example("tickets").study, Settings(role="treatment")
    few, fewer = (tickets.assign(message=[f"text {row % count}" for row in range(160)]) for count in (20, 4))
    assert len(prepare_gpi(table_from_frame(few), study, settings).clusters.unique()) == 20
    with pytest.raises(InputError, match="only 4 different values"):
        prepare_gpi(table_from_frame(fewer), study, settings)


def test_analysis_files_of_format_four_open_whole(tmp_path):
    read, scored = (replay(shutil.copy(FORMAT_4 / f"{name}.proci", tmp_path)) for name in ("gpi", "scored"))
    assert (read.analysis.gpi.candidates, read.analysis.gpi.shape.components > 0) == (("ink",), True)
    assert (read.representation.image_size, len(read.found.sample)) == (32, 120)
    assert read.found.estimate > read.plain["No adjustment"].estimate
    assert [len(each.scores.values) for each in scored.analysis.accepted] == [120]
    assert scored.adjusted.value > scored.measured.value
