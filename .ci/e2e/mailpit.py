"""A real SMTP server on loopback, and the inbox behind it."""

import os
import re
import subprocess
from pathlib import Path
from typing import Any

import httpx

from installation import Process, free_port, wait_for

Mail = dict[str, Any]


def make_certificate(folder: Path) -> tuple[Path, Path]:
    """A self-signed certificate for localhost, and its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    names = "-subj /CN=localhost -addext subjectAltName=DNS:localhost,IP:127.0.0.1"
    leaf = "-addext basicConstraints=critical,CA:FALSE"
    files = ["-out", str(certificate), "-keyout", str(key)]
    subprocess.run(f"{command} {names} {leaf}".split() + files, check=True, capture_output=True)
    return certificate, key


def link_in(mail: Mail, kind: str) -> str:
    return str(re.findall(rf"\S+/(?:interest|alerts)/{kind}/\w+", mail["Text"])[0])


def code_in(mail: Mail) -> str:
    return str(re.findall(r"\b\d{6}\b", mail["Text"])[0])


class Mailpit:
    """Its port is known before it starts, so that a server can be kept waiting for it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.port, self.web_port = folder, free_port(), free_port()
        self.api = httpx.Client(
            base_url=f"http://127.0.0.1:{self.web_port}/api/v1", trust_env=False
        )
        self.process: Process | None = None
        self.taken: set[str] = set()

    def start(self, *options: object) -> None:
        command = ["mailpit", "--disable-version-check", "--smtp-disable-rdns", *map(str, options)]
        command += ["--smtp", f"127.0.0.1:{self.port}", "--listen", f"127.0.0.1:{self.web_port}"]
        command += ["--database", str(self.folder / "mailpit.db")]
        self.process = Process(command, {"PATH": os.environ["PATH"]}, self.folder / "mailpit.log")
        wait_for("mailpit", self.is_ready)

    def is_ready(self) -> bool:
        try:
            return self.api.get("/messages").is_success
        except httpx.TransportError:
            return False

    def refuse_senders(self, is_refusing: bool) -> None:
        """Answers MAIL FROM with 550. It needs the option --enable-chaos."""
        trigger = {"ErrorCode": 550, "Probability": 100 * is_refusing}
        self.api.put("/chaos", json={"Sender": trigger}).raise_for_status()

    def unread(self, to: str, subject: str = "") -> list[str]:
        messages = self.api.get("/messages").json()["messages"]
        return [
            message["ID"]
            for message in reversed(messages)
            if message["ID"] not in self.taken
            and message["To"][0]["Address"] == to
            and subject in message["Subject"]
        ]

    def take(self, to: str, subject: str) -> Mail:
        """Waits for a mail that has not been taken yet."""
        found = wait_for(f"a mail about {subject!r}", lambda: self.unread(to, subject))[0]
        self.taken.add(found)
        headers = self.api.get(f"/message/{found}/headers").json()
        return {**self.api.get(f"/message/{found}").json(), "Headers": headers}

    def close(self) -> None:
        if self.process:
            self.process.kill()
