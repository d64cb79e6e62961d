"""The rows method and the estimators' panel in real Chromium."""

import json

import pandas as pd
from playwright.sync_api import expect

from benchmarks.browser import button, metric, pick, press, settle, type_into
from benchmarks.designs import simulate
from tests.oracle import oracle
from tests.screens import card, figure, shoot, upload, use_server
from tests.scripted import NAMES, ScriptedServer


def test_the_loop_runs_to_its_end_and_no_row_is_sent_before_agreement(page, app, server):
    server.numbers, simulation = oracle, simulate("binary", 6000, 0)
    upload(page, app, simulation.frame.drop(columns="u").to_csv(index=False))
    pick(page, "Treatment", "t")
    pick(page, "Outcome", "y")
    pick(page, "Covariates", *"abcde")
    page.get_by_text("Ask about each row").click()
    settle(page)
    use_server(page, server)
    page.get_by_text("More settings").click()
    type_into(page, "Proposals to prepare", "2")
    page.get_by_text("Every covariate was settled").click()
    page.get_by_text("I agree to send").click()
    type_into(page, "Row budget", "400")
    expect(page.get_by_text("will read up to 400 rows: their values of t, y, a, b, c, d, e")).to_be_visible()
    expect(button(page, "Start the review")).to_be_disabled()  # the agreement was to another plan
    page.get_by_text("I agree to send").click()
    settle(page)
    button(page, "Start the review").scroll_into_view_if_needed()
    shoot(page, "rows-describe")
    assert not server.requests
    press(page, "Start the review")

    expect(card(page)).to_contain_text("times the strength of the strongest measured covariate")
    expect(page.locator(".st-key-test")).to_contain_text("Not passing")
    expect(page.locator(".st-key-test")).to_contain_text("Passed the check on hidden outcomes")
    expect(card(page)).to_contain_text("Accepting moves the estimate")
    shoot(page, "rows-review")
    press(page, "Run unattended")
    expect(page.locator(".st-key-test")).to_contain_text("Passes.")
    expect(button(page, "Undo")).to_have_count(1)
    assert abs(figure(page, "With accepted") - 100 * simulation.effect) < 3 < figure(page, "From measured") - 15

    with ScriptedServer() as other:
        page.get_by_role("link", name="Describe").click()
        type_into(page, "Address", other.url)
        page.get_by_role("link", name="Go to the review").click()
        expect(page.get_by_text("Rows would go to a new server")).to_be_visible()
        expect(button(page, "Go on")).to_be_disabled()
        assert not other.requests
        page.get_by_text("I agree to send").click()
        press(page, "Go on")
        expect(metric(page, "KCIT p-value (not evidence)")).to_be_visible()
        expect(page.get_by_role("progressbar")).to_have_count(0)
    assert NAMES[0] in page.locator(".st-key-decisions").inner_text()


def test_the_demo_needs_no_model_and_its_estimators_fill_in(page, app):
    page.goto(app)
    press(page, "Open job training, row by row")
    expect(card(page)).to_contain_text("Recorded from HuggingFaceTB/SmolLM2-1.7B-Instruct")
    expect(card(page)).to_contain_text("A surrogate extends that")
    shoot(page, "rows-demo")
    for verdict in ("Reject", "Accept", "Reject"):
        press(page, verdict)
    expect(page.locator(".st-key-test .scatterlayer .point")).to_have_count(4)
    expect(page.locator(".st-key-estimate")).to_contain_text("Go by the measured estimate")
    press(page, "See the results")
    expect(page.locator(".st-key-forest[data-stale=false]")).to_contain_text("S-learner")
    expect(page.locator(".st-key-forest[data-stale=false]")).to_contain_text("ESCFR")
    expect(button(page, "Stop")).to_have_count(0)
    downloads = []
    for label in ("Table (CSV)", "Numbers (JSON)"):
        with page.expect_download() as download:
            press(page, label)
        downloads.append(download.value.path())
    summary = json.loads(downloads[1].read_text())
    assert f"{summary['confounders'][0]['name']} (imputed)" in pd.read_csv(downloads[0])
    assert (summary["method"], len(summary["estimators"])) == ("rows", 8)
    page.get_by_text("Averages, and the networks").click()
    page.get_by_text("The paper's full grid").click()  # it cannot finish before it is stopped
    expect(button(page, "Stop")).to_be_visible()
    settle(page)
    for action in ("Stop", "Fit the rest", "Stop"):
        press(page, action)
    expect(button(page, "Fit the rest")).to_be_visible()
    expect(page.locator(".st-key-forest[data-stale=false]")).not_to_contain_text("ESCFR")
