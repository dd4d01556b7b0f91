"""The official MCP client signs in at an issuer that is not ours, and bad tokens are refused."""

import asyncio
import json
import os
import time
from pathlib import Path

import httpx
import httpx2
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from installation import Process, free_port, wait_for

WANT = {"title": "cordless drill", "price_cents": 15000}


def rsa_key():
    return rsa.generate_private_key(65537, 2048)


class Issuer:
    """oidc-provider, with keys that the test also holds, so that it can sign faulty tokens."""

    def __init__(self, site):
        self.site, self.port, self.process = site, free_port(), None
        self.url = f"http://127.0.0.1:{self.port}"
        self.publish(RS256=rsa_key())

    def publish(self, **keys):
        self.keys, self.edition = keys, len(self.site.processes)
        jwks = [
            jwt.get_algorithm_by_name(algorithm).to_jwk(key, as_dict=True)
            | {"kid": f"{algorithm}-{self.edition}", "alg": algorithm}
            for algorithm, key in keys.items()
        ]
        for jwk in jwks:
            jwk.pop("key_ops", None)
        file = self.site.folder / "keys.json"
        file.write_text(json.dumps({"keys": jwks}))
        if self.process:
            self.process.kill()
        command = ["node", str(Path(__file__).with_name("issuer.mjs")), str(self.port), str(file)]
        self.process = Process(command, {"PATH": os.environ["PATH"]}, self.site.next_log("issuer"))
        self.site.processes.append(self.process)
        wait_for("the issuer", lambda: "listening" in self.process.output())

    def token(self, server, algorithm="RS256", key=None, **changes):
        claims = {"iss": self.url, "aud": f"{server.url}/mcp", "sub": "ann", "scope": "demand"}
        claims |= {"exp": int(time.time()) + 600} | changes
        header = {"kid": f"{algorithm}-{self.edition}"}
        return jwt.encode(claims, key or self.keys.get(algorithm), algorithm, header)


@pytest.fixture
def issuer(site):
    return Issuer(site)


@pytest.fixture
def server(site, issuer):
    return site.serve("--demo", oauth__issuer=issuer.url, oauth__scope="demand")


def search(server, token):
    call = {"name": "demand.search", "arguments": WANT}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    return server.client(token).post("/mcp", json=request)


@pytest.mark.parametrize(
    ("path", "tool"), [("/mcp", "demand.create_want"), ("/mcp/chat", "demand_create_want")]
)
def test_the_official_client_signs_in(server, issuer, path, tool):
    visits = []

    async def follow(url):
        async with httpx.AsyncClient(follow_redirects=True, trust_env=False) as browser:
            await browser.get(url)

    async def open_url(url):
        visits.append(asyncio.create_task(follow(url)))

    async def create_want():
        auth = BrowserAuth("an assistant", open_url=open_url)
        async with (
            asyncio.timeout(60),
            httpx2.AsyncClient(auth=auth, trust_env=False) as http,
            Client(streamable_http_client(server.url + path, http_client=http)) as client,
        ):
            return (await client.call_tool(tool, WANT)).structured_content

    want = f"/v1/wants/{asyncio.run(create_want())['want']['id']}"
    assert len(visits) == 1
    assert server.client(issuer.token(server)).get(want).status_code == 200
    assert server.client(issuer.token(server, sub="bob")).get(want).status_code == 404


def test_the_challenge_leads_to_the_issuer(server, issuer):
    metadata = f"{server.url}/.well-known/oauth-protected-resource/mcp"
    refusal = search(server, None)
    assert refusal.status_code == 401
    challenge = f'Bearer resource_metadata="{metadata}", scope="demand"'
    assert refusal.headers["WWW-Authenticate"] == challenge
    described = server.client().get(metadata).json()
    assert described["resource"] == f"{server.url}/mcp"
    assert described["authorization_servers"] == [issuer.url]


def test_faulty_tokens_are_refused(server, issuer):
    assert search(server, issuer.token(server)).json()["result"]["structuredContent"]["matches"]
    for problem, token in [
        ("has expired", issuer.token(server, exp=int(time.time()) - 1)),
        ("another audience", issuer.token(server, aud="https://other.example/mcp")),
        ("another issuer", issuer.token(server, iss="https://other.example")),
        ("not signed", issuer.token(server, "none")),
        ("not signed", issuer.token(server, "HS256", "a shared secret of thirty-two bytes")),
        ("not signed", issuer.token(server, key=rsa_key())),
    ]:
        refusal = search(server, token)
        assert refusal.status_code == 401
        assert 'error="invalid_token"' in refusal.headers["WWW-Authenticate"]
        assert problem in refusal.json()["error"]["message"]

    refusal = search(server, issuer.token(server, scope="openid"))
    assert refusal.status_code == 403
    assert 'error="insufficient_scope"' in refusal.headers["WWW-Authenticate"]


def test_keys_rotate(server, issuer):
    old = issuer.token(server)
    assert search(server, old).status_code == 200
    issuer.publish(
        **{algorithm: rsa_key() for algorithm in ["RS256", "RS512", "PS256"]},
        ES256=ec.generate_private_key(ec.SECP256R1()),
        ES384=ec.generate_private_key(ec.SECP384R1()),
        EdDSA=ed25519.Ed25519PrivateKey.generate(),
    )
    wait_for("the new keys", lambda: search(server, issuer.token(server)).status_code == 200)
    for algorithm in issuer.keys:
        assert search(server, issuer.token(server, algorithm)).status_code == 200, algorithm
    assert search(server, old).status_code == 401
