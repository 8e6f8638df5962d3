"""The owner works through the page in a real browser, and what it hands in goes to `amend`."""

import json
import shutil
from functools import cache
from pathlib import Path

import pytest

from asp_policy import Policy, PolicyError, amend, review, sign_off, translate
from tests.browser import assert_accessible, opened
from tests.review.conftest import FACTS
from tests.translate.scripts import replies

ROOT = Path(__file__).parents[2]
EVIL = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """Copies a policy of `rules` with its cases, and writes its page. Returns both paths."""

    @cache
    def copy(name):
        folder = tmp_path_factory.mktemp(name)
        for file in (ROOT / "rules").glob(f"{name}.*"):
            shutil.copy(file, folder)
        review(Policy.load(folder / f"{name}.lp"), folder / "page.html")
        return folder / f"{name}.lp", (folder / "page.html").as_uri()

    return copy


def show(tab, policy):
    review(Policy.load(policy), page := policy.with_name("page.html"))
    tab.goto("about:blank")
    tab.goto(page.as_uri())


def visit(tab, section):
    if tab.is_visible("#menu"):
        tab.click("#menu")
    tab.click(f"#outline [href='#{section}']")
    tab.wait_for_selector(f"#{section}")


def answer(tab, question, choice):
    tab.check(f"[data-question={question}] [value={choice}]")


def object_to(tab, selector, reason):
    tab.click(selector)
    tab.fill("#reason", reason)
    tab.click("#object")


def sign(tab):
    visit(tab, "sign")
    tab.check("#signing")
    tab.fill("#signer", "owner_1")


def download(tab, path):
    visit(tab, "sign")
    with tab.expect_download() as started:
        tab.click("#save")
    started.value.save_as(path)
    return path


def apply(tab):
    with tab.expect_event("load"):
        tab.click("#save")
    return tab.text_content("#message")


def test_answering_and_signing_by_mail(folder, sized_tab):
    tab, saved, requests = sized_tab, folder.path / "saved.json", []
    tab.on("request", lambda request: requests.append(request.url))
    show(tab, folder.policy)
    sign(tab)
    tab.click("#save")
    assert "Still open: 3" in tab.inner_text("#message")
    tab.click("#next")
    answer(tab, "six", "yes")
    tab.fill("[data-question=reason] textarea", "A client's word.")
    tab.reload()
    assert tab.inner_text("#progress").startswith("2 of 3")
    tab.click("#next")
    assert tab.get_attribute(":target", "data-question") == "world"
    answer(tab, "world", "accept")
    assert_accessible(tab)
    assert amend(folder.policy, download(tab, saved)).signed_by is None
    assert Policy.load(folder.policy).verdict("approved", FACTS) == "valid"

    show(tab, folder.policy)
    assert "Changed Six months" in tab.inner_text("#revised") and "Closed" not in tab.inner_text("#revised")
    assert tab.is_visible("#changes")
    tab.click("#next")
    assert "Changed since you answered" in tab.inner_text("[data-question=world]")
    answer(tab, "world", "accept")
    sign(tab)
    assert amend(folder.policy, download(tab, saved)).signed_by == "owner_1"
    assert Policy.load(folder.policy, require_signoff=True)
    assert set(requests) == {(folder.path / "page.html").as_uri()}


def test_the_whole_loop_when_served(folder, serve, sized_tab):
    tab = sized_tab
    tab.goto(serve(folder.policy).url)
    visit(tab, "try")
    tab.fill("[name=cost]", "100.10")
    tab.wait_for_selector("[data-output=approved] li:has-text('cross a border')")
    tab.check("[name=abroad][value=false]")
    tab.click("[data-output=advance]:has-text('50.05') summary")
    tab.wait_for_selector(".worksheet")
    assert_accessible(tab)
    object_to(tab, "text=Object to this result", EVIL)
    tab.fill("[name=months]", "many")
    assert "months" in tab.inner_text("#result .bad").lower()
    visit(tab, "questions")
    answer(tab, "six", "yes")
    tab.fill("[data-question=reason] textarea", "Any.")
    visit(tab, "sign")
    assert "They changed the policy" in apply(tab) and tab.is_visible("#revised")

    visit(tab, "questions")
    assert "cost: EUR\xa0100.10; abroad: No" in tab.text_content("[data-kind=objection]").replace(
        " 100", "\xa0100"
    )
    assert tab.input_value("[data-kind=objection] [data-note]") == EVIL
    answer(tab, "world", "accept")
    sign(tab)
    tab.click("#save")
    assert "cannot sign while an objection stands" in tab.inner_text("#message")
    tab.click("#summary a")
    tab.check("[data-kind=objection] [value=accept]")
    sign(tab)
    assert apply(tab) == "Signed off by owner_1."
    assert Policy.load(folder.policy, require_signoff=True).verdict("approved", FACTS) == "valid"


def test_objections_to_a_rule_cells_and_a_case_reach_the_sign_off(example, browser, tab, tmp_path):
    original, page = example("baggage")
    policy = Path(shutil.copytree(original.parent, tmp_path / "copy")) / original.name
    tab.goto(f"{page}#rules")
    object_to(tab, "[data-rule=card] [data-objects]", "Two.")
    object_to(tab, "[data-rule=first_place] td:has-text('45.00')", EVIL)
    assert tab.inner_text("td.disputed") == "45.00"
    tab.click("[data-rule=hold] [aria-pressed]")
    visit(tab, "background")
    tab.press("#table-2 [data-objects]", "Enter")
    tab.select_option("#subject", index=3)
    assert_accessible(tab)
    tab.fill("#reason", "It is 24.")
    tab.click("#object")
    visit(tab, "cases")
    object_to(tab, "#case-1 [data-objects]", "Too dear.")
    tab.reload()
    assert "1 of 36" in tab.inner_text("#outline")
    saved = download(tab, tmp_path / "saved.json")

    with opened(browser, "phone") as other:
        other.goto(f"{page}#sign")
        other.set_input_files("#saved", original)
        other.wait_for_selector("#message:has-text('not a file of answers')")
        other.set_input_files("#saved", saved)
        other.wait_for_selector("#summary:has-text('4 objections')")
        again = json.loads(download(other, tmp_path / "again.json").read_text())
    assert again | {"saved": 0} == json.loads(saved.read_text()) | {"saved": 0}
    assert [(one["what"], one["rules"]) for one in again["disputes"][:2]] == [
        (
            "“Then place 1 in the hold costs $45.00” (If the trip is priced for the zone near south)"
            " in the rule first_place",
            ["first_place"],
        ),
        ("“inches 22” (kind carry on, sides 1) in the table cabin box", ["cabin_size"]),
    ]
    assert len(amend(policy, saved).unresolved) == 4
    with pytest.raises(PolicyError, match="on rule `cabin_size`, is answered `reject`"):
        sign_off(policy, by="owner_1")
    show(tab, policy)
    assert tab.locator("[data-kind=objection]").count() == 4 and tab.locator(".objections li").count() == 0


def test_the_document_and_the_rules_light_each_other_up(tab):
    tab.goto((ROOT / "translations/expenses/expenses.review.html").as_uri() + "#rules")
    tab.hover("[data-rule=deadline]")
    assert "within 30 days" in tab.inner_text("#document .lit")
    tab.focus("#document a:has-text('Each receipt')")
    assert tab.locator(".rule.lit").count() == 3
    assert_accessible(tab)
    tab.click("#document a:has-text('Finance must pay')")
    assert "Finance must pay" in tab.inner_text("#uncovered :target")


def test_the_airline_policy_on_a_phone(example, browser):
    with opened(browser, "phone") as tab:
        tab.goto(example("airline")[1])
        for section in ("cases", "background", "rules"):
            visit(tab, section)
            assert tab.evaluate("document.documentElement.scrollHeight / innerHeight") < 8, section
        tab.fill("#search", "gift card")
        assert 1 < tab.locator(".item:visible").count() < 15 and tab.is_visible("[data-table=most]")
        assert_accessible(tab)
        tab.fill("#search", "submarine")
        assert "Nothing" in tab.inner_text("#found") and tab.locator(".item:visible").count() == 0
        tab.fill("#search", "")
        tab.click("#rule-12 > summary")
        assert "old cabin is basic economy" in tab.inner_text("#rule-12")


# Every part is laid out at once. A word that is broken has two boxes.
BROKEN_WORDS = """() => {
  document.querySelectorAll(".away").forEach((section) => section.classList.remove("away"));
  document.querySelectorAll("details.card").forEach((card) => (card.open = true));
  return [...document.querySelectorAll("td span")].flatMap(({ firstChild: text }) =>
    [...(text.data ?? "").matchAll(/\\w+/g)].filter((word) => {
      const range = new Range();
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      return range.getClientRects().length > 1;
    }).map(String));
}"""


@pytest.mark.parametrize(
    ("name", "section", "size", "scheme"),
    [
        ("travel", "names", "phone", "dark"),
        ("mortgage", "cases", "laptop", "dark"),
        ("tax", "background", "phone", "light"),
        ("baggage", "questions", "phone", "dark"),
        ("airline", "overview", "laptop", "light"),
        ("bike", "rules", "laptop", "dark"),
        ("rota", "graph", "laptop", "dark"),
    ],
)
def test_the_examples(example, browser, name, section, size, scheme):
    with opened(browser, size, color_scheme=scheme) as tab:
        tab.goto(example(name)[1])
        visit(tab, section)
        assert_accessible(tab)
        tab.set_viewport_size({"width": 360, "height": 800})
        assert tab.evaluate(BROKEN_WORDS) == []
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_successor_opens_on_what_changed_and_signing_puts_it_in_force(scripted, serve, tab, tmp_path):
    def translated(age):
        (document := tmp_path / "door.md").write_text(
            f"Members may enter. Guests may enter from the age of {age}."
        )
        script = {
            "entries": [
                {"name": "member", "role": "input", "type": "bool", "text": "Is the visitor a member?"},
                {"name": "age", "role": "input", "type": "int 0..", "text": "How old is the visitor?"},
                {"name": "admitted", "role": "output", "type": "bool", "text": "The visitor may enter."},
            ],
            "rules": [
                {"name": "members", "sentences": ["s1"], "code": "admitted :- member."},
                {"name": "guests", "sentences": ["s2"], "code": f"admitted :- age(A), A >= {age}."},
            ][age > 16 :],
            "usual": {"member": False},
            "cases": [
                {"name": "old", "sentences": ["s2"], "facts": {"age": 30}, "expect": {"admitted": True}}
            ],
        }
        return translate(
            document, tmp_path / "out", client=scripted(replies(script)).client(api="openai"), drafts=1
        )

    first = translated(16)
    amend(policy := first.files["policy"], {question["id"]: "accept" for question in first.questions})
    sign_off(policy, by="owner_0")
    tab.goto(serve(translated(18).files["policy"]).url)
    shown = " ".join(tab.inner_text("#changes [data-kind=change]").split())
    assert tab.is_visible("#changes") and (tab.inner_text("del"), tab.inner_text("ins")) == ("16.", "18.")
    assert "As signed If age is at least 16" in shown and "admitted was yes, and is now no" in shown
    assert_accessible(tab)
    tab.check("[data-kind=change] [value=accept]")
    tab.click("#next")
    tab.check(":target [value=accept]")
    sign(tab)
    assert apply(tab) == "Signed off by owner_1."
    assert (
        Policy.load(policy, require_signoff=True).verdict("admitted", {"member": False, "age": 17})
        == "invalid"
    )


def test_of_two_files_from_one_page_the_later_wins(folder, tab):
    folder.settle()
    show(tab, folder.policy)
    sign(tab)
    first = download(tab, folder.path / "first.json")
    assert "Saved" in tab.inner_text("#message")
    tab.uncheck("#signing")
    assert "not handed in" in tab.inner_text("#message")
    visit(tab, "questions")
    answer(tab, "world", "reject")
    assert not amend(folder.policy, download(tab, folder.path / "second.json"))
    assert amend(folder.policy, first).signed_by is None
    visit(tab, "questions")
    answer(tab, "world", "accept")
    assert amend(folder.policy, download(tab, folder.path / "third.json"))


def test_an_old_page_does_not_repeat_an_answer_that_was_changed_elsewhere(folder, tab):
    folder.settle()
    show(tab, folder.policy)
    amend(folder.policy, {"world": "reject"})
    sign(tab)
    result = amend(folder.policy, download(tab, folder.path / "saved.json"))
    assert "is answered `reject`" in str(result) and result.signed_by is None


def test_nothing_that_was_entered_is_lost(folder, serve, browser):
    url = serve(folder.policy).url
    with browser.new_context() as context:
        old, tab = context.new_page(), context.new_page()
        old.goto(url)
        folder.edit("trips.lp", "%@ rule six_months", "% a remark\n%@ rule six_months")
        tab.goto(url)
        visit(tab, "try")
        tab.fill("[data-fact=months] input", "7")
        visit(tab, "rules")
        tab.click("[data-rule=six_months] [data-objects]")
        tab.fill("#reason", "Make it nine.")
        tab.reload()
        assert tab.input_value("#reason") == "Make it nine."
        assert tab.input_value("[data-fact=months] input") == "7"
        tab.click("#object")
        old.wait_for_selector("#summary :text('Make it nine.')", state="attached")
        sign(old)
        folder.edit("trips.lp", "rule six_months", "rule renamed")
        tab.reload()
        assert not tab.is_visible("#objecting")
        assert "the rule six_months: Make it nine." in tab.text_content("#summary")
