"""A result as one JSON object, or as lines of text."""

import math
from typing import Any

from proci_engine.analysis.result import Result
from proci_engine.estimators.estimate import Estimate
from proci_engine.report.phrases import METHOD, PASS_MEANS, Phrases, p_value


def as_json(result: Result) -> dict[str, Any]:
    analysis = result.analysis
    return {
        "rows_used": len(result.baseline.sample),
        "estimand": result.measured.estimand,
        "population": result.measured.population.description,
        "method": analysis.method,
        "seed": analysis.seed,
        "measured": _estimate(result.measured),
        "adjusted": _estimate(result.adjusted),
        "worst_case": result.worst_case,
        "confounders": [
            {
                "name": each.name,
                "explanation": each.explanation,
                "distribution": each.belief.distribution.family,
                "meaning": each.meaning,
                "model": analysis.card(each.name).model,
                "belief": each.belief.model_dump(mode="json"),
            }
            for each in result.confounders
        ],
        "decisions": [decision.model_dump() for decision in analysis.decisions],
        "p_values": result.p_values,
        "remaining_bias": [each.remaining_bias for each in result.rounds],
        "estimators": {
            name: {"measured": _estimate(each.measured), "adjusted": _estimate(each.adjusted)}
            for name, each in result.estimators.items()
        },
        "warnings": list(result.warnings),
    }


def _estimate(estimate: Estimate | None) -> dict[str, Any] | None:
    if estimate is None or math.isnan(estimate.value):
        return None
    risks = dict(zip(("risk_untreated", "risk_treated"), estimate.risks, strict=True)) if estimate.risks else {}
    return {"estimate": estimate.value, "low": estimate.low, "high": estimate.high, **risks}


def as_text(result: Result) -> str:
    say = Phrases(result.baseline.sample)
    population = result.measured.population
    lines = [say.answer(result.measured, result.adjusted), ""]
    lines.append(f"Effect for {population.description} ({population.estimand.upper()}); {len(say.sample):,} rows used.")
    for comparison in result.estimators.values():
        lines.append(comparison.label)
        for label, estimate in (
            ("measured covariates", comparison.measured),
            ("with confounders   ", comparison.adjusted),
        ):
            if estimate:
                lines.append(f"  {label}  {'; '.join(filter(None, (say.estimate(estimate), say.risks(estimate))))}")
    if result.worst_case:
        lines.append("Worst case over the stated ranges: {} to {}".format(*map(say.amount, result.worst_case)))
    for confounder in result.confounders:
        source = result.analysis.card(confounder.name).model or "you"
        details = [confounder.explanation, say.distribution(confounder), say.links(confounder.belief)]
        for contrast in range(len(confounder.belief.strengths)):
            details += [f"{say.on_treatment(confounder, contrast)}.", f"{say.on_outcome(confounder, contrast)}."]
        lines += ["", f"{confounder.name} (set by {source})", *(f"  {detail}" for detail in details if detail)]
    if result.confounders:
        lines += ["", f"KCIT p-value by round: {', '.join(map(p_value, result.p_values))}", PASS_MEANS, METHOD]
    if result.warnings:
        lines += ["", *(f"Note: {warning}" for warning in result.warnings)]
    # A model or a file could otherwise send control codes to the terminal.
    return "\n".join("".join(filter(str.isprintable, line)) for line in lines)
