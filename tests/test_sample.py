import numpy as np
import pandas as pd
import pytest
import torch

from benchmarks.designs import COVARIATES, STUDY, simulate
from proci_engine import Filter, InputError, Variable
from proci_engine.data.filters import parse_filter
from proci_engine.data.sample import prepare
from proci_engine.data.table import table_from_frame

FRAME = simulate("linear", 300, 0).frame
ROWS = np.arange(len(FRAME))


def prepared(frame=FRAME, also=(), **study):
    return prepare(table_from_frame(frame), STUDY.model_copy(update={"covariates": (*COVARIATES, *also), **study}))


@pytest.mark.parametrize("words", [("No", "YES"), ("false", " True "), (False, True), ("0", "1.0")])
def test_spellings_of_yes_and_no_need_no_explaining(words):
    sample = prepared(FRAME.assign(**{name: FRAME[name].map(dict(enumerate(words))) for name in "td"}))
    assert torch.equal(sample.t, prepared().t)
    assert torch.equal(sample.x, prepared().x)


def test_other_treatment_codes_are_never_guessed():
    with pytest.raises(InputError, match=r"values 1, 2\. Say which"):
        prepared(FRAME.assign(t=FRAME["t"] + 1))
    assert torch.equal(prepared(FRAME.assign(t=FRAME["t"] + 1), treated="1").t, 1 - prepared().t)


def test_two_of_four_arms_can_be_compared():
    sample = prepared(FRAME.assign(t=np.array(list("wxyz"))[ROWS % 4]), treated="X", control="z")
    assert (len(sample), sample.arms, int(sample.t.sum())) == (150, ("z", "x"), 75)
    assert "150 rows left out for being in neither arm." in sample.warnings


def test_a_two_valued_outcome_in_words_needs_its_event():
    frame = FRAME.assign(y=np.where(FRAME["y"] > 1, "dead", "alive"))
    with pytest.raises(InputError, match="event to count"):
        prepared(frame)
    sample = prepared(frame, event="dead")
    assert sample.binary
    assert int(sample.y.sum()) == (FRAME["y"] > 1).sum()


def test_gaps_in_covariates_keep_the_row_and_gaps_in_the_outcome_drop_it():
    frame = FRAME.assign(a=FRAME["a"].mask(ROWS < 30, -99), y=FRAME["y"].mask(ROWS >= 290))
    sample = prepared(frame, variables={"a": Variable(missing_codes=("-99",))})
    assert list(sample.row_ids) == list(range(1, 291))
    assert "a: (missing)" in [feature.label for feature in sample.features]
    assert sample.x.abs().max() < 6
    assert any("10 rows left out" in warning for warning in sample.warnings)
    assert any("'a' (30)" in warning for warning in sample.warnings)


def test_a_constant_is_left_out_and_named():
    sample = prepared(FRAME.assign(year=2020), also=["year"])
    assert torch.equal(sample.x, prepared().x)
    assert sample.warnings == ("'year' never varies and was left out.",)


def test_categories_ignore_case_and_the_order_of_rows():
    frame = FRAME.assign(site=np.array(["Côte", "South", "east", "CO\u0302TE. "])[ROWS % 4])
    forwards, backwards = prepared(frame, also=["site"]), prepared(frame[::-1], also=["site"])
    assert len(forwards.features) == len(COVARIATES) + 3
    assert torch.allclose(forwards.x, backwards.x.flip(0))


@pytest.mark.parametrize("spell", [lambda dates: dates, lambda dates: dates.strftime("%Y-%m-%d")])
def test_dates_count_as_time_and_not_as_categories(spell):
    days = ROWS % 90
    as_dates = prepared(
        FRAME.assign(when=spell(pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"))), also=["when"]
    )
    assert torch.allclose(as_dates.x, prepared(FRAME.assign(when=days), also=["when"]).x)


@pytest.mark.parametrize(
    ("study", "treated", "rows", "arms"),
    [
        ({"treated": ">=6"}, 120, 300, ("under 6", "6 or more")),
        ({"treated": "> 6", "control": "0"}, 90, 120, ("0", "over 6")),
        ({"control": "\u22642"}, 210, 300, ("2 or less", "over 2")),
    ],
)
def test_a_dose_is_cut_at_a_threshold(study, treated, rows, arms):
    sample = prepared(FRAME.assign(t=ROWS % 10), **study)
    assert (int(sample.t.sum()), len(sample), sample.arms) == (treated, rows, arms)


def test_a_category_named_like_a_threshold_stays_a_category():
    sample = prepared(FRAME.assign(t=np.array(["<18", "18-65", ">65"])[ROWS % 3]), treated=">65", control="<18")
    assert (len(sample), sample.arms) == (200, ("<18", ">65"))


def test_an_outcome_is_cut_at_a_threshold_or_at_one_of_its_categories_and_its_gaps_stay_gaps():
    sample = prepared(FRAME.assign(y=FRAME["y"].mask(ROWS < 10)), event="<1.5")
    assert (sample.binary, sample.event, sample.y.tolist()) == (True, "under 1.5", list(FRAME["y"][10:] < 1.5))
    assert prepared(FRAME.assign(y=np.array(["home", "ward", "dead"])[ROWS % 3]), event="Dead").y.sum() == 100


@pytest.mark.parametrize(
    ("rule", "query"),
    [
        ("a>0", "a > 0"),
        ("a <= -0.5", "a <= -0.5"),
        ("site=North, east", "site != 'west'"),
        ("site!=west", "site != 'west'"),
        ("site size<2", "`site size` < 2"),
    ],
)
def test_a_written_filter_keeps_what_pandas_keeps(rule, query):
    frame = FRAME.assign(site=np.array(["north", "east", "west"])[ROWS % 3], **{"site size": ROWS % 4})
    assert list(prepared(frame, filters=(parse_filter(rule, list(frame)),)).row_ids) == list(
        frame.query(query).index + 1
    )


def test_dates_are_filtered_by_whole_days_and_a_bare_year_is_never_guessed():
    frame = FRAME.assign(when=pd.Timestamp("2021-12-01 15:00") + pd.to_timedelta(ROWS % 60, "D"))
    assert len(prepared(frame, filters=(parse_filter("when<=2021-12-31", ["when"]),))) == 155
    with pytest.raises(InputError, match="like '<=2021-12-31'"):
        prepared(frame, filters=(parse_filter("when<=2021", ["when"]),))


def test_uneven_losses_and_an_arm_without_events_are_warned_of():
    lost = FRAME["y"].mask((FRAME["t"] == 1) & (ROWS % 2 == 0))
    assert "of treated rows and 0.0% of comparison rows" in prepared(FRAME.assign(y=lost)).warnings[1]
    assert len(prepared(FRAME.assign(y=FRAME["y"].mask(ROWS % 10 == 0))).warnings) == 1
    assert "same in all treated rows" in prepared(FRAME.assign(y=(FRAME["t"] == 0) & (ROWS % 5 == 0))).warnings[0]


def test_filtering_by_the_outcome_is_warned_of_and_an_unreadable_filter_refused():
    assert any("by their outcome" in each for each in prepared(filters=(Filter(column="y", above=0),)).warnings)
    with pytest.raises(InputError, match="cannot be read"):
        parse_filter("a about 3", list(FRAME))


def test_filters_keep_the_matching_rows():
    sample = prepared(filters=(Filter(column="u", values=("0",)), Filter(column="a", at_least=-1, at_most=1.5)))
    assert len(sample) == ((FRAME["u"] == 0) & FRAME["a"].between(-1, 1.5)).sum()


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (ROWS + 1000, "like an identifier"),
        ([f"person {row}" for row in ROWS], "300 different values"),
        (1 - FRAME["t"], "copy of the treatment"),
        (FRAME["y"] * 2.2, "copy of the outcome"),
        (FRAME["a"].astype(object).mask(ROWS == 6, "refused"), "has 'refused' in row 7"),
        (FRAME["a"].mask(ROWS == 6, -99), "has -99 in row 7, far from all"),
        (FRAME["a"].mask(ROWS == 6, 998).mask(ROWS == 7, 999), "has 998 in row 7"),
        ([f"{1 + row % 12:02}/03/2020" for row in ROWS], "year-month-day"),
        ([f"ward {row % 100}" for row in ROWS], "fewer than 5 rows share"),
        (FRAME["a"].mask(ROWS == 6, np.inf), "has 'inf' in row 7"),
    ],
)
def test_a_column_that_cannot_be_a_covariate_is_refused_with_the_reason(extra, message):
    with pytest.raises(InputError, match=message):
        prepared(FRAME.assign(extra=extra), also=["extra"])


def test_a_covariate_that_determines_the_outcome_is_refused():
    with pytest.raises(InputError, match="can be worked out"):
        prepared(FRAME.assign(earnings=FRAME["y"].clip(0), y=FRAME["y"] > 0), also=["earnings"])


def test_a_later_measurement_is_flagged():
    assert "later measurement" in prepared(FRAME.assign(score_after=FRAME["u"]), also=["score_after"]).warnings[0]


@pytest.mark.parametrize(
    ("frame", "study", "message"),
    [
        (FRAME.assign(t=ROWS < 2), {}, "2 treated and 298 comparison"),
        (FRAME.assign(y=ROWS < 2), {}, "all but 2 rows"),
        (FRAME.assign(y=FRAME["t"]), {}, "copy of the treatment"),
        (FRAME, {"outcome": "Y"}, "Did you mean 'y'"),
        (FRAME, {"outcome": "a"}, "two roles, outcome and covariate"),
        (FRAME, {"covariates": ()}, "at least one covariate"),
        (FRAME, {"cluster": "u"}, "2 clusters"),
        (FRAME.assign(t=ROWS), {}, "Give a threshold"),
        (FRAME.assign(t=ROWS), {"treated": ">5", "control": "<9"}, "both over 5 and under 9"),
        (FRAME, {"filters": (Filter(column="a", above=99),)}, r"No row passes the filters \(a is over 99"),
    ],
)
def test_an_impossible_study_is_refused_early(frame, study, message):
    with pytest.raises(InputError, match=message):
        prepared(frame, **study)


def test_a_value_that_looks_like_a_missing_code_but_adjoins_the_others_is_kept():
    assert len(prepared(FRAME.assign(a=89 + ROWS % 3))) == len(FRAME)
