import json
from fractions import Fraction
from itertools import product

import pytest

from asp_policy import PolicyError, import_decisions
from tests.decisions.support import decided, decision, exact, fact, function, imported, table, text

FACTS = {"Net Price": 10, "count": 4, "Full Name": "Ann", "A": True, "B": False, "born": "2000-02-29"}
TYPES = ["number", "integer", "string", "boolean", "boolean", "date"]
DECLARED = [fact(name, kind) for name, kind in zip(FACTS, TYPES, strict=True)]

EXPRESSIONS = {
    "true": True,
    "false": False,
    "null": None,
    "-.872": Fraction("-0.872"),
    "125.4321987654": Fraction("125.4321987654"),
    '"横綱 \\"š\\" \\u00e9 \\d %@"': '横綱 "š" é \\d %@',
    "10 + 20 / -5 - 3": 3,
    "10--5": 15,
    "10**-5": Fraction(1, 10**5),
    "-3 ** 2": 9,
    "2 ** 3 ** 2": 64,
    "1 / 3": Fraction(1, 3),
    "(10 + 20) / 0": None,
    "10 + null": None,
    "null * Net Price": None,
    "Net Price / (count - 4)": None,
    "count / 8": Fraction(1, 2),
    "1 / count / count": Fraction(1, 16),
    "count ** -count": Fraction(1, 256),
    "-count ** 2": 16,
    "Net   Price - (count - 1) * -2": 16,
    "Net Price * (1 / 3)": Fraction(10, 3),
    '"Hello " + Full Name + "!"': "Hello Ann!",
    "A and B": False,
    "A or B": True,
    "not(B)": True,
    "A = B": False,
    "false and null": False,
    "A or 1 / (count - 4) > 0": True,
    "1 / (count - 4) = null": True,
    "if 1 / (count - 4) > 0 then 1 else 2": 2,
    'if count > 5 then "many" else if A then "some" else null': "some",
    "(if A then 1 else 2) + (if B then 10 else 20) + (if count = 4 then 100 else 200)": 121,
    "count between 1 and 4 and count in (1, >3) and not(count in [1..4))": True,
    'Full Name in ["Bo", "Ann"]': True,
    'starts with(Full Name, "A") and not(contains(Full Name, "*"))': True,
    "min(count, 7, Net Price) + max([1, count]) + abs(-count) + modulo(-count, 3) + sum(1, count)": 19,
    "decimal(Net Price / 4, 0) + floor(-count / 3) + ceiling(count / 3) + string length(Full Name)": 5,
    'born < date("2000-03-01") and born.month = 2': True,
}


def test_expressions(tmp_path):
    result = imported(tmp_path, *DECLARED, *(decision(f"D{at}", one) for at, one in enumerate(EXPRESSIONS)))
    outputs = exact(decided(result.policy, FACTS))
    assert {one: outputs[f"d{at}"] for at, one in enumerate(EXPRESSIONS)} == EXPRESSIONS


def test_an_unknown_boolean_settles_what_null_would(tmp_path):
    parts = decision("Both", "A and B"), decision("Either", "A or B"), decision("Opposite", "not(A)")
    policy = imported(tmp_path, *DECLARED[3:5], *parts).policy
    assert decided(policy, {"A": None, "B": False}) == {
        "both": False,
        "either": "unsettled",
        "opposite": "unsettled",
    }
    assert decided(policy, {"A": None, "B": True})["either"] is True


LOAN = """<itemDefinition name="tLoan">
  <itemComponent name="amount">
    <typeRef>feel:number</typeRef><allowedValues><text>&gt; 0</text></allowedValues>
  </itemComponent>
  <itemComponent name="yearly rate"><typeRef>number</typeRef></itemComponent>
  <itemComponent name="term"><typeRef>number</typeRef></itemComponent>
  <itemComponent name="tags" isCollection="true"><typeRef>string</typeRef></itemComponent>
</itemDefinition>"""


@pytest.mark.parametrize(
    "call",
    [
        "PMT(Loan.amount, Loan.yearly rate, Loan.term)",
        "PMT(n: Loan.term, p: Loan.amount, r: Loan.yearly rate)",
        f"<invocation>{text('literalExpression', 'PMT')}"
        + "".join(
            f'<binding><parameter name="{name}"/>{text("literalExpression", f"Loan.{key}")}</binding>'
            for name, key in zip("prn", ["amount", "yearly rate", "term"], strict=True)
        )
        + "</invocation>",
    ],
    ids=["by position", "by name", "boxed"],
)
def test_a_business_knowledge_model_on_a_structured_input(tmp_path, call):
    parts = [
        LOAN,
        fact("Loan", "tns:tLoan"),
        fact("fee", "number"),
        decision("MonthlyPayment", "Repayment + fee"),
    ]
    parts += [decision("Repayment", call), function("PMT", "prn", "(p*r/12)/(1-(1+r/12)**-n)")]
    policy = imported(tmp_path, *parts, namespace="http://www.omg.org/spec/DMN/20151101/dmn.xsd").policy
    loan = {"amount": 250_000, "yearly rate": 0.04, "term": 360, "tags": []}
    found = exact(decided(policy, {"Loan": loan, "fee": 100}))["monthly_payment"]
    assert float(found) == pytest.approx(250_000 * 0.04 / 12 / (1 - (1 + 0.04 / 12) ** -360) + 100)
    assert decided(policy, {"Loan": loan | {"amount": -1}, "fee": 100}) == "inconsistent"


def test_allowed_values_become_the_type(tmp_path):
    allowed = text("allowedValues", '"EMPLOYED","STUDENT"')
    kind = f'<itemDefinition name="tJob"><typeRef>string</typeRef>{allowed}</itemDefinition>'
    policy = imported(
        tmp_path, kind, fact("Job Status", "tJob"), decision("Line", '"You are " + Job Status')
    ).policy
    assert decided(policy, {"Job Status": "STUDENT"}) == {"line": "You are STUDENT"}
    with pytest.raises(PolicyError, match="one of"):
        policy.decide({"Job Status": "RETIRED"})


def test_tables_chain_and_a_gap_is_null_to_the_next(tmp_path):
    risk = table(
        "unique", ["customer.age"], ["level", "points"], [["< 25", '"high"', "3"], ["> 60", '"low"', ""]]
    )
    rows = [
        ['"high"', "> 5", "Risk.points * 10"],
        ["null", "-", "0"],
        ['not("high")', "not(> 5)", "1"],
        ["-", "-", "2"],
    ]
    fee = table("first", ["level", "Risk.points * 2"], ["fee"], rows)
    policy = imported(tmp_path, decision("Fee", fee), decision("Risk", risk)).policy
    fees = [exact(decided(policy, {"customer": {"age": age}}))["fee"] for age in (20, 40, 70)]
    assert fees == [30, 0, 2]


def test_a_table_in_a_function_and_a_context(tmp_path):
    band = function("Band", ["x"], table("unique", ["x"], ["band"], [["< 5", "1"], [">= 5", "2"]]))
    entries = {"low": "Band(count)", "both": "low + Band(Net Price)"}
    context = "".join(
        f'<contextEntry><variable name="{k}"/>{text("literalExpression", v)}</contextEntry>'
        for k, v in entries.items()
    )
    policy = imported(tmp_path, *DECLARED, band, decision("Bands", f"<context>{context}</context>")).policy
    assert exact(decided(policy, FACTS)) == {"bands_low": 1, "bands_both": 3}


def test_an_input_that_is_tested_for_null_may_be_null(tmp_path):
    logic = table("unique", ["code"], ["kind"], [["null", '"none"'], ["not(null)", '"some"']])
    policy = imported(tmp_path, fact("code", "string"), decision("Kind", logic)).policy
    found = [decided(policy, facts)["kind"] for facts in ({"code": None}, {"code": "x"}, {})]
    assert found == ["none", "some", "unsettled"]


@pytest.mark.parametrize(
    ("default", "verdict"),
    [(None, "inconsistent"), ("null", "inconsistent"), ("false", "valid"), ("true", "invalid")],
)
def test_a_boolean_that_would_be_null_is_not_taken_for_false(tmp_path, default, verdict):
    logic = table("unique", ["count"], ["b"], [["< 2", "false"], ["> 8", "true"]], defaults={"b": default})
    policy = imported(tmp_path, *DECLARED, decision("Blocked", logic)).policy
    assert policy.verdict("not blocked", {"count": 5}) == verdict
    assert policy.verdict("not blocked", {"count": 1}) == "valid"


@pytest.mark.parametrize(("default", "found"), [(None, None), ("7", None), ("true", "inconsistent")])
def test_a_column_that_every_row_leaves_empty(tmp_path, default, found):
    logic = table("first", ["count"], ["a", "b"], [["< 2", "1", ""]], defaults={"b": default})
    outputs = decided(imported(tmp_path, *DECLARED, decision("X", logic)).policy, {"count": 1})
    assert outputs == (found or {"x_a": "1", "x_b": None})


def test_names_that_clash_stay_apart(tmp_path):
    parts = fact("Age", "number"), fact("age", "number"), fact("not", "number"), decision("AGE", "Age - age")
    assert list(exact(decided(imported(tmp_path, *parts).policy, {"Age": 5, "age": 3})).values()) == [2]


@pytest.mark.parametrize(
    ("logic", "words"),
    [
        ("for x in [1, 2] return x", "decision Bad: `for x in"),
        ("sqrt(count)", "the function `sqrt`"),
        ("count ** 0.5", "an exponent must be a whole number"),
        ("9 ** 9999", "more than 100 digits"),
        ("cuont + 1", "did you mean `count`"),
        ('Full Name < "B"', "`<` is not supported on a string"),
        ('count + "1"', "mixes a number and a string"),
        ("born - born", "`-` is not supported on a date"),
        ("Bad + 1", "depends on itself"),
        ("Again(1)", "calls itself"),
        ("-" * 5000 + "count", "nested too deep"),
        ("<relation/>", "a boxed `relation`"),
        ('<literalExpression expressionLanguage="groovy"><text>1</text></literalExpression>', "groovy"),
        (table("unique", ["count"], ["x"], [["1", "1"], ['"a"', "2"]]), "decision Bad, rule 2, count"),
        (table("priority", ["count"], ["x"], [["1", "1"]]), "has no priorities"),
        (table("priority", ["count"], ["x"], [["1", "3"]], allowed={"x": "1, 2"}), "no place among"),
    ],
    ids=lambda value: value[:20],
)
def test_what_has_no_equivalent_is_refused_by_name_and_place(tmp_path, logic, words):
    parts = (
        *DECLARED,
        function("Again", "x", "Again(x)"),
        decision("Next", "Bad"),
        decision("Bad", logic),
        decision("Good", "1"),
    )
    with pytest.raises(PolicyError) as refusal:
        imported(tmp_path, *parts)
    assert words in str(refusal.value)
    result = imported(tmp_path, *parts, partial=True)
    assert decided(result.policy, {}) == {"good": "1"}
    assert {one["name"] for one in result.omitted} == {"Bad", "Next"}


def test_a_value_that_cannot_occur_is_warned_of(tmp_path):
    logic = table(
        "first", ["Full Name"], ["x"], [['"Anne"', "1"], ["-", "2"]], allowed={"Full Name": '"Ann"'}
    )
    result = imported(tmp_path, *DECLARED, decision("X", logic))
    assert 'rule 1, Full Name: `full_name` can never be "Anne"' in str(result)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('<!DOCTYPE d [<!ENTITY a "b">]><definitions>&a;</definitions>', "XML entities"),
        ("<definitions>", "not well-formed"),
        ("<html/>", "not a DMN model"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, content, words):
    (tmp_path / "a.dmn").write_text(content)
    with pytest.raises(PolicyError, match=words):
        import_decisions(tmp_path / "a.dmn")


def test_backslashes_and_stars_in_a_pattern_are_text(tmp_path):
    texts = ["".join(some) for length in (1, 2, 3) for some in product("a\\*", repeat=length)]
    oracles = {"contains": str.__contains__, "starts with": str.startswith, "ends with": str.endswith}
    calls = list(product(oracles, texts[:12]))
    parts = [decision(f"d{at}", f"{name}(s, {json.dumps(part)})") for at, (name, part) in enumerate(calls)]
    policy = imported(tmp_path, fact("s", "string"), *parts).policy
    for whole in texts:
        assert decided(policy, {"s": whole}) == {
            f"d{at}": oracles[name](whole, part) for at, (name, part) in enumerate(calls)
        }


@pytest.mark.parametrize(
    "logic",
    [
        "if x > 100 then 9 else K(x)",
        "if x <= 100 then K(x) else 9",
        "if x <= 100 and K(x) = 1 then 1 else 9",
        "if x > 100 or K(x) != 1 then 9 else 1",
        table("unique", ["x"], ["r"], [["> 100", "9"], ["<= 100", "K(x)"]]),
        table("first", ["x"], ["r"], [["> 100", "9"], ["-", "K(x)"]]),
        table("first", ["x"], ["r"], [["> 100", "9"], [">= K(x)", "1"]]),
        table("unique", ["x"], ["r"], [["> 100", "9"]], defaults={"r": "K(x)"}),
    ],
    ids=range(8),
)
@pytest.mark.parametrize(
    "called",
    [
        table("unique", ["n"], ["k"], [["-", "1"]], allowed={"n": "[0..100]"}),
        table("unique", ["n"], ["k"], [["-", "1"], ["not([0..100])", "2"]]),
    ],
    ids=["allowed values", "overlap"],
)
def test_a_function_constrains_only_the_cases_that_call_it(tmp_path, logic, called):
    policy = imported(
        tmp_path, fact("x", "number"), function("K", ["n"], called), decision("R", logic)
    ).policy
    assert [decided(policy, {"x": x}) for x in (200, 5, -1)] == [{"r": "9"}, {"r": "1"}, "inconsistent"]
    assert policy.verdict("r <= 2", {}) == "open"


def test_a_call_that_may_not_be_made_leaves_an_input_its_strings(tmp_path):
    called = function("K", ["n"], table("unique", ["n"], ["k"], [["-", "1"]], allowed={"n": '"a"'}))
    policy = imported(
        tmp_path, fact("s", "string"), called, decision("R", 'if s = "b" then 9 else K(s)')
    ).policy
    assert [decided(policy, {"s": s}) for s in "abc"] == [{"r": "1"}, {"r": "9"}, "inconsistent"]


def test_each_call_checks_its_own_argument(tmp_path):
    kind = (
        f'<itemDefinition name="t"><typeRef>number</typeRef>{text("allowedValues", "< 10")}</itemDefinition>'
    )
    called = function("K", ["n"], "n").replace('name="n"', 'name="n" typeRef="t"')
    policy = imported(
        tmp_path, kind, fact("x", "number"), called, decision("R", "K(x + 1) + K(x + 5)")
    ).policy
    assert [decided(policy, {"x": x}) for x in (0, 6)] == [{"r": "6"}, "inconsistent"]
