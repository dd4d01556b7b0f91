"""PostgreSQL as it is hosted: behind a pooler, over TLS, and now and then out of reach."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from backends import Postgres
from installation import free_port, wait_for
from proxy import self_signed
from relay import Relay

WANT = {"title": "cordless drill", "price_cents": 10_000}


def at_port(url, port):
    return urlsplit(url)._replace(netloc=f"postgres@127.0.0.1:{port}").geturl()


def psql(url, statement):
    command = ["psql", url, "-Atqc", statement]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def test_a_load_passes_through_pgbouncer_and_leaves_its_sessions_clean(install, receiver):
    site = install("postgres", **receiver.settings)
    pooler = urlsplit(os.environ["IWANT_TEST_PGBOUNCER_URL"]).port
    url = site.settings["database_url"] = at_port(site.settings["database_url"], pooler)
    key, feed = site.cli("key", "create", "agent"), site.folder / "feed.jsonl"
    server = site.serve()

    def import_drills(price):
        drills = (
            WANT | {"source_id": str(n), "price_cents": price, "price_currency": "USD"}
            for n in range(30)
        )
        feed.write_text("\n".join(map(json.dumps, drills)))
        site.cli("supply", "import", feed, "--source", "shop")

    def shop(user):
        agent = server.client(key)
        agent.headers["X-IWant-User"] = str(user)
        agent.post("/v1/watches", json=WANT | {"webhook_url": receiver.url}).raise_for_status()
        for _ in range(10):
            agent.post("/v1/search", json=WANT).raise_for_status()
            want = agent.post("/v1/wants", json=WANT).raise_for_status().json()["want"]["id"]
            agent.get(f"/v1/wants/{want}").raise_for_status()
            agent.get("/v1/events").raise_for_status()

    import_drills(9000)
    with ThreadPoolExecutor(8) as pool:
        shoppers = pool.map(shop, range(8))
        for price in [8000, 7000, 6000]:
            import_drills(price)
        list(shoppers)
    wait_for("the webhooks", lambda: len(receiver.requests) >= 8)
    site.cli("backup", "backup")
    assert "failed" not in server.output()

    left_behind = """SELECT name FROM pg_prepared_statements WHERE name LIKE 'sqlx%' UNION
        SELECT name FROM pg_settings WHERE source = 'session'
            AND name NOT IN ('application_name', 'client_encoding', 'DateStyle', 'TimeZone')"""
    assert {psql(url, left_behind) for _ in range(10)} == {""}


def test_a_database_that_is_late_or_falls_silent_is_waited_for(install):
    site = install("postgres", database_connections="3")
    key, url, port = site.cli("key", "create", "agent"), site.settings["database_url"], free_port()
    site.settings["database_url"] = at_port(url, port)
    server, worker = site.serve(wait=False), site.start("iwant-worker")
    for process in [server, worker]:
        wait_for("a first try", lambda process=process: "waiting to start" in process.output())
    agent = server.client(key)
    assert agent.get("/livez").is_success
    assert agent.get("/v1/health").json()["error"]["data"]["retryable"]
    assert worker.stop() == 0

    with closing(Relay(port, urlsplit(url).port)) as relay, ThreadPoolExecutor() as pool:
        wait_for("the server", server.is_ready)
        list(pool.map(lambda _: agent.post("/v1/wants", json=WANT).raise_for_status(), range(20)))
        ours = "application_name = 'iwant' AND datname = current_database()"
        assert psql(url, f"SELECT count(*) FROM pg_stat_activity WHERE {ours}") == "3"
        relay.fall_silent()
        wait_for("new connections", lambda: agent.post("/v1/wants", json=WANT).is_success, 90)


def test_a_statement_that_is_only_slow_is_not_given_up(install):
    site = install("postgres")
    site.cli("key", "create", "agent")
    url = site.settings["database_url"]
    with ThreadPoolExecutor() as pool:
        # Longer than the silence after which a connection is doubted.
        pool.submit(psql, url, "BEGIN; LOCK iwant_keys; SELECT pg_sleep(12); COMMIT")
        sleeping = "wait_event = 'PgSleep' AND datname = current_database()"
        wait_for("the lock", lambda: psql(url, f"SELECT 1 FROM pg_stat_activity WHERE {sleeping}"))
        assert "agent" in site.cli("key", "list")


@pytest.fixture(scope="module")
def with_tls():
    with closing(Postgres()) as postgres:
        pem = self_signed(postgres.folder)
        for source, name in [(pem, "server.crt"), (pem.with_suffix(".key"), "server.key")]:
            copy = shutil.copy(source, postgres.folder / "data" / name)
            shutil.chown(copy, (postgres.folder / "data").owner())
        with (postgres.folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write("ssl = on\n")
        postgres.start()
        yield postgres.url, pem


@pytest.mark.parametrize(
    ("parameters", "trusts_ca", "problem"),
    [
        ("sslmode=require&connect_timeout=10", False, None),
        ("sslmode=require&sslrootcert={right}", False, None),
        ("sslmode=require&sslrootcert={wrong}", True, "certificate"),
        ("sslmode=verify-full", True, None),
        ("sslmode=verify-full", False, "certificate"),
        ("sslrootcert=system", True, None),
        ("sslrootcert=system", False, "certificate"),
        ("sslmode=require&channel_binding=require", True, None),
        ("sslmode=require&channel_binding=require", False, "certificate"),
        ("sslmod=verify-full", True, "sslmod would have no effect"),
    ],
)
def test_a_url_gets_the_protection_that_it_asks_for(site, with_tls, parameters, trusts_ca, problem):
    url, pem = with_tls
    parameters = parameters.format(right=pem, wrong=self_signed(site.folder))
    site.settings |= {"database_url": f"{url}?{parameters}", "secret_key": "A" * 43 + "="}
    site.settings["outbound_ca"] = str(pem) if trusts_ca else ""
    if problem:
        # It ends, since waiting would not help.
        server = site.serve(wait=False)
        assert server.popen.wait(20) == 1 and problem in server.output()
    else:
        site.cli("key", "list")
