"""An https receiver of webhooks on loopback, under a certificate of its own."""

import ssl
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from installation import wait_for
from mailpit import make_certificate

Request = tuple[Message, str]


class Hook(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: "Receiver"

    def do_POST(self) -> None:
        length = int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        if len(body) == length:
            self.server.requests.append((self.headers, body.decode()))
            self.wfile.write(b"HTTP/1.1 204 No Content\r\n\r\n")


class Receiver(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), Hook)
        cert, key = make_certificate(folder)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(cert, key)
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"https://127.0.0.1:{self.server_port}/hook"
        self.settings = {"outbound_allow": "127.0.0.1/32", "outbound_ca": str(cert)}
        self.requests: list[Request] = []

    def handle_error(self, request: object, client_address: object) -> None:
        """A sender that is killed breaks its connections."""

    def next_request(self) -> Request:
        wait_for("a delivery", lambda: self.requests)
        return self.requests.pop(0)
