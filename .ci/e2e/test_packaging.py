"""What is committed, installed and depended on from outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import tarfile
import tomllib

import pytest

from buyer import BUYER, confirm
from installation import ROOT, free_port
from mailpit import link_in

PROGRAMS = ["iwant", "iwant-server", "iwant-worker"]
SELLER = "seller@example.org"
# With it nothing is changed in what is installed, and other people's crates are compiled again.
IS_PRISTINE = "IWANT_TEST_PRISTINE" in os.environ
INSTALL = ["cargo", "install", "--locked", "--profile", "ci", "--root"]


def run(*command, cwd):
    # In the folder of the tests' own build, so that what that has compiled is used again.
    env = os.environ | {"CARGO_TARGET_DIR": str(ROOT / "target")}
    return subprocess.run(
        list(map(str, command)), cwd=cwd, env=env, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def share_features(folder):
    """Cargo compiles a crate again for each set of its features, and with it all that depend on
    it. Asking in each program for what the whole workspace asks for leaves only one set."""
    members = json.loads(run("cargo", "metadata", "--no-deps", "--format-version=1", cwd=folder))
    asked = {}
    for each in (each for member in members["packages"] for each in member["dependencies"]):
        if each["source"] and not each["target"] and each["kind"] != "build":
            asked.setdefault(each["rename"] or each["name"], set()).update(each["features"])
    table = "\n[target.'cfg(all())'.dependencies]\n" + "".join(
        f"{name} = {{ workspace = true, features = {sorted(features)} }}\n"
        for name, features in asked.items()
    )
    for program in PROGRAMS:
        with (folder / "bins" / program / "Cargo.toml").open("a") as manifest:
            manifest.write(table)
    run("cargo", "update", "--workspace", "--offline", cwd=folder)
    author = ["-c", "user.name=CI", "-c", "user.email=ci@example.org"]
    run("git", *author, "commit", "-qam", "Share features", cwd=folder)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    run("git", "init", "-q", cwd=folder)
    run("git", "fetch", "-q", "--update-shallow", ROOT, "HEAD", cwd=folder)
    run("git", "checkout", "-q", "-B", "main", "FETCH_HEAD", cwd=folder)
    if not IS_PRISTINE:
        share_features(folder)
    return folder


@pytest.fixture(scope="module")
def crates(repository, tmp_path_factory):
    """The unpacked crates by name, in a folder whose Cargo takes them for the published ones."""
    folder = tmp_path_factory.mktemp("crates")
    run("cargo", "package", "--workspace", "--no-verify", "--target-dir", folder, cwd=repository)
    unpacked = {}
    for archive in folder.glob("package/*.crate"):
        with tarfile.open(archive) as contents:
            contents.extractall(folder, filter="data")
        unpacked[archive.stem.rpartition("-")[0]] = folder / archive.stem
    patches = [f'{name} = {{ path = "{path}" }}' for name, path in unpacked.items()]
    (folder / ".cargo").mkdir()
    # A package leaves the workspace's profiles behind, which end its manifest.
    profiles = (repository / "Cargo.toml").read_text().partition("[profile.")[1:]
    settings = ["[patch.crates-io]", *patches, "".join(profiles)]
    (folder / ".cargo/config.toml").write_text("\n".join(settings))
    return unpacked


@pytest.fixture
def from_git(repository, tmp_path):
    # Cargo takes what it once built from git for current, whatever the address and the commit.
    members = json.loads(run("cargo", "metadata", "--no-deps", "--format-version=1", cwd=ROOT))
    ours = [f"--package={member['name']}" for member in members["packages"]]
    run("cargo", "clean", "--profile=ci", *ours, cwd=ROOT)
    run(*INSTALL, tmp_path, "--git", repository.as_uri(), *PROGRAMS, cwd=tmp_path)
    return tmp_path / "bin"


@pytest.fixture
def from_crates(crates, tmp_path):
    for program in PROGRAMS:
        run(*INSTALL, tmp_path, "--path", crates[program], cwd=tmp_path)
    return tmp_path / "bin"


@pytest.mark.parametrize("origin", ["from_git", "from_crates"])
def test_installed_programs_do_the_whole_job(origin, request, site, shared, mailpit, receiver):
    mailpit.start()
    site.binaries = request.getfixturevalue(origin)
    site.settings |= receiver.settings | {"smtp_url": f"smtp://127.0.0.1:{mailpit.port}"}
    # The worker writes the server's address into its mails.
    site.settings["listen"] = f"127.0.0.1:{free_port()}"
    feed = shared / "supply/samples/google-rss-en-example.xml"
    site.cli("supply", "import", feed, "--source", "shop", "--seller", "s-1")
    site.cli("seller", "add", "s-1", "--email", SELLER, "--verified")
    server = site.serve("--no-worker", interests__own_hosts="www.example.com")
    site.start("iwant-worker")
    agent, want = server.client(site.cli("key", "create", "agent")), {"title": "cycle jersey"}

    match = agent.post("/v1/search", json=want).json()["matches"][0]
    assert "Cycle Jersey" in match["title"]

    agent.post("/v1/watches", json=want | {"webhook_url": receiver.url}).raise_for_status()
    assert json.loads(receiver.next_request()[1])["matches"][0]["title"] == match["title"]

    offer = {"offerUrl": match["x_iwant_offer_url"], "message": "Does it run small?"}
    params = {"name": "intent_express_interest", "arguments": offer}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    interest = agent.post("/mcp", json=call).json()["result"]["structuredContent"]
    confirm(server.client(), interest["confirmUrl"], mailpit)
    answer = link_in(mailpit.take(SELLER, "Someone is interested"), "answer")
    server.client().post(answer, data={"action": "accept", "agree": "yes"})
    assert SELLER in mailpit.take(BUYER, "seller said yes")["Text"]


def test_each_crate_carries_its_licence(crates):
    assert set(PROGRAMS) < crates.keys()
    assert [name for name, path in crates.items() if not (path / "LICENSE-APACHE").exists()] == []


def test_a_new_crate_matches_a_want(crates):
    folder = crates["iwant-core"].parent / "newcomer"
    run("cargo", "new", "--vcs", "none", folder, cwd=folder.parent)
    run("cargo", "add", "anyhow", "serde_json", cwd=folder)
    run("cargo", "add", "--path", crates["iwant-core"], cwd=folder)
    shutil.copy(ROOT / "examples/rules.rs", folder / "src/main.rs")
    assert "a matches" in run("cargo", "run", "--profile", "ci", cwd=folder)


def share_the_servers_build(server, folder):
    """Through a crate in between, so that the program can use no more than it names itself."""
    shared = tomllib.loads((server / "Cargo.toml").read_text())["target"]["cfg(all())"]
    run("cargo", "new", "--vcs", "none", "--lib", "features", cwd=folder)
    with (folder / "features/Cargo.toml").open("a") as manifest:
        for name, asked in shared["dependencies"].items():
            keys = ", ".join(f"{key} = {json.dumps(value)}" for key, value in asked.items())
            manifest.write(f"{name} = {{ {keys} }}\n")
    with (folder / "Cargo.toml").open("a") as manifest:
        manifest.write('features = { path = "features" }\n')
    shutil.copy(server / "Cargo.lock", folder)


def test_the_manuals_program_runs_with_its_dependencies(crates):
    manual = (ROOT / "docs/embedding.md").read_text()
    dependencies, program, output = re.findall(r"```\w+\n(.*?)```", manual, re.DOTALL)[:3]
    ours = [name for name in tomllib.loads(dependencies)["dependencies"] if name in crates]
    assert ours == ["iwant-app"]
    folder = crates["iwant-app"].parent / "embedder"
    run("cargo", "new", "--vcs", "none", folder, cwd=folder.parent)
    dependencies = dependencies.replace("../iwant/crates/iwant-app", str(crates["iwant-app"]))
    manifest = folder / "Cargo.toml"
    manifest.write_text(manifest.read_text().replace("[dependencies]\n", dependencies))
    if not IS_PRISTINE:
        share_the_servers_build(crates["iwant-server"], folder)
    (folder / "src/main.rs").write_text(program)
    assert run("cargo", "run", "--profile", "ci", cwd=folder) == output
