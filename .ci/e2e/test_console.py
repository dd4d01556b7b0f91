"""The console in Chromium. With IWANT_TEST_SCREENSHOTS set to a folder, each page is saved there."""

import csv
import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from history import MARKUP, PRIVATE_MESSAGE, REPORTED_MESSAGE, History
from installation import wait_for

SECTIONS = ["Overview", "Playground", "Demand", "Sources", "Watches", "Sellers", "Keys"]
WATCH = "00000000-0000-4000-8000-000000000000"
PAGES = ["", "/demand/unmet", f"/watches/{WATCH}", *(f"/{name.lower()}" for name in SECTIONS[1:])]
ACTIONS = [
    *["/playground", "/keys", "/keys/rotate", "/keys/revoke", "/sellers/block"],
    *["/sellers/retry-mail", f"/watches/{WATCH}/redeliver", f"/watches/{WATCH}/resume"],
]


@pytest.fixture
def tab():
    """It reaches loopback only, and nothing in it may raise an alert or break the page's policy."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab, complaints = browser.new_page(), []
        tab.route(re.compile(r"^(?!http://127\.0\.0\.1:)"), lambda route: route.abort())
        tab.on("console", lambda message: complaints.append(message.text))
        tab.on("dialog", lambda ask: ask.accept() if ask.type == "confirm" else ask.dismiss())
        tab.on("dialog", lambda ask: ask.type == "confirm" or complaints.append(ask.message))
        yield tab
        assert [text for text in complaints if "status of 4" not in text] == []


def look(tab, name):
    """Checks that a page fits a phone and a desktop, and shows nothing private."""
    tab.wait_for_load_state()
    assert not re.search(f"@example|/hook|{re.escape(PRIVATE_MESSAGE)}", tab.content())
    assert tab.locator("main script, [onerror]").count() == 0
    for device, width in [("phone", 390), ("desktop", 1280)]:
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("IWANT_TEST_SCREENSHOTS"):
            tab.screenshot(path=Path(folder) / f"console-{device}-{name}.png", full_page=True)


def go(tab, section):
    tab.get_by_role("navigation").get_by_role("link", name=section).click()
    expect(tab.get_by_role("heading", level=1)).to_have_text(section)


def press(within, name):
    within.get_by_role("button", name=name).click()


def sign_in(tab, server, key):
    tab.goto(f"{server.url}/console")
    tab.get_by_label("Operator key").fill(key)
    press(tab, "Sign in")


def search(tab, title, budget=""):
    go(tab, "Playground")
    tab.get_by_label("What is wanted").fill(title)
    tab.get_by_label("Budget", exact=True).fill(budget)
    tab.get_by_label("show near misses").check()
    press(tab, "Search")


def test_only_a_signed_in_operator_gets_in(site):
    server = site.serve()
    agent_key = site.cli("key", "create", "agent")
    assert server.client().get("/console/sign-in").status_code == 404
    assert server.client().get("/console").status_code == 404

    key = site.cli("key", "create", "admin", "--operator")
    for client in [server.client(), server.client(agent_key)]:
        assert client.post("/console/sign-in", data={"key": agent_key}).status_code == 403
        replies = [client.get(f"/console{path}") for path in PAGES]
        replies += [client.post(f"/console{path}", data={"name": "agent"}) for path in ACTIONS]
        assert {(reply.headers["Location"], reply.text) for reply in replies} == {
            ("/console/sign-in", "")
        }
        assert client.get("/v1/sellers").status_code in (401, 403)

    operator = server.client()
    cookie = operator.post("/console/sign-in", data={"key": key}).headers["Set-Cookie"]
    assert "HttpOnly" in cookie and key not in cookie
    assert operator.get("/console/keys").status_code == 200
    for path in ACTIONS:
        assert operator.post(f"/console{path}", data={"name": "agent"}).status_code == 403
    site.cli("key", "rotate", "admin")
    assert operator.get("/console/keys").status_code == 303


def test_every_page_of_an_empty_server(site, tab):
    server, key = site.serve(), site.cli("key", "create", "admin", "--operator")
    sign_in(tab, server, "a wrong key")
    expect(tab.get_by_role("alert")).to_contain_text("not an operator's key")
    look(tab, "sign-in")
    sign_in(tab, server, key)
    for section in SECTIONS:
        go(tab, section)
        assert section == "Keys" or tab.locator(".empty").count() > 0
        look(tab, f"empty-{section.lower()}")
    press(tab, "Sign out")
    expect(tab.get_by_label("Operator key")).to_be_visible()


def test_the_demo_prints_a_link_that_signs_in(site, tab):
    server = site.serve("--demo")
    tab.goto(re.findall(r"http\S+/console/sign-in\S+", server.output())[0])
    search(tab, "cordless drill", "120")
    expect(tab.locator("#matches .match").first).to_contain_text("Drill")
    look(tab, "demo")


def test_every_page_of_a_busy_server(site, tab, mailpit, receiver):
    mailpit.start(*History.MAILPIT_OPTIONS)
    site.settings |= receiver.settings | {"smtp_url": f"smtp://127.0.0.1:{mailpit.port}"}
    server = site.serve()
    History(site, server, mailpit, receiver.url)
    _, first_delivery = receiver.next_request()
    sign_in(tab, server, site.cli("key", "create", "admin", "--operator"))

    search(tab, "cordless drill", "100")
    expect(tab.locator("#matches")).to_contain_text(MARKUP)
    expect(tab.locator("#near-misses")).to_contain_text("$40.00")
    expect(tab.locator("#request")).to_contain_text('"price_cents": 10000')
    wait_for("the picture", lambda: tab.locator("img.picture").evaluate("e => e.naturalWidth"))
    look(tab, "playground")
    search(tab, f'"{MARKUP}')
    expect(tab.get_by_label("What is wanted")).to_have_value(f'"{MARKUP}')
    look(tab, "playground-markup")

    go(tab, "Demand")
    expect(tab.locator("#unmet tr").nth(1)).to_contain_text(re.compile(r"kayak[\s\S]+\$490\.00"))
    expect(tab.locator("#unmet")).not_to_contain_text("harp")
    look(tab, "demand")
    with tab.expect_download() as download:
        tab.locator("#agents").get_by_role("link", name="CSV").click()
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert {row["agent"]: row["purchased"] for row in rows}[f"'={MARKUP}"] == "1"

    go(tab, "Sources")
    tab.get_by_text("1 skipped:").click()
    expect(tab.get_by_role("listitem")).to_contain_text("line 4")
    look(tab, "sources")

    go(tab, "Watches")
    expect(tab.get_by_role("table")).to_contain_text(MARKUP)
    look(tab, "watches")
    tab.get_by_role("link", name="cordless drill", exact=True).click()
    press(tab, "Redeliver")
    assert receiver.next_request()[1] == first_delivery
    look(tab, "watch")

    go(tab, "Sellers")
    wait_for("the bounce", lambda: tab.reload() and tab.get_by_text("Retry all").count())
    expect(tab.locator("#reports")).to_contain_text(REPORTED_MESSAGE)
    look(tab, "sellers")
    press(tab, "Block buyer")
    expect(tab.get_by_role("status")).to_contain_text("blocked")
    press(tab, "Retry all")
    expect(tab.get_by_role("status")).to_contain_text("Queued")

    go(tab, "Keys")
    tab.get_by_label("Name").fill(MARKUP)
    press(tab, "Create key")
    made = server.client(tab.locator("#secret").inner_text())
    assert made.get("/v1/watches").status_code == 200
    look(tab, "keys")
    press(tab.get_by_role("row").filter(has_text=MARKUP), "Revoke")
    expect(tab.get_by_text("revoked")).to_be_visible()
    assert made.get("/v1/watches").status_code == 401

    go(tab, "Overview")
    wait_for("both charts", lambda: tab.reload() and tab.locator("svg.chart").count() == 2)
    look(tab, "overview")
