"""Each category's effect on winning a paired comparison, with the rest of the content held as it is."""

from dataclasses import dataclass

import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtrit
from torch.nn.functional import one_hot

from proci_engine.gpi.contests import Contests
from proci_engine.gpi.deconfounder import Content, without_minor_gaps
from proci_engine.gpi.pair_network import PairNetworks, dropout_masks, train_pairs
from proci_engine.gpi.plain import Interval
from proci_engine.runtime.device import to_numpy
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random
from proci_engine.stats.components import Components, components
from proci_engine.stats.crossfit import make_folds
from proci_engine.stats.features import standardise
from proci_engine.stats.intervals import NORMAL_MARGIN, UPPER

COMPONENTS, VALIDATION_FOLDS = 96, 4
DECAYS = (10.0, 60.0, 400.0, 3_000.0)
LOOSENING = 4  # the penalty that predicts best leaves confounding behind, so the final fit takes a lighter one
REFITS, PLAIN_REFITS, NUDGE = 100, 30, 0.5
TEMPERING = 4  # of the held-out log likelihood, so that a near tie between penalties is not settled by luck
DROPOUT_DRAWS = 1_000


@dataclass(frozen=True)
class Effects:
    """By category, in log odds of winning, against the average category."""

    values: torch.Tensor
    margins: torch.Tensor

    @property
    def intervals(self) -> list[Interval]:
        return list(map(Interval.around, self.values.tolist(), self.margins.tolist()))


@dataclass(frozen=True)
class Ranking:
    contests: Contests
    adjusted: Effects  # its margins are from refitting
    dropout: list[Interval]  # by Monte Carlo dropout
    plain: dict[str, Effects]
    words: tuple[str, ...]  # those that count by themselves
    explained: float  # how much of the held-out misfit of categories alone the content removes
    residuals: torch.Tensor  # by comparison: how much better the second item did than expected


def fit_pairs(content: Content, contests: Contests, seed: int, progress: Progress) -> Ranking:
    _refuse_unlinked(contests)
    members = one_hot(contests.category, len(contests.categories)).double()
    parts = without_minor_gaps(components(content.vectors, members, Random(seed, "components"), COMPONENTS))
    unit, covariates, words = parts.variances[:10].mean().sqrt(), contests.x.float(), content.words
    if words:
        known = torch.cat([members, contests.x], 1)
        words = words.shared_by(contests.category).clearly_adding(_win_rates(contests), known)
    x = torch.cat([parts.scores / unit, contests.x, standardise(words.columns) if words else members[:, :0]], 1).float()
    shrunk = torch.arange(x.shape[1], device=x.device) < len(parts.variances)
    progress.report("Validating the deconfounder on held-out items")
    decay, explained, residuals = _validated(x, shrunk, contests, seed, progress)
    progress.report("Fitting the strengths, and refitting them for the intervals", 0.3)
    weights = _nudged(contests, Random(seed, "refits"))

    def fit(
        features: torch.Tensor, decays: torch.Tensor, refits: int = PLAIN_REFITS
    ) -> tuple[PairNetworks, torch.Tensor]:
        networks = train_pairs(features, contests, weights[: 1 + refits], decays[None], seed, progress)
        units = networks.unit_effects(features).double()
        return networks, units - units.mean(1, keepdim=True)

    networks, units = fit(x, torch.where(shrunk, decay / LOOSENING, 1.0), REFITS)
    slopes = networks.straight[0, : len(parts.variances)].double() / unit
    # One mask serves all items and categories in a draw; separate ones would average the uncertainty away.
    draws = dropout_masks(Random(seed, "dropout"), DROPOUT_DRAWS).double() @ units[0].T
    progress.report("Fitting the plain comparisons", 0.7)
    plain = {"Categories alone": _effects(fit(covariates[:, :0], x.new_ones(0))[1])}
    if covariates.shape[1]:
        plain["With covariates"] = _effects(fit(covariates, x.new_ones(covariates.shape[1]))[1])
    adjusted = _effects(units, _leak_variances(parts, slopes, members))
    ends = (draws.quantile(level, 0).tolist() for level in (1 - UPPER, UPPER))
    return Ranking(
        contests,
        adjusted,
        list(map(Interval, draws.mean(0).tolist(), *ends)),
        plain,
        tuple(words.names if words else ()),
        explained,
        residuals,
    )


def _refuse_unlinked(contests: Contests) -> None:
    ends = [to_numpy(contests.category[side]) for side in (contests.first, contests.second)]
    count, group = connected_components(coo_array((ends[0] * 0 + 1, ends), (len(contests.categories),) * 2), False)
    if count > 1:
        one, other = (contests.categories[int((group == each).argmax())] for each in (0, 1))
        raise InputError(
            f"No chain of comparisons links the categories '{one}' and '{other}', so they cannot be ranked. "
            "Bring pairs that mix them, or filter to categories that meet."
        )


def _win_rates(contests: Contests) -> torch.Tensor:
    """A rough strength for each item: its wins less its losses, as a share of its comparisons."""
    items, lead = torch.cat([contests.first, contests.second]), contests.verdict.double() - 1
    return items.bincount(torch.cat([-lead, lead])) / (items.bincount() + 2)


def _validated(
    x: torch.Tensor, shrunk: torch.Tensor, contests: Contests, seed: int, progress: Progress
) -> tuple[float, float, torch.Tensor]:
    """A penalty near those that best predict the comparisons of unseen items; the best one's gain and residuals."""
    fold_of = make_folds(contests.category, None, Random(seed, "item folds"), VALIDATION_FOLDS)
    folds = torch.arange(VALIDATION_FOLDS, device=x.device)[:, None]
    seen = ((fold_of[contests.first] != folds) & (fold_of[contests.second] != folds)).float()
    decays = torch.where(shrunk, x.new_tensor([*DECAYS, 0.0])[:, None], 1.0)
    decays[-1] = 1e7  # which leaves the categories alone
    networks = train_pairs(
        x, contests, seen.repeat(len(decays), 1), decays.repeat_interleave(len(folds), 0), seed, progress
    )
    strengths = networks.strengths(x, contests.category)
    losses = (networks.misfit(strengths, contests).unflatten(0, (len(decays), -1)) * (1 - seen)).sum((1, 2))
    best = int(losses[:-1].argmin())
    expected = networks.expected(strengths, contests).unflatten(0, (len(decays), -1))[best]
    residuals = contests.verdict - (expected * (1 - seen)).sum(0) / (1 - seen).sum(0)
    decay = float(((-losses[:-1] / TEMPERING).softmax(0) @ x.new_tensor(DECAYS).log()).exp())
    return decay, max(0.0, float(1 - losses[best] / losses[-1])), residuals.double()


def _nudged(contests: Contests, random: Random) -> torch.Tensor:
    """Members by comparisons. In all members but the first, each item and cluster counts for more or less."""

    def signs(count: int) -> torch.Tensor:
        return NUDGE * random.normal(REFITS, count).sign().float()

    items = signs(len(contests.category))
    weights = 1 + items[:, contests.first] + items[:, contests.second]
    if contests.clusters is not None:
        weights = weights * (1 + signs(int(contests.clusters.max()) + 1)[:, contests.clusters])
    return torch.cat([torch.ones_like(weights[:1]), weights])


def _effects(units: torch.Tensor, further_variance: torch.Tensor | float = 0.0) -> Effects:
    values = units.sum(2)
    refitted = values[1:].std(0) / NUDGE * float(stdtrit(len(values) - 2, UPPER))
    return Effects(values[0], (refitted.square() + NORMAL_MARGIN**2 * further_variance).sqrt())


def _leak_variances(parts: Components, slopes: torch.Tensor, members: torch.Tensor) -> torch.Tensor:
    """A category is part of its item, and so moves its vector by chance partly along the deconfounder."""
    shares = members / members.sum(0)
    gaps = [parts.minor_gap(contrast) for contrast in (shares - shares.mean(1, keepdim=True)).T]
    return slopes[parts.major].square().sum() * slopes.new_tensor(gaps)
