"""Clients that we did not write, and the protocol's published schemas."""

import asyncio
import json
import re
import subprocess

import httpx2
import iwantfyi_langchain
import iwantfyi_llamaindex
import pytest
from google.genai import _mcp_utils
from jsonschema import Draft202012Validator, FormatChecker
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from referencing import Registry, Resource

from installation import BINARIES

DRILL = {"title": "cordless drill", "price_cents": 15000}


@pytest.fixture
def demo(site):
    server = site.serve("--demo")
    return server, re.search(r"iwant_ak_\w+", server.output())[0]


@pytest.fixture(scope="module")
def validate(shared):
    files = (shared / "spec" / "schemas-1.1").glob("*.json")
    schemas = {file.stem: json.loads(file.read_text()) for file in files}
    resources = [(schema["$id"], Resource.from_contents(schema)) for schema in schemas.values()]
    options = {"registry": Registry().with_resources(resources), "format_checker": FormatChecker()}
    return lambda name, value: Draft202012Validator(schemas[name], **options).validate(value)


def assert_drills(response):
    assert "drill" in response["matches"][0]["title"].lower()
    assert all(match["price_cents"] <= 15000 for match in response["matches"])


async def use_tools(transport, mode, prefix):
    """The client checks each result against the tool's output schema."""
    async with Client(transport, mode=mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools[f"{prefix}search"].annotations.read_only_hint

        async def call(name, arguments):
            result = await client.call_tool(prefix + name, arguments)
            assert not result.is_error, result
            return result.structured_content

        found = await call("search", DRILL)
        assert_drills(found)
        first = found["matches"][0]
        await call("get_listing", {"source": first["source"], "source_id": first["source_id"]})
        name = {"want_id": (await call("create_want", DRILL))["want"]["id"]}
        await call("record_outcome", {**name, "match_id": first["id"], "event": "viewed"})
        assert_drills((await call("get_want", name))["matches"])
        assert (await call("delete_want", name))["deleted"]
        for tool in ["list_verticals", "list_constraints", "health", "capabilities"]:
            assert await call(tool, {})


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_mcp_client_over_http(demo, mode):
    server, key = demo

    async def run(path, prefix):
        async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}) as http:
            transport = streamable_http_client(server.url + path, http_client=http)
            await use_tools(transport, mode, prefix)

    asyncio.run(run("/mcp", "demand."))
    asyncio.run(run("/mcp/chat", "demand_"))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_mcp_client_over_stdio(site, mode):
    command = str(BINARIES / "iwant")
    program = StdioServerParameters(command=command, args=["mcp", "--demo"], env=site.env())
    asyncio.run(use_tools(program, mode, "demand_"))


def test_a_batch_over_stdio(site):
    hello = {"protocolVersion": "2025-03-26", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    search = {"method": "tools/call", "params": {"name": "demand_search", "arguments": DRILL}}
    batch = [{"method": "notifications/initialized"}, search | {"id": 1}, search | {"id": "b"}]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [BINARIES / "iwant", "mcp", "--demo"], env=site.env(), **pipes
    ) as program:

        def ask(message):
            print(json.dumps(message), file=program.stdin, flush=True)
            return json.loads(program.stdout.readline())

        ask({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})
        replies = ask([{"jsonrpc": "2.0"} | message for message in batch])
        assert {reply["id"] for reply in replies} == {1, "b"}
        assert_drills(replies[0]["result"]["structuredContent"])
        assert ask([])["error"]["code"] == -32600
    assert program.returncode == 0


def test_googles_sdk_converts_every_tool(demo):
    async def list_tools():
        async with Client(f"{demo[0].url}/mcp/chat") as client:
            return (await client.list_tools()).tools

    def assert_typed(schema, path):
        assert schema.type or schema.any_of, path
        inner = {"[]": schema.items} if schema.items else schema.properties or {}
        for name, part in [*inner.items(), *enumerate(schema.any_of or [])]:
            assert_typed(part, f"{path}.{name}")

    # What the SDK does with the tools of an MCP session before it calls the model.
    converted = _mcp_utils.mcp_to_gemini_tools(asyncio.run(list_tools()))
    tools = {
        each.name: each.parameters for tool in converted for each in tool.function_declarations
    }
    for name, parameters in tools.items():
        assert_typed(parameters, name)
    assert tools["intent_express_interest"].properties["writtenBy"].enum == ["person", "agent"]


def langchain_tools(key, url, transport):
    tools = iwantfyi_langchain.get_iwant_tools(key, base_url=url, transport=transport)
    by_name = {tool.name: tool for tool in tools}
    return lambda name, **arguments: json.loads(by_name[name].invoke(arguments))


def llamaindex_tools(key, url, transport):
    tools = iwantfyi_llamaindex.get_iwant_tools(key, base_url=url, transport=transport)
    by_name = {tool.metadata.name: tool for tool in tools}
    return lambda name, **arguments: json.loads(by_name[name].call(**arguments).raw_output)


@pytest.mark.parametrize("transport", ["mcp", "http"])
@pytest.mark.parametrize(
    ("sdk", "tools"),
    [(iwantfyi_langchain, langchain_tools), (iwantfyi_llamaindex, llamaindex_tools)],
)
def test_the_published_sdks(demo, sdk, tools, transport):
    server, key = demo
    call = tools(key, server.url, transport)
    assert_drills(call("demand_search", **DRILL))
    created = call("demand_create_want", **DRILL, location={"text": "Brooklyn, NY"})
    want = sdk.Want.model_validate(created["want"])
    match = sdk.MatchResponse.model_validate(created["matches"]).matches[0]
    outcome = {"want_id": want.id, "match_id": match.id, "event": "clicked"}
    assert call("demand_record_outcome", **outcome) == {"received": True}
    assert call("demand_get_want", want_id=want.id) == created
    for tool in ["demand_list_verticals", "demand_list_constraints", "demand_health"]:
        assert call(tool)
    with pytest.raises(sdk.UnauthorizedError):
        sdk.IwantClient("iwant_ak_wrong", base_url=server.url, transport=transport).search(**DRILL)


def test_the_flow_of_section_18_runs_as_printed(demo, shared, validate):
    server, key = demo
    text = (shared / "spec" / "demand-protocol-1.1.txt").read_text()
    appendix = text[text.rindex("18. Appendix") : text.rindex("19. Appendix")]
    create, *outcomes = map(
        json.loads, re.findall(r"^\{$.*?^\}$", appendix, re.MULTILINE | re.DOTALL)
    )
    assert len(outcomes) == 2

    client = server.client(key)
    created = client.post("/mcp", json=create).json()["result"]
    validate("want", created["want"])
    validate("match-response", created["matches"])
    match = created["matches"]["matches"][0]
    assert "torque wrench" in match["title"].lower()
    for outcome in outcomes:
        outcome["params"] |= {"want_id": created["want"]["id"], "match_id": match["id"]}
        assert client.post("/mcp", json=outcome).json()["result"]["received"]
    want = client.get(f"/v1/wants/{created['want']['id']}").json()["want"]
    validate("want", want)
    assert want["x_iwant_status"] == "fulfilled"


def test_every_kind_of_listing_is_shown_as_the_published_schemas_say(demo, site, validate):
    server, key = demo
    client = server.client(key)
    for line in site.cli("--demo", "supply", "export", "--source", "demo").splitlines():
        listing = json.loads(line)
        want = {"title": listing["title"], "limit": 3}
        want |= {name: listing[name] for name in ["price_cents", "price_currency"]}
        created = client.post("/v1/wants", json=want).raise_for_status().json()
        validate("want", created["want"])
        validate("match-response", created["matches"])
        assert created["matches"]["matches"] or listing.get("in_stock") is False, listing["title"]
