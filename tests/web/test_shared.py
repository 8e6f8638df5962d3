"""The scripts that both pages share, inlined as a page in one file has them."""

from asp_policy import Policy
from asp_policy._policy import engine_of
from asp_policy._web.assets import asset, bundle
from asp_policy._web.declarations import described
from tests.browser import assert_accessible

POLICY = """
%@ input price: money(EUR) 5..900 "What does it <b>cost</b>?"
%@ input day: optional date
%@ input at: datetime
%@ input tier: enum(gold, silver)
%@ input vip: optional bool
%@ input code: string
%@ input extras: set(wifi, meal)
%@ input names: set(string)
%@ input items: table(kind: enum(meal, taxi), amount: int 0.., note: optional string)
%@ output fee: money(EUR)
%@ rule half "Half <i>is</i> due."
half(@round(P / 2, 2)) :- price(P).
%@ rule fee "The fee is one more."
fee(H + 1) :- half(H).
"""
CASES = [
    {},
    {"price": "19.99", "day": "2026-01-31", "at": "2026-01-31T09:00:00-05:00", "tier": "gold", "vip": False},
    {"code": "N/A", "extras": ["meal"], "names": [" a"], "items": [{"amount": 3, "note": None}, {}]},
    {"day": None, "vip": None, "code": "", "extras": [], "names": [], "items": []},
    {"price": "lots", "day": "31 Jan", "tier": "On Time", "vip": "maybe", "extras": ["wine"]},
]


def test_controls_give_back_what_was_written_and_the_worksheet_unfolds(tab):
    tab.set_content('<!doctype html><html lang="en"><title>Parts</title><main></main>')
    tab.add_style_tag(content=asset("_web/look.css"))
    policy = Policy.parse(POLICY)
    tab.add_script_tag(content=bundle("_web/controls.js"))
    tab.evaluate(
        "inputs => document.querySelector('main').append("
        "...(window.fields = inputs.map(one => _web_controls_js.field(one))).map(one => one.node))",
        [described(one) for one in engine_of(policy).model.inputs.values()],
    )
    echo = """facts => JSON.parse(JSON.stringify(Object.fromEntries(
        fields.map(one => (one.write(facts[one.declared.name]), [one.declared.name, one.read()])))))"""
    for facts in [*CASES, CASES[2]]:
        assert tab.evaluate(echo, facts) == facts
    show = "document.querySelector('main').append(_web_worksheet_js.worksheet(why))"
    why = policy.why("fee", {"price": 10}).to_dict()
    tab.evaluate(f"why => {{ {bundle('_web/worksheet.js')}; {show} }}", why)
    tab.click(".worksheet details details summary")
    tab.wait_for_selector("text=Half <i>is</i> due.")
    assert_accessible(tab)
