import io

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from proci_engine import InputError, read_table
from proci_engine.data import limits
from proci_engine.data.columns import as_levels, as_numbers
from proci_engine.data.descriptions import parse_descriptions
from proci_engine.data.reading import parse_table

CLEAN = pd.DataFrame(
    {
        "town": ["Zürich", "Genève", "Köln", "São Paulo", "Málaga", "Köln"],
        "income": [1250.5, -30.25, 18000.0, np.nan, 999.75, 1234567.5],
        "age": [31.0, 45, 27, 60, 52, 38],
        "exercise": ["None", "some", "None", "much", "some", "much"],
    }
)
TEXT = CLEAN.to_csv(index=False)


def respelled(spell, **options):
    return CLEAN.assign(income=CLEAN["income"].map(spell, na_action="ignore")).to_csv(index=False, **options).encode()


def european(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


SAVED_FORMS = {
    "plain": TEXT.encode(),
    "byte order mark and CRLF": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "carriage returns": TEXT.replace("\n", "\r").encode(),
    "UTF-16 with tabs": CLEAN.to_csv(index=False, sep="\t").encode("utf-16"),
    "Windows-1252": TEXT.encode("cp1252"),
    "decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=",").encode(),
    "thousands commas": respelled("{:,.2f}".format),
    "thousands points": respelled(european, sep=";"),
    "thousands spaces": respelled(lambda value: f"{value:,.2f}".replace(",", "\u00a0")),
    "currency": respelled(lambda value: f"${value:,.2f}" if value > 0 else f"(${-value:,.2f})"),
    "Unicode minus": TEXT.replace("-30", "\u221230").encode(),
    "trailing minus": TEXT.replace("-30.25", "30.25-").encode(),
    "row of dashes": TEXT.replace("exercise\n", "exercise\n-,-,-,\n").encode(),
    "missing as a word": CLEAN.to_csv(index=False, na_rep="N/A").encode(),
    "title rows": f"Survey of towns\nExported by,finance\n\n{TEXT}".encode(),
    "blank rows and spaces": TEXT.replace(",", " , ").replace("\n", "\n\n").encode(),
    "totals and a footnote": f"{TEXT}Total,1254787.5,253,\n\nSource: a survey\n".encode(),
    "totals without a label": f"{TEXT},1254787.5,253,\n".encode(),
    "units row": TEXT.replace("exercise\n", "exercise\n,EUR,years,\n").encode(),
    "trailing separators": TEXT.replace("\n", ",\n").encode(),
}


def assert_clean(table):
    pd.testing.assert_frame_equal(table.frame.reset_index(drop=True), CLEAN)


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_csv_as_people_save_it_reads_like_the_clean_one(form):
    assert_clean(parse_table("towns.CSV", SAVED_FORMS[form]))


def test_excel_is_found_on_a_later_sheet_away_from_the_corner():
    content = io.BytesIO()
    with pd.ExcelWriter(content) as book:
        pd.DataFrame({"About": ["A survey"]}).to_excel(book, sheet_name="Read me", index=False)
        CLEAN.assign(age=CLEAN["age"].astype(str)).to_excel(
            book, sheet_name="Data", index=False, startrow=3, startcol=2
        )
    table = parse_table("towns.xlsx", content.getvalue())
    assert_clean(table)
    assert "'Data'" in table.notes[0]


def test_parquet_reads_like_the_csv():
    assert_clean(parse_table("towns.parquet", CLEAN.astype({"age": "int32", "town": "category"}).to_parquet()))


def test_stata_labels_become_descriptions_and_values(tmp_path):
    coded = CLEAN.assign(exercise=CLEAN["exercise"].map({"None": 1, "some": 2, "much": 3}))
    words = {"exercise": {1: "None", 2: "some", 3: "much"}}
    pyreadstat.write_dta(coded, tmp_path / "t.dta", column_labels={"age": "Age in years"}, variable_value_labels=words)
    table = read_table(tmp_path / "t.dta")
    assert_clean(table)
    assert table.labels == {"age": "Age in years"}


@pytest.mark.parametrize("content", ['a,b\n"1,250",x\n"3,500",y\n', "a;b\n1.250;x\n3.500;y\n"])
def test_a_number_that_could_be_thousands_or_a_decimal_is_not_guessed(content):
    with pytest.raises(InputError, match="row 2, which could be thousands or a decimal"):
        as_numbers(parse_table("t.csv", content.encode()).frame["a"])


def test_another_column_settles_the_decimal_mark():
    assert list(parse_table("t.csv", b"a;b\n1.250;0,5\n3.500;1,25\n").frame["a"]) == [1250, 3500]
    assert list(parse_table("t.csv", b"a;b\n1,250;0,5\n3,500;1,25\n").frame["a"]) == [1.25, 3.5]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "empty"),
        ("t.csv", b"a,b\n", "no table"),
        ("t.csv", b"1,2\n3,4\n5,6\n", "Add a header row"),
        ("t.csv", b"a,a\n1,2\n", "Two columns are named 'a'"),
        ("t.csv", b"a,b,c\n1,2,3\n4,5,5,6\n7,8,9\n1,2,3\n", "Row 3 has more cells"),
        ("t.xlsx", b"a,b\n1,2\n", "not a readable .xlsx"),
        ("t.parquet", b"a,b\n1,2\n", "not a readable .parquet"),
        ("t.dta", b"a,b\n1,2\n", "not a readable .dta"),
        ("t.pdf", b"%PDF", "Save it as CSV"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(name, content, message):
    with pytest.raises(InputError, match=message):
        parse_table(name, content)


def test_long_serial_numbers_stay_distinct():
    frame = pd.DataFrame({"id": 10**17 + np.arange(3), "x": 1})
    for table in (
        parse_table("t.csv", frame.to_csv(index=False).encode()),
        parse_table("t.parquet", frame.to_parquet()),
    ):
        assert as_levels(table.frame["id"]).nunique() == 3


@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_ROWS", "6 rows"), ("MAX_COLUMNS", "4 columns"), ("MAX_CELLS", "24 cells")]
)
def test_too_large_a_table_is_refused(monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match=f"{message}, and the limit is 3"):
        parse_table("t.csv", TEXT.encode())


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    some.lists(some.integers(-(10**9), 10**9), min_size=3, max_size=12),
    some.sampled_from(["{:.2f}", "{:,.2f}"]),
    some.booleans(),
)
def test_any_amounts_survive_any_spelling(cents, pattern, swap_marks):
    amounts = [each / 100 for each in cents]
    marks = str.maketrans(",.", ".,") if swap_marks else {}
    frame = pd.DataFrame({"name": "someone", "amount": [pattern.format(each).translate(marks) for each in amounts]})
    assert list(parse_table("t.csv", frame.to_csv(index=False, sep=";").encode()).frame["amount"]) == amounts


def test_pasted_descriptions_find_their_columns():
    pasted = 'AGE: years, at entry\nage group\tbands\n"wt","weight (kg)"\nagenda - unknown'
    found, unmatched = parse_descriptions(pasted, ["age", "age group", "wt"])
    assert found == {"age": "years, at entry", "age group": "bands", "wt": "weight (kg)"}
    assert unmatched == ["agenda - unknown"]
