"""Running the loop on a whole data set, as the paper does."""

from dataclasses import dataclass

import torch

from proci_engine.analysis.growth import ask_rows, finish, next_proposal
from proci_engine.analysis.record import Analysis
from proci_engine.confounders.anchors import find_anchors
from proci_engine.confounders.baseline import Baseline, fit_baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.elicitation import Interview
from proci_engine.confounders.elicited import ElicitedImputer
from proci_engine.confounders.imputer import LEVEL
from proci_engine.confounders.naming import History, fresh_names, sample_names
from proci_engine.confounders.rows.imputer import RowImputer
from proci_engine.confounders.rows.records import Records
from proci_engine.confounders.rows.topics import Topic
from proci_engine.experiments.datasets import Dataset
from proci_engine.experiments.setup import Setup
from proci_engine.report.phrases import p_value
from proci_engine.report.row_phrases import check_sentence
from proci_engine.runtime.errors import ModelError


@dataclass(frozen=True)
class Columns:
    """Imputations by rows for each confounder: from (x, t, y), and from x alone if that was asked."""

    confounders: list[Confounder]
    seen: dict[str, torch.Tensor]
    blind: dict[str, torch.Tensor] | None = None


class RowRun:
    """One run of the rows method, which asks the model only for what an experiment goes on to use."""

    def __init__(self, setup: Setup, dataset: Dataset, seed: int, baseline: Baseline | None = None) -> None:
        self._setup, self._name = setup, dataset.name
        self._analysis = setup.row_analysis(dataset.study, seed).allow_rows()  # `run_experiment` has asked
        self.baseline = baseline or fit_baseline(dataset.sample, seed, setup.progress)
        self._empty = RowImputer(self.baseline, Records(dataset.sample, seed))

    def answered(self, *topics: Topic) -> RowImputer:
        for topic in topics:
            if topic.key not in self._analysis.row_answers:
                change = ask_rows(self._analysis, self.answered(), topic, self._setup.models, self._setup.progress)
                self._analysis = change(self._analysis)
        return self._empty.given(self._analysis.row_answers, self._analysis.judge.identity)

    def with_counterfactuals(self, accepted: list[Confounder]) -> RowImputer:
        judge = self._analysis.judge.identity
        return self.answered(*map(Topic.values, accepted), Topic.check(judge), Topic.counterfactuals(accepted, judge))

    def confounders(self, tested: bool = True) -> list[Confounder]:
        """Up to the first round whose test passes, whatever the imputer check says; or, untested, up to the limit."""
        accepted: list[Confounder] = []
        p_values = []
        while len(accepted) < self._setup.rounds and (confounder := self._card(len(accepted))):
            accepted.append(confounder)
            if tested and len(accepted) < self._setup.rounds:
                p_values.append(self.with_counterfactuals(accepted).test(accepted).p_value or 0.0)
                if p_values[-1] > LEVEL:
                    break
        if not accepted:
            raise ModelError(f"The model proposed no confounder for {self._name}. Try another seed or model.")
        names = "; ".join(f"{each.name} ({each.belief.distribution.family})" for each in accepted)
        note = f"{self._name}, {len(self._analysis.study.covariates)} covariates, seed {self._analysis.seed}: {names}."
        if p_values and (check := self.answered().check()):
            note += f" p by round: {', '.join(map(p_value, p_values))}. {check_sentence(check)}"
        self._setup.notes.append(note)
        return accepted

    def _card(self, number: int) -> Confounder | None:
        if number == len(self._analysis.cards) and self._analysis.wants_proposals:
            model = self._setup.models(self._setup.model)
            self._analysis = next_proposal(self._analysis, self.baseline, model, self._setup.progress)(self._analysis)
        return self._analysis.cards[number].original if number < len(self._analysis.cards) else None

    def all_at_once(self, count: int) -> list[Confounder]:
        """From the first round's names alone, so that none is told of another or screened against it."""
        setup, sample = self._setup, self.baseline.sample
        model = setup.models(setup.model)
        offered = sample_names(model, sample, History(), self.baseline.seed, 0, setup.rows.temperature, setup.progress)
        interview = Interview(model, sample, find_anchors(self.baseline), setup.progress)
        outlines = filter(None, map(interview.outline, fresh_names(model, sample, [], offered, setup.progress)))
        confounders = [each for _, each in zip(range(count), outlines, strict=False)]
        if not confounders:
            raise ModelError(f"The model's first names for {self._name} were all unusable. Try another seed or model.")
        setup.notes.append(f"{self._name}, all at once: {'; '.join(each.name for each in confounders)}.")
        return confounders

    def columns(self, confounders: list[Confounder], blind: bool = False) -> Columns:
        def draws(topics: list[Topic]) -> dict[str, torch.Tensor]:
            imputer = self.answered(*topics)
            return {each.name: imputer.draws(each, topic) for each, topic in zip(confounders, topics, strict=True)}

        hidden = draws([Topic("blind values", (each,)) for each in confounders]) if blind else None
        return Columns(confounders, draws(list(map(Topic.values, confounders))), hidden)

    def best_guesses(self, confounders: list[Confounder]) -> Columns:
        """Each row's likeliest option or median amount, in place of a draw."""
        values = {}
        for each in confounders:
            distribution, topic = each.belief.distribution, Topic.values(each)
            answers = self.answered(topic).extended(topic).answers
            median = distribution.sample(answers, answers.new_full((1, len(answers)), 0.5))
            amount = distribution.scale(each.name, each.trait).amounts
            values[each.name] = median if amount else answers.argmax(1).double()[None]
        return Columns(confounders, values)


def elicit(setup: Setup, dataset: Dataset, baseline: Baseline) -> list[Confounder]:
    analysis = Analysis(
        study=dataset.study, model=setup.model, seed=baseline.seed, started=True, shortlist=setup.rounds
    )
    accepted = finish(analysis.run_unattended(), ElicitedImputer(baseline), setup.models, setup.progress).accepted
    if not accepted:
        raise ModelError(f"The model proposed no confounder for {dataset.name}. Try another seed or model.")
    setup.notes.append(f"{dataset.name}, elicited, seed {baseline.seed}: {'; '.join(each.name for each in accepted)}.")
    return accepted
