"""The checks of a GPI result: a verdict and a remedy each."""

from dataclasses import dataclass, replace

from proci_engine.analysis.gpi_result import GpiResult
from proci_engine.confounders.imputer import LEVEL
from proci_engine.data.columns import listing
from proci_engine.gpi.curve import Curve
from proci_engine.gpi.effect import Effect
from proci_engine.gpi.pairs import Ranking
from proci_engine.gpi.plain import Interval
from proci_engine.report.findings import Finding, overlap_finding
from proci_engine.report.gpi_phrases import GpiPhrases
from proci_engine.report.phrases import number, p_clause

MOST_CAPPED, LEAST_EFFECTIVE = 0.02, 0.15


@dataclass(frozen=True)
class Confounding(Finding):
    """Neither good nor bad: it is what the deconfounder is for."""

    caveat: str

    @property
    def badge(self) -> str:
        return "Found confounding"


def gpi_findings(result: GpiResult) -> dict[str, Finding]:
    found, words, findings = result.found, GpiPhrases(result), {}
    if result.entangled:
        findings["Separability" if result.analysis.gpi.role == "treatment" else "Overlap"] = _entangled(result, words)
    elif isinstance(found, Effect) and found.role == "treatment":
        findings["Separability"] = _separability(found, words.content)
    elif not isinstance(found, Ranking):
        findings["Overlap"] = overlap_finding(found.baseline) if isinstance(found, Effect) else _dose_overlap(found)
    if words.content and not result.entangled:
        findings["Deconfounder"] = _deconfounder(result, words)
    return findings | {suspect_title(name): _suspect(result, name, words) for name in result.residual_checks}


def caveat(findings: dict[str, Finding]) -> str:
    """What belongs right under the answer."""
    found = findings.get("Deconfounder")
    return found.caveat if isinstance(found, Confounding) else ""


def suspect_title(name: str) -> str:
    return f"Suspect '{name}'"


def _entangled(result: GpiResult, words: GpiPhrases) -> Finding:
    remedy = f"Bring more {words.content}s that are alike but for the treatment."
    if result.analysis.gpi.role == "treatment":
        return Finding(
            False, "Something that nearly always comes with the treatment also bears on the outcome.", remedy
        )
    return Finding(
        False,
        f"The {words.content} all but determines the treatment, so few rows have counterparts.",
        f"{remedy} If the treatment is a feature of the {words.content}, give it that role.",
    )


def _separability(found: Effect, content: str) -> Finding:
    overlap = overlap_finding(found.baseline)
    if found.separable:
        return replace(
            overlap,
            verdict=f"Nothing else that was found to bear on the outcome fixes the treatment. {overlap.verdict}",
        )
    return Finding(
        False,
        f"What else bears on the outcome largely determines the treatment. {overlap.verdict}",
        f"Bring {content}s that differ only in the treatment, or define it more narrowly.",
    )


def _dose_overlap(found: Curve) -> Finding:
    rows = len(found.sample)
    verdict = (
        f"What is adjusted for predicts {found.told:.0%} of the variation in the treatment. The weight was capped in "
        f"{found.capped:,} of {rows:,} rows, and after weighting they are worth {found.effective:,}."
    )
    if found.capped > MOST_CAPPED * rows or found.effective < LEAST_EFFECTIVE * rows or found.told > 0.6:
        return Finding(
            False, verdict, "The ends of the curve are partly extrapolation. Filter to rows that are more alike."
        )
    return Finding(True, verdict, "Nothing to do.")


def _deconfounder(result: GpiResult, words: GpiPhrases) -> Finding:
    found, content = result.found, words.content
    pairs: list[tuple[Interval, Interval]]
    if isinstance(found, Ranking):
        used = found.words
        verdict = (
            f"For unseen {content}s, their content removes {found.explained:.0%} of the misfit that categories leave."
        )
        pairs = list(zip(result.estimates, list(found.plain.values())[-1].intervals, strict=True))
    else:
        assert found.deconfounder is not None
        share, used = found.deconfounder.explained, found.deconfounder.words
        verdict = f"In held-out rows, the {content} predicts {share:.0%} of the variation left in the outcome."
        pairs = [(result.estimates[0], list(result.plain.values())[-1])]
    verdict += f" These words count by themselves: {listing([repr(word) for word in used], 6)}." if used else ""
    adjusted, plain = max(pairs, key=lambda pair: abs(pair[0].estimate - pair[1].estimate))
    shift = adjusted.estimate - plain.estimate
    whose = f" for '{found.contests.categories[pairs.index((adjusted, plain))]}'" if isinstance(found, Ranking) else ""
    moved = f"Adjusting moved the estimate{whose} by {words.amount(shift)}."
    verdict += f" {moved}"
    if adjusted.low <= plain.estimate <= adjusted.high:
        return Finding(True, verdict, "That is within the interval. It cannot rule out what the deconfounder missed.")
    # It has caught as little as half on real texts, but cannot have missed more than the outcome has left to explain.
    missed = 1.0 if isinstance(found, Ranking) else min(1.0, (1 - share) / max(share, 1e-9))
    doubt = (
        f"{moved} A deconfounder catches only part of what {content}s hold, and the interval does not cover the rest: "
        f"the truth may lie further that way, perhaps as far as {words.amount(adjusted.estimate + missed * shift)}."
    )
    return Confounding(None, verdict, "To see how much it missed, check a suspect.", doubt)


def _suspect(result: GpiResult, name: str, words: GpiPhrases) -> Finding:
    found, shift, main = result.residual_checks[name], result.shift_with(name), result.estimates[0]
    verdict = (
        f"The residuals' rank correlation with '{name}' is {number(round(found.rho, 3), signed=True)} "
        f"({p_clause(found.p_value)}, {found.rows:,} rows)."
    )
    verdict += "" if shift is None else f" As a covariate, it would move the estimate by about {words.amount(shift)}."
    if found.p_value < LEVEL or result.entangled or abs(shift or 0) > (main.high - main.estimate) / 2:
        return Finding(
            False, verdict, "The adjustment misses part of it. If it came before treatment, make it a covariate."
        )
    return Finding(True, verdict, "Little of it shows. That is no proof, and says nothing of other confounders.")
