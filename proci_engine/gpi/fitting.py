"""From prepared rows and their vectors to an effect, a curve or a ranking."""

from dataclasses import dataclass

import torch

from proci_engine.gpi.contests import Contests
from proci_engine.gpi.curve import Curve, fit_curve
from proci_engine.gpi.deconfounder import Content, Deconfounder, Shape, fit_deconfounder
from proci_engine.gpi.effect import Effect, fit_effect
from proci_engine.gpi.inputs import Data, items_of
from proci_engine.gpi.pairs import Ranking, fit_pairs
from proci_engine.gpi.plain import Interval, plain_comparisons
from proci_engine.gpi.representations.column import Representation
from proci_engine.gpi.representations.images import coarse_first
from proci_engine.gpi.settings import Settings
from proci_engine.gpi.tuning import tuned_shape
from proci_engine.gpi.words import Words
from proci_engine.runtime.device import device
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.progress import Progress


@dataclass(frozen=True)
class Fitted:
    data: Data
    found: Effect | Curve | Ranking
    plain: dict[str, Interval]  # a ranking has its own
    shape: Shape | None = None  # if it was tuned


def content_of(data: Data, settings: Settings, known: Representation) -> Content:
    items = items_of(data, settings)
    if ((places := known.places(items)) < 0).any():
        raise InputError("The saved vectors do not match the table. Start a new analysis from the table.")
    vectors = torch.from_numpy(known.vectors[places]).to(device())
    if known.image_size:
        return Content(coarse_first(vectors, known.image_size))
    return Content(vectors, Words.of([text for text, _ in items]))


def fit(data: Data, content: Content | None, settings: Settings, seed: int, progress: Progress) -> Fitted:
    if content is not None and (content.vectors == content.vectors[0]).all():
        raise InputError("Every row has the same content, so there is nothing to adjust for. Check the column.")
    if isinstance(data, Contests):
        assert content is not None
        return Fitted(data, fit_pairs(content, data, seed, progress), {})
    shape, found = settings.shape, None
    if content is not None:

        def learn(shape: Shape) -> Deconfounder:
            return fit_deconfounder(content, data, settings.role, shape, settings.folds, seed, progress)

        if settings.trials and shape is None:
            shape = tuned_shape(learn, settings.trials, seed, progress)
        progress.report("Learning the deconfounder")
        found = learn(shape or Shape())
    if found is None or len(data.t.unique()) > 2:
        curve = fit_curve(data, found, seed, progress)
        return Fitted(data, curve, plain_comparisons(data, curve.step_weights), shape)
    return Fitted(data, fit_effect(data, found, settings.role, seed, progress), plain_comparisons(data), shape)
