"""From a messy study to a report and a colleague's copy, in real Chromium."""

import numpy as np
from playwright.sync_api import expect

from benchmarks.browser import metric, pick, press, settle, type_into
from benchmarks.designs import simulate
from tests.screens import SCREENSHOTS, card, download, figure, shoot, upload, use_server
from tests.scripted import NAMES

HOSTILE = "</script><img src=/leak.png><b>"


def test_thresholds_filters_the_drill_the_report_and_a_colleagues_copy(page, app, server, tmp_path):
    frame = simulate("linear", 600, 0).frame.rename(columns={"a": HOSTILE, "u": "motivation"})
    frame = frame.assign(t=frame["t"] * 10 + np.arange(600) % 100 / 20, site=np.arange(600) % 3)
    frame["seen"] = np.datetime64("2020-01-01") + np.arange(600)
    upload(page, app, frame.to_csv(index=False))
    pick(page, "Treatment", "t")
    page.get_by_text("Split into two arms").click()
    type_into(page, "Threshold for the treatment", "7")
    pick(page, "Outcome", "y")
    page.get_by_text("Count only whether").click()
    pick(page, "Use only some rows", "site", "seen")
    expect(page.get_by_text("seen is at most")).to_be_visible()
    pick(page, "site is one of", "0", "2")
    pick(page, "Covariates", HOSTILE, "motivation")
    use_server(page, server)
    expect(metric(page, "Treated")).to_have_text(str(len(frame.query("t > 7 and site != 1"))))
    expect(metric(page, "Raw gap")).to_contain_text("points")
    page.get_by_label("Introduction").scroll_into_view_if_needed()
    shoot(page, "thresholds")
    page.get_by_text("Every covariate was settled").click()
    press(page, "Start the review")
    expect(page.get_by_text("KCIT p-value", exact=True)).to_be_visible()
    page.get_by_label("Reason").fill(HOSTILE)
    press(page, "Reject")
    expect(card(page)).to_contain_text(NAMES[2])
    press(page, "Accept")

    page.get_by_role("link", name="Drill").click()
    press(page, "Run the drill")
    expect(page.get_by_text("proposed 1 of 2 hidden covariates")).to_be_visible()
    settle(page)
    shoot(page, "drill")
    page.get_by_role("link", name="Results").click()
    expect(page.get_by_text("proposed 1 of 2 hidden covariates")).to_be_visible()
    expect(page.locator(".st-key-contours")).to_contain_text("Undecided")
    expect(page.get_by_text("Placebo: fine")).to_be_visible()
    adjusted, calls = figure(page, "With accepted"), len(server.requests)
    report = download(page, "Report (HTML)", tmp_path / "report.html")
    shared = download(page, "Analysis file", tmp_path / "shared.proci")

    page.goto(app)
    page.locator("input[type=file]").set_input_files(shared)
    expect(page.get_by_text("proposed 1 of 2 hidden covariates")).to_be_visible()
    assert (figure(page, "With accepted"), len(server.requests)) == (adjusted, calls)
    expect(page.get_by_text("differ from those saved")).to_have_count(0)

    reader, fetched, errors = page.context.new_page(), [], []
    page.context.set_offline(True)
    reader.on("request", lambda sent: fetched.append(sent.url))
    reader.on("pageerror", lambda error: errors.append(error))
    reader.goto(report.as_uri())
    expect(reader.locator("figure:has(.main-svg)")).to_have_count(9)
    for text in (f"Reason: {HOSTILE}", "site is 0 or 2", "t over 7", "scripted", f"{adjusted:+.1f} points", "torch"):
        expect(reader.locator("body")).to_contain_text(text, use_inner_text=True)
    assert (fetched, errors, reader.locator("img, b b").count()) == ([report.as_uri()], [], 0)
    assert reader.evaluate("document.body.scrollWidth") <= 680  # A4, less its margins
    reader.pdf(path=SCREENSHOTS / "report.pdf", format="A4")
    reader.close()
    page.context.set_offline(False)
