"""Backups, the secret key, metrics, logs and `iwant doctor`, as an operator uses them."""

import gzip
import json
import re
import shutil

import httpx
import stripe

from history import SELLER, History
from installation import free_port, wait_for
from mailpit import link_in


def tables(backup):
    """The sorted rows of each table, without the store's id, which a restore renews."""
    found = {}
    for line in gzip.decompress(backup.read_bytes()).splitlines()[1:-1]:
        part = json.loads(line)
        if isinstance(part, dict):
            columns, rows = [name for name, _ in part["columns"]], []
            found[part["name"]] = rows
        else:
            row = dict(zip(columns, part, strict=True))
            rows.append(json.dumps(row | {"store_id": None, "feed": None}))
    return {name: sorted(rows) for name, rows in found.items()}


def test_a_store_goes_to_postgres_and_back_and_still_works(install, mailpit, receiver):
    mailpit.start(*History.MAILPIT_OPTIONS)
    settings = receiver.settings | {
        "smtp_url": f"smtp://127.0.0.1:{mailpit.port}",
        "listen": f"127.0.0.1:{free_port()}",
    }
    first = install(**settings)
    server = first.serve()
    history = History(first, server, mailpit, receiver.url)
    event = json.loads(receiver.next_request()[1])["event_id"]
    first.cli("supply", "add", "feed", f"{server.url}/feed.csv", "--later")
    first.cli("interests", "block", "spammer@example.com")
    want = history.agent.get(f"/v1/wants/{history.want['id']}").json()
    report = first.cli("report", "--csv", "agents")

    assert "secret.key" in first.cli("backup", "backup")
    assert server.stop() == 0
    original, before = tables(first.folder / "backup"), first
    for name in [
        "keys",
        "listings",
        "wants",
        "outcomes",
        "tokens",
        "watches",
        "events",
        "sellers",
        "interests",
        "mail",
    ]:
        assert original[f"iwant_{name}"], name

    for database in ["postgres", "sqlite"]:
        site = install(database, **settings)
        restored = site.run("iwant", "restore", before.folder / "backup")
        assert restored.returncode == 0 and "secret key" in restored.stderr
        site.data_dir.mkdir(exist_ok=True)
        shutil.copy(first.data_dir / "secret.key", site.data_dir)
        site.cli("backup", "backup")
        assert tables(site.folder / "backup") == original

        server = site.serve()
        agent = server.client(history.key)
        assert agent.get(f"/v1/wants/{history.want['id']}").json() == want
        assert agent.post("/v1/search", json={"title": "drill"}).json()["matches"]
        assert site.cli("report", "--csv", "agents") == report

        receiver.requests.clear()
        watch = history.watch["watch"]["id"]
        agent.post(f"/v1/watches/{watch}/events/{event}/redeliver").raise_for_status()
        headers, body = receiver.next_request()
        signature, secret = headers["X-IWantFyi-Signature"], history.watch["webhook_secret"]
        stripe.WebhookSignature.verify_header(body, signature, secret, 300)

        accept = {"action": "accept", "agree": "yes"}
        agent.post(link_in(history.open_interest, "answer"), data=accept)
        assert SELLER in mailpit.take("ann@example.com", "seller said yes")["Text"]
        assert server.stop() == 0
        before = site


def test_a_truncated_backup_is_refused_whole(any_site, install):
    source = install()
    source.cli("key", "create", "agent")
    source.cli("backup", "whole")
    (any_site.folder / "cut").write_bytes((source.folder / "whole").read_bytes()[:-4])
    refusal = any_site.run("iwant", "restore", "cut")
    assert refusal.returncode == 1 and "cut short" in refusal.stderr
    assert any_site.cli("key", "list", "--json") == "[]"
    any_site.cli("restore", source.folder / "whole")
    assert "not empty" in any_site.run("iwant", "restore", source.folder / "whole").stderr


def test_a_restore_waits_until_nothing_uses_the_store(any_site, install):
    source = install()
    source.cli("key", "create", "agent")
    source.cli("backup", "backup")
    for start in [lambda: any_site.serve("--no-worker"), lambda: any_site.start("iwant-worker")]:
        process = start()
        wait_for("it", lambda process=process: re.search("listening|running", process.output()))
        refusal = any_site.run("iwant", "restore", source.folder / "backup")
        assert refusal.returncode == 1 and "another process is using" in refusal.stderr
        assert any_site.cli("key", "list", "--json") == "[]"
        process.kill()
    wait_for(
        "the restore",
        lambda: not any_site.run("iwant", "restore", source.folder / "backup").returncode,
    )


def test_a_restore_names_the_valid_keys_and_keeps_the_revocations_that_it_knows(install):
    site, elsewhere = install(), install()
    for name in ["honest", "leaked"]:
        site.cli("key", "create", name)
    site.cli("backup", "backup")
    site.cli("key", "revoke", "leaked")
    assert "leaked" in elsewhere.cli("restore", site.folder / "backup")
    assert "--replace" in site.run("iwant", "restore", "backup").stderr
    postgres = install("postgres").settings["database_url"]
    for told in [
        site.cli("restore", "backup", "--replace"),
        site.cli("restore", "backup", database_url=postgres),
    ]:
        assert "honest" in told and "leaked" not in told


def test_a_backup_replaces_only_a_backup(site):
    assert "never used" in site.run("iwant", "backup", "backup").stderr
    site.cli("key", "create", "agent")
    (site.folder / "listings.jsonl.gz").write_bytes(gzip.compress(b'{"source_id": "1"}\n'))
    for other in ["data/iwant.db", "listings.jsonl.gz"]:
        assert "not an earlier backup" in site.run("iwant", "backup", other).stderr
    site.cli("backup", "backup")
    site.cli("backup", "backup")
    assert (site.folder / "backup").stat().st_mode & 0o777 == 0o600


def test_the_secret_key_rotates_as_a_file_and_as_a_setting(site):
    site.cli("seller", "add", "s-1", "--email", SELLER, "--verified")
    file = site.data_dir / "secret.key"
    first = file.read_text()
    site.cli("secret-key", "rotate")
    second = file.read_text()
    assert [kept.read_text() for kept in site.data_dir.glob("secret.key.*")] == [first]
    third = site.cli("secret-key", "rotate", secret_key=second)
    assert SELLER in site.cli("seller", "list", secret_key=third)
    for old in (first, second):
        assert "not the one" in site.run("iwant", "seller", "list", secret_key=old).stderr


def test_metrics_show_work_waiting_until_a_worker_comes(any_site):
    def probes():
        address = f"127.0.0.1:{free_port()}"
        return address, httpx.Client(base_url=f"http://{address}", trust_env=False)

    def metric(client, name):
        lines = client.get("/metrics").text.splitlines()
        return {line.rpartition(" ")[0]: line.split()[-1] for line in lines}.get(f"iwant_{name}")

    address, of_server = probes()
    server = any_site.serve("--no-worker", metrics_listen=address, log_format="json")
    agent = server.client(any_site.cli("key", "create", "agent"))
    reply = agent.post("/v1/watches", json={"title": "a private wish"}).raise_for_status()
    assert metric(of_server, 'calls_total{operation="demand.create_watch",result="ok"}') == "1"
    assert metric(of_server, "workers") == "0.0"
    wait_for("a due check", lambda: float(metric(of_server, "oldest_due_check_seconds")))

    address, of_worker = probes()
    worker = any_site.start("iwant-worker", metrics_listen=address)
    wait_for("the worker", lambda: "is running" in worker.output())
    wait_for("the check", lambda: metric(of_worker, "oldest_due_check_seconds") == "0.0")
    assert metric(of_server, "workers") == "1.0"
    wait_for("readiness", lambda: of_worker.get("/readyz").is_success)
    assert of_worker.get("/livez").is_success and agent.get("/livez").is_success

    log = [json.loads(line) for line in server.output().splitlines()]
    [line] = [line for line in log if line.get("request_id") == reply.headers["X-Request-Id"]]
    assert (line["route"], line["status"]) == ("/v1/watches", 200)
    assert "private wish" not in server.output()


def test_doctor_says_what_to_fix(site, mailpit):
    def failures(**settings):
        result = site.run("iwant", "doctor", "--json", **settings)
        found = [each for each in json.loads(result.stdout) if each["state"] == "failed"]
        assert result.returncode == bool(found)
        return {each["subject"]: each["detail"] for each in found}

    mailpit.start()
    assert failures(smtp_url=f"smtp://127.0.0.1:{mailpit.port}") == {}
    assert failures(listen="0.0.0.0:8080") == {}, "the server may be given --behind-proxy"
    nowhere = f"127.0.0.1:{free_port()}"
    assert "did you mean data_dir" in failures(datadir="x")["settings"]
    assert "IWANT_TLS_KEY" in failures(tls_cert="cert.pem")["address"]
    assert "IWANT_DATABASE_URL" in failures(database_url=f"postgres://{nowhere}/x")["store"]
    assert "IWANT_SECRET_KEY" in failures(secret_key="A" * 43 + "=")["secret key"]
    assert "IWANT_SMTP_URL" in failures(smtp_url=f"smtp://{nowhere}")["mail"]
    assert "IWANT_OAUTH__ISSUER" in failures(oauth__issuer=f"http://{nowhere}")["oauth"]
    site.cli("supply", "add", "shop", f"http://{nowhere}/feed.csv", "--later")
    site.run("iwant", "supply", "refresh", "shop")
    assert "last import failed" in failures()["source shop"]
