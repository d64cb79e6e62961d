"""GPI's speed against gpi-pack and against decoding, and on inputs of other sizes.

python -m benchmarks.gpi.speed DATA [estimate] [extraction] [sizes]

The first part needs `pip install gpi-pack`. Only its estimator is imported, so `--no-deps` and patsy will do.
"""

import contextlib
import io
import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec, module_from_spec
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks.gpi import designs
from benchmarks.tables import print_table
from benchmarks.timing import timed
from proci_engine.gpi.arrays import estimate_curve, estimate_effect, estimate_pairs
from proci_engine.gpi.representations.text_model import TextModel
from proci_engine.gpi.representations.texts import MAX_TOKENS, TEXT_MODEL
from proci_engine.runtime.device import device, quick_precision
from proci_engine.runtime.progress import Progress

TEXTS, DECODED = 60, 6


def estimate(data: Path) -> None:
    # Its package's own start imports torchvision, which the estimator does not use.
    spec = find_spec("gpi_pack")
    assert spec is not None, "gpi-pack is not installed"
    sys.modules["gpi_pack"] = module_from_spec(spec)
    from gpi_pack.TarNet import estimate_k_ate

    warm = designs.two_arms(1, False, rows=200)
    estimate_effect(warm.r, warm.t, warm.y)  # the first call pays for imports
    for recorded in (False, True):
        drawn = designs.two_arms(0, recorded)
        ours, seconds = timed(
            partial(estimate_effect, drawn.r, drawn.t, drawn.y, "treatment" if recorded else "confounder")
        )
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            (theirs, error), peer = timed(partial(estimate_k_ate, drawn.r, drawn.y, drawn.t, plot_propensity=False))
        print(
            f"Design {1 + recorded}: ProCI {ours.estimate:.3f} ± {ours.high - ours.estimate:.3f} in {seconds:.2f} s; "
            f"gpi-pack {theirs:.3f} ± {1.96 * error:.3f} in {peer:.1f} s; {peer / seconds:.0f}x",
            flush=True,
        )


def extraction(data: Path) -> None:
    """Decoding is made to copy each text, token by token, so that both do the same work."""
    texts = list(pd.read_csv(data / "text/clothing_reviews.csv.gz")["text"].sample(TEXTS, random_state=1))
    for precision in ("float32", "default"):
        os.environ["PROCI_PRECISION"] = precision
        model = TextModel(TEXT_MODEL, Progress())
        before, between = model.frame(repeating=True)
        few = model.tokens(texts[:DECODED])

        @torch.inference_mode()
        def decode(model: TextModel = model, frame: tuple[list[int], list[int]] = (before, between)) -> None:
            for tokens in model.tokens(texts[:DECODED]):
                cache = None
                for step in ([*frame[0], *tokens, *frame[1]], *([token] for token in tokens)):
                    ids = torch.tensor([step], device=device())
                    cache = model.network(ids, cache=cache, use_cache=True, logits_to_keep=1).cache

        _, ours = timed(partial(list, model.states(texts, None, MAX_TOKENS)))
        theirs = timed(decode)[1] * sum(map(len, model.tokens(texts))) / sum(map(len, few))
        print(
            f"{quick_precision()}: {ours / TEXTS:.2f} s a text; decoding {theirs / TEXTS:.2f} s; {theirs / ours:.1f}x"
        )


def sizes(data: Path) -> None:
    def seconds(rows: int, width: int) -> dict[str, str]:
        arms, dose = designs.two_arms(0, False, rows=rows, width=width), designs.dose(0, False, rows, width)
        random, items = np.random.default_rng(0), rows // 10
        category = designs.planted_categories(arms.latent[:items, 0], random)
        choices = designs.choices(designs.PLANTED[category] + arms.latent[:items, 0], rows, random)
        work: dict[str, Callable[[], object]] = {
            "Effect": partial(estimate_effect, arms.r, arms.t, arms.y),
            "Curve": partial(estimate_curve, dose.r, dose.t, dose.y),
            "Pairs, of a tenth as many items": partial(estimate_pairs, arms.r[:items], category, *choices),
        }
        return {
            "Rows by width": f"{rows:,} by {width:,}",
            **{name: f"{timed(fit)[1]:.1f} s" for name, fit in work.items()},
        }

    print_table(seconds(*size) for size in ((1_000, 16_384), (5_000, 1_920), (50_000, 1_920)))


if __name__ == "__main__":
    parts = {"estimate": estimate, "extraction": extraction, "sizes": sizes}
    with tempfile.TemporaryDirectory() as home:
        os.environ["PROCI_HOME"] = home
        for name in sys.argv[2:] or parts:
            parts[name](Path(sys.argv[1]))
