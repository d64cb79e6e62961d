"""The elicited method: beliefs about each confounder, and no question about any row."""

from collections.abc import Sequence
from statistics import median

import torch

from proci_engine.confounders.adjustment import Adjustment, adjust
from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.counterfactuals import Counterfactuals
from proci_engine.confounders.imputer import IMPUTATIONS
from proci_engine.confounders.posterior import impute
from proci_engine.runtime.seeds import Random
from proci_engine.stats.kcit_fast import FastTest

MAX_TESTED_ROWS = 3_500


class ElicitedImputer:
    """Results are remembered by their confounders, so a click computes only what it changed."""

    def __init__(self, baseline: Baseline) -> None:
        self.baseline = baseline
        self.tested_rows = _tested_rows(baseline)
        sample = baseline.sample
        self._counterfactuals = Counterfactuals(baseline, self.tested_rows, IMPUTATIONS)
        self._test = FastTest(sample.t[self.tested_rows, None], sample.x[self.tested_rows], baseline.seed)
        self._adjustments: dict[tuple[Confounder, ...], Adjustment] = {}
        self._p_values: dict[float, float] = {}

    def adjustment(self, accepted: Sequence[Confounder]) -> Adjustment:
        key = tuple(sorted(accepted, key=lambda confounder: confounder.name))
        if key not in self._adjustments:
            self._adjustments[key] = adjust(self.baseline, key)
        return self._adjustments[key]

    def remaining_bias(self, undecided: Sequence[Confounder]) -> float:
        """The summed size of what each card could do, in outcome units. Opposite signs do not cancel."""
        return sum((float(self.adjustment([each]).shifts.abs().mean()) for each in undecided), 0.0)

    def confounders(self, accepted: Sequence[Confounder], rows: torch.Tensor) -> dict[str, torch.Tensor]:
        return impute(self.baseline, accepted, IMPUTATIONS, rows) if accepted else {}

    def outcomes(self, accepted: Sequence[Confounder], undecided: Sequence[Confounder]) -> torch.Tensor:
        # The accepted are already taken out in closed form, so they neither shift the draws nor join the conditions.
        return self._counterfactuals.outcomes(self.remaining_bias(undecided))

    def p_value(self, accepted: Sequence[Confounder], undecided: Sequence[Confounder]) -> float:
        bias = self.remaining_bias(undecided)
        if bias not in self._p_values:
            # The bias has no sign. Taking the worse direction stops it from cancelling the draws' own noise.
            self._p_values[bias] = min(
                median(self._test.run(pair)[1] for pair in self._counterfactuals.outcomes(shift))
                for shift in {bias, -bias}
            )
        return self._p_values[bias]


def _tested_rows(baseline: Baseline) -> torch.Tensor:
    """Rows with counterparts in the other arm. When some must go, the rarer arm is spared, since it holds the power."""
    t, propensity = baseline.sample.t, baseline.nuisance.propensity
    shared = (propensity >= propensity[t == 1].min()) & (propensity <= propensity[t == 0].max())
    if min(int((shared & (t == arm)).sum()) for arm in (0, 1)) < 10:
        shared = torch.ones_like(shared)
    rare, common = sorted(((shared & (t == arm)).nonzero()[:, 0] for arm in (0, 1)), key=len)
    random = Random(baseline.seed, "tested rows")
    rare = rare[random.subset(len(rare), MAX_TESTED_ROWS // 2)]
    return torch.cat([rare, common[random.subset(len(common), MAX_TESTED_ROWS - len(rare))]]).sort().values
