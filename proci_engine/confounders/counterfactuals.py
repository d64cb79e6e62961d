"""Drawing each row's missing outcome from similar rows of the other arm."""

import torch

from proci_engine.confounders.baseline import Baseline
from proci_engine.runtime.seeds import Random
from proci_engine.stats.features import standardise

NEIGHBOURS = 8
OUTCOME_WEIGHT = 0.5
LEAST_RISK = 0.002
MOST_LOG_ODDS = 8.0


class Counterfactuals:
    """Fixed random draws for some rows, so that only the shift can change the result."""

    def __init__(self, baseline: Baseline, rows: torch.Tensor, imputations: int) -> None:
        sample, nuisance = baseline.sample, baseline.nuisance
        self._binary, self._t, self._y = sample.binary, sample.t[rows], sample.y[rows]
        random = Random(baseline.seed, "donors")
        self._expected = nuisance.counterfactual(sample.t)[rows]
        self._uniform = random.uniform(imputations, len(rows))
        self._drawn = torch.empty_like(self._uniform)
        for arm in (0, 1):
            takers, donors = self._t != arm, self._t == arm
            expected = nuisance.outcomes[rows, arm]
            # Rows alike in both scores are exchangeable if either model is right. The jitter breaks ties fairly.
            scores = standardise(torch.stack([nuisance.propensity[rows].logit(), expected], 1))
            scores = scores * scores.new_tensor([1, OUTCOME_WEIGHT]) + 1e-3 * random.normal(len(rows), 2)
            count = min(NEIGHBOURS, int(donors.sum()))
            nearest = torch.cdist(scores[takers], scores[donors]).topk(count, largest=False).indices
            residuals = (self._y - expected)[donors][nearest]
            if self._binary:
                self._drawn[:, takers] = expected[takers] + residuals.mean(1)
            else:
                picks = (self._uniform[:, takers].T * count).long()
                self._drawn[:, takers] = expected[takers] + residuals.gather(1, picks).T

    def outcomes(self, bias: float) -> torch.Tensor:
        """Imputations by rows by arm, as if the treated would do better by `bias` under either arm."""
        direction = 2 * self._t - 1
        if self._binary:
            missing = (self._uniform < self._shifted_risks(bias, direction)).double()
        else:
            missing = self._drawn + direction * bias
        treated = self._t == 1
        return torch.stack([torch.where(treated, missing, self._y), torch.where(treated, self._y, missing)], 2)

    def _shifted_risks(self, bias: float, direction: torch.Tensor) -> torch.Tensor:
        """Shift the log odds by as much as moves the average risk by `bias`."""
        risks = self._drawn[0].clamp(LEAST_RISK, 1 - LEAST_RISK)
        low, high = -MOST_LOG_ODDS, MOST_LOG_ODDS
        for _ in range(20):
            step = (low + high) / 2
            shifted = (risks.logit() + direction * step).sigmoid()
            low, high = (step, high) if ((shifted - risks) * direction).mean() < bias else (low, step)
        return shifted
