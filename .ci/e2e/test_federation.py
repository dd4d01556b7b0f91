"""Real servers that use each other as live sources."""

import json
import signal
import socket
import sys

from installation import Process, free_port, wait_for


def ring(install, names):
    """Each server has one saw, and asks the next. The last asks the first."""
    sites = [install(listen=f"127.0.0.1:{free_port()}") for _ in names]
    keys = [site.cli("key", "create", "neighbour") for site in sites]
    servers = []
    for number, (name, site) in enumerate(zip(names, sites, strict=True)):
        saw = {"source_id": "1", "title": f"Hand saw {name}", "price_currency": "EUR"}
        (site.folder / "saw.jsonl").write_text(json.dumps(saw | {"price_cents": 1000 + number}))
        site.cli("supply", "import", "saw.jsonl", "--source", name)
        following = (number + 1) % len(names)
        source = {
            "kind": "iwant",
            "url": f"http://{sites[following].settings['listen']}",
            "key": keys[following],
        }
        settings = {f"live__next__{setting}": value for setting, value in source.items()}
        servers.append(site.serve(users_agreed_to_sharing="true", **settings))
    return servers, keys


def search(server, key, **more):
    with server.client(key) as client:
        return (
            client.post("/v1/search", json={"title": "hand saw", **more}).raise_for_status().json()
        )


def ids(found):
    return sorted(f"{each['source']}:{each['source_id']}" for each in found["matches"])


def test_two_servers_find_each_others_supply_once(install):
    (north, south), keys = ring(install, ["north", "south"])
    found = search(north, keys[0])
    assert (ids(found), found["degraded"]) == (["next:south:1", "north:1"], False)
    assert ids(search(south, keys[1])) == ["next:north:1", "south:1"]
    assert ids(search(south, keys[1], price_cents=1000, price_currency="EUR")) == ["next:north:1"]
    assert ids(search(north, keys[0], x_iwant_share=False)) == ["north:1"]

    (relayed,) = (each for each in found["matches"] if each["source"] == "next")
    assert relayed["url"].startswith(south.url)

    south.popen.send_signal(signal.SIGSTOP)
    found = search(north, keys[0], mode="new")
    assert (ids(found), found["degraded"]) == (["north:1"], True)


def test_a_ring_of_three_is_cut(install):
    servers, keys = ring(install, ["a", "b", "c"])
    found = search(servers[0], keys[0])
    assert (ids(found), found["degraded"]) == (["a:1", "next:b:1", "next:next:c:1"], False)


SDK_SERVER = """
import sys
from mcp.server.mcpserver import MCPServer

server = MCPServer("other")

@server.tool(name="demand.search")
def search(title: str) -> dict:
    found = {"id": "m", "source": "shed", "source_id": "7", "title": title, "score": 1}
    price = {"price_cents": 500, "price_currency": "EUR", "url": "https://shed.example/7"}
    return {"matches": [found | price]}

server.run(transport="streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
"""


def test_a_server_on_the_mcp_sdk_with_sessions_and_event_streams_is_a_source(site):
    port = free_port()
    command = [sys.executable, "-c", SDK_SERVER, str(port)]
    site.processes.append(Process(command, {}, site.next_log("sdk")))

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_for("the other server", is_listening)
    source = {"kind": "iwant", "url": f"http://127.0.0.1:{port}", "key": "any", "deadline": "20s"}
    server = site.serve(**{f"live__other__{name}": value for name, value in source.items()})
    found = search(server, site.cli("key", "create", "agent"), x_iwant_share=True)
    assert ids(found) == ["other:shed:7"]
    with server.client() as client:
        assert "other (127.0.0.1)" in client.get("/privacy").text
