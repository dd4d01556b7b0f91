"""Standing Wants with the real programs: TLS, Stripe's verifier, `iwant listen`, and kill -9."""

import itertools
import json
import random
import subprocess
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest
import stripe

from installation import wait_for


def verify(request, secret):
    headers, body = request
    stripe.WebhookSignature.verify_header(body, headers["X-IWantFyi-Signature"], secret, 300)
    return json.loads(body)


def create_watch(agent, **arguments):
    created = agent.post("/v1/watches", json=arguments).raise_for_status().json()
    return created["watch"]["id"], created["webhook_secret"]


def import_listing(site, source, source_id, title="Cordless drill"):
    listing = {"title": title, "price_cents": 9000, "price_currency": "USD"}
    feed = site.folder / f"{source}.jsonl"
    feed.write_text(json.dumps({"source_id": source_id, **listing}))
    site.cli("supply", "import", feed, "--source", source)


def test_stripe_accepts_the_signature_until_rotation(any_site, receiver, shared):
    any_site.settings |= receiver.settings
    any_site.cli("supply", "import", shared / "data/catalogues/cars.jsonl.gz", "--source", "cars")
    agent = any_site.serve("--no-worker").client(any_site.cli("key", "create", "agent"))
    any_site.start("iwant-worker")
    watch, secret = create_watch(agent, title="Toyota Camry", webhook_url=receiver.url)

    headers, body = request = receiver.next_request()
    event = verify(request, secret)
    assert headers["User-Agent"] == "iwant.fyi-webhook/1.1"
    assert headers["X-IWantFyi-Event"] == event["type"] == "want.matches"
    assert event["standing_want_id"] == watch
    assert event["new_match_count"] == len(event["matches"]) > 0
    assert "camry" in event["matches"][0]["title"].lower()

    def recorded():
        [stored] = agent.get(f"/v1/watches/{watch}/events").json()["events"]
        return stored["delivery"] == "delivered" and stored["body"] == event

    wait_for("the record of the delivery", recorded)
    rotated = agent.post(f"/v1/watches/{watch}/rotate-secret").json()["webhook_secret"]
    agent.post(f"/v1/watches/{watch}/events/{event['event_id']}/redeliver").raise_for_status()
    again = receiver.next_request()
    assert verify(again, rotated) == event and again[1] == body
    with pytest.raises(stripe.SignatureVerificationError):
        verify(again, secret)


def test_the_worker_keeps_its_own_guard_and_checks_certificates(site, receiver):
    agent = site.serve("--no-worker", **receiver.settings).client(site.cli("key", "create", "a"))
    watch, _ = create_watch(agent, title="cordless drill", webhook_url=receiver.url)
    for setting, error in [("outbound_ca", "private or local"), ("outbound_allow", "TLS failed")]:
        agent.post(f"/v1/watches/{watch}/test").raise_for_status()
        run = site.run("iwant-worker", "--once", **{setting: receiver.settings[setting]})
        assert run.returncode == 0, run.stderr
        newest = agent.get(f"/v1/watches/{watch}/events").json()["events"][0]
        assert error in newest["attempts"][0]["error"]
    assert receiver.requests == []


def test_listen_prints_matches_and_forwards_them_signed(site, receiver):
    import_listing(site, "shop", "1")
    server, key = site.serve(), site.cli("key", "create", "agent")
    options = ["--server", server.url, "--key", key, "--forward-to", receiver.url]
    ca = receiver.settings["outbound_ca"]
    listener = site.start("iwant", "listen", *options, "--secret", "whsec_test", outbound_ca=ca)
    watch, _ = create_watch(server.client(key), title="cordless drill")

    event = verify(receiver.next_request(), "whsec_test")
    assert "$90.00  Cordless drill" in listener.output()
    assert json.loads(site.cli("listen", watch, *options[:4], "--once", "--json")) == event


def test_workers_that_are_killed_lose_no_event(install, receiver):
    watch_count, least_events = 4000, 10_000
    site = install("postgres", max_watches_per_agent=str(watch_count), **receiver.settings)
    agent = site.serve("--no-worker").client(site.cli("key", "create", "agent"))
    for _ in range(watch_count):
        create_watch(agent, title="cordless drill", webhook_url=receiver.url)
    import_listing(site, "shop", "first")

    def sql(statement):
        command = ["psql", site.settings["database_url"], "-Atqc", statement]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()

    def skip_the_interval():
        sql(
            "BEGIN; SELECT 1 FROM iwant_watch_state FOR UPDATE;"
            "UPDATE iwant_watches SET due_at = 0 WHERE due_at > 0; COMMIT"
        )

    listings, is_over = [("shop", "first")], threading.Event()

    def keep_importing(source):
        for number in itertools.count(1):
            if is_over.wait(0.5):
                return
            is_wanted = number % 12 == 0
            import_listing(
                site, source, str(number), "Cordless drill" if is_wanted else "Table lamp"
            )
            if is_wanted:
                listings.append((source, str(number)))

    rng, kills = random.Random(4), 0
    workers = [site.start("iwant-worker") for _ in range(3)]

    def kill_a_worker():
        nonlocal kills
        skip_the_interval()
        time.sleep(rng.uniform(0.2, 2))
        victim = rng.randrange(len(workers))
        workers[victim].kill()
        workers[victim], kills = site.start("iwant-worker"), kills + 1
        return kills >= 10 and int(sql("SELECT count(*) FROM iwant_events")[0]) >= least_events

    with ThreadPoolExecutor() as pool:
        importers = [pool.submit(keep_importing, source) for source in ("east", "west")]
        try:
            wait_for("enough events", kill_a_worker, 300)
        finally:
            is_over.set()
        for importer in importers:
            importer.result()

    bodies, events_of = {}, defaultdict(set)

    def all_arrived():
        skip_the_interval()
        is_idle = sql("SELECT count(*) FROM iwant_deliveries") == ["0"]
        while receiver.requests:
            _, body = receiver.requests.pop()
            event = json.loads(body)
            assert bodies.setdefault(event["event_id"], body) == body
            for match in event["matches"]:
                pair = (event["standing_want_id"], match["source"], match["source_id"])
                events_of[pair].add(event["event_id"])
        return is_idle and len(events_of) == watch_count * len(listings)

    wait_for("every match", all_arrived, 300)
    assert {pair[1:] for pair in events_of} == set(listings)
    assert all(len(ids) == 1 for ids in events_of.values())
    assert set(sql("SELECT id FROM iwant_events")) == set(bodies)
    assert len(bodies) >= least_events
    print(f"{len(bodies)} events with {len(events_of)} matches arrived through {kills} kills")
