"""Imputing confounders row by row from P(U | x, t, y), under the assumed strengths."""

from collections.abc import Sequence

import torch

from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.bias import VARIANCE_CAP, solve_intercept, variance
from proci_engine.confounders.draws import draw, middle_quantiles
from proci_engine.data.sample import Sample
from proci_engine.runtime.seeds import Random

CANDIDATES = 64
ROWS_AT_ONCE = 20_000


def impute(
    baseline: Baseline, confounders: Sequence[Confounder], imputations: int, rows: torch.Tensor
) -> dict[str, torch.Tensor]:
    """Joint draws, as imputations by rows, with the strengths at the middle of their ranges."""
    random = Random(baseline.seed, "posterior")
    chunks = [_impute(baseline, confounders, imputations, chunk, random) for chunk in rows.split(ROWS_AT_ONCE)]
    return dict(zip((confounder.name for confounder in confounders), torch.cat(chunks, 2), strict=True))


def impute_from_covariates(
    sample: Sample, confounders: Sequence[Confounder], imputations: int, seed: int
) -> dict[str, torch.Tensor]:
    """Draws from P(U | x), for rows whose treatment and outcome are not known."""
    random, values = Random(seed, "prior"), {}
    for each in confounders:
        latent = draw(each.belief, middle_quantiles(each.belief), sample, sample.everyone).latent
        scores = latent.explained + latent.spread * random.normal(imputations, len(sample))
        values[each.name] = each.belief.distribution.realise(latent, scores)
    return values


def _impute(
    baseline: Baseline, confounders: Sequence[Confounder], imputations: int, rows: torch.Tensor, random: Random
) -> torch.Tensor:
    """Offer each row candidates from P(U | x), weigh them by how well they explain its t and y, and pick."""
    sample, known = baseline.sample, baseline.rows(rows)
    candidates = []
    pull = effect = sample.y.new_zeros(len(rows), CANDIDATES)
    for confounder in confounders:
        drawn = draw(confounder.belief, middle_quantiles(confounder.belief), sample, rows)
        slices = random.uniform(len(rows), CANDIDATES).argsort(1) + random.uniform(len(rows), 1)
        scores = drawn.latent.explained.T + drawn.latent.spread * torch.special.ndtri((slices / CANDIDATES).clamp(1e-9))
        candidates.append(confounder.belief.distribution.realise(drawn.latent, scores))
        codes = confounder.belief.distribution.codes(candidates[-1])
        pull, effect = pull + codes @ drawn.treatment[0], effect + codes @ drawn.outcome[0]

    prior = torch.full_like(pull, 1 / CANDIDATES)
    treated = (solve_intercept(prior, pull, known.propensity)[:, None] + pull).sigmoid()
    given_t = torch.nn.functional.normalize(torch.where(known.t[:, None] == 1, treated, 1 - treated), p=1, dim=1)
    explained = float(variance(given_t, effect).mean())
    if explained > known.explainable_variance:
        effect, explained = effect * (known.explainable_variance / explained) ** 0.5, known.explainable_variance

    if sample.binary:
        expected = baseline.nuisance.factual(sample.t)[rows]
        logits = solve_intercept(given_t, effect, expected)[:, None] + effect
        fit = torch.nn.functional.logsigmoid(logits * (2 * sample.y[rows, None] - 1))
    else:
        errors = baseline.residuals[rows, None] - (effect - (given_t * effect).sum(1, keepdim=True))
        arm_variance = torch.stack([baseline.residuals[sample.t == arm].square().mean() for arm in (0, 1)])
        total = arm_variance[known.t.long(), None]
        fit = -errors.square() / (2 * torch.maximum(total - explained, (1 - VARIANCE_CAP) * total)).clamp(min=1e-300)
    cumulative = (given_t.log() + fit).softmax(1).cumsum(1)
    picks = torch.searchsorted(cumulative, random.uniform(len(rows), imputations)).clamp(max=CANDIDATES - 1)
    return torch.stack([values.gather(1, picks).T for values in candidates])
