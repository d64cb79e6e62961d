"""The forest plot and the CMI plot."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from proci_engine.confounders.comparison import Comparison
from proci_engine.diagnostics.information import Information
from proci_engine.estimators.estimate import Estimate
from proci_engine.report.phrases import Phrases
from proci_engine.report.style import ACCENT, ADJUSTED, MEASURED, label, named_rows, new_figure


def error_bars(estimates: Sequence[Estimate], scale: int, colour: str) -> dict[str, Any]:
    """Only real intervals are drawn as bars."""
    ends = [each.interval if each.uncertainty == "interval" else (each.value, each.value) for each in estimates]
    return {
        "array": [(high - each.value) * scale for each, (_, high) in zip(estimates, ends, strict=True)],
        "arrayminus": [(each.value - low) * scale for each, (low, _) in zip(estimates, ends, strict=True)],
        "color": colour,
        "thickness": 2,
        "width": 0,
    }


def forest(comparisons: Sequence[Comparison], say: Phrases, places: int = 0) -> go.Figure:
    """With room for `places` rows, so that the page stays still while they arrive."""
    labels = [each.label for each in comparisons] + [""] * (places - len(comparisons))
    title = f"Effect on {say.outcome}{say.in_units}"
    figure = new_figure(
        120 + (60 if len(labels) < 5 else 42) * len(labels),
        showlegend=True,
        xaxis={"title": {"text": label(title, 70)}, "rangemode": "tozero", "showgrid": True},
        yaxis=named_rows(labels),
    )
    adjusted = [each.adjusted for each in comparisons if each.adjusted]
    for name, estimates, colour, symbol, offset in (
        ("Measured covariates", [each.measured for each in comparisons], MEASURED, "circle", -0.14 if adjusted else 0),
        ("With accepted confounders", adjusted, ADJUSTED, "diamond", 0.14),
    ):
        if runs := [(value * say.scale, row + offset) for row, each in enumerate(estimates) for value in each.by_seed]:
            # Separate ticks, because a bar would read as a confidence interval.
            x, y = zip(*runs, strict=True)
            ticks = {"symbol": "line-ns-open", "color": colour, "size": 7, "opacity": 0.7}
            figure.add_scatter(x=x, y=y, mode="markers", marker=ticks, showlegend=False, hoverinfo="skip")
        if estimates:
            figure.add_scatter(
                x=[each.value * say.scale for each in estimates],
                y=[row + offset for row in range(len(estimates))],
                error_x=error_bars(estimates, say.scale, colour),
                name=name,
                mode="markers",
                marker={"color": colour, "size": 11, "symbol": symbol},
                hovertext=[label(say.estimate(each), 60) for each in estimates],
                hoverinfo="text",
            )
    return figure.add_vline(0, line={"color": MEASURED, "width": 1})


def information_bars(measures: Sequence[Information]) -> go.Figure:
    figure = new_figure(
        max(300, 120 + 42 * len(measures)),
        xaxis={
            "title": {"text": "Conditional mutual information (nats)"},
            "rangemode": "nonnegative",
            "exponentformat": "none",
            "showgrid": True,
        },
        yaxis=named_rows([each.name or "Random column" for each in measures]),
    )
    for name, values, colour in (
        ("About treatment, I(U;T|X)", [each.about_treatment for each in measures], ADJUSTED),
        ("About outcome, I(U;Y|X)", [each.about_outcome for each in measures], ACCENT),
    ):
        bars = {"orientation": "h", "texttemplate": "%{x:.4f}", "textposition": "outside", "cliponaxis": False}
        figure.add_bar(x=values, name=name, marker={"color": colour}, hoverinfo="x", **bars)
    return figure.update_layout(margin={"r": 50})
