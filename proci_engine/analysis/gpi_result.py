"""Where a GPI analysis stands: the numbers behind its page, the command's output and `run_gpi`."""

from dataclasses import dataclass, replace
from functools import cached_property

import torch

from proci_engine.analysis.record import Analysis
from proci_engine.data.table import Table
from proci_engine.gpi.curve import Curve
from proci_engine.gpi.deconfounder import Deconfounder
from proci_engine.gpi.effect import Effect
from proci_engine.gpi.fitting import Fitted, content_of, fit
from proci_engine.gpi.inputs import candidate_values, items_of, prepare_gpi
from proci_engine.gpi.pairs import Ranking
from proci_engine.gpi.plain import REGRESSION, Interval, plain_comparisons
from proci_engine.gpi.representations.column import Representation
from proci_engine.gpi.residuals import Correlation, rank_correlation
from proci_engine.runtime.progress import Progress
from proci_engine.stats.features import standardise


@dataclass(frozen=True)
class GpiResult:
    analysis: Analysis
    table: Table
    representation: Representation | None
    fitted: Fitted
    notes: tuple[str, ...] = ()

    @property
    def found(self) -> Effect | Curve | Ranking:
        return self.fitted.found

    @property
    def plain(self) -> dict[str, Interval]:
        return self.fitted.plain

    @property
    def estimates(self) -> list[Interval]:
        """The effect, the curve's headline step, or each category's effect."""
        if isinstance(found := self.found, Ranking):
            return found.adjusted.intervals
        return [Interval(found.estimate, found.low, found.high)]

    @cached_property
    def residual_checks(self) -> dict[str, Correlation]:
        data, analysis = self.fitted.data, self.analysis
        return {
            name: rank_correlation(
                self.found.residuals,
                candidate_values(self.table, analysis.study, name, data.row_ids),
                data.clusters,
                analysis.seed,
                f"'{name}'",
            )
            for name in analysis.gpi.candidates
        }

    def shift_with(self, candidate: str) -> float | None:
        """About how far it would move the estimate as a covariate. Residuals can miss one that tracks treatment."""
        if isinstance(found := self.found, Ranking):
            return None
        sample, step = (found.sample, found.step_weights) if isinstance(found, Curve) else (found.baseline.sample, None)
        values = candidate_values(self.table, self.analysis.study, candidate, sample.row_ids)
        added = standardise(torch.stack([values.nan_to_num(float(values.nanmean())), values.isnan().double()], 1))
        without, with_it = (
            plain_comparisons(replace(sample, x=x), step)[REGRESSION]
            for x in (sample.x, torch.cat([sample.x, added], 1))
        )
        return with_it.estimate - without.estimate

    @property
    def deconfounder(self) -> Deconfounder | None:
        return None if isinstance(self.found, Ranking) else self.found.deconfounder

    @property
    def entangled(self) -> bool:
        return self.deconfounder is not None and self.deconfounder.entangled

    @cached_property
    def by_deconfounder(self) -> list[str]:
        """The different texts or image names, from the highest score down."""
        if self.deconfounder is None:
            return []
        items = items_of(self.fitted.data, self.analysis.gpi)
        order = self.deconfounder.features[:, 0].argsort(descending=True).tolist()
        return list(dict.fromkeys(items[place][0] for place in order))

    @property
    def warnings(self) -> tuple[str, ...]:
        return (
            *self.notes,
            *self.fitted.data.warnings,
            *(() if isinstance(self.found, Ranking) else self.found.warnings),
        )


def conclude_gpi(analysis: Analysis, table: Table, known: Representation | None, progress: Progress) -> GpiResult:
    settings = analysis.gpi
    data = prepare_gpi(table, analysis.study, settings, known)
    fitted = fit(data, content_of(data, settings, known) if known else None, settings, analysis.seed, progress)
    return GpiResult(analysis.with_gpi(shape=fitted.shape).but(represented=True), table, known, fitted)
