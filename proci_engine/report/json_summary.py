"""A result as one JSON object."""

import math
from dataclasses import asdict
from typing import Any

from proci_engine.analysis.result import Result
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.rows.imputer import RowImputer
from proci_engine.confounders.rows.topics import Topic
from proci_engine.diagnostics.balance import balance
from proci_engine.diagnostics.drill.scoring import Score, Side
from proci_engine.diagnostics.overlap import overlap
from proci_engine.diagnostics.placebo import placebo
from proci_engine.diagnostics.subgroups import sharpest_split
from proci_engine.estimators.estimate import Estimate
from proci_engine.report.findings import CHECKS
from proci_engine.report.phrases import Phrases
from proci_engine.report.sensitivity_phrases import tipping_sentence
from proci_engine.runtime.versions import versions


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
        "shares": result.shares,
        "sensitivity": {
            **asdict(result.robustness),
            "tipping_point": tipping_sentence(result, Phrases(result.baseline.sample)),
            "places": list(map(asdict, result.places)),
        },
        "diagnostics": _diagnostics(result),
        "drills": list(map(_drill, result.drills)),
        "versions": versions(),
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
    if scores := confounder.scores:
        described["scored_from_text"] = scores.model_dump(exclude={"rows", "values"})
    elif isinstance(imputer := result.imputer, RowImputer):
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


def _diagnostics(result: Result) -> dict[str, Any]:
    baseline, split = result.baseline, sharpest_split(result.baseline)
    groups = {label: _estimate(estimate) for label, estimate in split.groups.items()}
    figures = {
        "overlap": asdict(overlap(baseline)),
        "balance": {"gaps": list(map(asdict, balance(baseline)))},
        "placebo": {"estimates": list(map(_estimate, placebo(baseline).estimates))},
        "subgroups": {"column": split.column, "p_value": split.p_value, "groups": groups},
    }
    return {name: asdict(check(baseline)) | figures[name] for name, check in CHECKS.items()}


def _drill(score: Score) -> dict[str, Any]:
    def judged(side: Side) -> dict[str, Any]:
        stated = side.stated.model_dump()
        return {"direction": side.direction, "size": side.size, "stated": stated, "in_table": side.truth.strength}

    return {
        **score.trial.model_dump(include={"column", "model", "names", "match"}),
        "on_treatment": judged(score.on_treatment),
        "on_outcome": judged(score.on_outcome),
        **{name: getattr(score, name) for name in ("bias", "left", "matters", "correlation")},
    }
