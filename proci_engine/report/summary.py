"""A result as lines of text."""

from collections.abc import Iterable

from proci_engine.analysis.result import Result
from proci_engine.confounders.rows.imputer import RowImputer
from proci_engine.confounders.rows.topics import Topic
from proci_engine.diagnostics.subgroups import sharpest_split
from proci_engine.report import row_phrases
from proci_engine.report.assumptions import assumed
from proci_engine.report.drill_phrases import by_model, drill_finding, drill_lines
from proci_engine.report.findings import CHECKS, Finding
from proci_engine.report.phrases import PASS_MEANS, Phrases, p_value
from proci_engine.report.score_phrases import method_sentence, score_source
from proci_engine.report.sensitivity_phrases import (
    benchmark_sentence,
    e_value_sentence,
    robustness_sentence,
    tipping_sentence,
)


def all_findings(result: Result) -> list[tuple[str, Finding]]:
    checks = [(name.capitalize(), check(result.baseline)) for name, check in CHECKS.items()]
    return checks + [("Drill", drill_finding(scores)) for scores in by_model(result.drills).values()]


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
    shares = result.shares
    for confounder in result.analysis.accepted:
        source = result.analysis.card(confounder.name).model or "you"
        verb = "proposed" if result.analysis.method == "rows" or confounder.scores else "set"
        details = [confounder.explanation, *(line for line, _ in assumed(result.imputer, confounder, say))]
        if confounder.scores:
            details.append(score_source(confounder.scores, say.sample))
        elif isinstance(result.imputer, RowImputer):
            details.append(row_phrases.coverage(result.imputer.extended(Topic.values(confounder))))
        details.append(f"Its share of the shift: {say.amount(shares[confounder.name])}.")
        lines += ["", f"{confounder.name} ({verb} by {source})", *(f"  {detail}" for detail in details if detail)]
    if result.confounders or result.check:
        method, doubted = result.analysis.method, any(each.verdict.doubt for each in result.rounds)
        p_values = ", ".join("not tested" if each is None else p_value(each) for each in result.p_values)
        lines += ["", f"KCIT p-value by round{' (not evidence)' if doubted else ''}: {p_values}"]
        lines += [row_phrases.check_sentence(result.check)] if result.check else []
        lines += [*([] if doubted else [PASS_MEANS[method]]), method_sentence(result.analysis)]
    lines += ["", tipping_sentence(result, say), robustness_sentence(result), benchmark_sentence(result, say)]
    lines += [e_value_sentence(result), ""]
    lines += finding_lines(all_findings(result))
    if (split := sharpest_split(result.baseline)).differs:
        lines += [
            "Groups, from measured covariates",
            *(f"  {group}: {say.estimate(each)}" for group, each in split.groups.items()),
        ]
    for score in result.drills:
        lines += [
            f"Drill without {score.trial.column}",
            *(f"  {asked.rstrip('?')}: {answer}" for asked, answer in drill_lines(score, say).items()),
        ]
    if result.warnings:
        lines += ["", *(f"Note: {warning}" for warning in result.warnings)]
    return printable(lines)


def finding_lines(findings: Iterable[tuple[str, Finding]]) -> list[str]:
    lines = []
    for title, finding in findings:
        lines += [
            f"{title}: {finding.badge.lower()}. {finding.verdict}",
            *[f"  {finding.remedy}"] * (not finding.passed),
        ]
    return lines


def printable(lines: list[str]) -> str:
    """A model or a file could otherwise send control codes to the terminal."""
    return "\n".join("".join(filter(str.isprintable, line)) for line in lines)
