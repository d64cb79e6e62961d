import numpy as np
import pytest
from scipy.stats import entropy

from proci_engine import cmi

ROWS = 3000


@pytest.mark.parametrize("correlation", [0, 0.3, 0.7])
def test_gaussian_case_matches_its_closed_form(correlation):
    z, one, other = np.random.default_rng(0).normal(size=(3, ROWS))
    u, v = z + one, np.sin(2 * z) + correlation * one + np.sqrt(1 - correlation**2) * other
    assert cmi(u, v, z) == pytest.approx(-np.log(1 - correlation**2) / 2, abs=0.03)


@pytest.mark.parametrize("flip", [0.1, 0.3, 0.5])
def test_a_noisy_exclusive_or_matches_its_closed_form(flip):
    u, z, noise = np.random.default_rng(1).random((3, ROWS)) < np.array([[0.5], [0.5], [flip]])
    assert cmi(u, u ^ z ^ noise, z) == pytest.approx(np.log(2) - entropy([flip, 1 - flip]), abs=0.03)


def test_three_categories_match_their_closed_form():
    random = np.random.default_rng(2)
    u, shares = random.integers(3, size=ROWS), [0.7, 0.2, 0.1]
    v = (u + random.choice(3, ROWS, p=shares)) % 3
    assert cmi(u, v, random.normal(size=ROWS)) == pytest.approx(np.log(3) - entropy(shares), abs=0.03)


def test_a_shared_cause_alone_gives_nothing():
    z, one, other = np.random.default_rng(3).normal(size=(3, ROWS))
    assert cmi(z + one, z + other > 0, z) < 0.003
    assert cmi(np.ones(ROWS), one, z) == 0
