"""Chromium, used as impatiently as people use it.

With IWANT_TEST_SCREENSHOTS set to a folder, every page that is looked at is saved there.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from playwright.sync_api import Locator, Page, Route, expect, sync_playwright

from mailpit import Mail

# The last is the one at which buttons are pressed.
WIDTHS = {"desktop": 1280, "phone": 360}

# What lies beyond the screen, or is cut off by a box that scrolls. A row of pictures may scroll.
OUT_OF_SIGHT = """[document.documentElement, ...document.querySelectorAll('main *')]
    .filter(it => it.clientWidth && it.scrollWidth > it.clientWidth + 1)
    .filter(it => !it.matches('input, textarea, .pictures, svg, svg *'))
    .map(it => it.outerHTML.slice(0, 200))"""
UNLABELLED = """[...document.querySelectorAll('input:not([type=hidden], [hidden]), textarea')]
    .filter(field => !field.labels.length).length"""

expect.set_options(timeout=30_000)


@contextmanager
def open_tab(has_scripts: bool) -> Iterator[Page]:
    """It reaches loopback only, and nothing in it may raise an alert or break a page's policy."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        context = browser.new_context(java_script_enabled=has_scripts)
        context.route(re.compile(r"^(?!http://127\.0\.0\.1:)"), lambda route: route.abort())
        tab = context.new_page()
        complaints: list[str] = []
        tab.set_viewport_size({"width": WIDTHS["phone"], "height": 640})
        tab.on("console", lambda message: complaints.append(message.text))
        tab.on("dialog", lambda ask: complaints.extend([ask.message] * (ask.type != "confirm")))
        tab.on("dialog", lambda ask: ask.accept())
        yield tab
        assert [text for text in complaints if "status of 4" not in text] == []


def look(tab: Page, name: str, heading: str | None = None) -> None:
    """Checks that all of a page is in sight at both widths, and that its fields have labels."""
    if heading:
        expect(tab.get_by_role("heading", level=1)).to_have_text(heading)
    tab.wait_for_load_state()
    assert tab.evaluate(UNLABELLED) == 0
    for device, width in WIDTHS.items():
        tab.set_viewport_size({"width": width, "height": 640})
        if folder := os.environ.get("IWANT_TEST_SCREENSHOTS"):
            tab.screenshot(path=Path(folder) / f"{device}-{name}.png", full_page=True)
        assert tab.evaluate(OUT_OF_SIGHT) == []


def read(page: Page, name: str, mail: Mail) -> Page:
    """Shows a mail in a tab of its own."""
    tab = page.context.new_page()
    tab.set_content(mail["HTML"])
    look(tab, f"mail-{name}")
    return tab


def press(within: Page | Locator, name: str) -> None:
    """Presses a button twice, reloads, and goes back and forward. The page must stay the same.

    Whether two real clicks both reach the server is a race. So the first is sent from here, and its
    reply is dropped as the browser would drop it.
    """
    tab = within if isinstance(within, Page) else within.page

    def send_twice(route: Route) -> None:
        request = route.request
        if request.method == "POST":
            headers, body = request.all_headers(), request.post_data_buffer
            httpx.post(request.url, headers=headers, content=body, trust_env=False, timeout=30)
        route.continue_()

    tab.route("http://127.0.0.1:*/**", send_twice, times=1)
    with tab.expect_navigation() as navigation:
        within.get_by_role("button", name=name).click()
    assert navigation.value and navigation.value.request.method == "GET"

    def seen() -> list[str]:
        return tab.locator("h1, [role=alert], [role=status], #secret").all_inner_texts()

    first = seen()
    tab.reload()
    assert seen() == first
    tab.go_back()
    expect(tab.locator("main h1")).to_be_visible()
    tab.go_forward()
    assert seen() == first
