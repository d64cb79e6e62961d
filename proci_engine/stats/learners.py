"""The candidate learners. Each predicts every row from models that never saw that row's fold."""

from functools import partial

from proci_engine.stats.boosting import boosted, corrected
from proci_engine.stats.smooth import curved, linear
from proci_engine.stats.task import Learner

SMOOTH_LEARNERS: dict[str, Learner] = {
    "linear": linear,
    "splines": partial(curved, pairs=False),
    "interactions": partial(curved, pairs=True),
}
LEARNERS: dict[str, Learner] = {**SMOOTH_LEARNERS, "boosting": boosted}
LARGE_LEARNERS: dict[str, Learner] = {"interactions and boosting": corrected}
