"""Waiting times in the browser on the Jobs example. With --screenshot it also redraws the README's picture."""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from playwright.sync_api import expect

from benchmarks.browser import button, open_page, press, running_app, settle


def wait(label: str, control: Any, until: Any) -> None:
    start = time.perf_counter()
    control.click()
    while not until.count():  # looking often would take a core from a long wait
        control.page.wait_for_timeout(20 + 30 * (time.perf_counter() - start))
    print(f"{label}: {time.perf_counter() - start:.2f} s", flush=True)
    settle(control.page)


def accept(page: Any, decided: int, label: str = "") -> None:
    """Until the p-value chart, which is drawn after the estimate, has its new point."""
    points = page.locator(".st-key-test .scatterlayer .point")
    wait(f"Accept card {decided}{label}", button(page, "Accept"), points.nth(decided))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, open_page() as page, running_app(Path(folder)) as url:
        start = time.perf_counter()
        page.goto(url)
        button(page, "Open job training").wait_for()
        print(f"First screen, from the port opening: {time.perf_counter() - start:.2f} s")
        wait("Open the example", button(page, "Open job training"), button(page, "Accept"))
        for decided in (1, 2):
            accept(page, decided)
        if "--screenshot" in sys.argv:
            page.mouse.move(0, 0)
            page.screenshot(path=Path(__file__).parent.parent / "assets" / "review.png")
        accept(page, 3)
        press(page, "Ask for more")
        expect(page.get_by_text("weighing")).to_be_visible(timeout=600_000)
        for decided in (4, 5):
            accept(page, decided, ", while the model writes the next")
        press(page, "Cancel")
        wait("Results, to every verdict", button(page, "See the results"), page.get_by_text("Placebo: "))
        start = time.perf_counter()
        with page.expect_download():
            button(page, "Report (HTML)").click()
        print(f"The report: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
