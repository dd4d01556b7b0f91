"""A PostgreSQL and an OpenSearch of a test's own, which it may kill."""

import os
import shutil
import signal
import subprocess
import tempfile
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path

import httpx

from installation import ROOT, free_port, wait_for


class Backend(ABC):
    def __init__(self) -> None:
        # Neither runs as root, and other users may not enter pytest's folders.
        self.folder = Path(tempfile.mkdtemp(dir="/tmp"))
        self.folder.chmod(0o777)
        self.port = free_port()
        self.popen: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def command(self) -> list[str]: ...

    @abstractmethod
    def is_up(self) -> bool: ...

    def start(self) -> None:
        def is_running() -> bool:
            # A start fails for as long as processes of the last one linger.
            if self.popen is None or self.popen.poll() is not None:
                with (self.folder / "log").open("ab") as log:
                    self.popen = subprocess.Popen(
                        self.command(), cwd=self.folder, stdout=log, stderr=log
                    )
            return self.is_up()

        wait_for(type(self).__name__, is_running, 240)

    def kill(self) -> None:
        """Kills it and its children, as a loss of the machine would."""
        if self.popen is None or self.popen.poll() is not None:
            return
        self.popen.send_signal(signal.SIGSTOP)
        listed = subprocess.run(
            ["pgrep", "-P", str(self.popen.pid)], capture_output=True, check=False
        )
        for child in listed.stdout.split():
            with suppress(ProcessLookupError):
                os.kill(int(child), signal.SIGKILL)
        self.popen.kill()
        self.popen.wait()

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)


class Postgres(Backend):
    def __init__(self) -> None:
        super().__init__()
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        setup = self.program("initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-sync")
        subprocess.run(setup, cwd=self.folder, check=True, capture_output=True)

    def program(self, name: str, *args: str) -> list[str]:
        user = ["setpriv", "--reuid", "postgres", "--regid", "postgres", "--clear-groups"]
        path = max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
        return [*(user if os.geteuid() == 0 else []), str(path), "-D", "data", *args]

    def command(self) -> list[str]:
        return self.program("postgres", "-h", "127.0.0.1", "-p", str(self.port), "-k", "")

    def is_up(self) -> bool:
        return subprocess.run(["pg_isready", "-qd", self.url], check=False).returncode == 0

    def sql(self, statement: str) -> list[str]:
        command = ["psql", self.url, "-Atqc", statement]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()


class OpenSearch(Backend):
    """One node of a cluster that wants a copy of each index in each of three zones."""

    ZONES = (
        "node.attr.zone: a",
        "cluster.routing.allocation.awareness.attributes: zone",
        "cluster.routing.allocation.awareness.force.zone.values: [a, b, c]",
        "cluster.routing.allocation.awareness.balance: true",
    )

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def command(self) -> list[str]:
        prefix = os.environ["IWANT_TEST_OPENSEARCH_PREFIX"]
        script = ROOT / "crates" / "iwant-bench" / "peers.sh"
        folder = self.folder / "node"
        return [str(script), "opensearch", prefix, str(folder), str(self.port), *self.ZONES]

    def is_up(self) -> bool:
        try:
            health = httpx.get(f"{self.url}/_cluster/health", trust_env=False)
        except httpx.TransportError:
            return False
        return health.is_success and health.json()["status"] != "red"
