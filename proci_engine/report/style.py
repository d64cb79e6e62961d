"""What all figures share. The colours read on light and dark pages, and apart to colour-blind eyes."""

import html
import textwrap
from typing import Any

import plotly.graph_objects as go

MEASURED = "#8A94A3"
ADJUSTED = "#14877D"
ACCENT = "#D9822B"


def label(text: str, width: int = 28) -> str:
    """Plotly reads a few HTML tags, so text from users or models is escaped."""
    lines = textwrap.wrap(text, width, max_lines=3, placeholder="…")
    return "<br>".join(html.escape(line, quote=False) for line in lines)


def new_figure(height: int, **layout: Any) -> go.Figure:
    figure = go.Figure()
    figure.update_layout(
        height=height,
        margin={"l": 4, "r": 8, "t": 8, "b": 4},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        xaxis={"fixedrange": True, "automargin": True},
        yaxis={"fixedrange": True, "automargin": True},
    )
    return figure.update_layout(**layout)


def named_rows(names: list[str]) -> dict[str, Any]:
    """A y axis with a row for each name, the first on top."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [label(name) for name in names],
        "range": [len(names) - 0.5, -0.5],
        "showgrid": False,
        "zeroline": False,
    }
