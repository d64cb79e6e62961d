"""An analysis's next step that needs a model or nobody. The app, the command and Python all go through here."""

from collections.abc import Callable

from proci_engine.analysis.fitted import AnyImputer, up_to_date
from proci_engine.analysis.record import Analysis
from proci_engine.analysis.result import Result, conclude
from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.naming import History
from proci_engine.confounders.proposals import propose
from proci_engine.confounders.rows.imputer import RowImputer
from proci_engine.confounders.rows.topics import Topic
from proci_engine.confounders.text_scoring import score_texts
from proci_engine.diagnostics.drill.scoring import score
from proci_engine.diagnostics.drill.trial import run_trial
from proci_engine.llm.cache import CachedModel
from proci_engine.llm.providers import ModelSpec
from proci_engine.runtime.errors import ConsentError, ModelError
from proci_engine.runtime.progress import Progress

Change = Callable[[Analysis], Analysis]  # it applies to the latest version, which may have moved on
Models = Callable[[ModelSpec], CachedModel]
COLLAPSED = "the model gave nearly every row the same answer"


class UnfinishedError(ModelError):
    """The model failed after some rounds, whose `result` is kept."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result


def next_step(analysis: Analysis, imputer: AnyImputer, models: Models, progress: Progress) -> Change:
    imputer = up_to_date(imputer, analysis)
    if not analysis.review_wants_work:
        return next_trial(analysis, imputer.baseline, models, progress)
    if analysis.open_scorings:
        return next_scores(analysis, imputer.baseline, models, progress)
    if isinstance(imputer, RowImputer):
        if topics := analysis.open_topics:
            return ask_rows(analysis, imputer, topics[0], models, progress)
        if analysis.unattended and (change := _decide_unattended(analysis, imputer)):
            return lambda latest: change(latest) if _point(latest) == _point(analysis) else latest
    return next_proposal(analysis, imputer.baseline, models(analysis.model), progress)


def finish(analysis: Analysis, imputer: AnyImputer, models: Models, progress: Progress) -> Analysis:
    while analysis.wants_work:
        try:
            analysis = next_step(analysis, imputer, models, progress)(analysis)
        except ModelError as error:
            if not analysis.decisions:
                raise
            kept = conclude(analysis.but(unattended=False, paused=True), imputer, [], progress)
            raise UnfinishedError(
                f"{error} The rounds before it are cached, so running it again resumes.", kept
            ) from error
    return analysis


def _require_consent(analysis: Analysis) -> None:
    """Every way by which a row reaches a model passes through here."""
    if servers := analysis.unapproved_servers:
        raise ConsentError(f"Rows of the table would go to {' and '.join(servers)}. Agree to that first.")


def next_trial(analysis: Analysis, baseline: Baseline, models: Models, progress: Progress) -> Change:
    _require_consent(analysis)
    column, rows = analysis.open_drills[0], analysis.row_settings if analysis.method == "rows" else None
    trial = run_trial(baseline, column, models(analysis.model), analysis.model, rows, progress)
    score(baseline, trial, progress)  # now, so that a page need not wait for it
    return lambda latest: latest.with_trial(trial)


def next_scores(analysis: Analysis, baseline: Baseline, models: Models, progress: Progress) -> Change:
    name, budget = analysis.open_scorings[0], analysis.texts_to_read
    scores = score_texts(baseline, analysis.card(name).confounder, models(analysis.model), budget, progress)
    return lambda latest: latest.with_scores(name, scores) if name in latest.open_scorings else latest


def ask_rows(analysis: Analysis, imputer: RowImputer, topic: Topic, models: Models, progress: Progress) -> Change:
    _require_consent(analysis)
    spec = analysis.model_for(topic)
    answers = {topic.key: imputer.ask(topic, models(spec), spec, analysis.row_settings, progress)}
    return lambda latest: latest.but(row_answers=answers | latest.row_answers)


def _point(analysis: Analysis) -> object:
    """What an unattended decision depends on."""
    return analysis.unattended, analysis.decisions, analysis.undecided[:1]


def _decide_unattended(analysis: Analysis, imputer: RowImputer) -> Change | None:
    """None if the next thing needed is a proposal. A p-value that is in doubt never ends the run."""
    waiting = analysis.undecided[0] if analysis.undecided else None
    own = waiting is not None and analysis.card(waiting.name).model is None
    if (imputer.test(analysis.accepted).passed and not own) or not (waiting or analysis.wants_proposals):
        return lambda latest: latest.but(unattended=False, shortlist=latest.proposed)
    if waiting is None:
        return None
    useless = not own and not waiting.scores and imputer.extended(Topic.values(waiting)).collapsed
    return lambda latest: latest.decide(waiting.name, not useless, COLLAPSED if useless else "", unattended=True)


def next_proposal(analysis: Analysis, baseline: Baseline, model: CachedModel, progress: Progress) -> Change:
    rejected = [(decision.name, decision.reason) for decision in analysis.decisions if not decision.accepted]
    listed = [card.original.name for card in analysis.cards if card.original.name not in dict(rejected)]
    history = History(listed, rejected, analysis.offered, analysis.dry_spells)
    rows = analysis.row_settings if analysis.method == "rows" else None
    confounder, offered = propose(model, baseline, history, progress, rows)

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
