"""A result as one JSON object, or as lines of text."""

import math
from dataclasses import asdict
from typing import Any

from proci_engine.analysis.result import Result
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.rows.imputer import RowImputer
from proci_engine.confounders.rows.topics import Topic
from proci_engine.estimators.estimate import Estimate
from proci_engine.report import row_phrases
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
        "confounders": [_confounder(result, each) for each in analysis.accepted],
        "decisions": [decision.model_dump() for decision in analysis.decisions],
        "p_values": result.p_values,
        "remaining_bias": [each.verdict.remaining_bias for each in result.rounds],
        "p_value_doubts": [each.verdict.doubt or None for each in result.rounds],
        "imputer_check": result.check and {**asdict(result.check), "passed": result.check.passed},
        "estimators": {
            name: {"measured": _estimate(each.measured), "adjusted": _estimate(each.adjusted)}
            for name, each in result.estimators.items()
        },
        "warnings": list(result.warnings),
    }


def _confounder(result: Result, confounder: Confounder) -> dict[str, Any]:
    described: dict[str, Any] = {
        "name": confounder.name,
        "explanation": confounder.explanation,
        "distribution": confounder.belief.distribution.family,
        "meaning": confounder.meaning,
        "model": result.analysis.card(confounder.name).model,
        "belief": result.imputer.in_force(confounder).belief.model_dump(mode="json"),
    }
    if isinstance(imputer := result.imputer, RowImputer):
        implied, topic = imputer.implied(confounder), Topic.values(confounder)
        found = imputer.extended(topic)
        described["rows"] = {
            "model": imputer.answers[topic.key].model,
            "model_passed_check": imputer.vouched_for(confounder),
            "asked": found.asked,
            "fidelity": found.fidelity,
            "collapsed": found.collapsed,
            "on_treatment": asdict(implied.on_treatment),
            "on_outcome": asdict(implied.on_outcome),
        }
    return described


def _estimate(estimate: Estimate | None) -> dict[str, Any] | None:
    if estimate is None or math.isnan(estimate.value):
        return None
    risks = dict(zip(("risk_untreated", "risk_treated"), estimate.risks, strict=True)) if estimate.risks else {}
    averages = {"ate": estimate.ate, "att": estimate.att}
    further = {name: value for name, value in averages.items() if value is not None and not math.isnan(value)}
    runs = {"by_seed": estimate.by_seed, "setting": estimate.setting} if estimate.by_seed else {}
    return {"estimate": estimate.value, "low": estimate.low, "high": estimate.high, **risks, **further, **runs}


def _details(result: Result, confounder: Confounder, say: Phrases) -> list[str]:
    imputer = result.imputer
    details = [confounder.explanation, say.distribution(imputer.in_force(confounder))]
    if isinstance(imputer, RowImputer):
        coverage = row_phrases.coverage(imputer.extended(Topic.values(confounder)))
        return [*details, *row_phrases.implied_strengths(imputer, confounder, say), coverage]
    details.append(say.links(confounder.belief))
    for contrast in range(len(confounder.belief.strengths)):
        details += [f"{say.on_treatment(confounder, contrast)}.", f"{say.on_outcome(confounder, contrast)}."]
    return details


def as_text(result: Result) -> str:
    say = Phrases(result.baseline.sample)
    population = result.measured.population
    lines = [say.answer(result.answer, result.answer_adjusted_by), ""]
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
    for confounder in result.analysis.accepted:
        source = result.analysis.card(confounder.name).model or "you"
        verb = "proposed" if result.analysis.method == "rows" else "set"
        details = filter(None, _details(result, confounder, say))
        lines += ["", f"{confounder.name} ({verb} by {source})", *(f"  {detail}" for detail in details)]
    if result.confounders or result.check:
        method, doubted = result.analysis.method, any(each.verdict.doubt for each in result.rounds)
        p_values = ", ".join("not tested" if each is None else p_value(each) for each in result.p_values)
        lines += ["", f"KCIT p-value by round{' (not evidence)' if doubted else ''}: {p_values}"]
        lines += [row_phrases.check_sentence(result.check)] if result.check else []
        lines += [METHOD[method]] if doubted else [PASS_MEANS[method], METHOD[method]]
    if result.warnings:
        lines += ["", *(f"Note: {warning}" for warning in result.warnings)]
    return printable(lines)


def printable(lines: list[str]) -> str:
    """A model or a file could otherwise send control codes to the terminal."""
    return "\n".join("".join(filter(str.isprintable, line)) for line in lines)
