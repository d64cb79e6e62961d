"""Every format gives the clean file's estimate, or a message that names the cause."""

import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from benchmarks.designs import simulate
from proci_app.command import main
from proci_engine import InputError, Study, read_table
from proci_engine.data import limits
from proci_engine.data.numbers import Spelling, tidy_text, type_columns
from proci_engine.data.reading import parse_table

FRAME = simulate("linear", 300, 0).frame.drop(columns="u").round(4)
FRAME["mood"] = (FRAME["y"].rank(pct=True) * 4 + np.arange(300) % 2).clip(1, 5).round()
MOODS = dict(enumerate(["poor", "fair", "good", "very good", "excellent"], 1))
ARMS = {0: "usual care", 1: "coaching"}
WRITERS = {
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "zsav": lambda *given, **more: pyreadstat.write_sav(*given, compress=True, **more),
    "xpt": pyreadstat.write_xport,
    "sas7bdat": pyreadstat.write_sas7bdat,
}


@pytest.fixture
def estimate(capsys):
    def run(path, *more, outcome="y", covariates="a,b,c,d,e"):
        roles = ["--treatment", "t", "--outcome", outcome, "--covariates", covariates]
        if main(["run", str(path), *roles, "--rounds", "0", "--json", *more]):
            return capsys.readouterr().err
        return json.loads(capsys.readouterr().out)["measured"]["estimate"]

    return run


@pytest.fixture
def clean(tmp_path):
    FRAME.to_csv(tmp_path / "clean.csv", index=False)
    return tmp_path / "clean.csv"


def labelled(folder, frame=FRAME, **labels):
    pyreadstat.write_sav(frame, folder / "s.sav", column_labels={"t": "Arm"}, variable_value_labels=labels)
    return folder / "s.sav"


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_statistics_package_gives_the_table_and_its_labels(suffix, tmp_path):
    frame = FRAME.assign(a=FRAME["a"].mask(FRAME.index == 3), town=["Genève", "Bern", "Bern"] * 100)
    WRITERS[suffix](frame, tmp_path / f"s.{suffix}", column_labels={"y": "weight gain (kg)"})
    table = read_table(tmp_path / f"s.{suffix}")
    pd.testing.assert_frame_equal(table.frame.reset_index(drop=True), frame)
    assert table.described(Study()).variable("y").description == "weight gain (kg)"


def test_labelled_values_answer_to_their_labels_and_to_their_codes(clean, estimate, tmp_path):
    path, expected = labelled(tmp_path, t=ARMS, mood=MOODS), estimate(clean)
    assert estimate(path) == estimate(path, "--treated", "Coaching") == estimate(path, "--treated", "1") == expected
    assert estimate(path, "--treated", "0") == pytest.approx(-expected, abs=0.1)
    assert estimate(path, "--where", "mood!=5") == estimate(clean, "--where", "mood!=5")
    assert "set its type to number" in estimate(path, outcome="mood")
    assert estimate(path, "--numeric", "mood", outcome="mood") == estimate(clean, outcome="mood")
    study = read_table(path).described(Study())
    assert (study.variable("t").description, study.meaning("t")) == ("Arm (0 = usual care, 1 = coaching)", "Arm")


def test_a_scale_labelled_at_its_ends_stays_numbers(clean, estimate, tmp_path):
    path = labelled(tmp_path, mood={1: "poor", 5: "excellent"})
    assert estimate(path, outcome="mood") == estimate(clean, outcome="mood")
    assert read_table(path).described(Study()).variable("mood").description == "mood (1 = poor, 5 = excellent)"


@pytest.mark.parametrize("named", [{1: "poor", 5: "excellent"}, MOODS])
def test_a_labelled_refusal_is_never_counted_as_an_amount(named, estimate, tmp_path):
    refused = FRAME.index % 20 == 0
    path = labelled(tmp_path, FRAME.assign(mood=FRAME["mood"].mask(refused, 9)), mood=named | {9: "keine Angabe"})
    FRAME.assign(mood=FRAME["mood"].mask(refused)).to_csv(tmp_path / "gaps.csv", index=False)
    assert "has 'keine Angabe' in row 1" in estimate(path, "--numeric", "mood", outcome="mood")
    expected = estimate(tmp_path / "gaps.csv", outcome="mood")
    assert estimate(path, "--numeric", "mood", "--missing", "9", outcome="mood") == expected


@pytest.mark.parametrize(
    ("code", "label"), [(9, "9 Refused"), (-1, "-1. Verweigert"), (0, "Not asked"), (0, "kysymättä"), (6, "Don't know")]
)
def test_a_code_for_no_answer_is_refused_until_it_is_listed_by_label_or_in_its_column(code, label, estimate, tmp_path):
    gaps = FRAME.index % 20 == 0
    frame = FRAME.assign(mood=FRAME["mood"].mask(gaps, code))
    path = labelled(tmp_path, frame, mood={1: "poor", 5: "excellent", code: label})
    assert f"has '{label}' in row 1" in estimate(path, outcome="mood")
    frame[~gaps].to_csv(tmp_path / "gaps.csv", index=False)
    for listed in (label.upper(), f"mood={code}"):
        assert estimate(path, f"--missing={listed}", outcome="mood") == estimate(tmp_path / "gaps.csv", outcome="mood")


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([0, 1, 2, 3], {0: "None", 1: "1", 2: "2", 3: "3 or more"}),
        ([0, 20, 21, 22], {0: "None"}),
        ([60, 61, 62, 99], {99: "99+"}),
        ([6, 7, 8, 9], {9: "best"}),
    ],
)
def test_a_label_that_only_names_an_amount_leaves_it_one(values, labels, tmp_path):
    frame = pd.DataFrame({"t": 1.0, "count": values})
    assert read_table(labelled(tmp_path, frame, count=labels)).frame["count"].tolist() == values


def test_a_control_arm_coded_one_is_not_taken_for_the_treated(estimate, tmp_path):
    assert "Say which one is the treated" in estimate(labelled(tmp_path, t={0: "Treated", 1: "Control"}))


def test_values_that_spss_declares_missing_are_missing_and_codes_with_one_label_stay_apart(tmp_path):
    frame = pd.DataFrame({"age": [30.0, 99, 41], "job": [1.0, 2, 3]})
    labels = {"job": {1: "Other", 2: "other", 3: "Nurse"}}
    pyreadstat.write_sav(frame, tmp_path / "s.sav", missing_ranges={"age": [99]}, variable_value_labels=labels)
    read = read_table(tmp_path / "s.sav").frame
    assert (read["age"].isna().tolist(), read["job"].tolist()) == ([0, 1, 0], ["Other (1)", "other (2)", "Nurse"])


def test_a_sheet_is_chosen_by_name_and_otherwise_the_result_says_which_was_read(clean, estimate, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "years.xlsx") as book:
        pd.DataFrame({"About": ["Two waves"]}).to_excel(book, sheet_name="Read me", index=False)
        FRAME.to_excel(book, sheet_name="Wave 1", index=False)
        pd.concat([FRAME, FRAME]).to_excel(book, sheet_name="Wave 2", index=False)
    assert estimate(path, "--sheet", "wave 1") == estimate(clean)
    table = read_table(path)
    assert table.sheets == ("Wave 2", "Wave 1")
    assert table.notes == ("The table is the largest sheet, 'Wave 2', not 'Wave 1', 'Read me'.",)
    assert "Choose one of: Read me, Wave 1, Wave 2" in estimate(path, "--sheet", "3")
    assert "has no sheets" in estimate(clean, "--sheet", "1")


def test_a_stray_cell_far_out_is_refused_but_stray_formatting_is_not():
    def saved(value):
        book, content = openpyxl.Workbook(), io.BytesIO()
        for row in (["a", "b"], [1, 2], [3, 4]):
            book.active.append(row)
        book.active.cell(1_000_000, 16_000, value).number_format = "0.00"
        book.save(content)
        return content.getvalue()

    assert parse_table("t.xlsx", saved(None)).frame.shape == (2, 2)
    with pytest.raises(InputError, match="row 1,000,000 and column 16,000"):
        parse_table("t.xlsx", saved("oops"))


@pytest.mark.parametrize("suffix", WRITERS)
def test_too_many_rows_are_refused_in_every_format(suffix, tmp_path, monkeypatch):
    WRITERS[suffix](FRAME, tmp_path / f"s.{suffix}")
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    with pytest.raises(InputError, match="rows, and the limit is 100"):
        read_table(tmp_path / f"s.{suffix}")


def test_a_workbook_that_unpacks_to_too_much_is_refused_by_its_index_alone():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as book:
        book.writestr("xl/worksheets/sheet1.xml", "")
        book.infolist()[0].file_size = 4_100_000_000
    with pytest.raises(InputError, match="4,100 megabytes when unpacked, and the limit is 4,000"):
        parse_table("t.xlsx", content.getvalue())


@pytest.mark.parametrize("odd", ["2", "1e-3", "+4.5", "1.250", "007", "nan", "inf", "0x1F", "1_0", "1,5", "NA", None])
def test_the_quick_way_of_reading_decimals_agrees_with_the_thorough_one(odd):
    column = pd.Series(["0.25", "-13.5", "8.1234", odd], dtype="str")
    expected = Spelling(tidy_text(column)).read(None, True)
    pd.testing.assert_series_equal(type_columns(column.to_frame("x"), True)["x"], expected, check_names=False)
