"""The programs with the real sentence model, and without it. The expectations are model-labelled."""

import json

from installation import free_port, wait_for

TITLES = [
    "Snap Mouse Trap (4-Pack)",
    "Wireless Optical Mouse",
    "2021 Ford F-150 XLT",
    "Pinball Machine",
    "Cordless Drill",
    "Stainless Steel Refrigerator",
]


def import_titles(site, tmp_path):
    rows = [
        {"source_id": str(n), "title": title, "price_cents": 1000, "price_currency": "USD"}
        for n, title in enumerate(TITLES)
    ]
    (tmp_path / "shop.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    site.cli("supply", "import", tmp_path / "shop.jsonl", "--source", "shop")


def search(client, title):
    return client.post("/v1/search", json={"title": title}).json()


def finding(site, **settings):
    findings = json.loads(site.run("iwant", "doctor", "--json", **settings).stdout)
    return next(each for each in findings if each["subject"] == "meaning")


def test_two_servers_and_a_watch_score_alike(any_site, tmp_path):
    any_site.settings["meaning"] = ""
    import_titles(any_site, tmp_path)
    assert any_site.run("iwant-worker", "--once").returncode == 0
    assert finding(any_site)["state"] == "ok"
    key, need = any_site.cli("key", "create", "test"), "get rid of mice in the garage"
    with (
        any_site.serve().client(key) as first,
        any_site.serve("--no-worker").client(key) as second,
    ):
        assert "MiniLM" in second.get("/v1/capabilities").json()["x_iwant_meaning"]
        best = search(first, need)["matches"][0]
        assert best["title"].startswith("Snap Mouse Trap")
        assert search(second, need)["matches"][0]["score"] == best["score"]
        for absent in ["rowing machine", "grand piano"]:
            assert all(match["score"] < 0.5 for match in search(first, absent)["matches"])
        first.post("/v1/watches", json={"title": need, "min_score": 0.3}).raise_for_status()
        events = wait_for("the first check", lambda: second.get("/v1/events").json()["events"])
        assert events[0]["body"]["matches"][0]["score"] == best["score"]


def test_the_report_has_one_row_for_one_kind(install):
    site = install(meaning="")
    with site.serve().client(site.cli("key", "create", "test")) as client:
        for user, title in enumerate(
            ["sofa bed", "couch", "television", "tv set", "kayak", "canoe"] * 3
        ):
            want = {"title": title.ljust(5, "."), "price_cents": 100}
            client.post("/v1/wants", json=want, headers={"X-IWant-User": str(user)})
        for user, title in enumerate(["a sofa", "a couch", "a couch"] * 2):
            client.post("/v1/search", json={"title": title}, headers={"X-IWant-User": f"s{user}"})

    def rows():
        unmet = json.loads(site.cli("report", "--json"))["unmet"]
        return unmet if any(row["searches"] == 6 for row in unmet) else None

    kinds = [row["kind"] for row in wait_for("the searches to be counted", rows)]
    assert "couch" in kinds
    assert not {"sofa", "kayak", "canoe"} & set(kinds)


def test_a_machine_that_cannot_reach_the_hub_works_by_words(install, tmp_path):
    site = install(meaning="")
    site.variables = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    site.variables["HF_HUB_CACHE"] = str(tmp_path / "hub")
    import_titles(site, tmp_path)
    server = site.serve()
    with server.client(site.cli("key", "create", "test")) as client:
        found = search(client, "cordless drill")
        assert (found["match_count"], found["degraded"]) == (1, False)
        assert client.get("/v1/capabilities").json()["x_iwant_meaning"] is None
    wait_for("the log", lambda: "by words alone" in server.output())
    assert finding(site)["state"] == "warning"
    assert finding(site, meaning="off")["state"] == "ok"
