"""Fixtures and helpers for the browser tests. Screenshots land in test-screenshots/, to be looked at."""

import re
import shutil
from pathlib import Path

import pytest

from benchmarks.browser import metric, open_page, press, running_app, type_into

SCREENSHOTS = Path(__file__).parent.parent / "test-screenshots"


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    with running_app(tmp_path_factory.mktemp("app")) as url:
        yield url


@pytest.fixture
def page(request):
    with open_page(height=1500) as page:
        page.requested = []
        page.on("request", lambda sent: page.requested.append(sent.url))
        yield page
        shoot(page, request.node.name)
        assert not page.get_by_test_id("stException").count()
        assert all(url.startswith(("http://127.0.0.1:", "blob:")) and "leak" not in url for url in page.requested)


def shoot(page, name):
    page.screenshot(path=SCREENSHOTS / f"{name}.png")


def upload(page, app, content, name="study.csv"):
    page.goto(app)
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content.encode()})


def use_server(page, server):
    page.get_by_text("Another server").click()
    type_into(page, "Address", server.url)
    type_into(page, "Model name", "scripted")


def download(page, label, path):
    with page.expect_download() as started:
        press(page, label)
    return shutil.copy(started.value.path(), path)


def card(page):
    return page.locator(".st-key-card")


def figure(page, label):
    return float(re.search(r"-?[\d.]+", metric(page, label).inner_text().replace("\u2212", "-"))[0])
