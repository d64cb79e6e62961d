"""Driving the real app in Chromium, for the browser tests, timings and the README's screenshot."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import expect, sync_playwright

from launch import BROWSERS

PATIENCE_SECONDS = 150


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def listening(command: list[str], port: int, log: Path, **options: Any) -> Iterator[None]:
    """Run a server until the block ends, then kill it without warning."""
    with log.open("ab") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        deadline = time.monotonic() + 3 * PATIENCE_SECONDS
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start:\n{log.read_text()}")
            time.sleep(0.02)
        yield
    finally:
        process.kill()
        process.wait()


@contextmanager
def running_app(folder: Path, port: int | None = None, more: Sequence[str] = (), **variables: str) -> Iterator[str]:
    port = port or free_port()
    command = [sys.executable, "-m", "proci_app", "--port", str(port), "--no-browser", *more]
    environment = {name: value for name, value in os.environ.items() if not name.endswith(("_API_KEY", "PROCI_TOKEN"))}
    with listening(
        command,
        port,
        folder / "app.log",
        cwd=folder,
        env=environment | variables | {"PROCI_HOME": str(folder / "data")},
    ):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def open_page(height: int = 900, **options: Any) -> Iterator[Any]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=next(filter(None, map(shutil.which, BROWSERS)), None))
        context = browser.new_context(viewport={"width": 1440, "height": height}, **options)
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        expect.set_options(timeout=PATIENCE_SECONDS * 1000)
        yield context.new_page()
        browser.close()


def settle(page: Any) -> None:
    """Wait until Streamlit has stayed idle for a moment."""
    quiet = 0
    while quiet < 3:
        page.wait_for_timeout(100)
        quiet = quiet + 1 if page.locator("[data-test-script-state=notRunning]").count() else 0


def button(page: Any, name: str) -> Any:
    """Not one of the header's: Streamlit shows a Stop of its own there whenever a page is slow to draw."""
    ours = page.get_by_role("button").and_(page.locator(":not([kind=header])"))
    return ours.filter(has=page.get_by_text(name, exact=True))


def press(page: Any, name: str) -> None:
    button(page, name).first.click()
    settle(page)


def pick(page: Any, label: str, *options: str) -> None:
    for option in options:
        field = page.get_by_role("combobox", name=label).first
        field.click()
        field.fill(option)
        page.get_by_role("option", name=option, exact=True).click()
        settle(page)
        if page.get_by_role("option").count():  # a list for several choices stays open
            page.keyboard.press("Escape")


def type_into(page: Any, label: str, text: str) -> None:
    field = page.get_by_label(label, exact=True)
    field.fill(text)
    field.blur()
    settle(page)


def metric(page: Any, label: str) -> Any:
    return page.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue")


def waited(page: Any, act: Callable[[], object], until: Any) -> float:
    start = time.perf_counter()
    act()
    while not until.count():  # looking often would take a core from a long wait
        page.wait_for_timeout(20 + 30 * (time.perf_counter() - start))
        assert time.perf_counter() - start < PATIENCE_SECONDS
    seconds = time.perf_counter() - start
    settle(page)
    return seconds


def accept(page: Any, decided: int) -> float:
    """Until the p-value chart, which is drawn after the estimate, has its new point."""
    return waited(page, button(page, "Accept").click, page.locator(".st-key-test .scatterlayer .point").nth(decided))
