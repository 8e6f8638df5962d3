"""Takes the pictures of the pages in docs/pictures. Run it as `python -m scripts.take_screenshots`."""

from tests.browser import chromium, opened
from tests.server.case_page import CasePage
from tests.server.harness import ROOT, Server


def save(page, name):
    assert page.state
    page.tab.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
    page.tab.mouse.move(0, 0)
    page.tab.screenshot(path=ROOT / f"docs/pictures/{name}.png")


def review_page(browser):
    with opened(browser, "laptop", viewport={"width": 1240, "height": 720}) as tab:
        tab.goto((ROOT / "translations/expenses/expenses.review.html").as_uri() + "#rules")
        tab.click("#rule-4 [aria-pressed]")
        tab.evaluate("document.activeElement.blur(); document.getElementById('rule-4').scrollIntoView()")
        tab.hover("#rule-5 .says")
        tab.screenshot(path=ROOT / "docs/pictures/review.png")


def main():
    with Server("rules/travel.lp", "rules/bike.lp", "--workers", "1") as server, chromium() as browser:
        review_page(browser)
        with opened(browser, "laptop", viewport={"width": 1120, "height": 800}) as tab:
            page = CasePage(tab, server.url)
            page.start("travel", "invalid.json")
            save(page, "case")
        with opened(browser, "laptop", viewport={"width": 1120, "height": 1060}, color_scheme="dark") as tab:
            page = CasePage(tab, server.url)
            page.start("bike", "facts.json")
            page.choose("choice-frame", "frame = steel")
            tab.wait_for_selector("[value='extras(motor)']:disabled")
            tab.click("text=Find the best")
            save(page, "choices")


if __name__ == "__main__":
    main()
