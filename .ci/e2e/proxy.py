"""A proxy on loopback that can change what passes through it, and can end TLS."""

import json
import ssl
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import httpx

HOP_HEADERS = {"host", "connection", "content-length", "transfer-encoding", "accept-encoding"}


@dataclass
class Message:
    """A request or a reply. The body is JSON, and header names are in lower case."""

    headers: dict[str, str]
    body: Any
    path: str = ""
    status: int = 0


Forward = Callable[[], Message]
Meddler = Callable[[Message, Forward], Message]


def untouched(_: Message, forward: Forward) -> Message:
    return forward()


def end_to_end(headers: Any) -> dict[str, str]:
    return {name.lower(): text for name, text in headers.items() if name.lower() not in HOP_HEADERS}


def parsed(body: bytes) -> Any:
    return json.loads(body) if body else None


@contextmanager
def proxy(target: str, meddle: Meddler = untouched, pem: Path | None = None) -> Iterator[str]:
    """Yields the proxy's URL. `meddle` may change a request, forward it, and change the reply."""
    upstream = httpx.Client(base_url=target, trust_env=False, timeout=30)

    class Handler(BaseHTTPRequestHandler):
        def relay(self) -> None:
            sent = self.rfile.read(int(self.headers.get("content-length", 0)))
            request = Message(end_to_end(self.headers), parsed(sent), self.path)

            def forward() -> Message:
                # A signature covers the very bytes, so they stay unless the body was changed.
                body = sent if request.body == parsed(sent) else json.dumps(request.body).encode()
                reply = upstream.request(
                    self.command, request.path, headers=request.headers, content=body
                )
                headers = end_to_end(reply.headers)
                return Message(headers, parsed(reply.content), status=reply.status_code)

            reply = meddle(request, forward)
            body = b"" if reply.body is None else json.dumps(reply.body).encode()
            self.send_response_only(reply.status)
            for name, text in (reply.headers | {"content-length": str(len(body))}).items():
                self.send_header(name, text)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = do_DELETE = relay

    with upstream, ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if pem:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(pem, pem.with_suffix(".key"))
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"{'https' if pem else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def self_signed(folder: Path) -> Path:
    """A certificate for 127.0.0.1, with its key beside it."""
    pem = folder / "loopback.pem"
    options = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=loopback"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    )
    files = ["-out", str(pem), "-keyout", str(pem.with_suffix(".key"))]
    subprocess.run(["openssl", *options.split(), *files], check=True, capture_output=True)
    return pem
