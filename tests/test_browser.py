"""The real app in real Chromium."""

import json
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.browser import button, free_port, metric, pick, press, running_app, settle, type_into
from benchmarks.designs import simulate
from tests.screens import card, figure, shoot, upload, use_server
from tests.scripted import NAMES, failure, sensible_answer

HOSTILE = "![x](/leak.png) <a href=/leak>y</a> www.a.example :smile: $z$"


def describe(page, app, server, covariate="age"):
    frame = simulate("linear", 1500, 0).frame.drop(columns="u")
    frame["t"] = frame["t"].map({0: "usual care", 1: "coaching"})
    upload(page, app, frame.rename(columns={"t": "care", "y": "fitness", "a": covariate}).to_csv(index=False))
    pick(page, "Treatment", "care")
    pick(page, "Treated value", "coaching")
    pick(page, "Outcome", "fitness")
    type_into(page, "Introduction", "Adults at one clinic in 2020. Some were offered coaching.")
    pick(page, "Covariates", covariate, "b", "c")
    use_server(page, server)


def start(page):
    expect(button(page, "Start the review")).to_be_disabled()
    page.get_by_text("Every covariate was settled").click()
    press(page, "Start the review")


def test_from_upload_to_results_through_a_refresh_and_a_restart(page, server, tmp_path):
    port = free_port()
    with running_app(tmp_path, port) as app:
        describe(page, app, server)
        page.get_by_text("Paste descriptions from a codebook").click()
        type_into(
            page, "One column a line: its name, then its description", "fitness: fitness score (units)\nb: body weight"
        )
        press(page, "Use these descriptions")
        page.get_by_text("More settings").click()
        type_into(page, "Proposals to prepare", "3")
        pick(page, "Cluster", "b")
        expect(page.get_by_text("two roles, cluster and covariate")).to_be_visible()
        pick(page, "Cluster", "None: rows are independent")
        page.reload()
        expect(page.get_by_label("Introduction")).to_have_value(re.compile("Adults at one clinic"))
        expect(metric(page, "Raw gap")).to_contain_text("units")
        shoot(page, "describe")
        start(page)

        expect(card(page)).to_contain_text(NAMES[0])
        expect(page.get_by_text("KCIT p-value", exact=True)).to_be_visible()  # no longer provisional
        settle(page)
        first_p, measured = figure(page, "KCIT p-value"), figure(page, "From measured covariates")
        shoot(page, "review")
        page.get_by_label("Reason").fill("everyone was keen")
        press(page, "Reject")
        for name in NAMES[1:3]:
            expect(card(page)).to_contain_text(name)
            press(page, "Accept")
        expect(page.get_by_text("Nothing is waiting")).to_be_visible()
        adjusted, last_p, calls = figure(page, "With accepted"), figure(page, "KCIT p-value"), len(server.requests)
        assert first_p < 0.05 < last_p
        assert adjusted < measured
        assert "body weight" in server.prompts[0]

        page.reload()
        expect(page.locator(".st-key-decisions")).to_contain_text("everyone was keen")
        assert (figure(page, "With accepted"), figure(page, "KCIT p-value")) == (adjusted, last_p)
        address = page.url

    with running_app(tmp_path, port):
        page.goto(address)
        press(page, "See the results")
        expect(page.locator(".st-key-forest[data-stale=false]")).to_contain_text("S-learner")
        expect(page.locator(".st-key-cmi")).to_contain_text("Random column")
        expect(page.locator(".st-key-cmi .barlayer .point")).to_have_count(6)
        assert figure(page, "With accepted") == adjusted
        downloads = []
        for label in ("Table (CSV)", "Numbers (JSON)"):
            with page.expect_download() as download:
                press(page, label)
            downloads.append(download.value.path())
        assert f"{NAMES[1]} (imputed)" in pd.read_csv(downloads[0])
        assert json.loads(downloads[1].read_text())["adjusted"]["estimate"] == pytest.approx(adjusted, abs=0.006)
        assert len(server.requests) == calls


def test_a_demo_can_be_edited_added_to_undone_and_run_unattended(page, app):
    page.goto(app)
    expect(button(page, "Open job training")).to_be_visible()
    shoot(page, "start")
    press(page, "Open job training")
    expect(card(page)).to_contain_text("Recorded from HuggingFaceTB/SmolLM2-1.7B-Instruct")
    measured = figure(page, "From measured covariates")

    press(page, "Add my own")
    page.get_by_label("Name", exact=True).fill("Car ownership")
    press(page, "Add the card")
    expect(card(page)).to_contain_text("Accepting leaves the estimate")
    for thumb in (0, 0, 2, 2, 2):  # each low end, from below no effect up to it
        sentences = card(page).get_by_test_id("stSlider").nth(thumb // 2).locator("label p").first
        before = sentences.inner_text()
        card(page).get_by_role("slider").nth(thumb).press("ArrowRight")
        expect(sentences).not_to_have_text(before)
        settle(page)
    page.get_by_text("Change its distribution").click()
    page.get_by_text("Categories", exact=True).click()
    expect(card(page)).to_contain_text("Compared with low, high")
    settle(page)
    page.get_by_text("An amount", exact=True).click()
    settle(page)
    pick(page, "Goes with", "age")
    page.reload()
    expect(card(page)).to_contain_text(re.compile(r"1 to 1.2 times.*An amount \(normal\).*Goes with age"))
    press(page, "Accept")
    assert figure(page, "With accepted") < measured

    press(page, "Undo")
    expect(card(page)).to_contain_text("Car ownership")
    press(page, "Run unattended")
    expect(button(page, "Undo")).to_have_count(6)
    page.get_by_role("link", name="Results").click()
    expect(page.get_by_text("come from a model, unreviewed")).to_be_visible()
    expect(page).to_have_url(re.compile(r"results\?analysis=\w{16}"))
    settle(page)


def test_a_second_tab_cannot_overwrite_the_first_unseen(page, app):
    page.goto(app)
    press(page, "Open quitting smoking")
    expect(button(page, "Accept")).to_be_visible()
    other = page.context.new_page()
    other.goto(page.url)
    press(other, "Reject")
    press(page, "Accept")
    expect(page.get_by_text("changed elsewhere")).to_be_visible()
    expect(page.locator(".st-key-decisions")).to_contain_text("Rejected")
    expect(button(page, "Undo")).to_have_count(1)


def test_a_failing_model_has_a_way_on_and_its_words_stay_text(page, app, server):
    server.always = failure(401, "Wrong key")
    server.answer = lambda prompt: HOSTILE if "Give one reason" in prompt else sensible_answer(prompt)
    describe(page, app, server, covariate=HOSTILE)
    start(page)
    expect(page.get_by_text("refused the key")).to_be_visible()
    shoot(page, "model-error")
    server.always, server.delay = None, 30
    type_into(page, "Key", "sk-typed")
    press(page, "Try again")
    press(page, "Cancel")
    page.reload()
    expect(page.get_by_text("Stopped after 0 of 5")).to_be_visible()
    assert server.requests[-1][0]["authorization"] == "Bearer sk-typed"
    server.delay = 0.1
    press(page, "Resume")
    press(page, "Add my own")
    page.get_by_label("Name", exact=True).fill("Half typed")
    expect(card(page)).to_contain_text("<a href=/leak>y</a>")
    expect(page.get_by_text("KCIT p-value", exact=True)).to_be_visible()
    expect(page.get_by_label("Name", exact=True)).to_have_value("Half typed")  # through five cards' arrival
    page.get_by_role("dialog").get_by_role("button", name="Close").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    settle(page)
    assert HOSTILE in card(page).inner_text().replace("\u2060", "")
    press(page, "Accept")
    press(page, "See the results")
    expect(page.locator(".st-key-balance")).to_contain_text("href=/leak>y</a>")
    assert not page.locator("a[*|href*=leak], a[href*=example], img[src*=leak]").count()


def test_a_bad_file_or_address_gets_a_message(page, app):
    upload(page, app, "1,2\n3,4\n5,6\n")
    expect(page.get_by_text("Add a header row")).to_be_visible()
    page.goto(f"{app}/review?analysis=0123456789abcdef")
    expect(page.get_by_text("no analysis at this address")).to_be_visible()
