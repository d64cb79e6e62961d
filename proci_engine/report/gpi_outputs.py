"""A GPI result as lines of text, as JSON, as the HTML report and as a table."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from proci_engine.analysis.gpi_result import GpiResult
from proci_engine.gpi.curve import Curve
from proci_engine.gpi.effect import Effect
from proci_engine.gpi.pairs import Ranking
from proci_engine.report.check_figures import overlap_histogram
from proci_engine.report.document import rendered, written_with
from proci_engine.report.export import with_columns
from proci_engine.report.gpi_figures import main_figure
from proci_engine.report.gpi_findings import caveat, gpi_findings
from proci_engine.report.gpi_phrases import GpiPhrases
from proci_engine.report.summary import finding_lines, printable
from proci_engine.runtime.device import to_numpy
from proci_engine.runtime.versions import versions

CURVE_LINES = 5  # apart


def gpi_text(result: GpiResult) -> str:
    words, findings = GpiPhrases(result), gpi_findings(result)
    lines = [*filter(None, (words.answer, caveat(findings))), ""]
    lines += [*pd.DataFrame(words.table).to_string(index=False).splitlines(), ""]
    if isinstance(found := result.found, Curve):
        points = pd.DataFrame(_curve(found)).iloc[::CURVE_LINES][["dose", "mean", "low", "high"]]
        lines += [*points.to_string(index=False, float_format="{:.4g}".format).splitlines(), ""]
    else:
        lines.append(words.caption)
    lines += [f"Rows: {words.data['Rows']}. Model: {words.reading}.", "", *finding_lines(findings.items())]
    return printable([*lines, *(f"Note: {warning}" for warning in result.warnings)])


def _curve(found: Curve) -> dict[str, list[float]]:
    columns = {"dose": found.doses, "mean": found.means, "raw": found.raw}
    for prefix, margins in (("", found.margins), ("band_", found.band)):
        columns |= {f"{prefix}low": found.means - margins, f"{prefix}high": found.means + margins}
    return {name: values.tolist() for name, values in columns.items()}


def gpi_json(result: GpiResult) -> dict[str, Any]:
    found, analysis, learnt = result.found, result.analysis, result.deconfounder
    findings = gpi_findings(result)
    own: dict[str, Any]
    if isinstance(found, Ranking):
        categories = [
            {
                "category": name,
                **asdict(result.estimates[place]),
                "dropout": asdict(found.dropout[place]),
                "plain": {_key(label): asdict(each.intervals[place]) for label, each in found.plain.items()},
            }
            for place, name in enumerate(found.contests.categories)
        ]
        own = {"analysis": "pairs", "items": len(found.contests.items), "categories": categories}
    else:
        own = asdict(result.estimates[0]) | {"plain": {_key(name): asdict(each) for name, each in result.plain.items()}}
        if isinstance(found, Effect):
            own |= {"analysis": "effect", "estimand": found.baseline.measured.estimand}
        else:
            own |= {"analysis": "curve", "step": found.step, "curve": _curve(found), "capped": found.capped}
    return own | {
        "rows_used": len(result.fitted.data),
        "population": GpiPhrases(result).population,
        "role": result.representation and ("treatment" if isinstance(found, Ranking) else analysis.gpi.role),
        "model": result.representation and analysis.gpi.model_for(analysis.study),
        "seed": analysis.seed,
        "deconfounder": learnt and {"explained": learnt.explained, "words": learnt.words},
        "tuned": analysis.gpi.shape and analysis.gpi.shape.model_dump(),
        "residual_checks": {
            name: asdict(each) | {"shift": result.shift_with(name)} for name, each in result.residual_checks.items()
        },
        "diagnostics": {
            title.lower(): {"passed": each.passed, "verdict": each.verdict, "remedy": each.remedy}
            for title, each in findings.items()
        },
        "versions": versions(),
        "caveat": caveat(findings) or None,
        "warnings": list(result.warnings),
    }


def _key(label: str) -> str:
    return "regression" if "covariates" in label else "raw"


def gpi_report(result: GpiResult) -> str:
    words, found, findings = GpiPhrases(result), result.found, gpi_findings(result)
    return rendered(
        "gpi_document.html",
        result=result,
        analysis=result.analysis,
        words=words,
        figure=main_figure(result),
        findings=findings,
        caveat=caveat(findings),
        overlap=overlap_histogram(found.baseline) if isinstance(found, Effect) and not result.entangled else None,
        record={"Method": "GPI", "Model": words.reading, **written_with(result.analysis.seed)},
    )


def gpi_table(result: GpiResult) -> pd.DataFrame:
    found, learnt, added = result.found, result.deconfounder, {}
    if learnt:
        added["deconfounder (modelled)"] = to_numpy(learnt.features[:, 0])
    if isinstance(found, Effect):
        added["chance of treatment (modelled)"] = to_numpy(found.baseline.nuisance.propensity)
    added["residual (modelled)"] = to_numpy(found.residuals)
    return with_columns(result.table.frame.loc[result.fitted.data.row_ids], added)
