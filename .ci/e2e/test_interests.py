"""Interest in an offer, with a browser, an SMTP server, and two servers that forward."""

import json
import re
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from browser import look, open_tab, press, read
from buyer import BUYER, confirm
from installation import free_port, wait_for
from mailpit import code_in, link_in, make_certificate

SELLER = "seller@example.org"
MESSAGE = "Has it had one owner? <b>I</b> could come on Saturday.\n\nDěkuji!"
TITLE = "Škoda Octavia Combi 2.0 TDI <Style>, 2018"
CAR = {
    "source_id": "car-1",
    "title": TITLE,
    "description": "Serviced every year, and kept in a garage.\nWinter tyres come with it.",
    "price_cents": 1_290_000,
    "price_currency": "EUR",
    "condition": "good",
    "location": {"text": "Brno"},
    "specs": {"mileage_km": 145000, "fuel": "diesel"},
    "seller": "s-1",
}


@pytest.fixture
def page():
    with open_tab(has_scripts=False) as tab:
        yield tab


def stock(site, *flags, title=TITLE):
    catalogue = site.folder / "cars.jsonl"
    catalogue.write_text(json.dumps(CAR | {"title": title}))
    site.cli("supply", "import", catalogue, "--source", "cars")
    site.cli("seller", "add", "s-1", "--email", SELLER, *flags)


def call(client, tool, **arguments):
    params = {"name": tool, "arguments": arguments}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    reply = client.post("/mcp", json=request)
    assert not re.search("@example|Saturday", reply.text), reply.text
    result = reply.json()["result"]
    return result.get("structuredContent", result)


def readable_secrets(site):
    """The files of an installation, its logs too, in which an address or the message shows."""
    secrets = re.compile(f"{BUYER}|{SELLER}|Saturday".encode())
    files = [path for path in site.folder.rglob("*") if path.is_file()]
    assert any(path.name == "iwant.db" for path in files)
    return [path for path in files if secrets.search(path.read_bytes())]


def test_a_browser_walks_from_a_match_to_contacts_shared(install, mailpit, page):
    mailpit.start()
    site = install(
        smtp_url=f"smtp://127.0.0.1:{mailpit.port}",
        log="trace",
        interests__operator_name="Example Motors",
        interests__operator_contact="help@motors.example",
    )
    stock(site)
    server = site.serve()
    agent, anonymous = server.client(site.cli("key", "create", "agent")), server.client()

    invitation = read(page, "invitation", mailpit.take(SELLER, "Hear from buyers"))
    page.goto(invitation.get_by_role("link", name="Say yes or no").get_attribute("href"))
    look(page, "invited", "Hear from interested buyers?")
    page.get_by_role("checkbox").check()
    press(page, "Receive interests")
    look(page, "agreed", "You will hear from interested buyers")

    [match] = call(agent, "demand.search", title="skoda octavia combi")["matches"]
    page.goto(match["url"])
    look(page, "offer", TITLE)
    expect(page.locator("dl")).to_contain_text(re.compile(r"Mileage\s+145,000 km"))
    offer = {"offerUrl": match["x_iwant_offer_url"], "message": MESSAGE}
    interest = call(anonymous, "intent_express_interest", **offer)
    by_code = {"interestCode": interest["interestCode"]}

    page.goto(interest["confirmUrl"])
    look(page, "confirm", "Tell the seller you are interested")
    page.get_by_label("Your email address").fill("buyer@example")
    press(page, "Send me a code")
    expect(page.get_by_label("Your email address")).to_have_value("buyer@example")
    look(page, "confirm-refused")
    page.get_by_label("Your email address").fill(BUYER)
    press(page, "Send me a code")
    look(page, "code", "Check your email")
    mail = mailpit.take(BUYER, "Your code")
    press(page, "Send the code again")
    mailpit.take(BUYER, "Your code")
    read(page, "code", mail)
    page.goto(interest["confirmUrl"])
    page.get_by_label("Code").fill("1")
    press(page, "Continue")
    expect(page.get_by_role("alert")).to_contain_text("That is not the code")
    look(page, "code-wrong")
    page.get_by_label("Code").fill(code_in(mail))
    press(page, "Continue")
    look(page, "review", "Check and send")
    promised = page.locator("dl").inner_text()
    assert MESSAGE in promised
    page.get_by_role("checkbox").check()
    press(page, "Send to the seller")
    look(page, "sent", "Your interest is on its way")
    assert call(anonymous, "intent_get_interest", **by_code)["status"] == "sent_to_seller"

    receipt = mailpit.take(BUYER, "Your interest was sent")
    read(page, "receipt", receipt)
    page.goto(link_in(receipt, "withdraw"))
    look(page, "withdraw", "Withdraw your interest?")
    asked = mailpit.take(SELLER, f"Someone is interested in your offer: {TITLE}")
    assert BUYER not in json.dumps(asked) and not mailpit.unread(BUYER)
    page.goto(link_in(asked, "seller"))
    expect(page.get_by_role("link", name=TITLE)).to_be_visible()
    look(page, "seller-open")
    assert asked["Headers"]["List-Unsubscribe"] == [f"<{link_in(asked, 'seller')}>"]
    answer = read(page, "interest", asked).get_by_role("link", name="Accept or decline")
    page.goto(answer.get_attribute("href"))
    look(page, "answer", "Someone is interested in your offer")
    assert page.locator("dl").inner_text() == promised
    page.get_by_role("checkbox").check()
    press(page, "Accept")
    look(page, "accepted", "You accepted")

    for to, contact, subject in [(BUYER, SELLER, "seller said yes"), (SELLER, BUYER, "address")]:
        mail = mailpit.take(to, subject)
        assert contact in mail["Text"] and mail["ReplyTo"][0]["Address"] == contact
        read(page, f"contact-for-{to.partition('@')[0]}", mail)
    assert call(anonymous, "intent_withdraw_interest", **by_code)["status"] == "contact_shared"

    for name, url, heading in [
        ("used", interest["confirmUrl"], "You both said yes"),
        ("unknown", interest["confirmUrl"][:-1], "This link does not work"),
        ("cut", f"{server.url}/interest/conf", "This link does not work"),
        ("home", server.url, "Find offers with your AI assistant"),
        ("privacy", f"{server.url}/privacy", "Privacy"),
        ("terms", f"{server.url}/terms", "Terms"),
        ("report", link_in(asked, "report"), "Report this message"),
    ]:
        page.goto(url)
        look(page, name, heading)
    page.get_by_label("It looks like fraud").check()
    press(page, "Send the report")
    look(page, "reported", "Thank you for your report")
    assert json.loads(site.cli("interests", "reports", "--json"))[0]["message"] == MESSAGE
    page.goto(link_in(asked, "seller"))
    look(page, "opt-out", "You will hear from interested buyers")
    press(page, "Stop receiving interests")
    look(page, "opted-out", "You will get no more interests")
    assert "opted_out" in site.cli("seller", "list")

    assert readable_secrets(site) == []
    exported = json.loads(site.cli("privacy", "export", BUYER))
    assert exported["interests_sent"][0]["message"] == MESSAGE
    page.goto(link_in(receipt, "withdraw"))
    look(page, "erase", "You both said yes")
    page.get_by_role("checkbox").check()
    press(page, "Delete my data")
    look(page, "erased", "Your data is deleted")
    assert call(anonymous, "intent_get_interest", **by_code)["found"] is False
    assert len(json.loads(site.cli("interests", "reports", "--json"))) == 1

    page.get_by_role("link", name="Your data").click()
    look(page, "data", "See or delete your data")
    page.get_by_label("Your email address").fill(SELLER)
    press(page, "Send me a code")
    page.get_by_label("Code").fill(code_in(mailpit.take(SELLER, "Your code")))
    press(page, "Continue")
    look(page, "data-proved")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download a copy").click()
    assert json.loads(download.value.path().read_text())["sellers"][0]["id"] == "s-1"
    assert site.cli("privacy", "erase", SELLER).startswith("Erased. Interests: 0. Sellers: 1.")


def test_people_are_told_when_the_mail_server_refuses(install, mailpit, page):
    mailpit.start("--smtp-allowed-recipients", "com$")
    site = install(smtp_url=f"smtp://127.0.0.1:{mailpit.port}")
    stock(site, "--verified")
    server = site.serve()
    agent, offer = server.client(), f"{server.url}/offers/cars/car-1"
    page.goto(call(agent, "intent_express_interest", offerUrl=offer)["confirmUrl"])
    page.get_by_label("Your email address").fill("buyer@example.con")
    with page.expect_navigation():
        page.get_by_role("button", name="Send me a code").dblclick()
    wait_for("the refusal", lambda: page.reload() and page.get_by_role("alert").count())
    look(page, "code-refused")

    press(page, "Use another address")
    page.get_by_label("Your email address").fill(BUYER)
    press(page, "Send me a code")
    page.get_by_label("Code").fill(code_in(mailpit.take(BUYER, "Your code")))
    press(page, "Continue")
    page.get_by_role("checkbox").check()
    page.get_by_role("button", name="Send to the seller").dblclick()
    ended = mailpit.take(BUYER, "Your interest has ended")
    assert "could not deliver" in ended["Text"]
    read(page, "ended", ended)
    page.reload()
    look(page, "unreachable", "We could not reach the seller")
    assert call(agent, "intent_express_interest", offerUrl=offer)["status"] == "not_available"
    assert "undeliverable" in site.cli("seller", "list")


def test_an_interest_is_withdrawn_or_declined(install, mailpit, page):
    mailpit.start()
    site = install(smtp_url=f"smtp://127.0.0.1:{mailpit.port}")
    stock(site, "--verified")
    server = site.serve()
    agent, offer = server.client(), f"{server.url}/offers/cars/car-1"
    for button, buyer_reads, seller_reads in [
        ("Withdraw", "Your interest is withdrawn", "The buyer withdrew their interest"),
        ("Decline", "The seller declined", "You declined"),
    ]:
        confirm(
            agent, call(agent, "intent_express_interest", offerUrl=offer)["confirmUrl"], mailpit
        )
        buyers = link_in(mailpit.take(BUYER, "Your interest was sent"), "withdraw")
        sellers = link_in(mailpit.take(SELLER, "Someone is interested"), "answer")
        page.goto(buyers if button == "Withdraw" else sellers)
        press(page, button)
        for party, url, heading in [
            ("buyer", buyers, buyer_reads),
            ("seller", sellers, seller_reads),
        ]:
            page.goto(url)
            look(page, f"{button.lower()}-{party}", heading)


def test_mail_waits_while_its_sender_is_refused(install, mailpit):
    mailpit.start("--enable-chaos")
    mailpit.refuse_senders(True)
    site = install(smtp_url=f"smtp://127.0.0.1:{mailpit.port}")
    stock(site)
    assert "the sender was not accepted" in site.run("iwant", "doctor").stdout
    site.serve()
    status = ("interests", "status", "--json")
    [delayed] = wait_for("the refusal", lambda: json.loads(site.cli(*status))["delayed_mail"])
    assert "550" in delayed["reason"]
    mailpit.refuse_senders(False)
    mailpit.take(SELLER, "Hear from buyers")


def test_an_undeclared_proxy_is_pointed_out(install):
    site = install(public_url="https://shop.example")
    server = site.serve()
    server.client().get("/terms", headers={"X-Forwarded-For": "203.0.113.5"})
    assert "--behind-proxy" in server.output()
    assert "--behind-proxy" in site.run("iwant", "doctor").stdout


@pytest.mark.parametrize(
    ("address", "option"),
    [("smtp://{}?tls=required", "--smtp-require-starttls"), ("smtps://{}", "--smtp-require-tls")],
)
def test_mail_is_retried_under_tls_and_a_refusal_is_shown(
    install, mailpit, tmp_path, address, option
):
    certificate, key = make_certificate(tmp_path)
    (tmp_path / "users").write_text("shop:p@ss\n")
    smtp_url = address.format(f"shop:p%40ss@localhost:{mailpit.port}")
    site = install(smtp_url=smtp_url, outbound_ca=str(certificate))
    stock(site)
    server = site.serve()
    wait_for("a failed attempt", lambda: "will be retried" in server.output())
    tls = ["--smtp-tls-cert", certificate, "--smtp-tls-key", key, option]
    mailpit.start(*tls, "--smtp-auth-file", tmp_path / "users", "--smtp-allowed-recipients", "org$")
    assert mailpit.take(SELLER, "Hear from buyers")["Username"] == "shop"

    site.cli("seller", "add", "s-2", "--email", "nobody@example.net")
    status = ("interests", "status", "--json")
    [failed] = wait_for("the refusal", lambda: json.loads(site.cli(*status))["failed_mail"])
    assert (failed["seller"], failed["attempts"]) == ("s-2", 1) and "550" in failed["reason"]
    assert "p%40ss" not in server.output() and "nobody@" not in server.output()


def test_a_title_stays_text_in_mail_headers(install, mailpit):
    mailpit.start()
    site = install(smtp_url=f"smtp://127.0.0.1:{mailpit.port}")
    stock(site, "--verified", title="Saw =?utf-8?q?a=0D=0Ab?= <i>ž</i>\r\nBcc: c@other.test")
    server = site.serve()
    agent = server.client()
    interest = call(agent, "intent_express_interest", offerUrl=f"{server.url}/offers/cars/car-1")
    confirm(agent, interest["confirmUrl"], mailpit)
    asked = mailpit.take(SELLER, "Someone is interested")
    assert asked["Subject"].endswith("?utf-8?q?a=0D=0Ab?= <i>ž</i> Bcc: c@other.test")
    assert not asked["Bcc"]

    one_click = {"List-Unsubscribe": (None, "One-Click")}
    agent.post(asked["Headers"]["List-Unsubscribe"][0].strip("<>"), files=one_click)
    assert "opted_out" in site.cli("seller", "list")


def test_the_demo_shows_how_to_walk_the_flow(site):
    server = site.serve("--demo")
    route, body = re.findall(r"curl (\S+/interests) -d '(.+)'", server.output())[0]
    folder = Path(re.findall(r"as a file in (.+):", server.output())[0])
    client = server.client()
    client.post(client.post(route, content=body).json()["confirmUrl"], data={"email": BUYER})
    [mail] = wait_for("the code", lambda: list(folder.glob("*.eml")))
    assert f"To: {BUYER}" in mail.read_text() and "mail is written as .eml" in server.output()


def forwarder_for(install, holder, **settings):
    site = install(**settings)
    entries = "\n".join(f"{name} = {json.dumps(value)}" for name, value in holder.items())
    (site.folder / "iwant.toml").write_text(f"[[interests.holders]]\n{entries}\n")
    return site, site.serve().client()


def test_a_forwarder_and_a_holder_complete_the_flow(install, mailpit, tmp_path):
    mailpit.start()
    (certificate, key), port = make_certificate(tmp_path), free_port()
    host = f"localhost:{port}"
    holder = install(
        listen=f"127.0.0.1:{port}",
        public_url=f"https://{host}",
        tls_cert=str(certificate),
        tls_key=str(key),
        smtp_url=f"smtp://127.0.0.1:{mailpit.port}",
    )
    stock(holder, "--verified")
    process = holder.start("iwant-server")
    wait_for("the holder", lambda: "listening on" in process.output())
    trust = ssl.create_default_context(cafile=certificate)
    browser = httpx.Client(base_url=f"https://{host}", verify=trust, trust_env=False, timeout=30)
    offer = {"offerUrl": f"https://{host}/offers/cars/car-1", "message": MESSAGE}
    settings = {"outbound_ca": str(certificate), "log": "trace"}

    _, unasked = forwarder_for(install, {"host": host}, **settings)
    assert call(unasked, "intent_express_interest", **offer)["status"] == "not_available"
    assert json.loads(holder.cli("interests", "status", "--json"))["interests"] == {}

    forwarder, agent = forwarder_for(install, {"host": host, "request": "by letter"}, **settings)
    interest = call(agent, "intent_express_interest", **offer)
    by_code = {"interestCode": interest["interestCode"]}
    assert call(browser, "intent_get_interest", **by_code)["found"] is False
    confirm(browser, interest["confirmUrl"], mailpit)
    assert "respondBy" in call(agent, "intent_get_interest", **by_code)
    asked = mailpit.take(SELLER, "Someone is interested")
    assert "Saturday" in asked["Text"]
    browser.post(link_in(asked, "answer"), data={"action": "accept", "agree": "yes"})
    assert SELLER in mailpit.take(BUYER, "seller said yes")["Text"]
    assert call(agent, "intent_get_interest", **by_code)["status"] == "contact_shared"

    agent.headers["x-isto-test"] = "1"
    test = call(agent, "intent_express_interest", **offer)
    assert "This is a test" in browser.get(test["confirmUrl"]).text
    withdrawn = call(agent, "intent_withdraw_interest", interestCode=test["interestCode"])
    assert withdrawn["status"] == "withdrawn"
    assert readable_secrets(forwarder) == []
    assert json.loads(forwarder.cli("interests", "status", "--json"))["interests"] == {}


class StandInHolder(BaseHTTPRequestHandler):
    """Answers with whatever its server's `profiles` and `result` are."""

    def do_GET(self):
        self.answer({"profiles": self.server.profiles})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append(request.get("params", {}).get("arguments"))
        result = {"content": [], "structuredContent": self.server.result}
        self.answer({"jsonrpc": "2.0", "id": request.get("id"), "result": result})

    def answer(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


def test_a_forwarder_checks_the_holder_and_its_reply(install):
    with ThreadingHTTPServer(("127.0.0.1", 0), StandInHolder) as holder:
        threading.Thread(target=holder.serve_forever, daemon=True).start()
        holder.profiles, holder.calls = ["search"], []
        mcp_url = f"http://127.0.0.1:{holder.server_port}/mcp"
        listed = {"host": "holder.example", "mcp_url": mcp_url, "request": "by letter"}
        forwarder, agent = forwarder_for(install, listed)
        offer = {"offerUrl": "https://holder.example/1", "message": " Hi ", "writtenBy": "person"}

        assert call(agent, "intent_express_interest", **offer)["status"] == "not_available"
        holder.profiles = ["offer"]
        assert call(agent, "intent_express_interest", offerUrl="https://other.example/1")["isError"]
        assert holder.calls == []

        for confirm_url, is_taken in [
            ("http://holder.example/c", False),
            ("https://holder.example.other.example/c", False),
            ("https://holder.example@other.example/c", False),
            ("https://holder.example/c", True),
        ]:
            holder.result = {
                "specVersion": "0.4",
                "type": "interest",
                "status": "awaiting_buyer_confirmation",
                "interestCode": "the-holders-code",
                "confirmUrl": confirm_url,
                "x_iwant_note": SELLER,
            }
            reply = call(agent, "intent_express_interest", **offer)
            assert reply.get("confirmUrl") == (confirm_url if is_taken else None)
            assert holder.calls[-1] == offer
        call(agent, "intent_get_interest", interestCode=reply["interestCode"])
        assert holder.calls[-1] == {"interestCode": "the-holders-code"}
        stored = b"".join(path.read_bytes() for path in forwarder.data_dir.glob("iwant.db*"))
        assert b"the-holders-code" not in stored + json.dumps(reply).encode()
        holder.shutdown()
