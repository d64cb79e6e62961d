"""Each diagnostic's verdict in words, and what to do about it."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

from proci_engine.confounders.baseline import Baseline
from proci_engine.data.columns import listing
from proci_engine.diagnostics.balance import BALANCED, balance
from proci_engine.diagnostics.overlap import overlap
from proci_engine.diagnostics.placebo import placebo
from proci_engine.diagnostics.subgroups import Split, sharpest_split
from proci_engine.report.phrases import Phrases, p_clause
from proci_engine.stats.intervals import NORMAL_MARGIN

FEW_EFFECTIVE_ROWS, LEAST_EFFECTIVE_SHARE = 100, 0.5


@dataclass(frozen=True)
class Finding:
    passed: bool | None  # None if the check could not be made
    verdict: str
    remedy: str

    @property
    def badge(self) -> str:
        return "Inconclusive" if self.passed is None else "Fine" if self.passed else "Needs attention"


def overlap_finding(baseline: Baseline) -> Finding:
    found, population, t = overlap(baseline), baseline.population, baseline.sample.t
    counts = f"{found.alone:,} of {len(t):,} rows have almost no counterparts in the other arm"
    verdict = (
        f"{counts}, and {found.trimmed:,} are trimmed"
        if found.alone
        else "Every row has counterparts, and 0 are trimmed"
    )
    verdict += f": the effect is for {population.description}."
    if found.capped:
        verdict += f" The weight was capped in {found.capped:,} of the rows."
    verdict += " After weighting, the arms are worth {1:,} treated and {0:,} comparison rows.".format(*found.effective)
    if not population.supported:
        return Finding(False, verdict, "The estimate is extrapolation. Leave the choice of whose effect to ProCI.")
    if any(
        worth < min(FEW_EFFECTIVE_ROWS, LEAST_EFFECTIVE_SHARE * int((t == arm).sum()))
        for arm, worth in enumerate(found.effective)
    ):
        return Finding(
            False,
            verdict,
            "A few rows carry the comparison. Bring more like the other arm, or filter to where both occur.",
        )
    if found.trimmed:
        return Finding(True, verdict, "Do not carry the result over to rows like the trimmed ones.")
    return Finding(True, verdict, "Nothing to do.")


def balance_finding(baseline: Baseline) -> Finding:
    gaps, by_chance = balance(baseline), NORMAL_MARGIN * sum(1 / rows for rows in overlap(baseline).effective) ** 0.5
    uneven = [gap.label for gap in gaps if gap.after > max(BALANCED, by_chance)]
    before, after = (max(getattr(gap, when) for gap in gaps) for when in ("before", "after"))
    verdict = (
        f"The widest gap between the arms is {before:.2f} standard deviations before weighting, and {after:.2f} after."
    )
    if not uneven:
        chance = " A randomised trial of this size could show as much." if after > BALANCED else ""
        return Finding(True, verdict + chance, "Nothing to do. Balance says nothing of what was not measured.")
    return Finding(
        False,
        f"{verdict} These stay apart: {listing(uneven, 4)}.",
        "There the estimate leans on the outcome model. Filter to values that both arms have, or merge rare ones.",
    )


def placebo_finding(baseline: Baseline) -> Finding:
    found, say = placebo(baseline), Phrases(baseline.sample)
    if found.passed is None:
        return Finding(
            None,
            "The larger arm has too few rows, events or clusters to split for a placebo.",
            "Bring more data to check this.",
        )
    clear = sum(low <= 0 <= high for low, high in (each.interval for each in found.estimates))
    verdict = (
        f"A made-up treatment was handed out {len(found.estimates)} times among {found.rows:,} rows of one arm, as "
        f"unevenly as the real one. Its raw gap averaged {say.amount(fmean(found.raw_gaps))} and its estimate "
        f"{say.figure(fmean(each.value for each in found.estimates))}; {clear} of the intervals hold the true zero."
    )
    if found.passed:
        return Finding(
            True, verdict, "Nothing to do. This tests the adjustment for measured covariates, not hidden ones."
        )
    return Finding(
        False,
        f"{verdict} The estimator finds an effect where there is none.",
        "Distrust the estimate. Filter to rows that both arms have, or check the outcome for extreme values.",
    )


def split_finding(split: Split) -> Finding:
    if split.p_value is None:
        return Finding(
            None,
            f"'{split.column}' has no two groups with enough rows in both arms.",
            "Try another covariate, or bring more rows.",
        )
    p = f"{p_clause(split.p_value)}, allowing for all covariates"
    if split.differs:
        return Finding(
            False,
            f"The effect differs by '{split.column}' ({p}).",
            "Report the groups beside the average, and confirm the difference in new data.",
        )
    return Finding(
        True,
        f"No difference by '{split.column}' stands out from chance ({p}).",
        "Go by the overall effect. Small groups can still hide a real difference.",
    )


CHECKS: dict[str, Callable[[Baseline], Finding]] = {
    "overlap": overlap_finding,
    "balance": balance_finding,
    "placebo": placebo_finding,
    "subgroups": lambda baseline: split_finding(sharpest_split(baseline)),
}
