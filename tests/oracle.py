"""A scripted model that knows the binary design of `simulate`, and gives each row its exact distribution."""

import re

import numpy as np
from scipy.special import expit

from benchmarks.designs import RATE

PULL, STRENGTH = 1.6, 1.5


def oracle(prompt, record, pull=PULL):
    known = dict(re.findall(r"\b([a-ety]): ([^;]+)", record))
    a, b, c, d, e = (float(known.get(name, 0)) for name in "abcde")
    t, u = known.get("t") == "yes", np.array([0, 1])

    def risks(treated):
        return expit(-1.3 + 0.6 * (a - 0.5 * b + 0.5 * c + 0.5 * e) + STRENGTH * u + 0.5 * treated)

    chances, treated = np.array([1 - RATE, RATE]), expit(-0.8 + 0.5 * a - 0.4 * b + 0.3 * d + pull * u)
    if "t" in known:
        chances = chances * (treated if t else 1 - treated)
    if "y" in known:
        chances = chances * (risks(t) if known["y"] == "yes" else 1 - risks(t))
    if "having" in record:
        chances = u == ("not having" not in record)
    chances = chances / chances.sum()
    yes = chances[1] if "judge this: having" in prompt else chances @ risks(not t if "instead" in prompt else t)
    return [round(1 - yes, 3), round(yes, 3)]
