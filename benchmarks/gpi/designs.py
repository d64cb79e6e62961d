"""Simulated representations with a known effect. The first two are those of the method's published benchmark."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from proci_engine.data.study import Study
from proci_engine.gpi.contests import Pairing

Array = NDArray[np.float64]
Codes = NDArray[np.int64]
WIDTH, IDLE = 896, 20


@dataclass(frozen=True)
class Drawn:
    r: Array
    t: Array
    y: Array
    latent: Array  # the three confounders, then the idle features
    cluster: NDArray[np.int64] | None = None


def represented(features: Array, random: np.random.Generator, width: int = WIDTH) -> Array:
    mixing = random.normal(size=(features.shape[1], width)) / features.shape[1] ** 0.5
    return np.tanh(features @ mixing) + 0.1 * random.normal(size=(len(features), width))


def two_arms(seed: int, recorded: bool, twist: str = "", rows: int = 2_000, width: int = WIDTH) -> Drawn:
    """The effect is 1. With `recorded`, the representation holds the treatment too."""
    random = np.random.default_rng(seed)
    latent, luck, noise = random.normal(size=(rows, 3 + IDLE)), random.logistic(size=rows), random.normal(size=rows)
    cluster, effect = None, np.ones(rows)
    if twist == "clusters":  # each shares half of its content, a shock, its own effect, and often its treatment
        count = rows // 20
        cluster = random.integers(count, size=rows)
        latent = (latent + random.normal(size=(count, 3 + IDLE))[cluster]) / 2**0.5
        luck = np.where(random.random(rows) < 0.7, random.logistic(size=count)[cluster], luck)
        noise, effect = noise + random.normal(size=count)[cluster], 1 + 0.5 * random.normal(size=count)[cluster]
    u1, u2, u3 = latent[:, :3].T
    pull = {
        "oblique": u1 - 0.7 * u2 + latent[:, 3] - 1,  # not the outcome's own direction
        "curved": 0.5 * u1 + 0.6 * (np.minimum(u3**2, 4) - 1),
    }.get(twist, u1 + 0.5 * u2)
    t = (pull > luck).astype(float)
    y = t * (effect + (twist == "oblique") * u2) + 2 * u1 + u2 + 0.5 * u3**2 + noise
    features = np.column_stack([latent, 2 * t - 1]) if recorded else latent
    return Drawn(represented(features, random, width), t, y, latent, cluster)


def true_curve(t: Array) -> Array:
    return 0.5 + np.sin(1.5 * t) + 0.3 * t


def dose(seed: int, recorded: bool, rows: int = 2_000, width: int = WIDTH) -> Drawn:
    random = np.random.default_rng(seed)
    latent = random.normal(size=(rows, 3 + IDLE))
    u1, u2, u3 = latent[:, :3].T
    t = 0.5 * u1 + 0.25 * u2 + (0.7 + 0.4 * expit(u3)) * random.normal(size=rows)
    y = true_curve(t) + (2 + 0.3 * t) * u1 + u2 + 0.5 * (u3**2 - 1) + random.normal(size=rows)
    return Drawn(represented(np.column_stack([latent, t]) if recorded else latent, random, width), t, y, latent)


def choices(strengths: Array, count: int, random: np.random.Generator) -> tuple[Codes, Codes, Codes]:
    """The first and second item of each pair, and 0, 1 or 2: the first wins, a tie, or the second wins."""
    first = random.integers(len(strengths), size=count)
    second = (first + random.integers(1, len(strengths), size=count)) % len(strengths)
    lead = strengths[second] - strengths[first] + random.logistic(size=count)
    return first, second, (lead > -0.4).astype(np.int64) + (lead > 0.6)


PLANTED = np.array([-0.8, -0.4, 0.0, 0.4, 0.8])
PAIR_STUDY = Study(text="a", treatment="kind a", outcome="winner")
PAIRING = Pairing(content="b", treatment="kind b", first_wins="0", second_wins="2", tie="1")


def planted_categories(confounder: Array, random: np.random.Generator) -> NDArray[np.int64]:
    """Items that are strong for other reasons tend to get the weak categories, which hides or reverses the ranking."""
    return (-1.2 * confounder[:, None] * PLANTED + random.gumbel(size=(len(confounder), len(PLANTED)))).argmax(1)


def contest_table(
    contents: Sequence[str], category: NDArray[np.int64], strengths: Array, count: int, random: np.random.Generator
) -> pd.DataFrame:
    (first, second, winner), names = choices(strengths, count, random), np.array(contents)
    sides = {"a": names[first], "kind a": category[first], "b": names[second], "kind b": category[second]}
    return pd.DataFrame(sides | {"winner": winner})
