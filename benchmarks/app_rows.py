"""The rows method in the browser: waiting times in its demo, then a whole live loop with the default local model."""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from playwright.sync_api import expect

from benchmarks.browser import accept, button, metric, open_page, pick, press, running_app, settle, type_into, waited
from proci_engine.analysis.catalogue import example_file
from proci_engine.analysis.examples import describe_example

SCREENSHOTS = Path(__file__).parent.parent / "test-screenshots"
LONGEST_MILLISECONDS = 3_600_000


def demo(page: Any) -> None:
    opening = waited(page, button(page, "Open job training, row by row").click, button(page, "Accept"))
    print(f"Open the demo: {opening:.1f} s. Accept:", *(f"{accept(page, decided):.1f} s" for decided in (1, 2, 3)))
    fitting = waited(page, button(page, "See the results").click, page.get_by_text("ESCFR", exact=True))
    print(f"Results, to all estimators: {fitting:.0f} s", flush=True)
    page.screenshot(path=SCREENSHOTS / "rows-demo-results.png")


def live(page: Any) -> None:
    study = describe_example("nhefs").study
    page.locator("input[type=file]").set_input_files(example_file("nhefs", ".csv"))
    pick(page, "Treatment", str(study.treatment))
    pick(page, "Outcome", str(study.outcome))
    type_into(page, "Introduction", study.introduction)
    pick(page, "Covariates", "female", "age", "cigarettes", "weight_1971")
    page.get_by_text("Paste descriptions from a codebook").click()
    codebook = "\n".join(f"{name}: {study.meaning(name)}" for name in study.variables)
    type_into(page, "One column a line: its name, then its description", codebook)
    press(page, "Use these descriptions")
    page.get_by_text("Ask about each row").click()
    type_into(page, "Row budget", "40")
    page.get_by_text("More settings").click()
    type_into(page, "Proposals to prepare", "2")
    page.get_by_text("Every covariate was settled").click()
    settle(page)
    planned, start = metric(page, "Expected time").inner_text(), time.perf_counter()
    press(page, "Start the review")
    page.get_by_text("has yet to answer").wait_for(timeout=LONGEST_MILLISECONDS)
    page.screenshot(path=SCREENSHOTS / "rows-live-waiting.png")
    for decided in (1, 2):
        expect(button(page, "Accept")).to_be_enabled(timeout=LONGEST_MILLISECONDS)
        print(f"Card {decided} can be accepted after {time.perf_counter() - start:.0f} s", flush=True)
        press(page, "Accept")
    expect(page.locator(".st-key-test .scatterlayer .point")).to_have_count(3, timeout=LONGEST_MILLISECONDS)
    print(f"The whole loop: {time.perf_counter() - start:.0f} s, against {planned} in the plan")
    settle(page)
    print(*(page.locator(f".st-key-{part}").inner_text() for part in ("estimate", "test", "decisions")), sep="\n")
    page.screenshot(path=SCREENSHOTS / "rows-live.png")


if __name__ == "__main__":
    parts = {"demo": demo, "live": live}
    with tempfile.TemporaryDirectory() as folder, open_page(height=1200) as opened, running_app(Path(folder)) as url:
        for name in sys.argv[1:] or parts:
            opened.goto(url)
            parts[name](opened)
