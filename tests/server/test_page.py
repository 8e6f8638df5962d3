"""The form, filled in by a real browser."""

from asp_policy._model.fact_text import read_text
from asp_policy._model.model import Type
from tests.server.harness import STRICTER, Server, publish


def state(tab):
    tab.wait_for_selector("#banner[data-state]:not([data-state=pending])")
    return tab.get_attribute("#banner", "data-state")


def choose(tab, name, value):
    tab.check(f"[name='{name}'][value='{value}']")


def test_a_field_is_read_as_a_setting_is(server, tab):
    requests = []
    tab.on("request", lambda request: requests.append(request))
    tab.goto("about:blank")
    tab.goto(f"{server.url}/#policy=kinds")
    for text in ["x", " IR\u00a0", "NULL", "NA", "\\N", "None", "#N/A", "#1", "#¡VALOR!", "\u200bIR", "N/A"]:
        tab.fill("[name=code]", text)
        state(tab)
        sent = next(one for one in reversed(requests) if one.method == "POST").post_data_json["facts"]
        assert sent["code"] == read_text(text, Type("string"))
    tab.fill("[name=price]", "2.500")
    state(tab)
    assert "write 2500 or 2.5" in tab.inner_text("[data-fact=price]")
    tab.goto("about:blank")


def test_every_kind_of_input(server, tab):
    requests = []
    tab.on("request", lambda request: requests.append(request))
    page = tab.goto(f"{server.url}/#policy=kinds")
    assert "default-src 'none'" in page.headers["content-security-policy"]

    def sent():
        state(tab)
        return next(one for one in reversed(requests) if one.method == "POST").post_data_json["facts"]

    assert state(tab) == "open" and set(sent().values()) == {None}
    assert tab.inner_text("h1") == "Every <b>kind</b> of input"
    choose(tab, "extras", "none")
    choose(tab, "items", "no rows")
    assert state(tab) == "valid" and (sent()["extras"], sent()["items"]) == ([], [])
    tab.click("text=Add a row")
    assert state(tab) == "open" and "items[1].amount" in tab.inner_text("#next")
    tab.click("#next button")
    tab.keyboard.type("101")
    assert state(tab) == "invalid" and "No item over 100." in tab.inner_text("#explanation")
    tab.select_option("[name='items[1].paid']", "No")
    typed = {
        "count": "9007199254740993",
        "price": "0.10",
        "day": "2026-01-31",
        "moment": "2026-01-31T09:00:00Z",
    }
    for name, text in typed.items():
        tab.fill(f"[name={name}]", text)
    choose(tab, "member", "no")
    choose(tab, "extras[]", "meal")
    tab.select_option("[name=tier]", "gold")
    tab.check("[aria-label='code is empty text']")
    items = [{"kind": None, "amount": "101", "paid": False}]
    assert sent() == typed | {"member": False, "tier": "gold", "code": "", "extras": ["meal"], "items": items}
    tab.click("[aria-label='Remove row 1 of items']")
    assert sent()["items"] == [] and "No <script>alert(1)</script> meal." in tab.inner_text("#explanation")
    tab.select_option("#pick", "")
    assert state(tab) == "ok" and "18014398509481986" in tab.inner_text("#explanation")
    tab.fill("#claim", "count > 5")
    assert state(tab) == "valid"
    tab.fill("[name=count]", "many")
    assert state(tab) == "error" and tab.get_attribute("[name=count]", "aria-invalid") == "true"
    tab.click("#clear")
    assert set(sent().values()) == {None}
    assert tab.locator("img, body script, body b").count() == 0
    assert all(request.url.startswith(f"{server.url}/") for request in requests)


def test_a_token_a_query_that_is_overtaken_a_reload_and_a_server_that_has_gone(policy, tab):
    with Server(policy, token="token_1") as server:
        tab.goto(server.url)
        for token in "wrong", "token_1":
            tab.fill("#token", token)
            tab.press("#token", "Enter")
            tab.wait_for_selector("text=That token is wrong." if token == "wrong" else "#main")
        choose(tab, "international", "no")
        choose(tab, "manager_approved", "no")
        assert state(tab) == "open" and "What does the trip cost" in tab.inner_text("#next")

        held = []
        tab.route("**/check", lambda route: held.append(route), times=1)
        tab.fill("[name=cost_eur]", "10")
        while not held:
            tab.wait_for_timeout(20)
        assert tab.get_attribute("#banner", "data-state") == "pending"
        with tab.expect_event("requestfailed", lambda request: request == held[0].request):
            tab.fill("[name=cost_eur]", "2000")
        assert state(tab) == "invalid"

        tab.fill("[name=cost_eur]", "700")
        assert state(tab) == "valid"
        publish(policy, STRICTER)
        tab.wait_for_selector("#banner[data-state=invalid]")
        assert tab.input_value("[name=cost_eur]") == "700"
    tab.fill("[name=cost_eur]", "7")
    assert state(tab) == "error" and "does not answer" in tab.inner_text("#explanation")


def test_an_optional_field_is_unknown_until_it_is_said_to_have_none(tmp_path, tab):
    (path := tmp_path / "optional.lp").write_text(
        "%@ input due: optional date\n%@ input vip: optional bool\n%@ input t: table(code: optional string)\n"
        "%@ output ok: bool\nok :- not due(_)."
    )
    requests = []
    tab.on("request", lambda request: requests.append(request))

    def sent():
        state(tab)
        return next(one for one in reversed(requests) if one.method == "POST").post_data_json["facts"]

    with Server(path) as server:
        tab.goto(server.url)
        assert state(tab) == "open" and sent() == {"t": None}
        tab.click("text=Add a row")
        assert sent() == {"t": [{}]}
        for name in "due", "vip", "t[1].code":
            tab.check(f"[aria-label='{name}: there is none']")
        assert sent() == {"due": None, "vip": None, "t": [{"code": None}]} and state(tab) == "valid"
        tab.fill("[name=due]", "2026-01-31")
        choose(tab, "vip", "no")
        assert sent() == {"due": "2026-01-31", "vip": False, "t": [{"code": None}]}
        tab.click("#clear")
        assert sent() == {"t": None}
        tab.goto("about:blank")
