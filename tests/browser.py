"""Chromium, for the tests of the pages. `conftest.py` offers it as the fixtures `tab` and `sized_tab`."""

import os
import shutil
from contextlib import contextmanager

import pytest

SIZES = {"laptop": {"width": 1366, "height": 850}, "phone": {"width": 390, "height": 800}}
_COMMANDS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]  # the cheapest first
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, _COMMANDS)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@contextmanager
def opened(browser, size, **options):
    """A tab with storage of its own. It fails on a script's error, a dialog or a breach of the page's CSP."""
    options = {"viewport": SIZES[size], "has_touch": size == "phone", "reduced_motion": "reduce"} | options
    with browser.new_context(**options) as context:
        context.set_default_timeout(60_000)
        tab, complaints = context.new_page(), []
        tab.on("pageerror", complaints.append)
        tab.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        tab.on("console", lambda message: "Failed to load" in message.text or complaints.append(message.text))
        yield tab
    assert complaints == [], complaints


def assert_accessible(tab):
    """axe finds nothing serious in what is shown, and the page does not scroll sideways."""
    from axe_playwright_python.sync_playwright import Axe

    # Its preloading fetches the stylesheets, which a strict CSP forbids.
    found = Axe().run(tab, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    serious = [one for one in found if one["impact"] in ("serious", "critical")]
    faults = [(one["id"], node["html"], node["failureSummary"]) for one in serious for node in one["nodes"]]
    assert not faults, faults
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), "it is too wide"
