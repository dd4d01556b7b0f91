"""The server as an operator runs it."""

import json
import re
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import httpx

from installation import BINARIES, ROOT, free_port, wait_for


def test_the_demo_prints_a_curl_line_that_works_after_a_restart_too(site):
    listen = f"127.0.0.1:{free_port()}"
    server = site.serve("--demo", listen=listen)
    curl = re.search(r"^curl .*/v1/search .*$", server.output(), re.MULTILINE)[0]
    assert server.stop() == 0
    site.serve("--demo", listen=listen)
    reply = subprocess.run(curl, shell=True, check=True, capture_output=True, env=site.env())
    assert "drill" in json.loads(reply.stdout)["matches"][0]["title"].lower()
    assert site.cli("key", "list", "--json") == "[]"


def test_a_catalogue_with_bare_prices_needs_a_currency(site):
    feed = site.folder / "shop.csv"
    feed.write_text("SKU,Name,Price\n1,Tenon saw,12.50\n")
    refusal = site.run("iwant-server", "--catalog", feed, listen="127.0.0.1:0")
    assert "--currency" in refusal.stderr
    key = site.cli("key", "create", "shopper")
    agent = site.serve("--catalog", feed, "--currency", "EUR").client(key)
    [match] = agent.post("/v1/search", json={"title": "tenon saw"}).json()["matches"]
    assert (match["price_cents"], match["price_currency"]) == (1250, "EUR")


def test_a_real_catalogue_answers_with_the_thing_wanted(site, shared):
    key = site.cli("key", "create", "shopper")
    server = site.serve("--catalog", shared / "data" / "homedepot" / "listings.jsonl.gz")
    matches = (
        server.client(key).post("/v1/search", json={"title": "cordless drill"}).json()["matches"]
    )
    titles = [match["title"].lower() for match in matches]
    assert len(titles) == 20
    assert all("cordless" in title and "drill" in title for title in titles), titles


def test_a_running_server_sees_what_the_command_line_does(any_site, tmp_path):
    server = any_site.serve()
    client = server.client(any_site.cli("key", "create", "shopper"))
    feed = tmp_path / "feed.jsonl"
    feed.write_text('{"source_id":"1","title":"Hand saw","price_cents":9,"price_currency":"EUR"}')
    any_site.cli("supply", "import", feed, "--source", "shop")
    wait_for("the saw", lambda: client.post("/v1/search", json={"title": "saw"}).json()["matches"])
    any_site.cli("key", "revoke", "shopper")
    assert client.post("/v1/search", json={"title": "saw"}).status_code == 401


def test_all_that_was_acknowledged_survives_kill_9(any_site):
    key, acknowledged = any_site.cli("key", "create", "shopper"), []

    def write(server):
        with server.client(key) as client:
            for number in count():
                try:
                    reply = client.post(
                        "/v1/wants", json={"title": "hand saw", "price_cents": number}
                    )
                except httpx.TransportError:
                    return
                acknowledged.append(reply.raise_for_status().json())

    for goal in [100, 200, 300]:
        server = any_site.serve()
        with ThreadPoolExecutor(4) as pool:
            writers = [pool.submit(write, server) for _ in range(4)]
            try:
                wait_for("writes", lambda goal=goal: len(acknowledged) >= goal)
            finally:
                server.kill()
        for writer in writers:
            writer.result()
    client = any_site.serve().client(key)
    for created in acknowledged:
        assert client.get(f"/v1/wants/{created['want']['id']}").json() == created


def test_a_stop_finishes_the_request_in_hand(site):
    key, server = site.cli("key", "create", "shopper"), site.serve()
    body = b'{"title": "saw"}'
    head = f"POST /v1/search HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
    head += f"Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n"
    address = ("127.0.0.1", httpx.URL(server.url).port)
    with socket.create_connection(address, timeout=30) as connection:
        connection.sendall(head.encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        server.popen.terminate()
        wait_for("the port to close", lambda: not server.is_ready())
        connection.sendall(body)
        assert connection.recv(100).startswith(b"HTTP/1.1 200")
    assert server.popen.wait(30) == 0


def test_tls_is_built_in(site, tmp_path):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    names = ["subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    server = site.serve(wait=False, tls_cert=str(certificate), tls_key=str(key))
    wait_for("the server", lambda: "listening on" in server.output())
    url = server.url.replace("http:", "https:") + "/v1/capabilities"
    trust = ssl.create_default_context(cafile=certificate)
    assert httpx.get(url, verify=trust, trust_env=False).json()["protocol_version"] == "1.1"


def test_a_wrong_setup_is_refused_with_its_fix(site):
    for settings, fix in [
        ({"listen": "0.0.0.0:0"}, "--behind-proxy"),
        ({"lisen": "127.0.0.1:0"}, "did you mean listen?"),
        ({"database_url": "mysql://127.0.0.1/iwant"}, "postgres://"),
    ]:
        refusal = site.run("iwant-server", **settings)
        assert (refusal.returncode, fix in refusal.stderr) == (1, True), refusal.stderr


def test_the_log_holds_no_key_and_no_want(site):
    key, server = site.cli("key", "create", "shopper"), site.serve(log="trace")
    client, want = server.client(key), {"title": "zebrawood lectern", "price_cents": 1}
    client.post("/v1/wants", json=want).raise_for_status()
    client.post("/mcp", json={"method": "demand.search", "params": want}).raise_for_status()
    client.get("/v1/capabilities", params={"api_key": key}).raise_for_status()
    server.stop()
    assert key not in server.output()
    assert "zebrawood" not in server.output()


def test_systemd_accepts_the_units(tmp_path):
    for unit in (ROOT / "examples" / "deploy").glob("*.service"):
        (tmp_path / unit.name).write_text(unit.read_text().replace("/usr/local/bin", str(BINARIES)))
    units = list(tmp_path.glob("*.service"))
    verdict = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, check=True)
    assert len(units) == 2 and b"iwant" not in verdict.stderr
