"""The figures of a GPI result."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go
import torch

from proci_engine.analysis.gpi_result import GpiResult
from proci_engine.gpi.curve import Curve
from proci_engine.gpi.pairs import Ranking
from proci_engine.gpi.plain import Interval
from proci_engine.report.gpi_phrases import GpiPhrases
from proci_engine.report.style import ACCENT, ADJUSTED, MEASURED, label, named_rows, new_figure
from proci_engine.runtime.device import to_numpy

SHADE = "rgba(20, 135, 125, 0.16)"


def main_figure(result: GpiResult) -> go.Figure:
    found, words = result.found, GpiPhrases(result)
    if isinstance(found, Curve):
        return _curve(found, words)
    if isinstance(found, Ranking):
        order = found.adjusted.values.argsort(descending=True).tolist()
        series = {words.method: found.adjusted, **found.plain}
        rows = {name: {row: each.intervals[place] for row, place in enumerate(order)} for name, each in series.items()}
        names = [found.contests.categories[place] for place in order]
        return _dots(names, rows, "Log odds of winning, against the average category", 1, words)
    estimates = {words.method: result.estimates[0], **result.plain}
    rows = {name: {row: each} for row, (name, each) in enumerate(estimates.items())}
    title = f"Effect on {words.say.outcome}{words.say.in_units}"
    return _dots(list(estimates), rows, title, words.say.scale, words).update_layout(showlegend=False)


def _dots(
    names: Sequence[str], series: Mapping[str, Mapping[int, Interval]], title: str, scale: int, words: GpiPhrases
) -> go.Figure:
    """The first series is the adjusted one. Series that share a row are set a little apart."""
    shared = sum(map(len, series.values())) > len(names)
    figure = new_figure(
        130 + 52 * len(names),
        xaxis={"title": {"text": label(title, 70)}, "rangemode": "tozero", "showgrid": True},
        yaxis=named_rows(list(names)),
    )
    styles = ((ADJUSTED, "diamond"), (MEASURED, "circle"), (ACCENT, "square"))
    for place, ((name, rows), (colour, symbol)) in enumerate(zip(series.items(), styles, strict=False)):
        margins = [(each.high - each.estimate) * scale for each in rows.values()]
        figure.add_scatter(
            x=[each.estimate * scale for each in rows.values()],
            y=[row + shared * 0.24 * (place - (len(series) - 1) / 2) for row in rows],
            error_x={"array": margins, "color": colour, "thickness": 2, "width": 0},
            name=name,
            mode="markers",
            marker={"color": colour, "size": 11 if place == 0 else 9, "symbol": symbol},
            hovertext=[label(words.estimate(each), 60) for each in rows.values()],
            hoverinfo="text",
        )
    return figure.add_vline(0, line={"color": MEASURED, "width": 1})


def _curve(found: Curve, words: GpiPhrases) -> go.Figure:
    say = words.say
    outcome = f"Chance of {say.outcome} (%)" if say.sample.binary else f"Mean {say.outcome}{say.in_units}"
    figure = new_figure(
        380,
        xaxis={"title": {"text": label(say.sample.study.meaning(str(say.sample.study.treatment)), 70)}},
        yaxis={"title": {"text": label(outcome, 40)}},
    )

    def line(values: torch.Tensor, **style: object) -> None:
        shown = values.clamp(0, 1) if say.sample.binary else values
        figure.add_scatter(x=to_numpy(found.doses), y=to_numpy(shown) * say.scale, mode="lines", **style)

    for margins in (found.band, found.margins):
        edge = {"line": {"width": 0}, "showlegend": False, "hoverinfo": "skip"}
        line(found.means - margins, **edge)
        line(found.means + margins, fill="tonexty", fillcolor=SHADE, **edge)
    line(found.means, name=words.method, line={"color": ADJUSTED, "width": 3}, hoverinfo="x+y")
    line(found.raw, name="No adjustment", line={"color": MEASURED, "dash": "dash"}, hoverinfo="x+y")
    return figure
