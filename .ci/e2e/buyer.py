"""A buyer who needs no browser."""

import httpx

from mailpit import Mailpit, code_in

BUYER = "buyer@example.com"


def confirm(browser: httpx.Client, url: str, mailpit: Mailpit, buyer: str = BUYER) -> None:
    """Takes the three steps that send an interest to its seller."""

    def step(**fields: str) -> None:
        browser.post(url, data=fields, follow_redirects=True).raise_for_status()

    step(email=buyer)
    step(action="code", code=code_in(mailpit.take(buyer, "Your code")))
    step(action="send", agree="yes")
