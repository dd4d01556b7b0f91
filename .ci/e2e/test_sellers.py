"""Sellers' agents and open registration, with the real programs and other people's clients."""

import asyncio
import json
import re
import sqlite3
import subprocess
from contextlib import closing

import httpx2
import pytest
from google.genai import _mcp_utils
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from browser import open_tab, press
from buyer import BUYER
from installation import ROOT, wait_for
from mailpit import code_in


def curl(line, env):
    return json.loads(subprocess.check_output(line, shell=True, env=env))


def alerts_in_the_demo(site, server):
    key = re.search(r"iwant_ak_\w+", server.output())[0]
    lines = site.cli("listen", "--server", server.url, "--key", key, "--once", "--json")
    return [json.loads(line) for line in lines.splitlines()]


def test_the_demos_seller_alerts_buyers_after_a_restart_too(site):
    for _ in range(2):
        server = site.serve("--demo")
        assert alerts_in_the_demo(site, server) == []
        sell_as_the_demo_says(site, server)
        server.stop()


def sell_as_the_demo_says(site, server):
    lines = re.findall(r"^curl \S+/v1/supply/.*$", server.output(), re.MULTILINE)
    demand, reach, written = (curl(line, site.env()) for line in lines)
    assert [(it["kind"], it["buyers"]) for it in demand["unmet"]] == [("microscope", 10)]
    assert reach["by_price"][-1] == {"price_cents": 50000, "buyers": 5}
    assert written["added"] == 1

    wait_for("five alerts", lambda: len(alerts_in_the_demo(site, server)) == 5)
    assert {it["matches"][0]["source"] for it in alerts_in_the_demo(site, server)} == {
        "demo-seller"
    }


def test_the_manual_leads_from_demand_to_a_buyers_mail(site, mailpit):
    mailpit.start()
    server = site.serve("--demo", smtp_url=f"smtp://127.0.0.1:{mailpit.port}")
    buyer, seller = dict.fromkeys(re.findall(r"iwant_ak_\w+", server.output()))
    env = site.env() | {"IWANT_API_KEY": buyer, "SELLER_KEY": seller}
    manual = (ROOT / "docs/sellers.md").read_text().replace("http://127.0.0.1:8080", server.url)
    ask, draft, watch, offer = re.findall(
        r"^(curl .*?)\n(?:```|iwant)", manual, re.MULTILINE | re.DOTALL
    )
    assert curl(ask, env)["unmet"] == json.loads(
        re.search(r"```json(.*?)```", manual, re.DOTALL)[1]
    )
    assert curl(draft, env)["buyers_at_price"] == 5

    with open_tab(has_scripts=False) as page:
        page.goto(curl(watch, env)["x_iwant_confirm_url"])
        page.get_by_label("Your email address").fill(BUYER)
        press(page, "Send me a code")
        page.get_by_label("Code").fill(code_in(mailpit.take(BUYER, "Your code")))
        press(page, "Continue")
        press(page, "Email me alerts")
    assert curl(offer, env)["added"] == 1

    def skip_the_interval():
        with closing(sqlite3.connect(site.data_dir / "demo/iwant.db", timeout=30)) as db, db:
            db.execute("UPDATE iwant_watches SET due_at = 0 WHERE due_at > 0")
        return mailpit.unread(BUYER)

    wait_for("the mail", skip_the_interval)
    mailpit.take(BUYER, "$500.00: Binocular microscope")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_sellers_agent_over_mcp(site, mode):
    server = site.serve("--demo")
    key = site.cli("--demo", "key", "create", "optics", "--source", "optics", "--sees-demand")

    async def sell(client):
        """The client checks each result against the tool's output schema."""

        async def call(name, **arguments):
            result = await client.call_tool(name, arguments)
            assert not result.is_error, result
            return result.structured_content

        assert client.instructions.startswith("Keeps a seller's listings")
        tools = (await client.list_tools()).tools
        assert len(_mcp_utils.mcp_to_gemini_tools(tools)) == 6
        [unmet] = (await call("supply_list_demand"))["unmet"]
        price = unmet["by_price"][0]["price_cents"]
        draft = {"title": unmet["kind"], "price_cents": price, "price_currency": unmet["currency"]}
        assert (await call("demand_price_check", title=unmet["kind"]))["match_count"] == 0
        assert (await call("supply_check_demand", **draft))["buyers_at_price"] == 10
        await call("supply_upsert_listings", listings=[{"source_id": "1", **draft}])
        assert len((await call("supply_list_listings"))["listings"]) == 1
        await asyncio.to_thread(wait_for, "an alert", lambda: alerts_in_the_demo(site, server))
        assert (await call("supply_remove_listings", source_ids=["1"]))["deleted"] == 1

    async def connect():
        async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}) as http:
            transport = streamable_http_client(f"{server.url}/mcp/chat", http_client=http)
            async with Client(transport, mode=mode) as client:
                await sell(client)

    asyncio.run(connect())


def test_the_operator_keeps_the_agents_that_register(site):
    server = site.serve(open_registration="true")
    kept, ended = (server.client().post("/v1/agents", json={"name": n}).json() for n in "ab")
    assert site.cli("key", "list").count("self-registered") == 2
    site.cli("key", "grant", kept["name"], "approved")
    assert site.cli("key", "revoke", "--unapproved") == "Keys revoked: 1"
    for agent, status in [(kept, 200), (ended, 401)]:
        assert server.client(agent["api_key"]).get("/v1/watches").status_code == status

    shop = server.client(site.cli("key", "create", "shop", "--source", "shop"))
    for command, status in [("grant", 200), ("withdraw", 403)]:
        site.cli("key", command, "shop", "sees-demand")
        assert shop.get("/v1/supply/demand").status_code == status
