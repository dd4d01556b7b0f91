"""One data folder with its settings, and the programs that run on it."""

import os
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import httpx

ROOT = Path(__file__).resolve().parents[2]
BINARIES = Path(os.environ.get("IWANT_TEST_BIN_DIR", ROOT / "target" / "ci"))

T = TypeVar("T")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_for(what: str, look: Callable[[], T | None], seconds: float = 60) -> T:
    """Polls another process until `look` returns something true."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.05)
    return found


class Process:
    """A running program, whose output goes to a file."""

    def __init__(self, command: list[str], env: dict[str, str], log: Path) -> None:
        self.log = log
        with log.open("wb") as output:
            self.popen = subprocess.Popen(
                command, env=env, cwd=log.parent, stdout=output, stderr=output
            )

    def output(self) -> str:
        return self.log.read_text()

    def stop(self) -> int:
        """Sends SIGTERM, and returns the exit code."""
        self.popen.terminate()
        return self.popen.wait(60)

    def kill(self) -> None:
        self.popen.kill()
        self.popen.wait()


class Server(Process):
    """A running iwant-server."""

    url: str

    def client(self, key: str | None = None) -> httpx.Client:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=30, trust_env=False)

    def is_ready(self) -> bool:
        if self.popen.poll() is not None:
            raise RuntimeError(f"the server ended:\n{self.output()}")
        try:
            with self.client() as client:
                return client.get("/v1/health").status_code == 200
        except httpx.TransportError:
            return False


class Installation:
    """Settings are named as in iwant.toml, with `__` to step into a section."""

    def __init__(self, folder: Path, **settings: str) -> None:
        folder.mkdir(parents=True)
        self.folder = folder
        self.binaries = BINARIES
        self.wrapper: list[str] = []
        self.variables: dict[str, str] = {}
        self.data_dir = folder / "data"
        usual = {"data_dir": str(self.data_dir), "rate_limit_per_minute": "0", "meaning": "off"}
        self.settings = usual | settings
        self.processes: list[Process] = []

    def env(self, **settings: str) -> dict[str, str]:
        own = {f"IWANT_{name.upper()}": value for name, value in (self.settings | settings).items()}
        for_the_hub = {k: v for k, v in os.environ.items() if k.startswith(("HF_", "SSL_CERT_"))}
        return {"PATH": os.environ["PATH"], **for_the_hub, **self.variables, **own}

    def run(self, program: str, *args: object, **settings: str) -> subprocess.CompletedProcess[str]:
        """Runs a program to its end, whatever its exit code."""
        command = [str(self.binaries / program), *map(str, args)]
        env = self.env(**settings)
        return subprocess.run(
            command, env=env, cwd=self.folder, capture_output=True, text=True, check=False
        )

    def cli(self, *args: object, **settings: str) -> str:
        """What an `iwant` command that must succeed prints."""
        result = self.run("iwant", *args, **settings)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    def start(self, program: str, *args: object, **settings: str) -> Process:
        command = [str(self.binaries / program), *map(str, args)]
        self.processes.append(Process(command, self.env(**settings), self.next_log(program)))
        return self.processes[-1]

    def serve(self, *args: object, wait: bool = True, **settings: str) -> Server:
        """Starts a server, on a free port unless `listen` is set, and waits until it is ready."""
        settings = {"listen": f"127.0.0.1:{free_port()}"} | self.settings | settings
        command = [*self.wrapper, str(self.binaries / "iwant-server"), *map(str, args)]
        server = Server(command, self.env(**settings), self.next_log("iwant-server"))
        server.url = f"http://{settings['listen']}"
        self.processes.append(server)
        if wait:
            wait_for("the server", server.is_ready, 300)
        return server

    def next_log(self, program: str) -> Path:
        return self.folder / f"{len(self.processes)}-{program}.log"

    def close(self) -> None:
        for process in self.processes:
            process.kill()
