"""Feeds through the command line, from files and from a shop's server on loopback."""

import gzip
import json
import os
import subprocess
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pytest

from installation import BINARIES, Installation, wait_for


@dataclass
class Answer:
    body: bytes = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Shop:
    """Gives each path's answers in turn, and then the last for ever."""

    url: str = ""
    answers: dict[str, list[Answer]] = field(default_factory=dict)

    def answer(self, path: str) -> Answer:
        queue = self.answers.get(path, [Answer(status=404)])
        return queue.pop(0) if len(queue) > 1 else queue[0]


@pytest.fixture
def shop() -> Iterator[Shop]:
    made = Shop()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            answer = made.answer(self.path)
            self.send_response(answer.status)
            for name, value in ({"Content-Length": str(len(answer.body))} | answer.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        made.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield made
        server.shutdown()


def table(count: int) -> bytes:
    return b"id,title,price\n" + b"".join(b"%d,Tenon saw,12.50 USD\n" % n for n in range(count))


def exported(site: Installation) -> list[dict[str, Any]]:
    lines = site.cli("supply", "export", "--source", "shop").splitlines()
    return [json.loads(line) for line in lines]


def held(site: Installation) -> int:
    return sum(source["listings"] for source in json.loads(site.cli("supply", "list", "--json")))


def test_a_shopify_shop_is_read_page_by_page(site: Installation, shop: Shop) -> None:
    def page(*numbers: int) -> Answer:
        variants = {n: [{"id": n, "title": "Default Title", "price": "9.00"}] for n in numbers}
        products = [{"title": "Tee", "handle": f"t{n}", "variants": variants[n]} for n in numbers]
        return Answer(json.dumps({"products": products}).encode())

    path = "/products.json?limit=250&page="
    busy = Answer(status=429, headers={"Retry-After": "0"})
    shop.answers = {f"{path}1": [page(1, 2)], f"{path}2": [busy, page(3)], f"{path}3": [page()]}
    command = ["supply", "import", shop.url, "--source", "shop", "--currency", "EUR", "--replace"]
    site.cli(*command)
    assert [it["url"] for it in exported(site)] == [f"{shop.url}/products/t{n}" for n in (1, 2, 3)]

    shop.answers[f"{path}2"] = [Answer(status=500)]
    failed = site.run("iwant", *command)
    assert (failed.returncode, held(site)) == (1, 3)
    assert "500" in failed.stderr


def test_a_shopify_shop_past_its_last_page_keeps_what_was_read(
    site: Installation, shop: Shop
) -> None:
    def page(number: int) -> Answer:
        product = {"title": "Tee", "handle": "tee", "variants": [{"id": number, "price": "9.00"}]}
        return Answer(json.dumps({"products": [product]}).encode())

    shop.answers = {f"/products.json?limit=250&page={n}": [page(n)] for n in range(1, 101)}
    shop.answers["/products.json?limit=250&page=101"] = [Answer(status=400)]
    failed = site.run(
        "iwant", "supply", "import", shop.url, "--source", "shop", "--currency", "EUR"
    )
    assert (failed.returncode, held(site)) == (1, 100)
    assert "25,000 products" in failed.stderr


def test_a_woocommerce_shop_is_read_with_its_variations(site: Installation, shop: Shop) -> None:
    def page(**fields: object) -> list[Answer]:
        prices = {"price": "1250", "currency_code": "EUR", "currency_minor_unit": 2}
        return [Answer(json.dumps([{"name": "Tee", "prices": prices} | fields]).encode())]

    path = "/wp-json/wc/store/v1/products?per_page=100&"
    shop.answers = {
        f"{path}page=1": page(id=1, type="variable"),
        f"{path}page=2": [Answer(b"[]")],
        f"{path}type=variation&page=1": page(id=2, type="variation", parent=1, variation="Size: S"),
        f"{path}type=variation&page=2": [Answer(b"[]")],
    }
    site.cli("supply", "import", shop.url, "--source", "shop")
    assert [(it["title"], it["price_cents"]) for it in exported(site)] == [("Tee - S", 1250)]


def test_a_doubt_is_told_once_and_kept_until_a_flag_settles_it(
    site: Installation, tmp_path: Path
) -> None:
    feed = tmp_path / "feed.csv"
    feed.write_text("SKU,Name,Price,Stock,Show in shop\n1,Saw,0 EUR,Z,yes\n")
    command = ["supply", "import", str(feed), "--source", "shop"]
    failed = site.run("iwant", *command)
    assert (failed.returncode, (failed.stdout + failed.stderr).count("looks as if")) == (1, 1)
    assert "Show in shop" in site.cli("supply", "list", "shop")
    site.cli(*command, "--ignore", "Show in shop", "--read-as", "Z=sold out", "--giveaways")
    assert [(it["price_cents"], it["in_stock"]) for it in exported(site)] == [(0, False)]


def test_a_download_that_breaks_off_removes_nothing(site: Installation, shop: Shop) -> None:
    whole = Answer(gzip.compress(table(1000)), headers={"Content-Encoding": "gzip"})
    cut = Answer(table(900), headers={"Content-Length": str(len(table(1000)))})
    shop.answers = {"/5ecret": [Answer(status=302, headers={"Location": "/f"})], "/f": [whole, cut]}
    site.cli("supply", "add", "shop", f"{shop.url}/5ecret")

    failed = site.run("iwant", "supply", "refresh", "shop")
    assert (failed.returncode, held(site)) == (1, 1000)
    assert "nothing was removed" in failed.stdout
    assert "5ecret" not in failed.stdout + failed.stderr + site.cli("supply", "list", "--json")
    assert not any(b"5ecret" in file.read_bytes() for file in site.data_dir.glob("iwant.db*"))


def test_a_redirect_to_another_private_host_is_refused(
    install: Callable[..., Installation], shop: Shop
) -> None:
    elsewhere = shop.url.replace("127.0.0.1", "localhost") + "/feed"
    shop.answers = {
        "/moved": [Answer(status=301, headers={"Location": elsewhere})],
        "/feed": [Answer(table(1))],
    }
    command = ["supply", "import", f"{shop.url}/moved", "--source", "shop"]
    assert "private address" in install().run("iwant", *command).stderr
    assert "1 added" in install(outbound_allow="127.0.0.0/8").cli(*command)


def test_the_worker_follows_a_feed_until_it_is_removed(any_site: Installation, shop: Shop) -> None:
    shop.answers = {"/feed.csv": [Answer(table(4)), Answer(table(3))]}
    any_site.cli("supply", "add", "shop", f"{shop.url}/feed.csv", "--every", "1s")
    client = any_site.serve().client(any_site.cli("key", "create", "agent"))

    def found() -> list[dict[str, Any]]:
        return list(client.post("/v1/search", json={"title": "tenon saw"}).json()["matches"])

    wait_for("the refresh", lambda: len(found()) == 3)
    assert found()[0]["supply_metadata"]["freshness_ttl_s"] == 1
    any_site.cli("supply", "remove", "shop")
    wait_for("the removal", lambda: not found())
    assert json.loads(any_site.cli("supply", "list", "--json")) == []


def test_a_killed_import_is_simply_run_again(any_site: Installation, tmp_path: Path) -> None:
    feed, pipe = table(100_000), tmp_path / "pipe"
    os.mkfifo(pipe)
    client = any_site.serve().client(any_site.cli("key", "create", "agent"))
    importing = any_site.start("iwant", "supply", "import", pipe, "--source", "shop")
    with pipe.open("wb") as writing:
        writing.write(feed[: len(feed) * 3 // 4])
        wait_for("the first batch", lambda: held(any_site))
        want = {"title": "tenon saw", "price_cents": 2000, "price_currency": "USD"}
        assert client.post("/v1/wants", json=want).is_success
        importing.kill()

    command = [str(BINARIES / "iwant"), "supply", "import", "-", "--source", "shop", "--json"]
    again = subprocess.run(command, env=any_site.env(), input=feed, capture_output=True, check=True)
    report = json.loads(again.stdout)
    assert 0 < report["unchanged"] < 100_000
    assert (report["added"] + report["unchanged"], held(any_site)) == (100_000, 100_000)
