"""Adding the model's next proposal to an analysis. The app, the command and Python all go through here."""

from collections.abc import Callable

from proci_engine.analysis.record import Analysis
from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.naming import History
from proci_engine.confounders.proposals import propose
from proci_engine.llm.cache import CachedModel
from proci_engine.runtime.progress import Progress


def next_proposal(
    analysis: Analysis, baseline: Baseline, model: CachedModel, progress: Progress
) -> Callable[[Analysis], Analysis]:
    """Ask the model, and return the change to make. It applies to the latest version, which may have moved on."""
    rejected = [(decision.name, decision.reason) for decision in analysis.decisions if not decision.accepted]
    listed = [card.original.name for card in analysis.cards if card.original.name not in dict(rejected)]
    confounder, offered = propose(
        model, baseline, History(listed, rejected, analysis.offered, analysis.dry_spells), progress
    )

    def change(latest: Analysis) -> Analysis:
        latest = latest.but(replies=latest.replies | model.replies)
        if latest.offered == analysis.offered:
            latest = latest.but(offered=offered)
        if confounder is None:
            return latest.but(
                shortlist=latest.proposed, dry_spells=latest.dry_spells + 1, out_of_ideas=True, unattended=False
            )
        if latest.lists(confounder.name):
            return latest
        latest = latest.add(confounder, analysis.model.name)
        return latest.run_unattended() if latest.unattended else latest

    return change
