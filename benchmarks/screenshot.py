"""Redraws the README's picture."""

import tempfile
from pathlib import Path

from benchmarks.browser import accept, open_page, press, running_app

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, open_page() as page, running_app(Path(folder)) as url:
        page.goto(url)
        press(page, "Open job training")
        for decided in (1, 2):
            accept(page, decided)
        page.mouse.move(0, 0)
        page.screenshot(path=Path(__file__).parent.parent / "assets" / "review.png")
