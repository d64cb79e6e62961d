"""Rebuild the two simulated examples of GPI."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.special import expit
from sklearn.datasets import load_digits

HERE = Path(__file__).parent
TICKETS, DIGITS = 1_000, 600
CALL_EFFECT = 8
THINGS = ["parcel", "router", "invoice", "refund", "password", "booking", "printer", "subscription"]
# Each list runs from mild to grave.
PROBLEMS = [
    ["I have a small question about my {}.", "Just curious how the {} works.", "Where can I read about the {}?"],
    ["My {} seems a little off.", "The {} is not quite what I expected.", "There was a hiccup with the {}."],
    ["The {} has gone wrong again.", "I am still waiting on the {}.", "Nobody has fixed my {} yet."],
    ["The {} is a complete disaster.", "Your {} has cost me a week of work.", "This {} mess has ruined my plans."],
]
TONES = [
    ["Thanks so much!", "No rush at all.", "Have a lovely day."],
    ["Please take a look.", "Let me know.", "Could you check?"],
    ["This is annoying.", "I expected better.", "Sort it out, please."],
    ["I am furious.", "This is outrageous!", "Fix it now or I leave."],
]


def tickets() -> pd.DataFrame:
    """Upset customers get the call, and stay less satisfied, so the raw gap has the wrong sign."""
    random = np.random.default_rng(0)
    mood = random.normal(size=TICKETS)
    problem, tone = np.digitize(mood + 0.6 * random.normal(size=(2, TICKETS)), [-0.8, 0, 0.8])
    upset, years = problem + tone - 3, random.integers(0, 11, TICKETS)
    called = random.random(TICKETS) < expit(0.55 * upset + 0.08 * (years - 5))
    messages = [
        f"{random.choice(PROBLEMS[how]).format(random.choice(THINGS))} {random.choice(TONES[said])}"
        for how, said in zip(problem, tone, strict=True)
    ]
    satisfaction = 52 + CALL_EFFECT * called - 7 * upset + 0.6 * (years - 5) + 7 * random.normal(size=TICKETS)
    return pd.DataFrame(
        {
            "message": messages,
            "called_back": called.astype(int),
            "satisfaction": satisfaction.round().clip(0, 100).astype(int),
            "years_as_customer": years,
            "how_upset": upset + 3,
        }
    )


def digits() -> pd.DataFrame:
    """Heavily inked digits are harder to read, and are shown for longer, which hides what the time does."""
    random, images = np.random.default_rng(0), load_digits().images[:DIGITS]
    ink = images.sum((1, 2))
    heavy = (ink - ink.mean()) / ink.std()
    shown = (300 + 45 * heavy + 65 * random.normal(size=DIGITS)).round().clip(60, 600)
    score = 60 + 12 * np.tanh((shown - 270) / 90) - 10 * heavy + 4 * random.normal(size=DIGITS)
    names = [f"digit-{number:03}.png" for number in range(DIGITS)]
    with zipfile.ZipFile(HERE / "digits.zip", "w") as archive:
        for name, image in zip(names, images, strict=True):
            content = io.BytesIO()
            Image.fromarray((255 - image * 255 / 16).astype(np.uint8)).save(content, "PNG")
            archive.writestr(zipfile.ZipInfo(name), content.getvalue())
    return pd.DataFrame(
        {"image": names, "shown_ms": shown.astype(int), "score": score.round(1), "ink": ink.astype(int)}
    )


if __name__ == "__main__":
    tickets().to_csv(HERE / "tickets.csv", index=False)
    digits().to_csv(HERE / "digits.csv", index=False)
