"""An experiment's findings as tables, a figure and text."""

import tempfile
from pathlib import Path

import pandas as pd
import plotly.express as px
import plotly.graph_objects as go

from proci_engine.experiments.setup import Findings, Setup
from proci_engine.report.export import spreadsheet_csv
from proci_engine.report.style import label
from proci_engine.report.summary import printable
from proci_engine.runtime.errors import StorageError


def prepare_folder(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise StorageError(f"Cannot write to {out} ({error.strerror}). Choose another folder.") from error


def summarise(findings: Findings) -> pd.DataFrame:
    """The mean and standard deviation over repeats, with a column for each metric."""
    grouped = findings.table.groupby([*findings.by, "metric"], sort=False)["value"]
    cells = grouped.agg(lambda each: f"{each.mean():.4f}" + (f" ± {each.std():.4f}" if len(each) > 1 else ""))
    order = cells.index.droplevel("metric").unique()
    return cells.unstack("metric").reindex(index=order, columns=findings.table["metric"].unique()).fillna("")


def figure(findings: Findings) -> go.Figure:
    """A point for each repeat: a bar through them would read as a confidence interval."""
    across, colours = findings.by
    table = findings.table.assign(**{name: findings.table[name].astype(str).map(label) for name in findings.by})
    metrics = table["metric"].nunique()
    drawn = px.strip(table, x=across, y="value", color=colours, facet_row="metric", title=findings.title)
    drawn.update_yaxes(matches=None, title=None).update_xaxes(type="category")
    drawn.for_each_annotation(lambda each: each.update(text=each.text.removeprefix("metric=")))
    return drawn.update_layout(height=180 + 220 * metrics, template="plotly_white")


def write(name: str, findings: Findings, setup: Setup, out: Path) -> str:
    summary = summarise(findings)
    lines = [
        findings.title,
        "",
        *summary.to_string().splitlines(),
        "",
        "Means, with ± the standard deviation if there are several.",
    ]
    text = printable([*lines, *setup.notes])
    try:
        (out / f"{name}.txt").write_text(text + "\n", encoding="utf-8")
        (out / f"{name}.csv").write_bytes(spreadsheet_csv(summary.reset_index(), None))
        (out / f"{name}-repeats.csv").write_bytes(spreadsheet_csv(findings.table, None))
        figure(findings).write_html(out / f"{name}.html", include_plotlyjs="directory")
    except OSError as error:
        raise StorageError(f"Cannot write to {out} ({error.strerror}). The findings were:\n{text}") from error
    return text
