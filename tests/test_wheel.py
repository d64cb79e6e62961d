"""The product as pip installs it, away from the checkout."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder
from playwright.sync_api import expect

from benchmarks.browser import button, press, running_app

ROOT = Path(__file__).parent.parent


def test_a_built_wheel_holds_the_theme_the_examples_and_the_command(page, tmp_path, monkeypatch):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    shutil.unpack_archive(wheel, site := tmp_path / "site", "zip")
    monkeypatch.setenv("PYTHONPATH", str(site))
    table = site / "proci_engine" / "assets" / "examples" / "nhefs.csv"
    arguments = ["run", str(table), "--treatment", "quit_smoking", "--outcome", "weight_gain", "--covariates", "age"]
    script = (
        "import sys, proci_app, proci_engine; from importlib.metadata import entry_points;"
        f"assert all({str(site)!r} in package.__file__ for package in (proci_app, proci_engine));"
        "sys.exit(entry_points(group='console_scripts')['proci'].load()())"
    )
    command = [sys.executable, "-c", script, *arguments, "--rounds", "0", "--json", "--save", "report.html"]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path))["rows_used"] == 1566
    with running_app(tmp_path) as url:
        page.goto(url)
        expect(button(page, "Open quitting smoking")).to_have_css("background-color", "rgb(15, 118, 110)")
        press(page, "Open quitting smoking")
        expect(button(page, "Accept")).to_be_visible()
