"""The conformance suite passes our server, and finds each fault that a proxy puts into it."""

import json
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

from installation import Installation, free_port
from proxy import Message, proxy, self_signed

# Equal titles give equal scores, and the rest gives each rule something to leave out.
LISTINGS = [
    {
        "source_id": f"d{number}",
        "title": "Cordless drill" + " with a charger, a case and two batteries" * (number % 2),
        "price_cents": 5000 + 700 * number,
        "price_currency": "EUR",
        "condition": "good" if number % 3 == 0 else "new",
        "seller": "ada",
    }
    for number in range(8)
] + [
    {
        "source_id": "other",
        "title": "Corded hammer drill",
        "price_cents": 900,
        "price_currency": "EUR",
    }
]


class Subject:
    """Our server, with a catalogue, a seller and a key."""

    def __init__(self, site, **settings):
        catalogue = site.folder / "drills.jsonl"
        catalogue.write_text("\n".join(map(json.dumps, LISTINGS)))
        site.cli("supply", "import", catalogue, "--source", "shop")
        site.cli("seller", "add", "ada", "--email", "ada@example.com", "--verified")
        self.site, self.key = site, site.cli("key", "create", "checker")
        self.server = site.serve(**settings)

    def run(self, url, *options):
        return self.site.run("iwant", "conformance", url, "--key", self.key, *options)

    def check(self, url, *options):
        result = self.run(url, "--json", *options)
        assert result.stdout, result.stderr
        report = json.loads(result.stdout)
        assert (result.returncode == 0) == report["conforms"]
        return report


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    site = Installation(tmp_path_factory.mktemp("conformance") / "site")
    try:
        yield Subject(site)
    finally:
        site.close()


def ended(report, outcome):
    return {
        each["id"]: each.get("detail") for each in report["findings"] if each["outcome"] == outcome
    }


def test_our_server_passes_and_nothing_is_left(any_site):
    subject, created = Subject(any_site), []

    def note_wants(_, forward):
        reply = forward()
        created.extend(each["want"]["id"] for each in objects(reply.body) if is_with_want(each))
        return reply

    with proxy(subject.server.url, note_wants) as url:
        report = subject.check(url)
    assert ended(report, "failed") == {}
    skipped = {name for name in ended(report, "skipped") if not name.startswith("deliveries.")}
    assert skipped == {"errors.throttling"}

    assert report["left_behind"] == [] and created
    with subject.server.client(subject.key) as client:
        assert {client.get(f"/v1/wants/{want}").status_code for want in created} == {404}
        assert not any(watch["active"] for watch in client.get("/v1/watches").json()["watches"])


def is_with_want(value):
    return isinstance(value.get("want"), dict) and "id" in value["want"]


def test_deliveries_are_checked_through_a_receiver(install, tmp_path):
    """Takes as long as the server's first retry, so the honest and the broken run side by side."""
    pem = self_signed(tmp_path)

    def run(subject, meddle):
        listen = f"127.0.0.1:{free_port()}"
        with proxy(f"http://{listen}", meddle, pem) as receiver:
            options = ["--receiver", f"{receiver}/hook", "--receiver-listen", listen]
            return subject.check(subject.server.url, *options, "--wait", "90s")

    def drop_signature(request, forward):
        del request.headers["x-iwantfyi-signature"]
        return forward()

    settings = {"outbound_allow": "127.0.0.1", "outbound_ca": str(pem)}
    subjects = [
        Subject(install(database), **settings) for database in ["sqlite", "postgres", "sqlite"]
    ]
    meddlers = [lambda _, forward: forward()] * 2 + [drop_signature]
    with ThreadPoolExecutor(3) as pool:
        *honest, broken = pool.map(run, subjects, meddlers)
    for report in honest:
        assert ended(report, "failed") == {}
        assert set(ended(report, "skipped")) == {"errors.throttling"}
    assert set(ended(broken, "failed")) == {"deliveries.signed", "deliveries.rotated"}


def objects(value):
    """Every JSON object within a value."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for inner in value if isinstance(value, list) else []:
        yield from objects(inner)


def in_requests(field, change):
    def meddle(request, forward):
        for each in objects(request.body):
            if field in each:
                change(each)
        return forward()

    return meddle


def in_replies(field, change):
    def meddle(_, forward):
        reply = forward()
        for each in objects(reply.body):
            if field in each and not isinstance(each[field], dict):
                change(each)
        return reply

    return meddle


def without(field):
    return lambda each: each.pop(field)


def reverse_ties(response):
    response["matches"] = sorted(response["matches"], key=lambda each: each["score"])[::-1]


def hide_tool(name):
    def change(result):
        result["tools"] = [tool for tool in result["tools"] if name not in (tool, name_of(tool))]

    return in_replies("tools", change)


def name_of(tool):
    return isinstance(tool, dict) and tool["name"]


def repair_title(want):
    want["title"] = want["title"].replace("\n", " ")


def drop_http_webhook(notify):
    if notify["url"].startswith("http:"):
        del notify["url"]
        notify.pop("transport", None)


def add_secret(watches):
    secrets = []

    def meddle(_, forward):
        reply = forward()
        for each in objects(reply.body):
            if isinstance(each.get("webhook_secret"), str):
                secrets.append(each["webhook_secret"])
            if isinstance(each.get(watches), list):
                each[watches] = [watch | {"secrets": secrets} for watch in each[watches]]
        return reply

    return meddle


def refuse_rotation(request, forward):
    return Message({}, None, status=404) if "rotate-secret" in request.path else forward()


def refuse_repeated_outcomes():
    seen = set()

    def change(outcome):
        if (key := (outcome["want_id"], outcome["event"])) in seen:
            outcome["event"] = "repeated"
        seen.add(key)

    return in_requests("match_id", change)


def throttle_once_without_header():
    calls = []

    def meddle(request, forward):
        if "demand.get_want" not in json.dumps(request.body) or calls:
            return forward()
        calls.append(request)
        data = {"error_type": "rate_limited", "retryable": True, "retry_after_ms": 10}
        return Message({}, {"error": {"code": -32001, "message": "Slow", "data": data}}, status=429)

    return meddle


def shows_confirmed(result):
    if result["status"] == "awaiting_buyer_confirmation":
        result["status"] = "sent_to_seller"


# Each fault, under the checks that must find it. No other MUST may fail.
FAULTS = {
    "matches.score_order matches.total_order": in_replies(
        "matches", lambda response: (response["matches"] or []).reverse()
    ),
    "matches.total_order": in_replies("match_count", reverse_ties),
    "matches.pages": in_requests("cursor", without("cursor")),
    "matches.well_formed": in_replies("source_id", without("url")),
    "matches.transparent": in_replies(
        "degraded", lambda each: each.update(incomplete_source_count=1)
    ),
    "errors.taxonomy": in_replies("retryable", without("retryable")),
    "errors.codes": in_replies("code", lambda error: error.update(code=-32099)),
    "errors.throttling": throttle_once_without_header(),
    "wants.idempotent rest.idempotent watches.idempotent": in_requests(
        "client_token", without("client_token")
    ),
    "wants.validated": in_requests("title", repair_title),
    "rules.price_max": in_requests("price_max", without("price_max")),
    "rules.condition_min": in_requests("condition_min", without("condition_min")),
    "tools.required": hide_tool("demand.get_want"),
    "outcomes.idempotent": refuse_repeated_outcomes(),
    "watches.https_only": in_requests("url", drop_http_webhook),
    "watches.secret_once": add_secret("watches"),
    "watches.rotation": refuse_rotation,
    "offer.closed_arguments": in_requests("email", without("email")),
    "offer.no_contact_in_message": in_requests("message", without("message")),
    "offer.lifecycle": in_replies("status", shows_confirmed),
}


def failed_musts(report):
    failed = [each for each in report["findings"] if each["outcome"] == "failed"]
    return {each["id"] for each in failed if each["level"] == "MUST"}


@pytest.mark.parametrize("checks", FAULTS)
def test_a_fault_is_found_by_the_right_check(subject, checks):
    with proxy(subject.server.url, FAULTS[checks]) as url:
        report = subject.check(url)
    assert failed_musts(report) == set(checks.split()), ended(report, "failed")
    assert not report["conforms"]


def test_a_server_that_takes_anyone_is_found(subject):
    def lend_key(request, forward):
        request.headers["authorization"] = f"Bearer {subject.key}"
        return forward()

    with proxy(subject.server.url, lend_key) as url:
        failed = failed_musts(subject.check(url))
    assert failed == {
        "wants.authenticated",
        "wants.private",
        "outcomes.authenticated",
        "rest.statuses",
    }


def test_what_the_specifications_leave_open_is_no_fault(subject):
    def plain(request, forward):
        if request.path != "/mcp" and "rotate-secret" not in request.path:
            return Message({}, None, status=404)
        reply = forward()
        for each in objects(reply.body):
            for field in [name for name in each if name.startswith("x_iwant_")]:
                del each[field]
            if isinstance(each.get("score"), float):
                for optional in ["supply_metadata", "reasons", "mode", "condition"]:
                    each.pop(optional, None)
                each["x_vendor_rank"] = 1
        return reply

    with proxy(subject.server.url, plain) as url:
        report = subject.check(url)
    assert report["conforms"], ended(report, "failed")
    assert "rest.offered" in ended(report, "failed")


def test_offer_calls_are_marked_as_tests(subject):
    marks = []

    def note_marks(request, forward):
        if "intent_" in json.dumps(request.body):
            marks.append(request.headers.get("x-isto-test"))
        return forward()

    with proxy(subject.server.url, note_marks) as url:
        subject.check(url)
    assert set(marks) == {"1"}


def test_text_and_junit_name_the_fault(subject):
    with proxy(subject.server.url, FAULTS["errors.taxonomy"]) as url:
        text, junit = (subject.run(url, "--format", form) for form in ["text", "junit"])
    assert text.returncode == junit.returncode == 1
    assert "FAIL  §11.2" in text.stdout
    failures = ElementTree.fromstring(junit.stdout).findall(".//testcase[failure]")
    assert [case.get("classname") for case in failures] == ["errors.taxonomy"]


def test_without_a_key_checks_are_skipped_and_a_wrong_one_is_named(subject):
    keyless = subject.site.run("iwant", "conformance", subject.server.url)
    assert keyless.returncode == 0 and "it needs --key" in keyless.stdout
    wrong = subject.site.run("iwant", "conformance", subject.server.url, "--key", "wrong")
    assert wrong.returncode != 0 and "valid agent's key" in wrong.stderr
