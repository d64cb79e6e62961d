"""An analysis as it is saved, and the changes an analyst can make to it. Each change returns a new one."""

import secrets
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from proci_engine.confounders.belief import Confounder, TextScores
from proci_engine.confounders.rows.topics import MAX_BUDGET, RowAnswers, RowSettings, Topic
from proci_engine.data.study import Record, Study
from proci_engine.diagnostics.drill.trial import Trial
from proci_engine.gpi.settings import Settings
from proci_engine.llm.interface import Reply
from proci_engine.llm.providers import ModelSpec
from proci_engine.runtime.errors import InputError

Method = Literal["elicited", "rows"]

FORMAT_VERSION = 4
SHORTLIST = 5
MAX_PROPOSALS = 30


def new_id() -> str:
    return secrets.token_hex(8)


class Card(Record):
    original: Confounder
    edited: Confounder | None = None
    model: str | None = None  # None if the analyst added it
    scores: TextScores | None = None

    @property
    def confounder(self) -> Confounder:
        stated = self.edited or self.original
        return stated.scored(self.scores) if self.scores else stated


class Decision(Record):
    name: str
    accepted: bool
    reason: str = ""
    unattended: bool = False


class Analysis(Record):
    format: int = FORMAT_VERSION
    kind: Literal["proci", "gpi"] = "proci"
    method: Method = "elicited"
    id: str = Field(default_factory=new_id)
    revision: int = 0
    saved: datetime = Field(default_factory=lambda: datetime.now(UTC))
    title: str = ""
    study: Study = Study()
    model: ModelSpec = ModelSpec()
    seed: int = 0
    started: bool = False  # from here on the study is fixed, because the cards depend on it
    shortlist: int = Field(default=SHORTLIST, ge=0, le=MAX_PROPOSALS)
    paused: bool = False
    unattended: bool = False
    dry_spells: int = 0  # how often the model found nothing new; each later try samples afresh
    out_of_ideas: bool = False
    offered: tuple[str, ...] = ()  # every name sampled so far, repeats included
    recorded_cards: int = 0  # how many of the first cards came from a shipped recording
    cards: tuple[Card, ...] = ()
    decisions: tuple[Decision, ...] = ()
    replies: dict[str, Reply] = Field(default_factory=dict)
    row_settings: RowSettings = RowSettings()
    row_servers: tuple[str, ...] = ()  # the addresses to which the analyst has agreed to send rows
    row_answers: dict[str, RowAnswers] = Field(default_factory=dict)  # by topic key
    drills: tuple[str, ...] = ()  # the covariates that the analyst asked to hide
    trials: tuple[Trial, ...] = ()
    scorings: tuple[str, ...] = ()  # the cards that are to be scored from the text column
    score_all: bool = False
    text_budget: int | None = Field(default=None, ge=1, le=MAX_BUDGET)  # None: the row budget
    text_servers: tuple[str, ...] = ()  # the addresses to which the analyst has agreed to send texts
    gpi: Settings = Settings()
    represented: bool = False  # a GPI analysis's vectors are saved beside it

    @model_validator(mode="after")
    def _decisions_have_cards(self) -> Self:
        if not {decision.name for decision in self.decisions} <= {card.original.name for card in self.cards}:
            raise ValueError("a decision names no card")
        return self

    def but(self, **changes: Any) -> Self:
        return type(self)(**{**dict(self), **changes})

    def card(self, name: str) -> Card:
        return next(card for card in self.cards if card.original.name == name)

    @property
    def decided(self) -> list[tuple[Confounder, bool]]:
        return [(self.card(decision.name).confounder, decision.accepted) for decision in self.decisions]

    @property
    def accepted(self) -> list[Confounder]:
        return [confounder for confounder, accepted in self.decided if accepted]

    @property
    def undecided(self) -> list[Confounder]:
        """The analyst's own come first, since they were just typed in."""
        done = {decision.name for decision in self.decisions}
        waiting = [card for card in self.cards if card.original.name not in done]
        return [card.confounder for card in sorted(waiting, key=lambda card: card.model is not None)]

    @property
    def proposed(self) -> int:
        return sum(card.model is not None for card in self.cards)

    @property
    def wants_proposals(self) -> bool:
        return self.kind == "proci" and self.started and self.proposed < self.shortlist

    @property
    def judge(self) -> ModelSpec:
        """The model that gives counterfactuals."""
        return self.row_settings.counterfactual_model or self.model

    def model_for(self, topic: Topic) -> ModelSpec:
        return self.judge if topic.judge == self.judge.identity else self.model

    @property
    def unapproved_servers(self) -> list[str]:
        servers = dict.fromkeys((self.model.base_url, self.judge.base_url) if self.method == "rows" else ())
        return [server for server in servers if server and server not in self.row_servers and self.kind == "proci"]

    def with_row_settings(self, **changes: Any) -> Self:
        return self.but(row_settings=RowSettings(**{**dict(self.row_settings), **changes}))

    def allow_rows(self) -> Self:
        return self.but(row_servers=(*self.row_servers, *self.unapproved_servers))

    @property
    def open_topics(self) -> list[Topic]:
        """What the rows have yet to be asked, most urgent first: the card in view, the test, then the cards to come."""
        if self.method != "rows" or not self.started or not (self.cards or self.unattended):
            return []
        judge, accepted, waiting = self.judge.identity, self.accepted, list(map(Topic.values, self.undecided))
        tests = [Topic.counterfactuals(accepted[:count], judge) for count in range(len(accepted), -1, -1)]
        topics = [*map(Topic.values, accepted), *waiting[:1], Topic.check(judge), *tests]
        topics += [Topic.check(self.model.identity), *([] if self.unattended else waiting[1:])]
        return [topic for topic in topics if not self._answered(topic)]

    def _answered(self, topic: Topic) -> bool:
        return topic.key in self.row_answers or (topic.kind == "values" and bool(topic.confounders[0].scores))

    @property
    def open_scorings(self) -> list[str]:
        """None are open while their texts would go to a server that the analyst has not agreed to."""
        if self.model.base_url not in (None, *self.text_servers):
            return []
        unscored = [card.original.name for card in self.cards if not card.scores]
        return [name for name in unscored if self.score_all or name in self.scorings]

    @property
    def texts_to_read(self) -> int:
        return self.text_budget or self.row_settings.budget_for(self.model)

    def allow_texts(self) -> Self:
        return self.but(text_servers=tuple(dict.fromkeys(filter(None, (*self.text_servers, self.model.base_url)))))

    def ask_for_scores(self, name: str) -> Self:
        return self.but(scorings=(*self.scorings, name), paused=False)

    def with_scores(self, name: str, scores: TextScores | None) -> Self:
        """None goes back to what was stated, and withdraws a request."""
        card = self.card(name)
        cards = [card.model_copy(update={"scores": scores}) if each is card else each for each in self.cards]
        return self.but(cards=cards, scorings=[each for each in self.scorings if each != name])

    @property
    def gpi_question(self) -> str:
        """All that a GPI fit depends on."""
        fixed = self.with_gpi(candidates=(), shape=None)
        return fixed.model_dump_json(include={"id", "study", "seed", "gpi", "kind", "started"})

    def with_gpi(self, **changes: Any) -> Self:
        return self.but(gpi=Settings(**{**dict(self.gpi), **changes}))

    @property
    def review_wants_work(self) -> bool:
        return self.wants_proposals or self.unattended or bool(self.open_topics or self.open_scorings)

    @property
    def open_drills(self) -> list[str]:
        done = {trial.column for trial in self.trials if trial.model == self.model.identity}
        return [column for column in self.drills if column not in done]

    @property
    def wants_work(self) -> bool:
        if self.kind == "gpi":
            return self.started and not self.represented
        return self.review_wants_work or bool(self.open_drills)

    def ask_for_drills(self, columns: Sequence[str]) -> Self:
        return self.but(drills=tuple(dict.fromkeys(columns)), paused=False)

    def with_trial(self, trial: Trial) -> Self:
        """Each model keeps its own, so that two can be compared."""
        others = [each for each in self.trials if (each.column, each.model) != (trial.column, trial.model)]
        return self.but(trials=(*others, trial), drills=[column for column in self.drills if column != trial.column])

    def lists(self, name: str) -> bool:
        return any(card.original.name.casefold() == name.casefold() for card in self.cards)

    def add(self, confounder: Confounder, model: str | None = None) -> Self:
        if self.lists(confounder.name):
            raise InputError(f"'{confounder.name}' is already on the list. Choose another name, or undo its decision.")
        if confounder.name.casefold() in (column.casefold() for column, _ in self.study.roles()):
            raise InputError(f"'{confounder.name}' is already a column of the study. Name something unmeasured.")
        return self.but(cards=(*self.cards, Card(original=confounder, model=model)))

    def edit(self, confounder: Confounder) -> Self:
        card = self.card(confounder.name)
        edited = card.model_copy(update={"edited": None if confounder == card.original else confounder})
        return self.but(cards=tuple(edited if each is card else each for each in self.cards))

    def revise(self, name: str, change: Callable[[Confounder], Confounder]) -> Self:
        """Scores can arrive while the editor is still on screen. They stand, and leave nothing to change."""
        card = self.card(name)
        return self if card.scores else self.edit(change(card.confounder))

    def decide(self, name: str, accepted: bool, reason: str = "", unattended: bool = False) -> Self:
        if name not in (confounder.name for confounder in self.undecided):
            raise InputError(f"'{name}' is already decided. Undo that decision first.")
        if accepted and self.method == "rows" and not self._answered(Topic.values(self.card(name).confounder)):
            raise InputError(f"The model has not yet answered about '{name}' for each row. Wait for it, then accept.")
        decision = Decision(name=name, accepted=accepted, reason=" ".join(reason.split()), unattended=unattended)
        scorings = [each for each in self.scorings if accepted or each != name]
        # Names sampled before a rejection did not hear its reason.
        return self.but(
            decisions=(*self.decisions, decision), offered=self.offered if accepted else (), scorings=scorings
        )

    def undo(self, name: str) -> Self:
        return self.but(decisions=tuple(each for each in self.decisions if each.name != name), unattended=False)

    def ask_for_more(self) -> Self:
        if self.shortlist >= MAX_PROPOSALS:
            raise InputError(f"The list holds at most {MAX_PROPOSALS} proposals. You can still add your own.")
        return self.but(shortlist=self.shortlist + 1, paused=False, out_of_ideas=False)

    def run_unattended(self) -> Self:
        """Accept all that is waiting, and whatever else arrives until the list is complete.

        The rows method instead takes one card at a time, until its test passes.
        """
        if self.method == "rows":
            return self.but(unattended=self.wants_proposals or bool(self.undecided), paused=False)
        analysis = self.but(unattended=self.wants_proposals, paused=False)
        for confounder in self.undecided:
            analysis = analysis.decide(confounder.name, accepted=True, unattended=True)
        return analysis
