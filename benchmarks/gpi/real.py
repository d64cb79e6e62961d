"""GPI with real models, on real texts and images. DATA holds text/ and images/; see docs/gpi-measurements.md.

python -m benchmarks.gpi.real DATA [reviews] [messages] [galaxies] [pairs] [--model NAME]
"""

import argparse
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import transformers
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge

from benchmarks.gpi import designs
from benchmarks.gpi.calibration import judged_curve, judged_ranking, line
from benchmarks.gpi.designs import Array
from benchmarks.tables import print_table
from proci_engine.analysis.gpi_runs import run_gpi
from proci_engine.data.images import pixels, read_images
from proci_engine.data.study import Study
from proci_engine.gpi.curve import Curve
from proci_engine.gpi.pairs import Ranking
from proci_engine.gpi.plain import RAW
from proci_engine.gpi.representations.texts import TEXT_MODEL
from proci_engine.gpi.settings import Settings
from proci_engine.llm.cache import disk_cache

Lines = Iterator[dict[str, str]]
REVIEWS, RUNS = 2_000, 5
PAIRED = 400
JUDGE = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
THEMES = ("brave", "evil", "flag", "threat", "economy", "treatyviolation")


def standard(values: "pd.Series[float] | Array") -> Array:
    numbers = np.asarray(values, dtype=np.float64)
    return (numbers - numbers.mean()) / numbers.std()


@cache
def clothing_reviews(data: Path) -> pd.DataFrame:
    """With what other models make of each: a sentiment classifier, and regressions fitted to the other reviews."""
    frame = pd.read_csv(data / "text/clothing_reviews.csv.gz").dropna(subset="department")
    frame = frame.sample(frac=1, random_state=0).reset_index(drop=True)
    counts, rest = TfidfVectorizer(min_df=5, sublinear_tf=True).fit_transform(frame["text"]), frame.iloc[REVIEWS:]
    department = LogisticRegression(C=4, max_iter=500).fit(counts[REVIEWS:], rest["department"] == "Dresses")
    frame = frame.head(REVIEWS).copy()
    frame["revealed department"] = department.predict_proba(counts[:REVIEWS])[:, 1]
    frame["revealed rating"] = Ridge(2).fit(counts[REVIEWS:], rest["rating"]).predict(counts[:REVIEWS])
    frame["names a dress"] = frame["text"].str.contains(r"\bdress(?:es)?\b", case=False)
    with disk_cache("benchmarks") as kept:
        if "tone" not in kept:
            judged = transformers.pipeline("text-classification", JUDGE)(list(frame["text"]))
            kept["tone"] = np.array([abs((each["label"] == "NEGATIVE") - each["score"]) for each in judged]).tobytes()
        return frame.assign(tone=np.frombuffer(kept["tone"]))


def reviews(data: Path, model: str) -> Lines:
    frame, study = clothing_reviews(data), Study(text="text", treatment="t", outcome="y")
    names_dress = frame["names a dress"]
    confounders = {
        "Names a dress": names_dress,
        "Names a dress, or complains of size": standard(names_dress)
        + standard(frame["text"].str.contains(r"too (?:big|small|large|tight)|runs (?:big|small|large)", case=False)),
        "Dresses, as far as words reveal it": frame["revealed department"],
        "Rating, as far as words reveal it": frame["revealed rating"],
        "Tone, by another model": frame["tone"],
        "Department is Dresses": frame["department"] == "Dresses",
        "Star rating": frame["rating"],
    }
    for name, values in confounders.items():
        errors = []
        for random in map(np.random.default_rng, range(RUNS)):
            t = standard(values) > random.logistic(size=len(frame))
            table = frame[["text"]].assign(t=t, y=t + 2 * standard(values) + random.normal(size=len(frame)))
            both, last = (run_gpi(table, study, Settings(model=model, pooling=each)) for each in ("both", "last"))
            errors.append(
                [both.plain[RAW].estimate - 1, both.estimates[0].estimate - 1, last.estimates[0].estimate - 1]
            )
        raw, left, by_last = np.mean(errors, 0)
        removed = {"Removed": f"{1 - left / raw:.0%}", "With the last token alone": f"{1 - by_last / raw:.0%}"}
        yield {"Confounder": name, "Raw bias": f"{raw:.2f}", "Left": f"{left:.2f}", **removed}


def messages(data: Path, model: str) -> Lines:
    for covariates in ((), THEMES):
        study = Study(text="text", treatment="treatycommit", outcome="resp", covariates=covariates)
        result = run_gpi(data / "text/hong_kong_wave1.csv.gz", study, Settings(role="treatment", model=model))
        for name, each in {"GPI": result.estimates[0], **result.plain}.items():
            figures = f"{each.estimate:+.1f} ({each.low:+.1f} to {each.high:+.1f})"
            yield {"Covariates": "themes" if covariates else "none", "Method": name, "Estimate": figures}


def galaxies(data: Path, model: str) -> Lines:
    frame, files = pd.read_csv(data / "images/galaxies.csv"), data / "images/galaxies.zip"
    images = {Path(name).name: content for name, content in read_images([files]).items()}
    brightness = standard(np.array([np.mean(pixels(images[name], 128)) for name in frame["image"]]))  # type: ignore[arg-type]
    for role in ("confounder", "treatment"):
        runs = []
        for random in map(np.random.default_rng, range(8 * RUNS)):
            t = 0.6 * brightness + 0.8 * random.normal(size=len(frame))
            t = standard(frame["no_spiral_arms_fraction"]) if role == "treatment" else t
            table = frame.assign(t=t, y=designs.true_curve(t) + 1.5 * brightness + random.normal(size=len(frame)))
            found = run_gpi(table, Study(image="image", treatment="t", outcome="y"), Settings(role=role), images=files)
            curve = found.found
            assert isinstance(curve, Curve)
            raw = np.abs(curve.raw.tolist() - designs.true_curve(np.array(curve.doses.tolist()))) < curve.band.tolist()
            runs.append(judged_curve(curve, designs.true_curve) | {"Raw curves that close": float(raw.all())})
        yield {"Image as": role, **line(pd.DataFrame(runs))}


def pairs(data: Path, model: str) -> Lines:
    for confounder in ("names a dress", "revealed department", "revealed rating", "tone"):
        runs = []
        for seed in range(2 * RUNS):
            items, random = clothing_reviews(data).sample(PAIRED, random_state=seed), np.random.default_rng(seed)
            category = designs.planted_categories(values := standard(items[confounder]), random)
            strengths = designs.PLANTED[category] + values
            table = designs.contest_table(list(items["text"]), category, strengths, 15 * PAIRED, random)
            found = run_gpi(table, designs.PAIR_STUDY, Settings(pairing=designs.PAIRING, model=model)).found
            assert isinstance(found, Ranking)
            runs.append(judged_ranking(found))
        yield {"Confounder": confounder, **line(pd.DataFrame(runs))}


def main() -> None:
    parts = {"reviews": reviews, "messages": messages, "galaxies": galaxies, "pairs": pairs}
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--model", default=TEXT_MODEL)
    options = parser.parse_args()
    for name in options.parts or parts:
        print_table(parts[name](options.data, options.model))


if __name__ == "__main__":
    main()
