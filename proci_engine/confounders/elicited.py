"""The elicited method: beliefs about each confounder, and no question about any row."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import torch

from proci_engine.confounders.adjustment import Adjustment, adjust, row_effects
from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.counterfactuals import Counterfactuals
from proci_engine.confounders.evidence import absorbing, score_column
from proci_engine.confounders.imputer import IMPUTATIONS, Verdict, independence_test, tested_rows
from proci_engine.confounders.posterior import impute
from proci_engine.confounders.rows.implied import Implied, measure
from proci_engine.estimators.doubly_robust import doubly_robust
from proci_engine.estimators.estimate import Estimate


class ElicitedImputer:
    def __init__(self, baseline: Baseline) -> None:
        self.baseline = baseline
        self.tested_rows = tested_rows(baseline)
        self._counterfactuals = Counterfactuals(baseline, self.tested_rows, IMPUTATIONS)
        self._test = independence_test(baseline, self.tested_rows, baseline.sample.x)
        self._p_values: dict[float, float] = {}

    def adjustment(self, accepted: Sequence[Confounder]) -> Adjustment:
        return adjust(self.baseline, accepted)

    def remaining_bias(self, undecided: Sequence[Confounder]) -> float:
        """The summed size of what each card could do, in outcome units. Opposite signs do not cancel."""
        return sum((float(self.adjustment([each]).shifts.abs().mean()) for each in undecided), 0.0)

    def confounders(self, accepted: Sequence[Confounder], rows: torch.Tensor) -> dict[str, torch.Tensor]:
        baseline, stated = absorbing(self.baseline, accepted)
        drawn = impute(baseline, stated, IMPUTATIONS, rows) if stated else {}
        return {
            each.name: score_column(baseline.sample, each.scores)[rows].expand(IMPUTATIONS, -1)
            if each.scores
            else drawn[each.name]
            for each in accepted
        }

    def knows(self, confounder: Confounder) -> bool:
        return True

    def implied(self, confounder: Confounder) -> Implied:
        """Of a confounder that was scored from text."""

        def compute() -> Implied:
            values = self.confounders([confounder], self.baseline.sample.everyone)[confounder.name]
            return measure(self.baseline, confounder, values[:1])

        return self.baseline.memo.get(("implied", confounder), compute)

    def in_force(self, confounder: Confounder) -> Confounder:
        return self.implied(confounder).confounder if confounder.scores else confounder

    def estimate(self, accepted: Sequence[Confounder], among: torch.Tensor | None = None) -> Estimate:
        if among is None:
            return self.adjustment(accepted).estimate
        baseline, stated = absorbing(self.baseline, accepted)
        measured = doubly_robust(baseline.sample, baseline.nuisance, baseline.population, among)
        return adjust(replace(baseline, measured=measured), stated).estimate if stated else measured

    def row_effects(self, accepted: Sequence[Confounder]) -> torch.Tensor:
        return row_effects(self.baseline, accepted)

    def test(self, accepted: Sequence[Confounder], undecided: Sequence[Confounder]) -> Verdict:
        # The accepted are already taken out in closed form, so they neither shift the draws nor join the conditions.
        bias = self.remaining_bias(undecided)
        if bias not in self._p_values:
            # The bias has no sign. Taking the worse direction stops it from cancelling the draws' own noise.
            self._p_values[bias] = min(
                median(self._test.run(pair)[1] for pair in self._counterfactuals.outcomes(shift))
                for shift in {bias, -bias}
            )
        return Verdict(self._p_values[bias], bias)
