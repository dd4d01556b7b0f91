"""Gives a running installation every kind of record, the way its users would."""

import json
from typing import Any

from buyer import confirm
from installation import Installation, Server, wait_for
from mailpit import Mail, Mailpit, link_in

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>"
SELLER = "seller@example.org"
PRIVATE_MESSAGE = "Could I see it on Saturday?"
REPORTED_MESSAGE = "Your drill is <b>junk</b>"
UNMET = {
    "kayak": (9, 45_000),
    "espresso machine": (7, 30_000),
    "banjo": (5, 20_000),
    "harp": (4, 1),
}


class History:
    """Mail to example.net bounces, if mailpit was started with `MAILPIT_OPTIONS`."""

    MAILPIT_OPTIONS = ("--smtp-allowed-recipients", "(org|com)$")

    def __init__(self, site: Installation, server: Server, mailpit: Mailpit, hook: str) -> None:
        self.site, self.server, self.mailpit = site, server, mailpit
        self.key = site.cli("key", "create", "assistant")
        self.agent = server.client(self.key)
        self.stock()
        self.want = self.ask_for_things()
        self.watch = self.post("watches", title="cordless drill", webhook_url=hook)
        self.post("watches", title=f"drill {MARKUP}")
        wait_for("both first checks", lambda: self.agent.get("/v1/events").json()["events"][1:])
        self.open_interest = self.express_interest("ann@example.com", PRIVATE_MESSAGE)
        report = link_in(self.express_interest("bob@example.com", REPORTED_MESSAGE), "report")
        form = {"action": "report", "reason": "abusive", "note": MARKUP}
        server.client().post(report, data=form, follow_redirects=True).raise_for_status()
        site.cli("seller", "add", "bouncing", "--email", "seller@example.net")

    def post(self, path: str, user: int | None = None, **arguments: Any) -> Any:
        headers = {} if user is None else {"X-IWant-User": str(user)}
        reply = self.agent.post(f"/v1/{path}", json=arguments, headers=headers)
        return reply.raise_for_status().json()

    def stock(self) -> None:
        drill = {"title": "Cordless drill", "price_currency": "USD", "seller": "s-1"}
        picture = f"{self.server.url}/console/logo.svg"
        listings = [
            drill | {"source_id": "1", "price_cents": 9000, "images": [picture]},
            drill | {"source_id": "2", "price_cents": 14000},
            drill | {"source_id": "3", "price_cents": 9500, "title": f"{MARKUP} cordless drill"},
            drill | {"source_id": "4"},
        ]
        feed = self.site.folder / "shop.jsonl"
        feed.write_text("\n".join(map(json.dumps, listings)))
        self.site.cli("supply", "import", feed, "--source", "shop")
        self.site.cli("seller", "add", "s-1", "--email", SELLER, "--verified")
        wait_for("the index", lambda: self.post("search", title="drill")["matches"])

    def ask_for_things(self) -> Any:
        for title, (wants, budget) in UNMET.items():
            for number in range(wants):
                self.post(
                    "wants", number, title=title.ljust(5, "s"), price_cents=budget + 1000 * number
                )
            self.post("search", 0, title=title)
        for number in range(6):
            self.post("wants", number, title="cordless drill", price_cents=1000)
            origin = {"agent_id": f"={MARKUP}"}
            met = self.post(
                "wants",
                title="cordless drill",
                price_cents=9900,
                origin=origin,
                client_token=str(number),
            )
            match = {"want_id": met["want"]["id"], "match_id": met["matches"]["matches"][0]["id"]}
            for event in ["viewed", "clicked", "purchased"][: number % 4]:
                self.post("outcomes", **match, event=event, value_cents=9000)
        return met["want"]

    def express_interest(self, buyer: str, message: str) -> Mail:
        """Returns the mail that asks the seller."""
        offer = self.post("search", title="cordless drill")["matches"][0]["x_iwant_offer_url"]
        url = self.post("interests", offerUrl=offer, message=message)["confirmUrl"]
        confirm(self.server.client(), url, self.mailpit, buyer)
        return self.mailpit.take(SELLER, "Someone is interested")
