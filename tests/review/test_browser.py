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
    assert "Changed since you answered" in tab.inner_text("[data-question=world]")
    tab.check("[data-question=world] [value=accept]")
    tab.check("#signing")
    tab.fill("#signer", "owner_1")
    assert save().signed_by == "owner_1"
    assert Policy.load(folder.policy, require_signoff=True)
    assert complaints == []  # which is where a breach of the page's own security policy shows
    assert set(requests) == {page.as_uri()}


def download(tab, path):
    with tab.expect_download() as started:
        tab.click("#save")
    started.value.save_as(path)
    return path


def test_any_change_takes_back_the_word_saved(folder, tab):
    review(Policy.load(folder.policy), page := folder.path / "page.html")
    tab.goto(page.as_uri())
    tab.click("#rule-1 .objection summary")
    for change in (
        lambda: tab.check("[data-question=world] [value=reject]"),
        lambda: tab.fill("[data-question=world] [data-note]", "Ask finance."),
        lambda: tab.fill("[data-question=reason] textarea", "Any."),
        lambda: tab.fill("[data-objection=cost]", "Too low."),
        lambda: tab.fill("#signer", "owner_1"),
        lambda: tab.check("#signing"),
    ):
        download(tab, folder.path / "saved.json")
        tab.click(".zoom input")
        assert "Saved" in tab.inner_text("#message")
        change()
        assert "saved" not in tab.inner_text("#message").lower()


def test_of_two_files_from_one_page_the_later_wins(folder, tab):
    folder.settle()
    review(Policy.load(folder.policy), page := folder.path / "page.html")
    tab.goto(page.as_uri())
    tab.check("#signing")
    tab.fill("#signer", "owner_1")
    first = download(tab, folder.path / "first.json")
    tab.uncheck("#signing")
    tab.check("[data-question=world] [value=reject]")
    assert not amend(folder.policy, download(tab, folder.path / "second.json"))
    assert amend(folder.policy, first).signed_by is None
    tab.check("[data-question=world] [value=accept]")
    assert amend(folder.policy, download(tab, folder.path / "third.json"))


def test_an_old_page_does_not_repeat_an_answer_that_was_changed_elsewhere(folder, tab):
    folder.settle()
    review(Policy.load(folder.policy), page := folder.path / "page.html")
    tab.goto(page.as_uri())
    amend(folder.policy, {"world": "reject"})
    tab.check("#signing")
    tab.fill("#signer", "owner_1")
    result = amend(folder.policy, download(tab, folder.path / "saved.json"))
    assert "is answered `reject`" in str(result) and result.signed_by is None
