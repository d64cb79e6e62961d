"""Paired comparisons."""

import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.gpi.designs import PAIR_STUDY, PAIRING, PLANTED, choices, contest_table, planted_categories, represented
from proci_engine import InputError
from proci_engine.data.table import table_from_frame
from proci_engine.gpi import estimate_pairs
from proci_engine.gpi.contests import Pairing, read_contests


@pytest.fixture(scope="module")
def contest():
    random = np.random.default_rng(0)
    latent = random.normal(size=(200, 8))
    category = planted_categories(latent[:, 0], random)
    r = represented(np.column_stack([latent, np.eye(5)[category]]), random, 400)
    return r, category, *choices(PLANTED[category] + latent[:, 0], 3000, random)


def test_the_planted_ranking_comes_back_where_categories_alone_lose_it(contest):
    _, category, first, second, winner = contest
    found = estimate_pairs(*contest)
    values, margins = (each.cpu().numpy() for each in (found.adjusted.values, found.adjusted.margins))
    assert (np.diff(values) > 0).all()
    assert (np.abs(values - PLANTED) < margins).all()
    assert margins.max() < 0.4
    assert all(each.low < value < each.high for each, value in zip(found.dropout, values, strict=True))

    def misfit(parameters):
        lead = parameters[category[first]] - parameters[category[second]]
        below = np.column_stack(
            [0 * lead, expit(parameters[5] + lead), expit(parameters[5] + np.exp(parameters[6]) + lead), 0 * lead + 1]
        )
        return -np.log(np.diff(below)[np.arange(len(winner)), winner]).sum()

    reference = minimize(misfit, np.zeros(7)).x[:5]
    plain = found.plain["Categories alone"].values.cpu().numpy()
    assert plain == pytest.approx(reference - reference.mean(), abs=0.04)
    assert not (np.diff(plain) > 0).all()


def test_choices_without_ties_and_with_the_sides_swapped_rank_alike(contest):
    r, category, first, second, winner = contest
    kept = winner != 1
    found = estimate_pairs(
        r, category, second[kept], first[kept], 2 - winner[kept], cluster=np.arange(kept.sum()) // 10
    )
    assert found.adjusted.values.argsort().tolist() == [0, 1, 2, 3, 4]
    assert found.residuals.isfinite().all()


def test_categories_that_never_meet_are_refused(contest):
    r, category, first, second, winner = contest
    kept = (category[first] < 2) == (category[second] < 2)
    with pytest.raises(InputError, match="No chain of comparisons"):
        estimate_pairs(r, category, first[kept], second[kept], winner[kept])


def test_a_table_of_comparisons_is_read_by_item_and_its_numbers_are_not_guessed_at():
    random, category = np.random.default_rng(0), np.arange(40) % 2
    frame = contest_table([f"text {item:02}" for item in range(40)], category, category * 1.0, 300, random)
    found = read_contests(table_from_frame(frame), PAIR_STUDY, PAIRING)
    assert list(found.items["a"].iloc[found.second.cpu()]) == list(frame["b"])
    assert found.category[found.first].tolist() == list(frame["kind a"])
    unstated = Pairing(content="b", treatment="kind b")
    with pytest.raises(InputError, match="Say which means that the first item won"):
        read_contests(table_from_frame(frame), PAIR_STUDY, unstated)
    worded = frame.assign(winner=frame["winner"].map({0: "First", 1: "equal", 2: "second "}))
    assert torch.equal(read_contests(table_from_frame(worded), PAIR_STUDY, unstated).verdict, found.verdict)
    with pytest.raises(InputError, match="which value means a tie"):
        read_contests(table_from_frame(frame.assign(winner=np.arange(300) % 4)), PAIR_STUDY, PAIRING)
