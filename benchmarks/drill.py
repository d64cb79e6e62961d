"""The drill with the default model: python -m benchmarks.drill DATA [--methods elicited,rows] [--tables jobs,...]"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from benchmarks.studies import real_studies
from benchmarks.tables import print_table
from proci_engine.analysis.record import Method
from proci_engine.analysis.unattended import run
from proci_engine.diagnostics.drill.hiding import USUAL_DRILLS, worth_hiding
from proci_engine.diagnostics.drill.scoring import Side, share_removed
from proci_engine.llm.providers import ModelSpec
from proci_engine.report.phrases import Phrases

KNOWN_FAILURES = {("Jobs", "elicited"): ["married"]}  # not among those that matter most, but kept in view


def _judged(side: Side) -> str:
    return ", ".join(filter(None, (side.direction, side.size)))


def lines(data: Path, method: Method, tables: list[str]) -> Iterator[dict[str, str]]:
    for name, table, study in real_studies(data, tables):
        hidden = worth_hiding(run(table, study, rounds=0).baseline)[: USUAL_DRILLS[method]]
        hidden += KNOWN_FAILURES.get((name, method), [])
        result = run(table, study, rounds=0, method=method, model=ModelSpec(), drill=hidden)
        say, removed = Phrases(result.baseline.sample), share_removed(result.drills)
        for score in result.drills:
            yield {
                "Table": name,
                "Hidden": score.trial.confounder.name,
                "Proposed as": score.trial.match or "",
                "On treatment": _judged(score.on_treatment),
                "On outcome": _judged(score.on_outcome),
                "Bias": say.amount(score.bias),
                "Left": say.figure(score.left) + ("" if score.matters else " (both slight)"),
                "Table's bias removed": "" if removed is None or score is not result.drills[-1] else f"{removed:.0%}",
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds twins/; see docs/experiments.md")
    parser.add_argument("--methods", default="elicited,rows")
    parser.add_argument("--tables", default="jobs,nhefs,twins")
    options = parser.parse_args()
    for method in options.methods.split(","):
        print(f"\n{method}")
        print_table(lines(options.data, method, options.tables.split(",")))


if __name__ == "__main__":
    main()
