"""The contour plot, and each confounder's share of the shift."""

import math

import plotly.graph_objects as go
import torch

from proci_engine.confounders.baseline import Baseline
from proci_engine.diagnostics.placement import Place
from proci_engine.diagnostics.sensitivity import bias_bound
from proci_engine.report.phrases import Phrases
from proci_engine.report.sensitivity_phrases import share
from proci_engine.report.style import ACCENT, ADJUSTED, MEASURED, label, named_rows, new_figure

TICKS = (0, 0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
STEPS = (0.05, 0.1, 0.25, 0.5, 0.75, 1.5, 2.5, 5, 10, 25)  # biases, as multiples of the estimate or its margin
NAMED_COVARIATES = 4
MARKS = {"accepted": (ADJUSTED, "diamond"), "undecided": (ACCENT, "square"), "rejected": (MEASURED, "square")}
GOLDEN_ANGLE = 2.4
FAINT = "rgba(138, 148, 163, 0.55)"


def contours(baseline: Baseline, places: list[Place], say: Phrases) -> go.Figure:
    """Both axes are on a square-root scale, which spreads out the many weak confounders."""
    measured, bound = baseline.measured, bias_bound(baseline)
    size, sign, margin = abs(measured.value), math.copysign(1, measured.value), measured.interval[1] - measured.value
    tipping = max(bound.share_of_both(size), 0.01)
    right, top = (
        min(1.25 * math.sqrt(max(tipping, *shares)), 0.99)
        for shares in ([each.of_treatment for each in places], [each.of_outcome for each in places])
    )
    figure = new_figure(
        440,
        xaxis=_axis("Share of the treatment's remaining variation", right),
        yaxis=_axis("Share of the outcome's remaining variation", top),
    )

    def contour(bias: float, name: str | None, line: dict[str, object]) -> None:
        across = torch.linspace(right / 400, right, 400, dtype=torch.float64)
        up = bias / bound.at(across.square(), torch.ones_like(across))
        x, y = across[up < 1.5 * top].tolist(), up[up < 1.5 * top].tolist()
        if x and y[-1] < top:
            figure.add_scatter(x=x, y=y, mode="lines", line=line, name=name, showlegend=bool(name), hoverinfo="skip")
            value = say.figure(measured.value - sign * bias)
            if "dash" not in line:
                figure.add_annotation(x=right, y=y[-1], text=value, showarrow=False, xanchor="left", font={"size": 11})

    at_the_edge = float(bound.at(torch.tensor(right**2), torch.tensor(1.0)))
    drawn = [0.0, size]
    for bias in (step * max(size, margin) for step in STEPS):
        if min(abs(bias - other) for other in drawn) > at_the_edge * top / 18:  # or their labels would collide
            drawn.append(bias)
            contour(bias, None, {"color": FAINT, "width": 1})
    if size > margin:
        contour(size - margin, "Interval reaches zero", {"color": ACCENT, "width": 1.5, "dash": "dot"})
    contour(size, "Estimate reaches zero", {"color": ACCENT, "width": 2.5})
    _add_places(figure, places, say, right, top)
    return figure.update_layout(margin={"r": 56})


def _axis(title: str, end: float) -> dict[str, object]:
    ticks = [0.0]
    for tick in TICKS:
        if math.sqrt(tick) - math.sqrt(ticks[-1]) > end / 11:
            ticks.append(tick)
    return {
        "title": {"text": title},
        "range": [-end / 35, end],
        "tickvals": [math.sqrt(tick) for tick in ticks],
        "ticktext": [f"{100 * tick:g}%" for tick in ticks],
        "showgrid": False,
        "zeroline": False,
    }


def _add_places(figure: go.Figure, places: list[Place], say: Phrases, right: float, top: float) -> None:
    def add(chosen: list[Place], name: str, texts: list[str], **style: object) -> None:
        hovers = [
            f"{label(each.name)}<br>{share(each.of_treatment)} of treatment, {share(each.of_outcome)} of outcome"
            f"<br>worth {label(say.amount(each.bias, signed=False))}"
            for each in chosen
        ]
        x, y = ([math.sqrt(getattr(each, side)) for each in chosen] for side in ("of_treatment", "of_outcome"))
        figure.add_scatter(
            x=x, y=y, text=texts, name=name, mode="markers+text", hovertext=hovers, hoverinfo="text", **style
        )

    covariates, named = [each for each in places if each.standing == "measured"], list[Place]()
    for each in covariates[:NAMED_COVARIATES]:
        apart = all(
            abs(each.of_treatment**0.5 - other.of_treatment**0.5) > right / 5
            or abs(each.of_outcome**0.5 - other.of_outcome**0.5) > top / 18
            for other in (*named, *places[: len(places) - len(covariates)])
        )
        if apart or not named:
            named.append(each)
    texts = [label(each.name, 22) if each in named else "" for each in covariates]
    sides = ["middle left" if each.of_treatment**0.5 > 0.7 * right else "middle right" for each in covariates]
    add(covariates, "Measured covariate", texts, marker={"color": MEASURED, "size": 8}, textposition=sides)
    for standing, (colour, symbol) in MARKS.items():
        if cards := [each for each in places if each.standing == standing]:
            add(cards, standing.capitalize(), [], marker={"color": colour, "size": 11, "symbol": symbol})
    for number, each in enumerate(places[: len(places) - len(covariates)], start=1):
        # A model's cards often lie close together, so their numbers fan out.
        turn, colour = GOLDEN_ANGLE * number, MARKS[each.standing][0]
        pointer = {"ax": 28 * math.cos(turn), "ay": -28 * math.sin(turn), "arrowwidth": 1, "arrowcolor": colour}
        x, y = each.of_treatment**0.5, each.of_outcome**0.5
        figure.add_annotation(x=x, y=y, text=f"<b>{number}</b>", font={"color": colour}, standoff=5, **pointer)


def share_bars(shares: dict[str, float], say: Phrases) -> go.Figure:
    shifts = {**shares, "All together": sum(shares.values())}
    reach = 1.45 * max(*map(abs, shifts.values()), 1e-3 * say.spread) * say.scale
    figure = new_figure(
        90 + 38 * len(shifts),
        showlegend=False,
        xaxis={"title": {"text": label(f"Shift in the estimate{say.in_units}", 60)}, "range": [-reach, reach]},
        yaxis=named_rows(list(shifts)),
    )
    figure.add_bar(
        x=[shift * say.scale for shift in shifts.values()],
        orientation="h",
        marker={"color": [*[ADJUSTED] * len(shares), MEASURED]},
        text=[say.figure(shift) for shift in shifts.values()],
        textposition="outside",
        hoverinfo="skip",
    )
    return figure.add_vline(0, line={"color": MEASURED, "width": 1})
