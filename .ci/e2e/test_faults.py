"""A cluster whose parts die, and more load than a server can take."""

import asyncio
import gzip
import itertools
import json
import re
import resource
import socket
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import httpx

from backends import OpenSearch, Postgres
from installation import free_port, wait_for
from receiver import Receiver

WATCHES = 40


def drill(source_id):
    price = {"price_cents": 9000, "price_currency": "USD"}
    return json.dumps({"source_id": str(source_id), "title": "Cordless drill", **price})


class Cluster:
    """Two servers and two workers, which all start at once on an empty database."""

    def __init__(self, site):
        self.site = site
        self.addresses = [f"127.0.0.1:{free_port()}" for _ in range(2)]
        self.servers = [self.serve(address) for address in self.addresses]
        self.workers = [site.start("iwant-worker") for _ in range(2)]
        for server in self.servers:
            wait_for("a server", server.is_ready)
        key = site.cli("key", "create", "agent")
        self.clients = [server.client(key) for server in self.servers]

    def serve(self, address):
        return self.site.serve("--no-worker", wait=False, listen=address)

    def post(self, path, body):
        """Asks the servers in turn, as a client behind a balancer would, until one succeeds."""
        clients = itertools.cycle(self.clients)

        def attempt():
            try:
                reply = next(clients).post(path, json=body)
            except httpx.TransportError:
                return None
            if reply.status_code == 503:
                assert reply.json()["error"]["data"]["retryable"]
                return None
            return reply.raise_for_status().json()

        return wait_for(path, attempt, 300)

    def walk(self):
        """All listings that a search finds, each page from the other server."""
        ids, cursor = [], None
        for client in itertools.cycle(self.clients):
            reply = client.post("/v1/search", json={"title": "drill", "limit": 7, "cursor": cursor})
            if not reply.is_success:
                return None
            ids += [match["source_id"] for match in reply.json()["matches"]]
            if not (cursor := reply.json()["next_cursor"]):
                return ids


def test_a_cluster_loses_nothing_when_each_part_is_killed(install, tmp_path):
    with ExitStack() as stack:
        postgres = stack.enter_context(closing(Postgres()))
        opensearch = stack.enter_context(closing(OpenSearch()))
        receiver = stack.enter_context(Receiver(tmp_path))
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        stack.callback(receiver.shutdown)
        postgres.start()
        opensearch.start()
        site = install(database_url=postgres.url, opensearch_url=opensearch.url)
        site.settings |= receiver.settings
        stack.callback(site.close)
        run_and_break(Cluster(site), postgres, opensearch, receiver)


def run_and_break(cluster, postgres, opensearch, receiver):
    site, is_over = cluster.site, threading.Event()
    wants, watches, listings = [], [], []

    def create_wants():
        while not is_over.wait(0.05):
            token = f"want-{len(wants)}"
            want = {"title": "cordless drill", "price_cents": 10_000, "client_token": token}
            wants.append(cluster.post("/v1/wants", want)["want"]["id"])
            if len(watches) < WATCHES and len(wants) % 4 == 0:
                watch = {"title": "drill", "webhook_url": receiver.url, "client_token": f"w{token}"}
                watches.append(cluster.post("/v1/watches", watch)["watch"]["id"])

    def import_listings():
        feed = site.folder / "feed.jsonl"
        # A first check announces 50 listings at most, so there are never more.
        while not is_over.wait(1.5) and len(listings) < 50:
            feed.write_text(drill(len(listings)))
            if site.run("iwant", "supply", "import", feed, "--source", "shop").returncode == 0:
                listings.append(str(len(listings)))

    def skip_the_interval():
        postgres.sql(
            "BEGIN; SELECT 1 FROM iwant_watch_state FOR UPDATE;"
            "UPDATE iwant_watches SET due_at = 0 WHERE due_at > 0; COMMIT"
        )

    def let_work_be_done():
        done = len(wants)
        skip_the_interval()
        wait_for("more Wants", lambda: len(wants) > done + 15 or load[0].done(), 120)

    with ThreadPoolExecutor() as pool:
        load = [pool.submit(create_wants), pool.submit(import_listings)]
        try:
            for number, address in enumerate(cluster.addresses):
                let_work_be_done()
                cluster.servers[number].kill()
                let_work_be_done()
                cluster.servers[number] = cluster.serve(address)
                cluster.workers[number].kill()
                let_work_be_done()
                cluster.workers[number] = site.start("iwant-worker")
            let_work_be_done()
            postgres.kill()
            time.sleep(2)
            postgres.start()
            let_work_be_done()

            opensearch.kill()
            refused = cluster.clients[0].post("/v1/search", json={"title": "drill"})
            assert refused.json()["error"]["data"]["error_type"] == "upstream_unavailable"
            wait_for("a Want", lambda: cluster.clients[0].get(f"/v1/wants/{wants[0]}").is_success)
            opensearch.start()
            let_work_be_done()
        finally:
            is_over.set()
        for work in load:
            work.result()

    # An import that failed may have been stored all the same, so the last is settled.
    (site.folder / "feed.jsonl").write_text(drill(min(len(listings), 49)))
    site.cli("supply", "import", site.folder / "feed.jsonl", "--source", "shop")
    listings = sorted({*listings, str(min(len(listings), 49))})
    wait_for("every listing", lambda: cluster.walk() == listings, 120)
    assert len(set(wants)) == len(wants)
    stored = postgres.sql("SELECT id FROM iwant_wants")
    assert set(wants) <= set(stored) and len(stored) == len(wants) + len(watches)

    events_of = defaultdict(set)

    def all_arrived():
        skip_the_interval()
        time.sleep(0.5)
        while receiver.requests:
            event = json.loads(receiver.requests.pop()[1])
            for match in event["matches"]:
                events_of[event["standing_want_id"], match["source_id"]].add(event["event_id"])
        return set(events_of) == set(itertools.product(watches, listings))

    wait_for("every match", all_arrived, 180)
    assert len(watches) > 10 and all(len(ids) == 1 for ids in events_of.values())
    assert all(process.popen.poll() is None for process in cluster.servers + cluster.workers)
    print(f"{len(wants)} Wants and {len(events_of)} announcements survived six kills")


async def flood(url, key, connections, rounds):
    """Counts the replies by status, and by whether they say when to retry."""
    host, port = url.removeprefix("http://").split(":")
    body = json.dumps({"title": "white wood door with steel handle", "limit": 50})
    request = (
        f"POST /v1/search HTTP/1.1\r\nhost: {host}\r\nauthorization: Bearer {key}\r\n"
        f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n{body}"
    ).encode()
    replies = Counter()

    async def ask():
        reader, writer = await asyncio.open_connection(host, port)
        writer.write(request)
        head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
        await reader.readexactly(int(re.search(r"content-length: (\d+)", head)[1]))
        replies[int(head.split()[1]), "retry-after:" in head] += 1
        writer.close()

    for _ in range(rounds):
        await asyncio.gather(*(ask() for _ in range(connections)))
    return replies


def test_an_overloaded_server_sheds_requests_and_does_not_grow(install, shared):
    site = install(max_concurrent_requests="16")
    with gzip.open(shared / "data/homedepot/listings.jsonl.gz", "rb") as listings:
        (site.folder / "shop.jsonl").write_bytes(b"".join(itertools.islice(listings, 5000)))
    server = site.serve("--catalog", "shop.jsonl")
    key = site.cli("key", "create", "agent")

    def heap_after(rounds):
        replies = asyncio.run(flood(server.url, key, 320, rounds))
        assert set(replies) == {(200, False), (503, True)}
        status = Path(f"/proc/{server.popen.pid}/status").read_text()
        return int(re.search(r"RssAnon:\s+(\d+)", status)[1]) * 1024

    at_first = heap_after(5)
    assert heap_after(40) < at_first + (32 << 20)
    server.client(key).post("/v1/search", json={"title": "door"}).raise_for_status()


def test_idle_connections_keep_nobody_out(site):
    feed = site.folder / "shop.jsonl"
    feed.write_text(drill(1))
    key = site.cli("key", "create", "agent")
    site.wrapper = ["prlimit", "--nofile=1024"]
    server = site.serve("--catalog", feed)
    address = ("127.0.0.1", httpx.URL(server.url).port)
    with ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection(address)) for _ in range(1100)]
        assert server.client(key).post("/v1/search", json={"title": "drill"}).json()["matches"]
        assert len(list(Path(f"/proc/{server.popen.pid}/fd").iterdir())) < 512
        idle[-1].sendall(b"GET /livez HTTP/1.1\r\n\r\n")
        assert idle[-1].recv(100).startswith(b"HTTP/1.1 200")


def test_an_index_outlasts_a_shortage_of_open_files(site):
    feed = site.folder / "shop.jsonl"
    feed.write_text(drill(1))
    key = site.cli("key", "create", "agent")
    server = site.serve("--catalog", feed)
    agent, pid = server.client(key), server.popen.pid
    agent.post("/v1/search", json={"title": "drill"}).raise_for_status()
    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    # No number below it is free, until the server closes something.
    held = {int(file.name) for file in Path(f"/proc/{pid}/fd").iterdir()}
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (min(set(range(999)) - held), limits[1]))
    wait_for("the shortage", lambda: "Too many open files" in server.output())
    assert agent.get("/v1/health").is_success
    resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)

    feed.write_text(drill(2))
    site.cli("supply", "import", feed, "--source", "shop")
    search = {"title": "drill"}
    wait_for("both", lambda: agent.post("/v1/search", json=search).json().get("match_count") == 2)
    assert server.output().count("building the index") == 1
