"""The next card for the shortlist."""

from proci_engine.confounders.anchors import find_anchors
from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.elicitation import Interview
from proci_engine.confounders.naming import History, fresh_names, sample_names
from proci_engine.llm.interface import LanguageModel
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import derive_seed

ATTEMPTS = 3
NAMES_TRIED = 3


def propose(
    model: LanguageModel, baseline: Baseline, history: History, progress: Progress
) -> tuple[Confounder | None, list[str]]:
    """A confounder unlike all that is known, or None if the model finds none; and the names now on offer."""
    sample, number = baseline.sample, len(history.considered) + 1
    interview = Interview(model, sample, find_anchors(baseline), progress)
    offered = list(history.offered)
    for attempt in range(ATTEMPTS):
        progress.report(f"Card {number}: looking for something new", 0.05)
        seed = derive_seed(baseline.seed, "names", number, history.dry_spells, attempt)
        offered += sample_names(model, sample, history, seed, progress)
        for name in fresh_names(model, sample, history.considered, offered, progress)[:NAMES_TRIED]:
            progress.report(f"Card {number}: weighing '{name}'", 0.25)
            if confounder := interview.confounder(name):
                return confounder, offered
            offered = [each for each in offered if each != name]
    return None, offered
