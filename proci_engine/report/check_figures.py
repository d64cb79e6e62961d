"""The figures of the diagnostics and of the drill."""

from collections.abc import Sequence

import plotly.graph_objects as go
import torch

from proci_engine.confounders.baseline import Baseline
from proci_engine.diagnostics.balance import BALANCED, Balance
from proci_engine.diagnostics.drill.scoring import Score
from proci_engine.diagnostics.placebo import Placebo
from proci_engine.estimators.population import without_counterparts
from proci_engine.report.phrases import Phrases
from proci_engine.report.result_figures import error_bars
from proci_engine.report.style import ACCENT, ADJUSTED, MEASURED, label, named_rows, new_figure
from proci_engine.runtime.device import to_numpy

SHOWN_COVARIATES = 10
OVERLAP_BINS = 25
UNSIGNED = {f"\u2212{percent}%": f"{percent}%" for percent in range(1, 101)}


def overlap_histogram(baseline: Baseline) -> go.Figure:
    figure = new_figure(
        280,
        barmode="relative",
        bargap=0.05,
        xaxis={"title": {"text": "Modelled chance of treatment"}, "tickformat": ".0%", "range": [0, 1]},
        yaxis={"title": {"text": "Share of the arm"}, "tickformat": ".0%", "labelalias": UNSIGNED},
    )
    t, propensity = baseline.sample.t, baseline.nuisance.propensity
    trimmed = torch.logical_or(*without_counterparts(t, propensity)) & ~baseline.population.rows
    centres = [(step + 0.5) / OVERLAP_BINS for step in range(OVERLAP_BINS)]

    def shares(rows: torch.Tensor, arm: int) -> torch.Tensor:
        """The comparison arm hangs below the axis, so that neither hides the other."""
        return (2 * arm - 1) * (propensity[rows & (t == arm)].histc(OVERLAP_BINS, 0, 1) / (t == arm).sum())

    for arm, (name, colour) in ((1, ("Treated", ADJUSTED)), (0, ("Comparison", MEASURED))):
        figure.add_bar(
            x=centres, y=to_numpy(shares(~trimmed, arm)), name=name, marker={"color": colour}, hoverinfo="skip"
        )
    for arm in (0, 1) if trimmed.any() else ():
        bars = {"name": f"Trimmed ({int(trimmed.sum()):,} rows)", "showlegend": arm == 0, "marker": {"color": ACCENT}}
        figure.add_bar(x=centres, y=to_numpy(shares(trimmed, arm)), hoverinfo="skip", **bars)
    return figure


def balance_dots(gaps: Sequence[Balance]) -> go.Figure:
    shown = gaps[:SHOWN_COVARIATES]
    widest = max(BALANCED, shown[0].before, shown[0].after)
    figure = new_figure(
        max(280, 110 + 30 * len(shown)),
        xaxis={
            "title": {"text": "Gap between arms (standard deviations)"},
            "range": [-widest / 30, 1.05 * widest],
            "showgrid": True,
        },
        yaxis=named_rows([each.label for each in shown]),
    )
    for name, values, colour, symbol in (
        ("Before weighting", [each.before for each in shown], MEASURED, "circle"),
        ("After", [each.after for each in shown], ADJUSTED, "diamond"),
    ):
        marker = {"color": colour, "size": 9, "symbol": symbol}
        figure.add_scatter(
            x=values,
            y=list(range(len(shown))),
            name=name,
            mode="markers",
            marker=marker,
            hoverinfo="x",
            cliponaxis=False,
        )
    return figure.add_vline(BALANCED, line={"color": ACCENT, "dash": "dash", "width": 1.5})


def placebo_dots(found: Placebo, say: Phrases) -> go.Figure:
    rows = list(range(len(found.estimates)))
    figure = new_figure(
        260,
        xaxis={"title": {"text": label(f"Effect of the placebo{say.in_units}", 60)}, "showgrid": True},
        yaxis=named_rows([f"Draw {row + 1}" for row in rows]),
    )
    raw = {"color": MEASURED, "size": 9, "symbol": "circle-open"}
    figure.add_scatter(
        x=[gap * say.scale for gap in found.raw_gaps], y=rows, name="Raw gap", mode="markers", marker=raw, hoverinfo="x"
    )
    figure.add_scatter(
        x=[each.value * say.scale for each in found.estimates],
        y=rows,
        error_x=error_bars(found.estimates, say.scale, ADJUSTED),
        name="Estimate",
        mode="markers",
        marker={"color": ADJUSTED, "size": 10, "symbol": "diamond"},
        hoverinfo="x",
    )
    return figure.add_vline(0, line={"color": ACCENT, "dash": "dash", "width": 1.5})


def drill_arrows(scores: Sequence[Score], say: Phrases) -> go.Figure:
    """A model that helps moves each mark towards the line."""
    figure = new_figure(
        130 + 46 * len(scores),
        xaxis={
            "title": {"text": label(f"Estimate{say.in_units}; the line has nothing hidden", 70)},
            "showgrid": True,
            "zeroline": False,
        },
        yaxis=named_rows([f"Without {each.trial.column}" for each in scores]),
    )
    for row, each in enumerate(scores):
        ends = [each.hidden.value * say.scale, each.imputed.value * say.scale]
        figure.add_scatter(
            x=ends, y=[row, row], mode="lines", line={"color": MEASURED}, showlegend=False, hoverinfo="skip"
        )
    for name, estimates, marker in (
        ("Hidden", [each.hidden for each in scores], {"color": MEASURED, "size": 15}),
        (
            "Hidden, then imputed",
            [each.imputed for each in scores],
            {"color": ADJUSTED, "size": 10, "symbol": "diamond"},
        ),
    ):
        x = [each.value * say.scale for each in estimates]
        figure.add_scatter(x=x, y=list(range(len(scores))), name=name, mode="markers", marker=marker, hoverinfo="x")
    return figure.add_vline(scores[0].whole.value * say.scale, line={"color": ACCENT, "dash": "dash", "width": 1.5})
