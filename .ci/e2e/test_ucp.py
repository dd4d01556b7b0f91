"""The catalogue by UCP: Shopify's client, the official models, and our own live source."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from ucp_sdk.models.schemas.common.types.error_response import ErrorResponse
from ucp_sdk.models.schemas.shopping.catalog_lookup import GetProductResponse, LookupResponse
from ucp_sdk.models.schemas.shopping.catalog_search import SearchResponse
from ucp_sdk.models.schemas.ucp import BusinessSchema

from installation import free_port
from proxy import proxy, self_signed

UCP_CLI = Path(__file__).parent / "node_modules" / ".bin" / "ucp"


def shirt(size, price):
    return {
        "source_id": f"shirt-{size}",
        "group_id": "shirt",
        "title": f"Linen Shirt, {size}",
        "price_cents": price,
        "price_currency": "USD",
        "product_type": "Clothes > Shirts",
        "attributes": {"size": size},
        "images": ["https://shop.example/shirt.jpg"],
        "gtin": "4006381333931",
        "in_stock": True,
    }


@pytest.fixture
def shop(site, tmp_path):
    """Starts a server behind HTTPS, which UCP requires. Gives its URL and its certificate."""
    hat = {"source_id": "hat", "title": "Straw Hat", "price_cents": 900, "price_currency": "USD"}
    lines = map(json.dumps, [shirt("S", 2000), shirt("M", 3000), hat])
    (site.folder / "shop.jsonl").write_text("\n".join(lines))
    site.cli("supply", "import", "shop.jsonl", "--source", "shop")
    listen, pem = f"127.0.0.1:{free_port()}", self_signed(tmp_path)
    with proxy(f"http://{listen}", pem=pem) as url:
        site.settings |= {"listen": listen, "public_url": url}
        yield url, pem


def test_shopifys_client_searches_and_looks_up(site, shop, tmp_path):
    url, pem = shop
    key = site.cli("key", "create", "platform")
    site.serve()

    def ucp(*args, key=key):
        command = [UCP_CLI, "catalog", *args, "--business", url, "--format", "json"]
        command += ["--header", f"Authorization: Bearer {key}"]
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(tmp_path),
            "NODE_EXTRA_CA_CERTS": str(pem),
            "UCP_STRICT_SCHEMA": "1",
            "NO_UPDATE_NOTIFIER": "1",
        }
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    cheap = ["--set", "/filters/price/max=2500", "--set", "/context/currency=USD"]
    (product,) = ucp("search", "--set", "/query=linen shirt", *cheap)["result"]["products"]
    assert product["title"] == "Linen Shirt"
    assert [each["id"] for each in product["variants"]] == ["shop:shirt-S"]

    (hat,) = ucp("lookup", "--input", '{"ids": ["shop:hat"]}')["result"]["products"]
    assert hat["price_range"]["min"] == {"amount": 900, "currency": "USD"}

    medium = '{"selected": [{"name": "size", "label": "M"}]}'
    whole = ucp("get_product", product["id"], "--input", medium)["result"]["product"]
    assert [each["id"] for each in whole["variants"]] == ["shop:shirt-M"]

    assert ucp("search", "--set", "/query=hat", key="wrong")["code"] == "AUTH_REQUIRED"


def test_the_official_models_take_the_profile_and_every_reply(site, shop):
    key = site.cli("key", "create", "platform")
    with site.serve().client(key) as http:
        profile = http.get("/.well-known/ucp")
        assert profile.headers["cache-control"] == "public, max-age=300"
        BusinessSchema.model_validate(profile.json()["ucp"])
        assert "checkout" not in profile.text

        def ask(route, **body):
            return http.post(f"/ucp/catalog/{route}", json=body).raise_for_status().json()

        found = ask("search", query="shirt or hat under $50", pagination={"limit": 1})
        assert SearchResponse.model_validate(found).pagination.has_next_page
        found = ask("lookup", ids=["shop/shirt", "shop:hat", "gone"])
        assert len(LookupResponse.model_validate(found).products) == 2
        assert GetProductResponse.model_validate(ask("product", id="shop/shirt")).product.selected
        ErrorResponse.model_validate(ask("product", id="gone"))


def test_our_own_source_searches_another_server(site, shop, install):
    url, pem = shop
    site.serve(keyless_search="true")
    market = install(outbound_allow="127.0.0.1/32", outbound_ca=str(pem))
    source = {"live__next__kind": "ucp", "live__next__url": url, "live__next__deadline": "20s"}
    key = market.cli("key", "create", "agent")
    with market.serve(**source).client(key) as http:
        search = {"title": "linen shirt", "x_iwant_share": True}
        found = http.post("/v1/search", json=search).raise_for_status().json()
    (match,) = found["matches"]
    assert not found["degraded"]
    assert (match["source"], match["title"]) == ("next", "Linen Shirt, M")
    assert [each["price_cents"] for each in match["x_iwant_variants"]] == [2000]
