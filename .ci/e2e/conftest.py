"""Fixtures for tests that use the programs as an operator and other people's clients do."""

import os
import subprocess
import threading
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from installation import Installation
from mailpit import Mailpit
from receiver import Receiver


@pytest.fixture(scope="session")
def shared() -> Path:
    """The specifications and sample data, which are not part of the project."""
    return Path(os.environ["IWANT_TEST_SHARED_DIR"])


@pytest.fixture
def install(tmp_path: Path) -> Iterator[Callable[..., Installation]]:
    """Makes installations with empty databases, and stops what they started."""
    made: list[Installation] = []

    def make(database: str = "sqlite", **settings: str) -> Installation:
        if database == "postgres":
            settings["database_url"] = new_postgres_database()
        made.append(Installation(tmp_path / f"site{len(made)}", **settings))
        return made[-1]

    yield make
    for site in made:
        site.close()


@pytest.fixture
def site(install: Callable[..., Installation]) -> Installation:
    """An installation on SQLite."""
    return install()


@pytest.fixture(params=["sqlite", "postgres"])
def any_site(install: Callable[..., Installation], request: pytest.FixtureRequest) -> Installation:
    """An installation on each database in turn."""
    return install(request.param)


@pytest.fixture
def mailpit(tmp_path: Path) -> Iterator[Mailpit]:
    """An SMTP server that has yet to be started."""
    server = Mailpit(tmp_path)
    yield server
    server.close()


@pytest.fixture
def receiver(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Receiver]:
    """A webhook receiver. A server reaches it only with its `settings`."""
    with Receiver(tmp_path_factory.mktemp("receiver")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def new_postgres_database() -> str:
    url, name = os.environ["IWANT_TEST_POSTGRES_URL"], f"e2e_{uuid.uuid4().hex}"
    subprocess.run(["psql", url, "-qc", f"CREATE DATABASE {name}"], check=True)
    return urlsplit(url)._replace(path=f"/{name}").geturl()
