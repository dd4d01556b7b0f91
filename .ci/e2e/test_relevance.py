"""Searches of real catalogues give what a buyer would expect. The expectations are model-labelled."""

import json
import math

import pytest

ANY = math.inf

# A Want, words that each of its first results must show, and bounds on their numbers.
CARS = [
    (
        "used RAV4 2019 or newer under 40k miles",
        "rav4",
        {"year": (2019, ANY), "mileage": (0, 40_000)},
    ),
    ("Looking for a reliable Honda Civic under $22,000", "honda civic", {"price": (0, 22_000)}),
    ("I need a Ford F-150 4WD with less than 60,000 miles", "f-150 4wd", {"mileage": (0, 60_000)}),
    ("Tesla Model 3 under $50k", "tesla model 3", {"price": (0, 50_000)}),
    ("certified BMW X5 between $40,000 and $55,000", "x5 true", {"price": (40_000, 55_000)}),
    ("Mercedes C-Class 2017-2019, not black", "c-class", {"year": (2017, 2019)}),
    ("Subaru Outback AWD for a family that skis, max $30k", "outback awd", {"price": (0, 30_000)}),
    ("chevy silverado 1500 newer than 2018", "silverado 1500", {"year": (2019, ANY)}),
    ("Honda CRV for my daughter, budget of 25000 dollars", "cr-v", {"price": (0, 25_000)}),
    ("electric car under $45,000", '"electric"', {"price": (0, 45_000)}),
    ("Lexus RX 350 in silver with under 30k miles", "rx 350 silver", {"mileage": (0, 30_000)}),
    ("VW Tiguan 2020", "tiguan", {"year": (2020, 2020)}),
    ("Hyundia Tuscon", "hyundai tucson", {}),
    ("Range Rover Sport, no older than 2018", "range rover sport", {"year": (2018, ANY)}),
    ("cheap used car under 12k", "car", {"price": (0, 12_000)}),
]
PC_PARTS = [
    ("2TB NVMe SSD under $150", "ssd pcie", {"capacity_gb": (2000, 2000), "price": (0, 150)}),
    (
        "Looking for a 27 inch 1440p gaming monitor, at least 144Hz, under $300",
        "monitor 2560x1440",
        {"screen_size_in": (27, 27), "refresh_rate_hz": (144, ANY), "price": (0, 300)},
    ),
    ("RTX 4070 Super graphics card", "rtx 4070 super", {}),
    ("32GB DDR5-6000 RAM kit for an AM5 build", "memory ddr5-6000 2x16gb", {}),
    ("850W gold fully modular power supply", "gold full", {"wattage_w": (850, 850)}),
    ("quiet 120mm case fan, white", "fan white", {"size_mm": (120, 120)}),
    ("AM5 micro ATX motherboard with wifi under $200", "am5 micro wifi", {"price": (0, 200)}),
    ("wireless mechanical keyboard, tenkeyless, not Razer", "keyboard wireless true", {}),
    ("left-handed wireless mouse", "mouse left wireless", {}),
    ("I want a good CPU cooler for a Ryzen 9 under $60", "cpu cooler", {"price": (0, 60)}),
    ("external hard drive with at least 4TB for backups", "external", {"capacity_gb": (4000, ANY)}),
    ("white mid tower PC case with tempered glass", "case white mid tempered", {}),
    ("4K webcam for video calls", "webcam 4k", {}),
    ("GPU with 16GB or more, $400-$600", "video", {"memory_gb": (16, ANY), "price": (400, 600)}),
    ("8 core AMD cpu", "amd processor", {"core_count": (8, 8)}),
]


@pytest.mark.parametrize(("name", "wants"), [("cars", CARS), ("pc_parts", PC_PARTS)])
def test_the_first_results_are_what_was_asked_for(site, shared, name, wants):
    site.cli("supply", "import", shared / f"data/catalogues/{name}.jsonl.gz", "--source", name)
    with site.serve().client(site.cli("key", "create", "test")) as client:
        for title, words, bounds in wants:
            matches = client.post("/v1/search", json={"title": title, "limit": 3}).json()["matches"]
            assert len(matches) == 3, title
            for match in matches:
                shown = json.dumps([match["title"], *match["attributes"].values()]).lower()
                numbers = match["attributes"] | {"price": match["price_cents"] / 100}
                assert all(word in shown for word in words.split()), (title, shown)
                assert all(low <= numbers[key] <= high for key, (low, high) in bounds.items()), (
                    title
                )
                assert match["score"] >= 0.5, title


@pytest.mark.parametrize(
    ("name", "meaning", "floor"),
    [("homedepot", "off", 0.41), ("abt_buy", "off", 0.96), ("abt_buy", "", 0.96)],
)
def test_relevance_does_not_fall(site, shared, name, meaning, floor):
    folder = shared / "data" / name
    result = site.run("iwant-bench", "relevance", folder, "--min", floor, meaning=meaning)
    print(result.stdout)
    assert result.returncode == 0, result.stdout + result.stderr


def write_listings(path):
    rows = [("a", "18V Cordless Drill", 8999), ("b", "18V Cordless Drill Kit", 16200)]
    fields = ("source_id", "title", "price_cents")
    listings = (dict(zip(fields, row, strict=True), price_currency="USD") for row in rows)
    path.write_text("".join(json.dumps(listing) + "\n" for listing in listings))
    return path


def test_relevance_below_the_floor_fails(site, tmp_path):
    write_listings(tmp_path / "listings.jsonl")
    (tmp_path / "queries.tsv").write_text("query_id\tquery\r\nq1\tcordless drill\r\n")
    (tmp_path / "qrels.tsv").write_text("query_id\tsource_id\tgain\nq1\tb\t1\n")
    result = site.run("iwant-bench", "relevance", tmp_path, "--min", 0.7)
    assert result.returncode != 0
    assert "is 0.6309, below 0.7" in result.stderr


def test_the_search_command_shows_and_explains(site, tmp_path):
    site.cli("supply", "import", write_listings(tmp_path / "drills.jsonl"), "--source", "shop")
    search = ["search", "cordless drill", "--max-price", "150", "--spec", "voltage=18"]

    [match] = json.loads(site.cli(*search, "--json", "--explain"))["matches"]
    assert match["reasons"][1:] == ["$60.01 under budget", "voltage 18 V, as asked"]
    assert match["x_iwant_explanation"]["score"] == match["score"]

    table, near_misses = site.cli(*search, "--negotiable", "price_max").split("Near misses")
    assert "shop/a" in table
    assert "$12.00 over budget" in near_misses
    assert "breaks price_max" in site.cli(*search, "--explain", "--listing", "shop/b")
