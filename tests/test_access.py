"""Who gets into a shared app, and what they can make it do."""

import http.client
import re
import time

import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.browser import button, free_port, pick, press, running_app, type_into
from benchmarks.designs import STUDY, simulate
from proci_app.command import main
from proci_app.server import access_token, streamlit_settings
from proci_engine import ModelError, ModelSpec, gpi, run
from proci_engine.llm import allowed
from tests.screens import shoot, use_server
from tests.scripted import NAMES, ScriptedServer

UPGRADE = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
UPGRADE |= {"Sec-WebSocket-Key": "c2l4dGVlbiBsZXR0ZXJzIQ=="}
FRAME = simulate("linear", 300, 0).frame


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """An app on every address, with a key of its own and one further server allowed."""
    folder, port = tmp_path_factory.mktemp("shared"), free_port()
    with (
        ScriptedServer() as offered,
        running_app(folder, port, ["--host", "0.0.0.0", "--allow", offered.url], OPENAI_API_KEY="sk-hosts-own") as url,
    ):
        for _ in range(600):
            if printed := re.search(r"token=(\w+)", (folder / "app.log").read_text()):
                break
            time.sleep(0.1)
        yield url, printed[1], offered, folder


def ask(url, path, method="GET", **headers):
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    connection.close()
    return response


def test_only_this_machine_gets_in_without_a_token(monkeypatch):
    assert [access_token(host) for host in ("127.0.0.1", "localhost", "::1")] == [None] * 3
    tokens = {access_token(host) for host in ("0.0.0.0", "::", "192.0.2.1", "example.org", "")}
    assert [len(token) for token in tokens] == [48] * 5
    monkeypatch.setenv("PROCI_TOKEN", "a-long-enough-token")
    assert access_token("127.0.0.1") == "a-long-enough-token"
    settings = streamlit_settings("127.0.0.1", 9000, shared=False)
    assert (settings["server.address"], settings["browser.gatherUsageStats"]) == ("127.0.0.1", False)
    assert "*" not in settings["server.allowedHosts"]


def test_a_weak_token_or_a_busy_port_is_refused(capsys, monkeypatch, server):
    assert main(["--port", str(server.server_port)]) == 2
    assert "Choose a free --port" in capsys.readouterr().err
    monkeypatch.setenv("PROCI_TOKEN", "secret")
    assert main(["--host", "0.0.0.0"]) == 2
    assert "16 or more" in capsys.readouterr().err


def test_without_the_token_nothing_is_served(shared):
    url, token, _, _ = shared
    welcome = ask(url, f"//review?analysis=abc&token={token}")
    assert (welcome.status, welcome.getheader("Location")) == (303, "/review?analysis=abc")
    cookie = welcome.getheader("Set-Cookie")
    assert ("HttpOnly" in cookie, token in cookie) == (True, False)
    cookie = cookie.split(";")[0]
    for wrong in ({}, {"Cookie": cookie[:-1] + "x"}):
        for path in ("/", "/?token=", "/?token=%C3%A9", "/review", "/media/a.csv", "/_stcore/metrics", "/favicon.png"):
            assert ask(url, path, **wrong).status == 403
        assert ask(url, "/_stcore/upload_file/a/b", "PUT", **wrong).getheader("Referrer-Policy") == "no-referrer"
        assert ask(url, "/_stcore/stream", **UPGRADE, **wrong).status == 403
    assert ask(url, "/", Cookie=cookie).status == 200
    assert ask(url, "/_stcore/stream", **UPGRADE, Cookie=cookie, Origin=url).status == 101
    assert ask(url, "/_stcore/stream", **UPGRADE, Cookie=cookie, Origin="http://127.0.0.1:1").status == 403


def test_a_visitor_signs_in_and_works_but_only_with_the_models_offered(shared, page, server, tmp_path):
    url, token, offered, folder = shared
    page.goto(url)
    for typed in ("a guess", token):
        shoot(page, "sign-in")
        page.get_by_label("Access token").fill(typed)
        page.get_by_role("button", name="Open", exact=True).click()
    expect(page.get_by_text("Computing on the")).to_be_visible()
    assert token not in page.url

    with pd.ExcelWriter(tmp_path / "waves.xlsx") as book:
        FRAME.to_excel(book, sheet_name="First", index=False)
        FRAME.head(200).to_excel(book, sheet_name="Second", index=False)
    page.locator("input[type=file]").set_input_files(tmp_path / "waves.xlsx")
    pick(page, "Which sheet", "Second")
    shoot(page, "sheets")
    press(page, "Use this sheet")
    expect(page.get_by_text("200 rows and 8 columns")).to_be_visible()
    for label, column in (("Treatment", "t"), ("Outcome", "y"), ("Covariates", "a")):
        pick(page, label, column)
    use_server(page, server)
    page.get_by_text("Every covariate was settled").click()
    expect(page.get_by_text("does not offer")).to_be_visible()
    expect(button(page, "Start the review")).to_be_disabled()
    type_into(page, "Address", offered.url)
    press(page, "Start the review")
    expect(page.locator(".st-key-card")).to_contain_text(NAMES[0])
    assert (server.requests, "sk-hosts-own" in str(offered.requests)) == ([], False)

    [record] = (folder / "data" / "analyses").glob("*/analysis.json")
    expect(page.get_by_text("KCIT p-value", exact=True)).to_be_visible()
    record.write_text("{")
    page.reload()
    expect(page.get_by_text("is damaged")).to_be_visible()
    shoot(page, "damaged")
    page.get_by_text("Restore the copy").click()
    expect(page.locator(".st-key-card")).to_contain_text(NAMES[0])
    page.get_by_role("link", name="Start").click()
    press(page, "Delete")
    shoot(page, "delete")
    press(page, "Delete for good")
    expect(page.get_by_text("Recent analyses")).to_have_count(0)
    assert not list(record.parent.parent.iterdir())


def test_the_engine_itself_refuses_other_servers_and_folders(server, monkeypatch, tmp_path):
    """An uploaded analysis file can name any model, without passing through a form."""
    monkeypatch.setattr(allowed, "_allowed", ["some/model"])
    for attempt in (
        lambda: run(FRAME, STUDY, model=server.spec),
        lambda: run(FRAME, STUDY, model=ModelSpec(name=str(tmp_path))),
        lambda: gpi.represent_texts(["a text"], str(tmp_path)),
        lambda: gpi.generate_texts(["a prompt"], str(tmp_path)),
    ):
        with pytest.raises(ModelError, match="does not offer"):
            attempt()
    assert not server.requests
