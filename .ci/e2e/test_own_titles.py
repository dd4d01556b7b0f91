"""A listing's own title, sent as a Want, finds that listing."""

import gzip
import json
import os
import random
import re
from itertools import chain

import pytest

TITLES = int(os.environ.get("IWANT_TEST_TITLES", "200"))
CATALOGUES = {
    **{name: f"catalogues/{name}.jsonl.gz" for name in ["cars", "pc_parts", "fashion", "flats"]},
    "abt_buy": "abt_buy/listings.jsonl.gz",
}
if TITLES > 200:
    CATALOGUES["homedepot"] = "homedepot/listings.jsonl.gz"


def words(title):
    return sorted(re.findall(r"[^\W_]+", title.lower()))


def matches(client, title):
    """Page after page, since many listings can have one title."""
    arguments = {"title": title, "limit": 10, "x_iwant_group": False}
    while True:
        page = client.post("/v1/search", json=arguments).raise_for_status().json()
        yield from page["matches"]
        if not page["next_cursor"]:
            return
        arguments |= {"cursor": page["next_cursor"]}


@pytest.mark.parametrize("name", CATALOGUES)
def test_a_title_finds_its_own_listing(site, shared, name):
    path = shared / "data" / CATALOGUES[name]
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        listings = [json.loads(line) for line in lines]
    fit = [it for it in listings if it.get("in_stock") is not False and len(it["title"]) <= 200]
    sample = random.Random(1).sample(fit, min(TITLES, len(fit)))
    site.cli("supply", "import", path, "--source", name)
    assert site.run("iwant-worker", "--once").returncode == 0
    lost, outranked = [], []
    with site.serve().client(site.cli("key", "create", "test")) as client:
        for listing in sample:
            found, title = matches(client, listing["title"]), listing["title"]
            first = next(found, None)
            if not first or words(first["title"]) != words(title):
                outranked.append((title, first and first["title"]))
            own = listing["source_id"]
            if not first or all(it["source_id"] != own for it in chain([first], found)):
                lost.append(title)
    print(f"{name}: of {len(sample)}, {len(lost)} lost and {len(outranked)} outranked")
    assert lost == []
    assert len(outranked) <= len(sample) * 0.005, outranked
