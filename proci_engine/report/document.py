"""The report: one HTML file that needs no network. It holds summaries, and no row of the table."""

from datetime import UTC, datetime
from typing import Any

import jinja2
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from proci_engine.analysis.result import Result
from proci_engine.confounders.belief import Confounder
from proci_engine.data.filters import describe_filter
from proci_engine.diagnostics.balance import balance
from proci_engine.diagnostics.information import information
from proci_engine.diagnostics.placebo import placebo
from proci_engine.diagnostics.subgroups import sharpest_split, subgroups
from proci_engine.report import check_figures, drill_phrases, review_figures, sensitivity_figures, sensitivity_phrases
from proci_engine.report.assumptions import assumed
from proci_engine.report.findings import CHECKS
from proci_engine.report.phrases import PASS_MEANS, Phrases, p_value
from proci_engine.report.result_figures import forest, information_bars
from proci_engine.report.row_phrases import check_sentence
from proci_engine.report.score_phrases import method_sentence
from proci_engine.report.summary import all_findings
from proci_engine.runtime.versions import versions

WIDTH = 660  # pixels; fits A4 and Letter between their margins, so that printing needs no redraw


def rendered(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("proci_engine", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["chart"] = _chart
    return environment.get_template(template).render(plotly=Markup(get_plotlyjs()), **values)


def written_with(seed: int) -> dict[str, str]:
    return {
        "Seed": str(seed),
        "Versions": ", ".join(f"{name} {version}" for name, version in versions().items()),
        "Written": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
    }


def html_report(result: Result) -> str:
    say, analysis = Phrases(result.baseline.sample), result.analysis
    return rendered(
        "document.html",
        result=result,
        analysis=analysis,
        say=say,
        data=_data(result, say),
        cards=_cards(result, say),
        review=_review(result, say),
        sensitivity=_sensitivity(result, say),
        checks=_checks(result, say),
        drills=[
            (drill_phrases.drill_finding(scores), check_figures.drill_arrows(scores, say), scores)
            for scores in drill_phrases.by_model(result.drills).values()
        ],
        findings=all_findings(result),
        drill_phrases=drill_phrases,
        forest=forest(list(result.estimators.values()), say),
        method=method_sentence(analysis),
        record=_record(result),
    )


def _chart(figure: go.Figure) -> Markup:
    """Plotly's JSON escapes the characters that could end a script."""
    figure.update_layout(template="plotly_white", width=WIDTH, font={"family": "sans-serif", "size": 12})
    return Markup(figure.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False}))


def _data(result: Result, say: Phrases) -> dict[str, Any]:
    sample, study, treated = say.sample, result.analysis.study, int(say.sample.t.sum())
    facts = {
        "Rows": f"{len(sample):,} used, of {len(sample.table.frame):,} in the table",
        "Treated": f"{treated:,} with {say.treatment}",
        "Comparison": f"{len(sample) - treated:,}" + (f" with {sample.arms[0]}" if sample.arms else ""),
        "Raw gap": f"{say.amount(say.raw_gap())}, before any adjustment",
        "Filters": "; ".join(describe_filter(rule) for rule in study.filters),
    }
    columns = [
        {
            "Column": column,
            "Role": role,
            "Meaning": study.variable(column).description,
            "Gaps": f"{sample.frame[column].isna().sum():,}",
        }
        for column, role in study.roles()
    ]
    return {"facts": facts, "columns": columns}


def _cards(result: Result, say: Phrases) -> list[dict[str, Any]]:
    analysis = result.analysis

    def described(confounder: Confounder, decision: str, reason: str) -> dict[str, Any]:
        card = analysis.card(confounder.name)
        source = f"Proposed by {card.model}" if card.model else "Added by the analyst"
        return {
            "confounder": confounder,
            "decision": decision,
            "reason": reason,
            "source": source + (", and edited by the analyst" if card.edited and card.model else ""),
            "assumed": assumed(result.imputer, confounder, say),
        }

    decided = [
        described(
            analysis.card(each.name).confounder,
            ("Accepted" if each.accepted else "Rejected")
            + (", unreviewed" if each.unattended and analysis.card(each.name).model else ""),
            each.reason or "None given.",
        )
        for each in analysis.decisions
    ]
    return decided + [described(each, "Undecided", "") for each in analysis.undecided]


def _review(result: Result, say: Phrases) -> dict[str, Any]:
    analysis, doubts = result.analysis, {each.verdict.doubt for each in result.rounds} - {""}
    rounds = [
        {
            "Round": each.label,
            "Estimate": say.estimate(each.estimate),
            "KCIT p-value": "not tested" if each.verdict.p_value is None else p_value(each.verdict.p_value),
        }
        for each in result.rounds
    ]
    meaning = f"The p-values are not evidence: {'; '.join(sorted(doubts))}." if doubts else PASS_MEANS[analysis.method]
    return {
        "rounds": rounds,
        "meaning": f"{meaning} {check_sentence(result.check) if result.check else ''}",
        "figure": review_figures.estimate_by_round(result.rounds, len(analysis.cards), say),
        "information": analysis.accepted and information_bars(information(result.imputer, analysis.accepted)),
    }


def _sensitivity(result: Result, say: Phrases) -> dict[str, Any]:
    places, shares = result.places, result.shares
    return {
        "sentences": {
            "Tipping point": sensitivity_phrases.tipping_sentence(result, say),
            "Robustness value": sensitivity_phrases.robustness_sentence(result),
            "For comparison": sensitivity_phrases.benchmark_sentence(result, say),
            "E-value": sensitivity_phrases.e_value_sentence(result),
        },
        "figure": sensitivity_figures.contours(result.baseline, places, say),
        "caption": sensitivity_phrases.CONTOURS_SHOW,
        "places": sensitivity_phrases.place_rows(places, say),
        "shares": sensitivity_phrases.share_rows(shares, say),
    }


def _checks(result: Result, say: Phrases) -> list[dict[str, Any]]:
    baseline = result.baseline
    groups, fake = subgroups(result.imputer, sharpest_split(baseline), result.analysis.accepted), placebo(baseline)
    figures = {
        "overlap": check_figures.overlap_histogram(baseline),
        "balance": check_figures.balance_dots(balance(baseline)),
        "placebo": check_figures.placebo_dots(fake, say) if fake.estimates else None,
        "subgroups": forest(groups, say) if groups else None,
    }
    table = [
        {"Group": each.label, "Measured covariates": say.estimate(each.measured)}
        | ({"With confounders": say.estimate(each.adjusted)} if each.adjusted else {})
        for each in groups
    ]
    return [
        {
            "title": name.capitalize(),
            "finding": check(baseline),
            "figure": figures[name],
            "table": table if name == "subgroups" else [],
        }
        for name, check in CHECKS.items()
    ]


def _record(result: Result) -> dict[str, str]:
    analysis = result.analysis
    models = [card.model for card in analysis.cards if card.model]
    models += [card.scores.model for card in analysis.cards if card.scores]
    models += [each.model for each in analysis.row_answers.values()] + [each.model for each in analysis.trials]
    return {
        "Method": analysis.method,
        "Model": ", ".join(dict.fromkeys(models)) or "None was used",
        **written_with(analysis.seed),
    }
