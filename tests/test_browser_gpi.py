"""Texts and images in real Chromium, on real small models."""

import json

import pandas as pd
from playwright.sync_api import expect

from benchmarks.browser import button, metric, pick, press, settle, type_into
from proci_engine.analysis.catalogue import example_file
from proci_engine.analysis.examples import describe_example
from tests.screens import card, download, figure, shoot, upload, use_server
from tests.test_text_scores import TICKETS, UPSET, reads_the_mood

HOSTILE = "![x](/leak.png) <img src=/leak.png>"


def test_images_from_upload_to_report_and_a_colleagues_copy(page, app, tmp_path):
    frame = pd.read_csv(example_file("digits", ".csv")).head(130).rename(columns={"ink": HOSTILE})
    upload(page, app, frame.replace("digit-000.png", "lost.png").to_csv(index=False))
    page.get_by_text("Adjust for text or images").click()
    pick(page, "Text or image column", "image")
    pick(page, "Treatment", "shown_ms")
    pick(page, "Outcome", "score")
    expect(page.get_by_text("The images themselves are missing")).to_be_visible()
    page.locator("input[type=file]").set_input_files(example_file("digits", ".zip"))
    expect(page.get_by_text("1 of the images named cannot be found")).to_be_visible()
    page.get_by_text("Every image and covariate was settled").click()
    settle(page)
    shoot(page, "gpi-describe")
    press(page, "Start the analysis")

    expect(page.get_by_role("heading", name="moving shown_ms from")).to_contain_text("raises score")
    expect(page.get_by_text("Files: lost.png")).to_be_visible()
    pick(page, "Columns that were not adjusted for", HOSTILE)
    expect(page.get_by_text("The residuals' rank correlation with")).to_be_visible()
    expect(page.get_by_alt_text("One of the highest-scoring images")).to_have_count(12)
    shoot(page, "gpi-curve")
    answer = page.get_by_role("heading", name="moving shown_ms from").inner_text()
    report, shared = (
        download(page, "Report (HTML)", tmp_path / "r.html"),
        download(page, "Analysis file", tmp_path / "s.proci"),
    )

    page.goto(app)
    page.locator("input[type=file]").set_input_files(shared)
    expect(page.get_by_role("heading", name="moving shown_ms from")).to_have_text(answer)
    expect(page.get_by_text("What it assumes")).to_be_visible()
    reader, fetched = page.context.new_page(), []
    reader.on("request", lambda sent: fetched.append(sent.url))
    reader.goto(report.as_uri())
    expect(reader.locator("figure:has(.main-svg)")).to_have_count(1)
    for text in (HOSTILE, "stabilityai/sd-vae-ft-mse", "129 used", "No adjustment"):
        expect(reader.locator("body")).to_contain_text(text, use_inner_text=True)
    assert fetched == [report.as_uri()]
    shoot(reader, "gpi-report")


def test_a_card_is_scored_from_the_texts_and_then_checks_gpi(page, app, server, tmp_path, monkeypatch):
    server.numbers, frame = reads_the_mood, TICKETS.head(130).drop(columns="how_upset")
    monkeypatch.setitem(UPSET, HOSTILE, 7)
    upload(page, app, frame.assign(message=[HOSTILE, *frame["message"][1:]]).to_csv(index=False))
    pick(page, "Treatment", "called_back")
    pick(page, "Outcome", "satisfaction")
    pick(page, "Covariates", "years_as_customer")
    pick(page, "Text column", "message")
    use_server(page, server)
    page.get_by_text("More settings").click()
    type_into(page, "Proposals to prepare", "1")
    page.get_by_text("Every covariate was settled").click()
    press(page, "Start the review")
    expect(button(page, "Send texts and score it")).to_be_visible()
    type_into(page, "Texts to read", "100")
    shoot(page, "scoring-offer")
    assert not server.records
    press(page, "Send texts and score it")
    expect(card(page)).to_contain_text("Highest-scoring texts")
    expect(card(page)).to_contain_text("Accepting moves the estimate")
    expect(card(page).get_by_role("listitem").first).to_have_text(HOSTILE)
    assert sum(map(len, server.records)) == 100
    shoot(page, "scored-card")
    press(page, "Accept")
    assert figure(page, "From measured") < 0 < figure(page, "With accepted")

    page.get_by_role("link", name="Text and images").click()
    press(page, "Take this study to GPI")
    expect(metric(page, "Different texts")).to_be_visible()
    page.get_by_text("More settings").click()
    type_into(page, "Hugging Face name or folder", describe_example("tickets").gpi.model)
    page.get_by_text("Every text and covariate was settled").click()
    press(page, "Start the analysis")
    expect(page.get_by_text("rank correlation with 'Motivation (scored from text)'")).to_be_visible()
    expect(page.get_by_text("What it assumes")).to_be_visible()
    shoot(page, "gpi-effect")
    found = json.loads(download(page, "Numbers (JSON)", tmp_path / "n.json").read_text())
    assert found["plain"]["regression"]["estimate"] < 0 < found["estimate"]
