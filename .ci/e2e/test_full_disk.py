"""A disk that fills."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from installation import wait_for


def drill(source_id, **more):
    price = {"price_cents": 9000, "price_currency": "USD"}
    return json.dumps({"source_id": str(source_id), "title": "Cordless drill", **price, **more})


def found(client):
    reply = client.post("/v1/search", json={"title": "drill"}).raise_for_status()
    return [match["source_id"] for match in reply.json()["matches"]]


def fill(disk, name="filler"):
    with pytest.raises(OSError, match="No space"):
        (disk / name).write_bytes(bytes(64 << 20))


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk]
    if subprocess.run(command, check=False, capture_output=True).returncode != 0:
        pytest.skip("needs the right to mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_refuses_writes_and_corrupts_nothing(small_disk, install):
    site = install(data_dir=str(small_disk / "data"))
    feed = site.folder / "feed.jsonl"
    feed.write_text(drill("before"))
    site.cli("supply", "import", feed, "--source", "shop")
    key = site.cli("key", "create", "agent")
    server = site.serve()
    agent = server.client(key)

    def create():
        return agent.post("/v1/wants", json={"title": "cordless drill", "price_cents": 10_000})

    wants = [create().json()["want"]["id"]]
    fill(small_disk)
    while (reply := create()).is_success:
        wants.append(reply.json()["want"]["id"])
    assert reply.status_code == 503 and reply.json()["error"]["data"]["retryable"]
    feed.write_text(drill("during"))
    assert site.run("iwant", "supply", "import", feed, "--source", "shop").returncode == 1
    assert found(agent) == ["before"]
    findings = json.loads(site.run("iwant", "doctor", "--json").stdout)
    assert {each["subject"] for each in findings if each["state"] == "failed"} >= {"disk", "store"}
    agent.get(f"/v1/wants/{wants[0]}").raise_for_status()

    (small_disk / "filler").unlink()
    wants.append(create().raise_for_status().json()["want"]["id"])
    site.cli("supply", "import", feed, "--source", "shop")
    wait_for("the new listing", lambda: found(agent) == ["before", "during"])
    server.kill()
    agent = site.serve().client(key)
    assert found(agent) == ["before", "during"]
    assert all(agent.get(f"/v1/wants/{want}").is_success for want in wants)


@pytest.mark.parametrize("is_closed", [False, True])
def test_a_server_starts_on_a_full_disk_and_removing_a_source_frees_it(
    small_disk, install, is_closed
):
    site = install(data_dir=str(small_disk / "data"))
    feed = site.folder / "feed.jsonl"
    feed.write_text(drill("kept"))
    site.cli("supply", "import", feed, "--source", "shop")
    key = site.cli("key", "create", "agent")
    site.serve().stop()
    saws = (drill(n, title="Hand saw", description=f"{n} teeth " * 150) for n in range(4000))
    feed.write_text("\n".join(saws))
    site.cli("supply", "import", feed, "--source", "bulk")
    if is_closed:
        # The last to close it takes SQLite's other files away, and the next must make them.
        with closing(sqlite3.connect(small_disk / "data" / "iwant.db")) as database:
            database.execute("SELECT * FROM iwant_feed")
    fill(small_disk)

    agent = site.serve().client(key)
    assert found(agent) == ["kept"]
    assert "4000" in site.cli("supply", "remove", "bulk")
    assert shutil.disk_usage(small_disk).free > 4 << 20
    agent.post("/v1/wants", json={"title": "hand saw", "price_cents": 1}).raise_for_status()
    feed.write_text(drill("later"))
    site.cli("supply", "import", feed, "--source", "shop")
    wait_for("the new listing", lambda: found(agent) == ["kept", "later"])
