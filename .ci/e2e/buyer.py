"""A buyer who needs no browser."""

import re

import httpx

from mailpit import Mailpit, code_in

BUYER = "buyer@example.com"


def confirm(browser: httpx.Client, url: str, mailpit: Mailpit) -> None:
    """Takes the three steps that send an interest to its seller."""

    def step(page: httpx.Response, **fields: str) -> httpx.Response:
        ticket = re.findall(r'name="ticket" value="([^"]+)"', page.text)[0]
        return browser.post(url, data={"ticket": ticket, **fields})

    page = browser.post(url, data={"email": BUYER})
    page = step(page, action="code", code=code_in(mailpit.take(BUYER, "Your code")))
    step(page, action="send", agree="yes").raise_for_status()
