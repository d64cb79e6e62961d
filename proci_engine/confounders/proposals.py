"""The next card for the shortlist."""

from collections.abc import Sequence

from proci_engine.confounders.anchors import find_anchors
from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.elicitation import Interview
from proci_engine.confounders.naming import fresh_names
from proci_engine.llm.interface import LanguageModel
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import derive_seed

ATTEMPTS = 4
NAMES_TRIED = 2


def propose(
    model: LanguageModel,
    baseline: Baseline,
    listed: Sequence[str],
    rejected: Sequence[tuple[str, str]],
    progress: Progress,
    retry: int = 0,
) -> Confounder | None:
    """A confounder unlike the measured, listed and rejected (name, reason) ones, or None if the model finds none."""
    interview = Interview(model, baseline.sample, find_anchors(baseline), progress)
    number = len(listed) + len(rejected) + 1
    for attempt in range(ATTEMPTS):
        progress.report(f"Proposal {number}: looking for something new", 0.05)
        seed = derive_seed(baseline.seed, "names", number, retry, attempt)
        for name in fresh_names(model, baseline.sample, listed, rejected, seed, progress)[:NAMES_TRIED]:
            progress.report(f"Proposal {number}: weighing '{name}'", 0.3)
            if confounder := interview.confounder(name):
                return confounder
    return None
