"""The console in Chromium."""

import csv
import re

import pytest
from playwright.sync_api import expect

import browser
from browser import open_tab, press
from history import MARKUP, PRIVATE_MESSAGE, REPORTED_MESSAGE, History
from installation import wait_for

SECTIONS = ["Overview", "Playground", "Demand", "Sources", "Watches", "Sellers", "Keys"]
WATCH = "00000000-0000-4000-8000-000000000000"
PAGES = ["", "/demand/unmet", f"/watches/{WATCH}", *(f"/{name.lower()}" for name in SECTIONS[1:])]
ACTIONS = [
    *["/sellers/unblock", "/keys", "/keys/rotate", "/keys/revoke", "/sellers/block"],
    *["/sellers/retry-mail", f"/watches/{WATCH}/redeliver", f"/watches/{WATCH}/resume"],
]


@pytest.fixture
def tab():
    with open_tab(has_scripts=True) as tab:
        yield tab


def look(tab, name):
    """Also checks that a page shows nothing private."""
    browser.look(tab, f"console-{name}")
    assert not re.search(f"@example|/hook|{re.escape(PRIVATE_MESSAGE)}", tab.content())
    assert tab.locator("main script, [onerror]").count() == 0


def go(tab, section):
    tab.get_by_role("navigation").get_by_role("link", name=section).click()
    expect(tab.get_by_role("heading", level=1)).to_have_text(section)


def sign_in(tab, server, key, page=""):
    tab.goto(f"{server.url}/console{page}")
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
    sign_in(tab, server, key, "/demand?days=abc")
    expect(tab.get_by_role("alert")).to_contain_text("days")
    look(tab, "failure")
    for section in SECTIONS:
        go(tab, section)
        assert section == "Keys" or tab.locator(".empty").count() > 0
        look(tab, f"empty-{section.lower()}")

    questions = []
    tab.on("dialog", lambda ask: questions.append(ask.message))
    press(tab, "Rotate")
    assert "signed in with this key" in questions[0] and "last operator" in questions[0]
    assert server.client(tab.locator("#secret").inner_text()).get("/v1/sellers").is_success
    copy = {cookie["name"]: cookie["value"] for cookie in tab.context.cookies()}
    press(tab, "Sign out")
    expect(tab.get_by_label("Operator key")).to_be_visible()
    thief = server.client()
    thief.cookies.update(copy)
    assert thief.get("/console/keys").status_code == 303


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
    expect(tab.locator("#unmet tr").filter(has_text="kayak")).to_contain_text("$490.00")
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
    assert receiver.requests == []

    go(tab, "Sellers")
    wait_for("the bounce", lambda: tab.reload() and tab.get_by_text("Retry all").count())
    expect(tab.locator("#reports")).to_contain_text(REPORTED_MESSAGE)
    press(tab, "Block buyer")
    expect(tab.locator("#reports")).to_contain_text("blocked")
    look(tab, "sellers")
    press(tab.locator("#blocks tr").filter(has_text="all sellers"), "Lift")
    expect(tab.locator("#reports")).not_to_contain_text("blocked")
    press(tab, "Retry all")
    expect(tab.get_by_role("status")).to_contain_text("Queued")

    go(tab, "Keys")
    tab.get_by_label("Name").fill(MARKUP)
    tab.get_by_label("Role").select_option("supplier")
    press(tab, "Create key")
    expect(tab.get_by_label("Name")).to_have_value(MARKUP)
    tab.get_by_label("Role").select_option("agent")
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


def test_what_fails_is_shown_with_the_way_to_it(site, tab, receiver):
    # Its certificate is not among the roots, so every delivery fails.
    site.settings["outbound_allow"] = receiver.settings["outbound_allow"]
    server, feed = site.serve(), site.folder / "feed.jsonl"
    feed.write_text('{"source_id":"1","title":"Hand saw","price_cents":900,"price_currency":"USD"}')
    site.cli("supply", "import", feed, "--source", "shop")
    agent = server.client(site.cli("key", "create", "agent"))
    watch = {"title": "hand saw", "webhook_url": receiver.url}
    wait_for("the index", lambda: agent.post("/v1/search", json=watch).json()["matches"])
    agent.post("/v1/watches", json=watch).raise_for_status()

    sign_in(tab, server, site.cli("key", "create", "admin", "--operator"))
    trouble = tab.locator(".trouble").filter(has_text="deliveries to https://127.0.0.1")
    wait_for("the failure", lambda: tab.reload() and trouble.count())
    look(tab, "failing-overview")
    go(tab, "Watches")
    expect(tab.get_by_role("table")).to_contain_text("failing")
    look(tab, "failing-watches")
    trouble.get_by_role("link").click()
    expect(tab.get_by_role("heading", level=1)).to_have_text("hand saw")
    look(tab, "failing-watch")

    feed.write_text("name,colour\nSaw,red\n")
    assert site.run("iwant", "supply", "import", feed, "--source", "yard").returncode != 0
    go(tab, "Overview")
    tab.locator(".trouble").filter(has_text="Source yard").get_by_role("link").click()
    expect(tab.locator(".card").filter(has_text="yard")).to_contain_text("last import failed")
    look(tab, "failing-sources")
