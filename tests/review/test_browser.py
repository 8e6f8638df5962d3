"""The owner fills in the page in a real browser, and what it saves goes to `amend`."""

import shutil

import pytest

from asp_policy import Policy, amend, review
from tests.review.conftest import FACTS

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def tab():
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if chromium is None:
        pytest.skip("there is no chromium on the PATH")
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser.new_page()
        browser.close()


def test_answering_and_signing(folder, tab):
    page, saved, complaints, requests = folder.path / "page.html", folder.path / "saved.json", [], []
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", complaints.append)
    tab.on("request", lambda request: requests.append(request.url))

    def show():
        review(Policy.load(folder.policy), page)
        tab.goto(page.as_uri())

    def save():
        with tab.expect_download() as download:
            tab.click("#save")
        download.value.save_as(saved)
        return amend(folder.policy, saved)

    show()
    assert "Be nice to <img src=x>" in tab.inner_text("#uncovered")
    tab.check("#signing")
    tab.fill("#signer", "owner_1")
    tab.click("#save")
    assert "Still open: 3" in tab.inner_text("#message")
    tab.uncheck("#signing")
    tab.check("[data-question=six] [value=yes]")
    tab.fill("[data-question=reason] textarea", 'A client\'s "yes".')
    tab.check("[data-question=world] [value=accept]")
    assert save()
    assert Policy.load(folder.policy).verdict("approved", FACTS) == "valid"

    show()
    tab.check("#signing")
    tab.fill("#signer", "owner_1")
    assert save().signed_by == "owner_1"
    assert Policy.load(folder.policy, require_signoff=True)
    assert complaints == []  # which is where a breach of the page's own security policy shows
    assert set(requests) == {page.as_uri()}
