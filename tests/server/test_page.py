"""The case page in Chromium. The flows run at a laptop's size in light, and at a phone's in dark."""

import json
from collections import Counter

import pytest
import yaml

from asp_policy import Policy
from asp_policy._model.fact_text import read_text
from asp_policy._model.model import Type
from tests.browser import SIZES, assert_accessible, opened
from tests.commands import run_command
from tests.server.case_page import CasePage
from tests.server.harness import ROOT, STRICTER, Server, publish

SAMPLES = ["travel", "mortgage", "tax", "baggage", "airline", "bike", "rota", "rollout"]
SHOP = """
%@ policy shop
%@ data stocked: table(sku: string, price: money(EUR)) "What is in stock." file "stocked.csv"
%@ input sku: string "Which article?"
%@ input due: optional date
%@ input vip: optional bool
%@ input tags: set(string)
%@ input notes: table(code: optional string)
%@ output allowed: bool
allowed :- sku(S), stocked(S, P), P <= 100, not due(_).
"""
once = pytest.mark.parametrize("page", ["laptop"], indirect=True)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    (folder / "shop.lp").write_text(SHOP)
    (folder / "stocked.csv").write_text("sku,price\n<b>007</b>,19.99\n008,250.00\n")
    paths = [*(f"rules/{name}.lp" for name in SAMPLES), "tests/server/kinds.lp", folder / "shop.lp"]
    with Server(*paths, "--workers", "1", "--no-compile") as server:
        yield server


@pytest.fixture(scope="module")
def tabs(browser):
    """One of each size for all the tests, since a new one costs a second."""
    with opened(browser, "laptop") as laptop, opened(browser, "phone", color_scheme="dark") as phone:
        yield {"laptop": laptop, "phone": phone}


@pytest.fixture(params=SIZES)
def page(request, tabs, served):
    return CasePage(tabs[request.param], served.url)


def passes(policy, cases):
    return run_command("test", ROOT / policy, "--cases", cases).returncode == 0


def test_travel_is_answered_explained_changed_and_passed_on(page, tmp_path):
    tab = page.tab
    assert page.start("travel") == "open" and "What does the trip cost, in euros?" in page.text("#needed")
    tab.click("#needed button")
    tab.keyboard.insert_text("2,500.00")
    page.choose("manager_approved", "false")
    page.choose("international", "false")
    assert page.text("#banner") == "No The trip is not approved."
    assert "A trip that costs more than EUR 1,000 needs" in page.text("#why")
    assert not any(word in page.text("main") for word in ("_", "claim", "world"))
    assert "EUR 1,000.00 instead of EUR 2,500.00" in page.text("#changes")
    assert_accessible(tab)
    tab.click("#changes li:has-text('signed off') button")
    assert page.state == "valid"
    tab.click("text=Undo")
    tab.reload()
    facts = {"cost_eur": "2,500.00", "international": False, "manager_approved": False}
    assert page.state == "invalid" and page.facts == facts

    tab.click("#share")
    link = tab.input_value("#line")
    tab.keyboard.press("Escape")
    saved = page.downloaded("#save", tmp_path)
    tab.click("#new")
    assert page.state == "open" and page.facts == {}
    page.open(saved)
    assert page.state == "invalid" and page.facts == facts
    tab.click("#new")
    tab.goto(link)
    tab.wait_for_selector("text=Opened the case in the link.")
    assert page.state == "invalid" and page.facts == facts
    assert link.partition("&case=")[0] == tab.url and "/#policy=" in tab.url


def test_the_guide_asks_only_what_can_change_the_answer(page):
    tab, asked = page.tab, []
    page.start("travel")
    tab.check("[value=guide]")
    tab.keyboard.insert_text("lots")
    tab.keyboard.press("Enter")
    assert page.state == "error" and page.text("#step") == "Question 1"
    page.fill("cost_eur", "2000")
    while tab.is_visible("#next"):
        asked.append(name := tab.get_attribute(".field:visible", "data-fact"))
        if name != "cost_eur":
            page.choose(name, "false")
        tab.keyboard.press("Enter")
        tab.wait_for_selector(f"#step:not(:text-is('Question {len(asked)}'))")
    assert asked == ["cost_eur", "manager_approved"] and page.state == "invalid"
    assert page.text("#ending") == "Nothing else could change the answer."
    tab.click("#back")
    page.choose("manager_approved", "true")
    tab.click("#next")
    tab.wait_for_selector("#step:text-is('Question 3')")


def test_a_mortgage_keeps_its_rows_and_becomes_a_test(page, tmp_path):
    tab = page.tab
    assert page.start("mortgage", "valid.json") == "valid"
    before = page.facts
    assert tab.get_attribute("[name=born_on]", "type") == "date"
    tab.click("text=Add a row")
    assert page.facts == before | {"debts": [*before["debts"], {}]}
    assert page.state == "open" and f"(debts, row {len(before['debts']) + 1})" in page.text("#needed")
    assert_accessible(tab)
    tab.click(f"[aria-label='Remove row {len(before['debts']) + 1} of Debts']")
    page.fill("born_on", "2015-01-01")
    assert page.state == "invalid" and "Too young" in page.text("#outcomes")
    cases = page.saved_as_test('a child: "no" #1', tmp_path)
    assert passes("rules/mortgage.lp", cases)
    assert yaml.safe_load(cases.read_text())["cases"][0]["name"] == 'a child: "no" #1'
    cases.write_text(cases.read_text().replace("2015-01-01", before["born_on"]))
    assert not passes("rules/mortgage.lp", cases)


@once
def test_keys_typed_ahead_in_the_guide_leave_the_last_answer_alone(page):
    tab, held = page.tab, []
    page.start("travel")
    tab.check("[value=guide]")
    tab.route("**/check", lambda route: held.append(route))
    tab.route("**/decide", lambda route: held.append(route))
    with tab.expect_request("**/check"):
        tab.keyboard.insert_text("2000")
        tab.keyboard.press("Enter")
        tab.keyboard.type("12")
    assert page.facts == {"cost_eur": "2000"}
    while not held:
        tab.wait_for_timeout(20)
    held.pop().continue_()
    tab.wait_for_selector("#step:text-is('Question 2')")  # without waiting for the other outcomes
    assert tab.evaluate("document.activeElement.name") == "manager_approved"
    tab.unroute_all(behavior="ignoreErrors")


@once
def test_a_slip_of_the_mouse_loses_nothing(page):
    tab = page.tab
    page.start("baggage", "valid.json")
    page.choose("status", "gold")
    before = page.facts
    tab.click("[aria-label='Remove row 2 of Bags']")
    assert page.facts["bags"] == before["bags"][::2]
    tab.click("text=Undo")
    assert page.facts == before
    tab.dblclick("[name='status:none']")
    assert page.facts == before
    tab.dblclick("#new")
    tab.click("text=Undo")
    assert page.facts == before
    tab.click("#new")
    page.open(ROOT / "rules/baggage.invalid.json")
    tab.click("#new")
    tab.focus("text=Undo")
    for _ in range(3):
        tab.keyboard.press("Enter")
    assert page.facts == before and tab.inner_text("#toast") == ""


@once
def test_a_slip_in_a_date_or_an_amount_is_shown_where_it_was_made(page):
    tab = page.tab
    page.start("mortgage", "valid.json")
    assert page.text("[data-fact=born_on] .echo") == "15 June 1990"
    page.fill("loan", "1700000")
    assert page.text("[data-fact=loan] .echo") == "1,700,000"
    page.fill("debts[2].monthly", "-3")
    assert page.text("[data-fact=debts] .problem").startswith("Monthly (debts, row 2): this must be an")
    page.fill("debts[2].monthly", "3")
    page.fill("applied_on", "0026-02-28")
    assert page.text("[data-fact=applied_on] .problem") == "Write the year in full."
    tab.press("[name=applied_on]", "Backspace")
    assert page.text("[data-fact=applied_on] .problem").startswith("This date is not complete")
    tab.reload()
    assert page.state == "invalid" and "applied_on" not in page.facts
    assert tab.get_attribute("[name=applied_on]", "type") == "date"
    assert "The last day of the term Not settled" in page.text("#outcomes")


@once
def test_no_option_stays_ruled_out_by_a_form_that_cannot_be_read(page):
    page.start("bike", "facts.json")
    page.tab.wait_for_selector("[value='frame = carbon']:disabled")
    page.tab.locator("#fields [type=text]").first.fill("lots")
    assert page.state == "error" and page.tab.locator("#choices :is(:disabled, .reasons li)").count() == 0


def test_a_tax_return_is_in_sections(page):
    tab = page.tab
    facts = json.loads((ROOT / "rules/tax.invalid.json").read_text())
    business = list(facts)[-8:-1]
    page.visit("tax")
    page.drop("return.json", json.dumps({name: facts[name] for name in facts if name not in business}))
    tab.click("#toast [aria-label=Dismiss]")
    assert tab.locator(".section").count() == 7 and tab.locator(".field:visible").count() == 9
    assert page.text(".section:has([name=receipts]) > summary") == "The business (Schedules C and SE) 0 of 7"
    assert page.text("[data-output=amount_owed] strong") == "USD 121.00"
    tab.click(".section:has([name=receipts]) > summary")
    tab.click("text=Set the blank amounts to 0 >> visible=true")
    assert {name: page.facts[name] for name in business} == dict.fromkeys(business, "0")


def test_a_baggage_fee_unfolds(page):
    page.start("baggage", "invalid.json")
    facts = json.loads((ROOT / "rules/baggage.invalid.json").read_text())
    fee = Policy.load(ROOT / "rules/baggage.lp").decide(facts).outputs["bag_fees"]["value"]
    assert page.text("[data-output=bag_fees] strong") == f"USD {fee}"
    page.unfold("summary:has([data-output=bag_fees])")
    assert "The passenger pays for each place" in page.text(".worksheet")
    page.unfold(".worksheet summary:text-is('Every bag can travel')")
    assert page.tab.locator(".way:visible").count() > 1
    assert_accessible(page.tab)
    page.tab.click("summary:has([data-output=bag_fees])")


def test_an_airline_case_keeps_the_policys_clock_and_is_printed(page):
    tab = page.tab
    assert page.start("airline", "invalid.json") == "invalid"
    assert tab.input_value("[name=now]") == "2030-03-10T12:00"
    assert "Does not apply For 24 hours after it is made" in page.text("#why")
    assert "A booking is cancelled only in its first 24 hours" in page.text("#outcomes")
    page.fill("now", "2030-03-02T12:01")
    assert page.state == "invalid"
    page.fill("now", "2030-03-02T12:00")
    assert page.state == "valid"
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    tab.emulate_media(media="print")
    printed = page.text("body")
    tab.emulate_media(media="screen")
    assert "Yes The agent may go ahead." in printed and "When was it booked? 1 March 2030" in printed
    assert "12:00 GMT-5" in printed and "sha256:" in printed and "Add a row" not in printed


def test_a_bike_is_configured(page, tmp_path):
    tab = page.tab
    assert page.start("bike", "facts.json") == "ok"
    page.choose("choice-frame", "frame = steel")
    tab.wait_for_selector("[value='extras(motor)']:disabled")
    tab.wait_for_selector("[value='frame = carbon']:disabled")
    assert tab.is_enabled("[value='frame = alloy']")
    assert "Carbon: ruled out. Carbon takes neither a rack" in page.text("#choices")
    assert "Rack: required. Touring calls for a rack" in page.text("#choices")
    page.choose("choice-gears", "gears = hub")
    tab.click("text=Find the best")
    assert page.state == "optimal" and page.text("#why") == "Cost Cheaper is better. 714.88"
    assert page.text("[data-output=price] strong") == "EUR 714.88"  # 320 + 59.90 + 210 + 39.99 + 45 + 39.99
    assert_accessible(tab)
    assert passes("rules/bike.lp", page.saved_as_test("a tourer", tmp_path))
    page.choose("riding", "trail")
    assert page.state == "infeasible" and "Trail bicycles have knobbly tyres" in page.text("#why")


def test_a_rota_is_a_table(page):
    page.visit("rota")
    page.open(ROOT / "rules/rota.facts.yaml")
    page.tab.click("text=Find the best")
    assert page.state == "optimal"
    heads, *days = page.rows("#outcomes")
    assert heads == ["Day", "Early", "Late", "Night"] and [day[0] for day in days] == list("1234567")
    assert all(len(set(day[1:])) == 3 for day in days) and "Nurse 1" not in days[0] + days[1]
    assert max(Counter(day[3] for day in days).values()) == 2


@once
def test_an_impossible_rota_shows_what_clashes(page):
    staff, cover = (
        [{"senior": True, "nights": True, "most_shifts": 5}],
        [{"shift": "early", "nurses": 1, "seniors": 0}],
    )
    facts = {
        "days": 2,
        "staff": staff,
        "cover": cover,
        "leave": [{"nurse": 1, "first": 2, "last": 2}],
        "wishes": [],
    }
    page.visit("rota")
    page.drop("rota.json", json.dumps(facts))
    page.tab.wait_for_selector("#banner[data-state=infeasible]")
    assert "Nobody works while on leave." in page.text("#why") and "senior nurses" not in page.text(
        "#why .items"
    )


@once
def test_a_rollout_is_planned(page, tmp_path):
    page.start("rollout", "facts.yaml")
    page.tab.click("text=Find the shortest plan")
    assert page.text("#headline") == "A plan in 7 steps" and page.rows("#outcomes")[-1] == ["7", "website"]
    assert passes("rules/rollout.lp", page.saved_as_test("six services", tmp_path))


def test_a_dropped_file_gives_a_table_of_verdicts(page):
    page.start("travel")
    lines = ["id;cost_eur;international;manager_approved", "<i>a</i>;400;no;no", "b;2500,50;no;no"]
    page.drop("trips.csv", "\n".join([*lines, "c;400;yes;", "d;lots;no;no"]))
    page.tab.wait_for_selector("#cases .chip")
    *read, unread = page.rows("#cases")[1:]
    assert read == [["<i>a</i>", "Yes", "Yes"], ["b", "No", "No"], ["c", "Not settled", "–"]]
    assert unread[1].startswith("Unreadable") and '"lots"' in unread[1]
    assert_accessible(page.tab)
    page.tab.click("text=No · 1")
    page.tab.click("#cases button:visible")
    assert page.state == "invalid" and page.facts["cost_eur"] == "2500.50"


@once
def test_what_cannot_be_opened_leaves_the_case_as_it_was(page, tmp_path):
    assert page.start("travel", "valid.json") == "valid"
    before = page.facts
    (path := tmp_path / "slip.yaml").write_text("cost_eru: 5")
    assert "was not opened. “cost_eru” is not an input" in page.open(path) and page.facts == before
    page.tab.evaluate("location.hash = 'policy=travel&case=eyJmb3Jt'")
    page.tab.wait_for_selector("text=The link is damaged")
    assert page.state == "open"
    page.tab.click("text=Undo")
    assert page.facts == before
    said = page.open(ROOT / "tests/formats/v2/case_page/travel.case.json")
    assert "The policy has changed" in said and page.state == "invalid"
    assert page.facts == {"manager_approved": False} and page.tab.input_value("#given") == "cost_eur > 1000"


@once
def test_every_kind_of_input(page, served):
    tab, requests = page.tab, []
    tab.on("request", lambda request: requests.append(request.url))
    assert "default-src 'none'" in served.get("/").headers["content-security-policy"]
    assert page.start("kinds") == "open" and tab.inner_text("h1") == "Every <b>kind</b> of input"
    for text in ["x", " IR\u00a0", "NULL", "NA", "\\N", "None", "#N/A", "#1", "#¡VALOR!", "\u200bIR", "N/A"]:
        page.fill("code", text)
        assert page.facts.get("code") == read_text(text, Type("string"))
    tab.check("[name='extras:none']")
    tab.check("[name='items:none']")
    assert page.state == "valid" and page.facts == {"extras": [], "items": []}

    page.fill("price", "2.500")
    assert tab.get_attribute("#banner", "data-state") != "valid"
    assert page.state == "error" and "Write 2500 or 2.5" in page.text("[data-fact=price]")
    assert tab.get_attribute("[name=price]", "aria-invalid") == "true" and page.text("#outcomes") == ""
    page.fill("price", "0.10")
    tab.press("[name=day]", "1")
    assert page.state == "error"  # the picker has no value yet, and the form does not look blank

    for name, text in {
        "count": "9007199254740993",
        "day": "2026-01-31",
        "moment": "2026-01-31T09:00",
    }.items():
        page.fill(name, text)
    page.fill("code", '""')
    page.choose("extras", "meal")
    tab.click("text=Add a row")
    tab.select_option("[name='items[1].paid']", "No")
    typed = {"count": "9007199254740993", "price": "0.10", "day": "2026-01-31", "moment": "2026-01-31T09:00Z"}
    assert page.facts == typed | {"code": "", "extras": ["meal"], "items": [{"paid": False}]}
    assert page.state == "invalid" and "No <script>alert(1)</script> meal." in page.text("#why")
    assert "18,014,398,509,481,986" in page.text("#outcomes")
    tab.click("#other summary")
    tab.fill("#claim", "count > 5")
    assert page.state == "valid"
    assert tab.locator("main img, body script, main b").count() == 0
    assert all(url.startswith(f"{served.url}/") for url in requests)


@once
def test_optional_facts_open_sets_and_rows_of_data(page, tmp_path):
    page.start("shop")
    page.fill("sku", "<b>007</b>")
    page.fill("tags", "a\n b \n")
    page.tab.click("text=Add a row")
    assert page.state == "open" and page.facts == {"sku": "<b>007</b>", "tags": ["a", "b"], "notes": [{}]}
    page.tab.check("[name='due:none']")
    page.tab.check("[name='notes[1].code:none']")
    page.choose("vip", "null")
    assert page.facts.items() >= {"due": None, "vip": None, "notes": [{"code": None}]}.items()
    assert page.state == "valid"
    assert page.rows("[data-fold=data]") == [["Sku", "Price"], ["<b>007</b>", "EUR\u00a019.99"]]
    page.fill("due", "2026-01-31")
    assert page.state == "invalid" and page.facts["due"] == "2026-01-31"


def test_a_token_a_query_that_is_overtaken_a_reload_and_a_server_that_has_gone(policy, tabs):
    tab = tabs["laptop"]
    with Server(policy, "--workers", "1", token="token_1") as server:
        page = CasePage(tab, server.url)
        tab.goto(server.url)
        for token in "wrong", "token_1":
            tab.fill("#token", token)
            tab.press("#token", "Enter")
            tab.wait_for_selector("text=That token is wrong." if token == "wrong" else "#desk")
        page.choose("international", "false")
        page.choose("manager_approved", "false")
        assert page.state == "open"

        held = []
        tab.route("**/check", lambda route: held.append(route), times=1)
        page.fill("cost_eur", "10")
        while not held:
            tab.wait_for_timeout(20)
        assert tab.get_attribute("#banner", "data-state") == "pending"
        with tab.expect_event("requestfailed", lambda request: request == held[0].request):
            page.fill("cost_eur", "2000")
        assert page.state == "invalid"

        page.fill("cost_eur", "700")
        assert page.state == "valid"
        publish(policy, STRICTER)
        tab.wait_for_selector("#banner[data-state=invalid]")
        assert tab.input_value("[name=cost_eur]") == "700"
    page.fill("cost_eur", "7")
    assert page.state == "error" and "does not answer" in page.text("#why")
    tab.goto("about:blank")
