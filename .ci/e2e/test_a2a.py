"""The official A2A client for Python, from the agent card on."""

import asyncio
import json
from contextlib import asynccontextmanager

import httpx
import pytest
from a2a.client import (
    A2AClientError,
    AuthInterceptor,
    ClientConfig,
    CredentialService,
    create_client,
)
from a2a.helpers import get_data_parts, new_data_message, new_text_message
from a2a.types import AgentCard, GetTaskRequest, ListTasksRequest, Role, SendMessageRequest
from a2a.utils.errors import InvalidParamsError, TaskNotFoundError
from google.protobuf.json_format import ParseDict


class Key(CredentialService):
    def __init__(self, key):
        self.key = key

    async def get_credentials(self, security_scheme_name, context):
        return self.key


@asynccontextmanager
async def connect(server, key):
    """The client learns the endpoint, and how to send the key, from the card."""
    async with httpx.AsyncClient(trust_env=False, timeout=30) as http:
        config = ClientConfig(httpx_client=http)
        yield await create_client(server.url, config, interceptors=[AuthInterceptor(Key(key))])


async def send(client, message):
    message.role = Role.ROLE_USER
    (answer,) = [each async for each in client.send_message(SendMessageRequest(message=message))]
    assert answer.message.role == Role.ROLE_AGENT and answer.message.context_id
    (result,) = get_data_parts(answer.message.parts)
    return result


async def use(client, skill, **arguments):
    return await send(client, new_data_message({"skill": skill, "arguments": arguments}))


def stock(site, **prices):
    lines = [
        {"source_id": title, "title": title, "price_cents": price, "price_currency": "USD"}
        for title, price in prices.items()
    ]
    (site.folder / "shop.jsonl").write_text("\n".join(map(json.dumps, lines)))
    site.cli("supply", "import", "shop.jsonl", "--source", "shop")


def test_a_search_a_bundle_and_a_watch(site, receiver):
    stock(site, Kayak=90_000, Paddle=4000)
    key, server = site.cli("key", "create", "agent"), site.serve(**receiver.settings)

    async def shop():
        async with connect(server, key) as client:
            found = await send(client, new_text_message("a kayak under $1000"))
            assert [each["title"] for each in found["matches"]] == ["Kayak"]
            found = await use(client, "demand.search", title="kayak", price_cents=50_000, limit=5)
            assert found["matches"] == []

            items = [{"title": "kayak"}, {"title": "paddle", "quantity": 2}]
            found = await use(client, "demand.search_bundle", items=items, price_cents=100_000)
            assert found["bundles"][0]["total_cents"] == 98_000

            want = {"title": "kayak", "price_cents": 50_000}
            cheap = await use(client, "demand.create_watch", **want)
            hook = {"webhook_url": receiver.url, "title": "paddle"}
            made = await use(client, "demand.create_watch", **hook)
            _, event = receiver.next_request()
            assert made["watch"]["id"] in event and "Paddle" in event

            await use(client, "demand.cancel_watch", watch_id=made["watch"]["id"])
            watches = (await use(client, "demand.list_watches"))["watches"]
            assert cheap["watch"]["id"] in [each["id"] for each in watches]

    asyncio.run(shop())


def test_a_sellers_agent_lists_a_thing(site):
    key, server = site.cli("key", "create", "seller", "--source", "shop"), site.serve()
    canoe = {"source_id": "1", "title": "Canoe", "price_cents": 70_000, "price_currency": "USD"}

    async def sell():
        async with connect(server, key) as client:
            await use(client, "supply.upsert_listings", listings=[canoe])
            with pytest.raises(A2AClientError, match="403"):
                await use(client, "demand.search", title="canoe")

    asyncio.run(sell())
    assert json.loads(site.cli("supply", "export", "--source", "shop")) == canoe


def test_the_card_is_strictly_valid_and_errors_have_their_types(site):
    key, server = site.cli("key", "create", "agent"), site.serve()
    with server.client() as http:
        card = ParseDict(http.get("/.well-known/agent-card.json").json(), AgentCard())
        tools = http.post("/mcp", json={"method": "tools/list"}).json()["result"]["tools"]
    assert [skill.id for skill in card.skills] == [tool["name"] for tool in tools]

    async def fail():
        async with connect(server, key) as client:
            with pytest.raises(InvalidParamsError, match="title: is required") as refusal:
                await use(client, "demand.search")
            assert refusal.value.data == {"error_type": "invalid_params", "retryable": "false"}
            with pytest.raises(TaskNotFoundError):
                await client.get_task(GetTaskRequest(id="none"))
            assert not (await client.list_tasks(ListTasksRequest())).tasks
        async with connect(server, "wrong") as client:
            with pytest.raises(A2AClientError, match="401"):
                await use(client, "demand.search", title="kayak")

    asyncio.run(fail())
