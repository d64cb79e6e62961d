"""The figures of the review: one card's picture, and the progress of all rounds."""

import numpy as np
import plotly.graph_objects as go
import torch

from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.families.continuous import Continuous
from proci_engine.confounders.families.discrete import MAX_CATEGORIES, Discrete
from proci_engine.confounders.imputer import LEVEL
from proci_engine.confounders.review import Round
from proci_engine.report.phrases import Phrases, p_value
from proci_engine.report.result_figures import error_bars
from proci_engine.report.style import ACCENT, ADJUSTED, MEASURED, label, new_figure
from proci_engine.runtime.device import to_numpy

SMALLEST_DRAWN_P = 1e-4


def causal_diagram(confounder: Confounder, say: Phrases) -> go.Figure:
    hidden = {"visible": False, "range": [0, 1]}
    figure = new_figure(160, xaxis=hidden, yaxis=hidden)
    strength = confounder.belief.strengths[-1]
    for text, x, y, colour in (
        (confounder.trait, 0.5, 0.86, ACCENT),
        (say.treatment, 0.19, 0.18, MEASURED),
        (say.outcome, 0.81, 0.18, MEASURED),
    ):
        text = label(text, 30 if colour == ACCENT else 17)
        figure.add_annotation(x=x, y=y, text=text, showarrow=False, bordercolor=colour, borderpad=4, borderwidth=1.5)
    arrow = {"axref": "x", "ayref": "y", "arrowhead": 2, "arrowwidth": 1.6, "text": ""}
    figure.add_annotation(ax=0.42, ay=0.18, x=0.6, y=0.18, arrowcolor=MEASURED, **arrow)
    for side, effect in ((-1, strength.treatment), (1, strength.outcome)):
        figure.add_annotation(ax=0.5 + side * 0.08, ay=0.71, x=0.5 + side * 0.25, y=0.42, arrowcolor=ACCENT, **arrow)
        word = ("unsure", "more", "less")[effect.direction] if effect.low or effect.high else "none"
        figure.add_annotation(x=0.5 + side * 0.29, y=0.6, text=word, showarrow=False)
    return figure


def values_by_arm(confounder: Confounder, arms: list[torch.Tensor]) -> go.Figure:
    distribution = confounder.belief.distribution
    figure = new_figure(
        160, barmode="group", legend={"title": {"text": "Scored:" if confounder.scores else "Imputed:"}}
    )
    for name, colour, values in zip(("comparison", "treated"), (MEASURED, ADJUSTED), arms, strict=True):
        if isinstance(distribution, Continuous):
            low, high = torch.cat(arms).quantile(values.new_tensor([0.005, 0.995])).add(values.new_tensor([-0.5, 0.5]))
            grid = torch.linspace(float(low), float(high), 61, dtype=values.dtype, device=values.device)
            density = (-((grid[:, None] - values) / 0.3).square() / 2).exp().mean(1)
            x = distribution.display(to_numpy(grid))
            y = to_numpy(density) / np.gradient(x).clip(np.ptp(x) / 1000)  # per unit of the family's own values
            figure.add_scatter(x=x, y=y, name=name, line={"color": colour}, fill="tozeroy", hoverinfo="skip")
            figure.update_yaxes(visible=False)
        elif isinstance(distribution, Discrete):
            count = max(len(distribution.names), *(int(each.max()) + 1 for each in arms))
            shares = to_numpy(values.long().bincount(minlength=count) / len(values))
            levels = [label(str(level), 12) for level in distribution.display(np.arange(float(count)))]
            text = "%{y:.0%}" if count <= MAX_CATEGORIES else None
            figure.add_bar(
                x=levels,
                y=shares,
                name=name,
                marker={"color": colour},
                texttemplate=text,
                insidetextfont={"color": "white"},
            )
            figure.update_yaxes(visible=False).update_xaxes(type="category")
    return figure


def _by_round(rounds: list[Round], cards: int, height: int) -> go.Figure:
    last = max(cards, len(rounds) - 1, 1)
    axis = {
        "title": {"text": "Cards decided", "standoff": 10},
        "dtick": 1 + last // 12,
        "range": [-0.3, last + 0.3],
        "zeroline": False,
    }
    return new_figure(height, showlegend=False, xaxis=axis)


def p_value_by_round(rounds: list[Round], cards: int) -> go.Figure:
    figure = _by_round(rounds, cards, 170)
    tested = [(number, each, p) for number, each in enumerate(rounds) if (p := each.verdict.p_value) is not None]
    doubted = any(each.verdict.doubt for each in rounds)  # then nothing may look like a pass
    figure.add_scatter(
        x=[number for number, _, _ in tested],
        y=[max(p, SMALLEST_DRAWN_P) for _, _, p in tested],
        mode="lines+markers",
        line={"color": MEASURED, "dash": "dot"} if doubted else {"color": ADJUSTED},
        marker={"size": 9},
        hovertext=[f"{label(each.label)}<br>p {label(p_value(p))}" for _, each, p in tested],
        hoverinfo="text",
    )
    if not doubted:
        figure.add_hline(LEVEL, line={"color": ACCENT, "dash": "dash", "width": 1.5})
    ticks = {SMALLEST_DRAWN_P: "≤ 0.0001", 0.001: "0.001", LEVEL: f"{'' if doubted else 'pass: '}{LEVEL}", 1: "1"}
    return figure.update_yaxes(type="log", range=[-4.3, 0.3], tickvals=list(ticks), ticktext=list(ticks.values()))


def estimate_by_round(rounds: list[Round], cards: int, say: Phrases) -> go.Figure:
    figure = _by_round(rounds, cards, 170)
    estimates = [each.estimate for each in rounds]
    figure.add_scatter(
        y=[each.value * say.scale for each in estimates],
        error_y=error_bars(estimates, say.scale, MEASURED),
        mode="lines+markers",
        line={"color": ADJUSTED},
        marker={"size": 9, "color": [MEASURED] + [ADJUSTED] * (len(rounds) - 1)},
        hovertext=[f"{label(each.label)}<br>{label(say.estimate(each.estimate), 60)}" for each in rounds],
        hoverinfo="text",
    )
    figure.add_hline(0, line={"color": MEASURED, "width": 1})
    return figure.update_yaxes(title={"text": label(say.unit or "effect")}, rangemode="tozero")
