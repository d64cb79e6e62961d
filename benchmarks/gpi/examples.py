"""The two GPI examples in Chromium, from the click to the answer, with nothing cached but the models' files."""

import tempfile
from pathlib import Path

from benchmarks.app_rows import SCREENSHOTS
from benchmarks.browser import button, open_page, running_app, waited
from proci_engine.analysis.catalogue import GPI_EXAMPLES
from proci_engine.analysis.examples import describe_example

if __name__ == "__main__":
    for name in GPI_EXAMPLES:
        with tempfile.TemporaryDirectory() as folder, open_page(height=1300) as page, running_app(Path(folder)) as url:
            page.goto(url)
            opening = button(page, f"Open {describe_example(name).title.lower()}")
            opening.wait_for()
            seconds = waited(page, opening.click, page.get_by_text("What it assumes"))
            print(f"{name}: {seconds:.0f} s")
            print(page.get_by_role("heading").first.inner_text())
            page.screenshot(path=SCREENSHOTS / f"example-{name}.png")
