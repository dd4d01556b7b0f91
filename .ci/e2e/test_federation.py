"""Real servers that use each other as live sources."""

import json
import signal

from installation import free_port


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
        return client.post("/v1/search", json={"title": "hand saw", **more}).raise_for_status().json()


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
