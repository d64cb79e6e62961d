"""Waiting times in Chromium, which shares the two cores with the app."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.browser import PATIENCE_SECONDS, accept, button, open_page, press, running_app, settle, waited
from benchmarks.timing import timed

ANALYSTS = 5
Wait = tuple[str, list[float]]


def starting(folder: Path) -> Iterator[Wait]:
    command = [sys.executable, "-m", "proci_app", "--help"]
    yield "`proci --help`", [timed(partial(subprocess.run, command, capture_output=True))[1] for _ in range(5)]
    drawn, ready = [], []
    for _ in range(3):
        with open_page() as page:
            start = time.perf_counter()
            with running_app(folder) as url:
                page.goto(url)
                page.get_by_test_id("stFileUploader").wait_for()
                drawn.append(time.perf_counter() - start)
                page.get_by_text("Computing on").wait_for()
                ready.append(time.perf_counter() - start)
    yield "Launch, to the first screen", drawn
    yield "Launch, to the engine loaded", ready


def slide(page: Any) -> float:
    """Until the card says what accepting would now do, which is drawn last."""
    line = page.get_by_text("Accepting ")
    changed = line.filter(has_not_text=line.inner_text())
    return waited(page, partial(page.get_by_role("slider").nth(3).press, "End"), changed)


def reviewing(page: Any, table: str) -> Iterator[Wait]:
    slides, accepts = [], []
    for decided in (1, 2, 3):
        slides.append(slide(page))
        accepts.append(accept(page, decided))
    yield f"{table}: a slider", slides
    yield f"{table}: Accept", accepts
    checks = page.get_by_text("Placebo: ")
    yield f"{table}: Results, to every verdict", [waited(page, button(page, "See the results").click, checks)]
    page.get_by_text("ESCFR", exact=True).wait_for()


def large_analysis(folder: Path) -> str:
    from benchmarks.scorecard.designs import DESIGNS, STATED, generate
    from proci_engine.analysis.record import Analysis
    from proci_engine.analysis.store import Store

    sample = generate(replace(DESIGNS["large"], rows=100_000), 0).sample
    analysis = Analysis(study=sample.study, started=True, shortlist=0)
    for number in range(5):
        analysis = analysis.add(STATED.model_copy(update={"name": f"Trait {number}"}))
    return Store(folder / "data" / "analyses").create(analysis, sample.table).id


def together(page: Any, url: str) -> Iterator[Wait]:
    """All five press Accept at once, while the local model writes a further card for each."""
    pages = [page.context.browser.new_page(viewport=page.viewport_size) for _ in range(ANALYSTS)]
    for each in pages:
        each.set_default_timeout(1000 * PATIENCE_SECONDS)
        each.goto(url)
        press(each, "Open job training")
        button(each, "Accept").wait_for()
    for each in pages:
        press(each, "Ask for more")
    pages[0].get_by_text("weighing").wait_for(timeout=600_000)
    lone, slowest = [accept(each, 1) for each in pages], []
    for decided in (2, 3):
        start = time.perf_counter()
        for each in pages:
            button(each, "Accept").dispatch_event("click")
        for each in pages:
            each.locator(".st-key-test .scatterlayer .point").nth(decided).wait_for()
        slowest.append(time.perf_counter() - start)
        for each in pages:
            settle(each)
    yield f"{ANALYSTS} analysts, the model writing: one Accept", lone
    yield f"{ANALYSTS} analysts, the model writing: all at once, to the last", slowest


def waits() -> Iterator[Wait]:
    with tempfile.TemporaryDirectory() as name:
        yield from starting(folder := Path(name))
        with open_page() as page, running_app(folder) as url:
            page.goto(url)
            page.get_by_text("Computing on").wait_for()
            yield "Jobs: open it", [waited(page, button(page, "Open job training").click, button(page, "Accept"))]
            yield from reviewing(page, "Jobs")
            address = f"{url}/review?analysis={large_analysis(folder)}"
            yield "100,000 x 20: open it", [waited(page, partial(page.goto, address), button(page, "Accept"))]
            yield from reviewing(page, "100,000 x 20")
            page.goto("about:blank")
            yield from together(page, url)


def lines() -> Iterator[dict[str, str]]:
    for step, seconds in waits():
        yield {"Step": step, "Median": f"{median(seconds):.2f} s", "Longest": f"{max(seconds):.2f} s"}
