"""The rows method's draws, estimate and test, from the answers given so far."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import median
from typing import Self, TypeVar

import numpy as np
import torch

from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.evidence import score_column
from proci_engine.confounders.families.discrete import pick
from proci_engine.confounders.imputer import IMPUTATIONS, Verdict, imputed_features, independence_test, tested_rows
from proci_engine.confounders.rows.check import ImputerCheck, check_imputer
from proci_engine.confounders.rows.implied import Implied, measure
from proci_engine.confounders.rows.questions import fields_of, questions, scale_of
from proci_engine.confounders.rows.records import Records
from proci_engine.confounders.rows.refit import Refit, refit
from proci_engine.confounders.rows.surrogate import Extended, extend
from proci_engine.confounders.rows.topics import RowAnswers, RowSettings, Topic
from proci_engine.estimators.estimate import Estimate
from proci_engine.llm.interface import LanguageModel
from proci_engine.llm.providers import ModelSpec
from proci_engine.runtime.device import to_tensor
from proci_engine.runtime.memo import Memo
from proci_engine.runtime.progress import Progress

Value = TypeVar("Value")
LEAST_FIDELITY = 0.5
NO_DOUBT = 0.05


@dataclass(frozen=True)
class RowImputer:
    """Answers are only ever added, so every version made by `given` shares what has been computed."""

    baseline: Baseline
    records: Records
    answers: Mapping[str, RowAnswers] = field(default_factory=dict)
    judge: str = ""
    _memo: Memo = field(default_factory=Memo, repr=False)

    def given(self, answers: Mapping[str, RowAnswers], judge: str) -> Self:
        return replace(self, answers=answers, judge=judge)

    def _once(self, what: str, topic: Topic, compute: Callable[[], Value]) -> Value:
        return self._memo.get((what, topic.key), compute)

    def ask(
        self,
        topic: Topic,
        model: LanguageModel,
        spec: ModelSpec,
        settings: RowSettings,
        progress: Progress,
        hidden: str | None = None,
    ) -> RowAnswers:
        progress.report(topic.activity, 0.0)
        columns, asked, asking = questions(
            self.records, topic, spec, settings, self._shown(topic), self.baseline.seed, hidden
        )
        rows = self.baseline.sample.row_ids[asked].tolist()
        return RowAnswers(model=spec.identity, columns=columns, rows=rows, values=model.judge(asking, progress))

    def _shown(self, topic: Topic) -> dict[str, torch.Tensor]:
        """The first imputation is the one that the model sees, and so the one that the test conditions on."""
        return {each.name: self.draws(each)[0] for each in topic.confounders if topic.kind == "counterfactuals"}

    def extended(self, topic: Topic) -> Extended:
        def compute() -> Extended:
            saved, records = self.answers[topic.key], self.records
            asked = to_tensor(records.sample.frame.index.get_indexer(np.array(saved.rows))).long()
            fields, scale = fields_of(records, topic, saved.columns, self._shown(topic)), scale_of(records, topic, True)
            return extend(fields, scale, asked, to_tensor(saved.values), self.baseline.seed)

        return self._once("extended", topic, compute)

    def draws(self, confounder: Confounder, topic: Topic | None = None) -> torch.Tensor:
        """Imputations by rows."""
        if confounder.scores:
            return score_column(self.baseline.sample, confounder.scores).expand(IMPUTATIONS, -1)
        topic = topic or Topic.values(confounder)

        def compute() -> torch.Tensor:
            uniform = self.records.uniform(f"values of {confounder.name}", IMPUTATIONS)
            return confounder.belief.distribution.sample(self.extended(topic).answers, uniform)

        return self._once("draws", topic, compute)

    def knows(self, confounder: Confounder) -> bool:
        return bool(confounder.scores) or Topic.values(confounder).key in self.answers

    def confounders(self, accepted: Sequence[Confounder], rows: torch.Tensor) -> dict[str, torch.Tensor]:
        return {each.name: self.draws(each)[:, rows] for each in accepted}

    def implied(self, confounder: Confounder) -> Implied:
        return self._once(
            "implied", Topic.values(confounder), lambda: measure(self.baseline, confounder, self.draws(confounder))
        )

    def in_force(self, confounder: Confounder) -> Confounder:
        return self.implied(confounder).confounder

    def refit(self, accepted: Sequence[Confounder], progress: Progress | None = None) -> Refit:
        topic = Topic.counterfactuals(accepted, "")
        return self._once(
            "refit",
            topic,
            lambda: refit(self.baseline, imputed_features(self, topic.confounders), progress or Progress()),
        )

    def estimate(self, accepted: Sequence[Confounder], among: torch.Tensor | None = None) -> Estimate:
        return self.refit(accepted).estimate(among)

    def row_effects(self, accepted: Sequence[Confounder]) -> torch.Tensor:
        effects = self.estimate(accepted).row_effects
        assert effects is not None
        return effects

    def vouched_for(self, confounder: Confounder) -> bool:
        """Whether the model that imputed it has passed the check. Scores need none, as they saw no outcome."""
        if confounder.scores:
            return True
        check = self.check(self.answers[Topic.values(confounder).key].model)
        return check is not None and check.passed

    def check(self, model: str | None = None) -> ImputerCheck | None:
        """By default, of the counterfactual model."""
        topic = Topic.check(model or self.judge)
        if topic.key not in self.answers:
            return None
        return self._once(
            "check", topic, lambda: check_imputer(self.records, self.extended(topic).answers, self.baseline.seed)
        )

    def outcomes(self, accepted: Sequence[Confounder]) -> torch.Tensor:
        """Imputations by rows by arm: the grade of the outcome, real in a row's own arm and drawn in the other."""
        sample, chances = self.baseline.sample, self.extended(Topic.counterfactuals(accepted, self.judge)).answers
        drawn = pick(chances, self.records.uniform("counterfactuals", IMPUTATIONS))
        real, treated = self.records.grades.double(), sample.t == 1
        return torch.stack([torch.where(treated, drawn, real), torch.where(treated, real, drawn)], 2)

    def test(self, accepted: Sequence[Confounder], undecided: Sequence[Confounder] = ()) -> Verdict:
        topic, check = Topic.counterfactuals(accepted, self.judge), self.check()
        if check is None or topic.key not in self.answers:
            return Verdict(None)

        def compute() -> Verdict:
            sample, rows = self.baseline.sample, tested_rows(self.baseline)
            given = torch.cat([sample.x, imputed_features(self, topic.confounders)[0]], 1) if accepted else sample.x
            test = independence_test(self.baseline, rows, given)
            p_value = median(test.run(pair[rows])[1] for pair in self.outcomes(accepted))
            return Verdict(p_value, doubt=self._doubt(topic, check))

        return self._once("test", topic, compute)

    def _doubt(self, topic: Topic, check: ImputerCheck) -> str:
        found = self.extended(topic)
        if not check.passed:
            return "the model failed its check on hidden outcomes"
        # Both are judged grade by grade or against the base rates, or any rare outcome would look like a copy.
        grades, count = self.records.grades, found.answers.shape[1]
        kept = [found.answers[grades == grade, grade].mean() for grade in range(count) if (grades == grade).any()]
        if torch.stack(kept).min() > 1 - NO_DOUBT:
            return "the model copied each row's real outcome as its counterfactual"
        if 1 - found.answers.amax(1).mean() < NO_DOUBT * (1 - grades.bincount().max() / len(grades)):
            return "the model gave best guesses, not distributions, for the counterfactuals"
        if found.collapsed:
            return "the model gave nearly every row the same counterfactual"
        if found.fidelity is not None and found.fidelity < LEAST_FIDELITY:
            return "the surrogate cannot reproduce the model's counterfactuals, so the row budget is too small"
        return ""
