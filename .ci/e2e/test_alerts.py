"""Alerts by e-mail, with a browser, an SMTP server, and workers that are killed."""

import json
import socket
import sqlite3
import subprocess
from contextlib import closing

import httpx
import pytest
from playwright.sync_api import expect

from browser import look, open_tab, press, read
from buyer import BUYER
from installation import wait_for
from mailpit import code_in, link_in

SELLER = "seller@example.org"
TITLE = "Makita <XPH12> 18V cordless drill, with two batteries and a case"
WANT = {
    "title": "cordless drill 18V",
    "description": "For the shed at Larkspur Lane",
    "price_cents": 15000,
    "price_currency": "USD",
    "constraints": {"rules": {"shipping_max_cents": 1000, "return_window_days_min": 14}},
    "notify": {"transport": "email"},
}
SKIP_THE_INTERVAL = "UPDATE iwant_watches SET due_at = 0 WHERE due_at > 0"


@pytest.fixture
def page():
    with open_tab(has_scripts=False) as tab:
        yield tab


@pytest.fixture
def shop(install, mailpit):
    """Makes an installation that sells one drill, and starts its server without a worker."""
    mailpit.start()

    def make(database="sqlite"):
        site = install(
            database,
            smtp_url=f"smtp://127.0.0.1:{mailpit.port}",
            log="trace",
            interests__operator_name="Example Tools",
        )
        set_price(site, 14000)
        server = site.serve("--no-worker")
        site.settings["public_url"] = server.url
        return site, server.client(site.cli("key", "create", "agent"))

    return make


def set_price(site, cents):
    drill = {"source_id": "d-1", "title": TITLE, "price_cents": cents, "price_currency": "USD"}
    feed = site.folder / "tools.jsonl"
    feed.write_text(json.dumps(drill | {"shipping_cents": 499, "seller": "s-1"}))
    site.cli("supply", "import", feed, "--source", "tools")


def sql(site, statement):
    if url := site.settings.get("database_url"):
        command = ["psql", url, "-Atqc", statement]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    with closing(sqlite3.connect(site.data_dir / "iwant.db", timeout=30)) as db, db:
        return [row[0] for row in db.execute(statement)]


def work(site):
    run = site.run("iwant-worker", "--once")
    assert run.returncode == 0, run.stderr


def work_an_hour_later(site):
    work(site)
    sql(site, SKIP_THE_INTERVAL)
    work(site)


def prove(page, site, mailpit):
    page.get_by_label("Your email address").fill(BUYER)
    press(page, "Send me a code")
    work(site)
    page.get_by_label("Code").fill(code_in(mailpit.take(BUYER, "Your code")))
    press(page, "Continue")


def files_holding(site, trace):
    files = [path for path in site.folder.rglob("*") if path.is_file()]
    return [path.name for path in files if trace in path.read_bytes()]


def test_a_person_confirms_hears_of_a_lower_price_stops_it_and_is_erased(shop, mailpit, page):
    site, agent = shop()
    created = agent.post("/v1/watches", json=WANT).raise_for_status().json()
    watch = f"/v1/watches/{created['watch']['id']}"

    def status():
        reply = agent.get(watch)
        assert BUYER not in reply.text + agent.get("/v1/events").text
        return reply.json()["watch"]["x_iwant_email_status"]

    page.goto(created["x_iwant_confirm_url"])
    look(page, "alert-start", "Get alerts by email")
    expect(page.locator("dl")).to_contain_text("Highest price $150.00")
    prove(page, site, mailpit)
    look(page, "alert-review", "Turn the alert on")
    expect(page.get_by_label("At most once a day")).to_be_checked()
    assert status() == "awaiting_confirmation"
    press(page, "Email me alerts")
    look(page, "alert-on", "Your alert is on")
    expect(page.get_by_role("listitem")).to_contain_text("$140.00")
    assert status() == "confirmed"
    assert BUYER not in agent.get(created["x_iwant_confirm_url"]).text

    set_price(site, 11900)
    work_an_hour_later(site)
    mail = mailpit.take(BUYER, f"$119.00: {TITLE}")
    assert mailpit.unread(BUYER) == []
    assert "Price dropped from $140.00" in mail["Text"]
    offer = read(page, "alert", mail).get_by_role("link", name=TITLE).get_attribute("href")
    for name, path, heading in [
        ("offer-followed", offer, TITLE),
        ("alert-stop", link_in(mail, "stop"), "Stop your alerts?"),
        ("alerts", link_in(mail, "manage"), "Your alerts"),
    ]:
        page.goto(path)
        look(page, name, heading)
    page.get_by_label("Straight away").check()
    press(page, "Save")
    assert status() == "confirmed"

    # What a mail program does for its unsubscribe button (RFC 8058).
    [target], [form] = (mail["Headers"][f"List-Unsubscribe{end}"] for end in ("", "-Post"))
    click = httpx.post(target.strip("<>"), data=dict([form.split("=")]), trust_env=False)
    assert (click.status_code, status()) == (200, "stopped")
    sql(site, "UPDATE iwant_alerts SET mailed_at = 0")
    set_price(site, 9900)
    work_an_hour_later(site)
    assert "Price dropped from $119.00" in agent.get(f"{watch}/events").text
    assert mailpit.unread(BUYER) == []
    page.goto(link_in(mail, "stop"))
    look(page, "alert-stopped", "You will get no more alerts")

    [exported] = json.loads(site.cli("privacy", "export", BUYER))["alerts"]
    assert exported["want"]["description"] == WANT["description"]
    traces = [b"Larkspur", created["watch"]["id"].encode()]
    for column in ["sealed", "person", "recipient", "CAST(handle AS BLOB)"]:
        traces += sql(site, f"SELECT {column} FROM iwant_alerts")
    assert all(files_holding(site, trace) for trace in traces)
    assert "Alerts: 1." in site.cli("privacy", "erase", BUYER)
    for trace in [*traces, BUYER.encode()]:
        assert files_holding(site, trace) == [], trace
    assert agent.get(watch).status_code == 404
    page.goto(link_in(mail, "manage"))
    expect(page.locator("main")).to_contain_text("You have no alerts")


def test_a_person_without_an_agent_uses_both_buttons_of_an_offer(shop, mailpit, page):
    site, agent = shop()
    site.cli("seller", "add", "s-1", "--email", SELLER, "--verified")
    offer = f"{site.settings['public_url']}/offers/tools/d-1"
    page.goto(offer)
    look(page, "offer-buttons", TITLE)
    page.get_by_label("Message to the seller").fill("Would you take $100?")
    press(page, "I'm interested")
    expect(page.get_by_role("alert")).to_contain_text("amount of money")
    expect(page.get_by_label("Message to the seller")).to_have_value("Would you take $100?")
    look(page, "interest-refused")
    page.get_by_label("Message to the seller").fill("Has it been used much?")
    press(page, "I'm interested")
    look(page, "interest-direct", "Tell the seller you are interested")
    prove(page, site, mailpit)
    page.get_by_role("checkbox").check()
    press(page, "Send to the seller")
    work(site)
    assert "Has it been used much?" in mailpit.take(SELLER, "Someone is interested")["Text"]
    mailpit.take(BUYER, "Your interest was sent")
    assert sql(site, "SELECT COUNT(*) FROM iwant_interests") == [1]

    page.goto(offer)
    page.get_by_role("button", name="Tell me if it gets cheaper").click()
    look(page, "cheaper-start", "Get alerts by email")
    prove(page, site, mailpit)
    press(page, "Email me alerts")
    look(page, "cheaper-on", "Your alert is on")
    page.goto(agent.post("/v1/watches", json=WANT).json()["x_iwant_confirm_url"])
    prove(page, site, mailpit)
    press(page, "Email me alerts")
    work_an_hour_later(site)
    assert mailpit.unread(BUYER) == []
    set_price(site, 13000)
    work_an_hour_later(site)
    mail = mailpit.take(BUYER, "News for 2 of your alerts")
    assert mail["Text"].count("Price dropped from $140.00") == 2
    read(page, "alerts", mail)

    page.goto(offer)
    page.get_by_role("link", name="Your alerts").click()
    look(page, "alerts-mine", "See your alerts")
    prove(page, site, mailpit)
    press(page.get_by_role("listitem").first, "Pause")
    look(page, "alerts-two", "Your alerts")
    expect(page.get_by_role("listitem").first).to_contain_text("Paused")
    page.get_by_role("link", name=WANT["title"]).click()
    look(page, "alert-matches", "What your alert has found")
    page.go_back()
    page.get_by_role("checkbox").check()
    press(page, "Delete all")
    expect(page.locator("main")).to_contain_text("You have no alerts")
    assert sql(site, "SELECT COUNT(*) FROM iwant_wants") == [0]


def kill_a_worker_at(site, write):
    """Holds a worker in the transaction that makes this write, and kills it there."""
    sql(site, "INSERT INTO held VALUES (1)")
    sql(site, f"CREATE TRIGGER hold AFTER {write} FOR EACH ROW EXECUTE FUNCTION hold()")
    worker = site.start("iwant-worker", "--once")
    held = "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
    wait_for(write, lambda: sql(site, f"SELECT pid {held}"))
    worker.kill()
    sql(site, "DELETE FROM held")
    sql(site, f"DROP TRIGGER hold ON {write.split()[-1]}")


def test_a_worker_that_is_killed_at_any_step_loses_no_alert(shop, mailpit):
    site, agent = shop("postgres")
    url = agent.post("/v1/watches", json=WANT).json()["x_iwant_confirm_url"]
    with httpx.Client(follow_redirects=True, trust_env=False) as person:
        person.post(url, data={"email": BUYER})
        work(site)
        person.post(url, data={"action": "code", "code": code_in(mailpit.take(BUYER, "Your code"))})
        assert "Your alert is on" in person.post(url, data={"action": "start"}).text
    sql(
        site,
        """CREATE TABLE held (one int);
           CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
               WHILE EXISTS (SELECT FROM held) LOOP PERFORM pg_sleep(0.05); END LOOP;
               RETURN NULL;
           END $$""",
    )

    def skip_the_lease():
        sql(site, "UPDATE iwant_mail SET due_at = 0")

    set_price(site, 11900)
    kill_a_worker_at(site, "INSERT ON iwant_candidates")
    work(site)
    sql(site, SKIP_THE_INTERVAL)
    kill_a_worker_at(site, "INSERT ON iwant_events")
    kill_a_worker_at(site, "UPDATE OF has_news ON iwant_alerts")
    kill_a_worker_at(site, "UPDATE OF through ON iwant_alerts")
    kill_a_worker_at(site, "INSERT ON iwant_mail")
    kill_a_worker_at(site, "UPDATE ON iwant_mail")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        smtp_url = f"smtp://127.0.0.1:{silent.getsockname()[1]}"
        worker = site.start("iwant-worker", "--once", smtp_url=smtp_url)
        with silent.accept()[0]:
            worker.kill()
    assert mailpit.unread(BUYER) == []

    # Once the mail has left, only a repeat is safe. It is the same mail to a mail program.
    skip_the_lease()
    kill_a_worker_at(site, "DELETE ON iwant_mail")
    skip_the_lease()
    sql(site, "UPDATE iwant_alerts SET mailed_at = 0")
    work_an_hour_later(site)
    first, repeat = (mailpit.take(BUYER, "$119.00") for _ in range(2))
    assert first["MessageID"] == repeat["MessageID"]
    assert mailpit.unread(BUYER) == []
    assert sql(site, "SELECT COUNT(*) FROM iwant_mail") == ["0"]
