"""The next card for the shortlist."""

from proci_engine.confounders.anchors import find_anchors
from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.elicitation import Interview
from proci_engine.confounders.naming import History, fresh_names, sample_names
from proci_engine.confounders.rows.topics import RowSettings
from proci_engine.llm.interface import LanguageModel
from proci_engine.runtime.progress import Progress

ATTEMPTS = 3
NAMES_TRIED = 3
TEMPERATURE = 0.8


def propose(
    model: LanguageModel, baseline: Baseline, history: History, progress: Progress, rows: RowSettings | None = None
) -> tuple[Confounder | None, list[str]]:
    """A confounder unlike all that is known, or None if the model finds none; and the names now on offer.

    With the settings of the rows method, its strengths are not asked: they follow from the answers about rows.
    """
    sample, number = baseline.sample, len(history.considered) + 1
    interview = Interview(model, sample, find_anchors(baseline), progress)
    offered, temperature = list(history.offered), rows.temperature if rows else TEMPERATURE
    for attempt in range(ATTEMPTS):
        progress.report(f"Card {number}: looking for something new", 0.05)
        offered += sample_names(model, sample, history, baseline.seed, attempt, temperature, progress)
        for name in fresh_names(model, sample, history.considered, offered, progress)[:NAMES_TRIED]:
            progress.report(f"Card {number}: weighing '{name}'", 0.25)
            if confounder := (interview.outline if rows else interview.confounder)(name):
                return confounder, offered
            offered = [each for each in offered if each != name]
    return None, offered
