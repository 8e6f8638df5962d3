"""Every part of every entry in the table of built-ins agrees with the entry's exact value."""

import random
from dataclasses import replace
from datetime import date, timedelta
from fractions import Fraction
from itertools import product

import polars as pl
import pytest

from asp_policy import Policy, batch, review
from asp_policy._backends.columns import applied
from asp_policy._backends.python import ExpressionWriter, Function
from asp_policy._backends.smt import Arithmetic
from asp_policy._base.limits import Budget, within_limit
from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.nodes import AtMost, Linear, nodes_of
from asp_policy._model.builtins import BUILTINS
from asp_policy._model.calendar import zone_number
from asp_policy._model.slots import Slot

NUMERIC = [name for name, entry in BUILTINS.items() if "string" not in entry.parameters.values()]


ZONES = [zone_number(name) for name in ("Europe/Berlin", "America/Sao_Paulo", "Asia/Kathmandu")]
# Around the ends of months, a skipped midnight, and the clocks going forward in Berlin.
STARTS = {"date": [-719_000, 19_779, 20_480, 17_837], "datetime": [1_774_745_997, 1_541_300_397, -5]}


def boxes(entry, count):
    """Short ranges for the operands. Each is whole, or counts quarters, or is real and tried in quarters."""
    rng = random.Random(entry.name)
    for _ in range(count):
        box = []
        for at, sort in enumerate(entry.parameters.values()):
            kind = rng.choice(["whole", "quarters", "real"]) if sort in ("number", "datetime") else "whole"
            start = rng.choice(STARTS.get(sort, [0])) * (1 if kind == "whole" else 4)
            low = rng.choice(ZONES) if sort == "zone" else start + rng.randint(-7, 7)
            width = 0 if sort == "zone" or at in entry.known else rng.choice([0, 1, 3, 8])
            box.append((low, low + width, kind))
        yield box


def steps(low, high, kind):
    return [n if kind == "whole" else within_limit(Fraction(n, 4)) for n in range(low, high + 1)]


def points(box):
    return list(product(*(steps(*side) for side in box)))


def call_on(entry, box):
    """The call in a circuit, with a variable for each operand that has more than one value."""
    circuit, operands = Circuit(Budget()), []
    for at, (low, high, kind) in enumerate(box):
        first, *_, last = 2 * steps(low, high, kind)
        number = circuit.number(Slot(str(at)), *((first, last, True) if kind == "real" else (low, high)))
        operands.append(circuit.weighted([(Fraction(1, 4) if kind == "quarters" else 1, number)]))

    def values(point):
        pairs = [
            (operand, value) for operand, value in zip(operands, point, strict=True) if nodes_of(operand)
        ]
        return {node: within_limit(value / Fraction(unit)) for n, value in pairs for unit, node in n.terms}

    return circuit, operands, circuit.call(entry.name, *operands), values


def whole(box):
    return [(low, high) for low, high, _ in box], points([(low, high, "whole") for low, high, _ in box])


def check_interval(entry, box):
    ranges, inside = whole(box)
    low, high = entry.bounds(*ranges)
    assert all(low <= entry.total(*point) <= high for point in inside), f"interval on {box}"


def check_monotonicity(entry, box):
    ranges, inside = whole(box)
    for point, (at, sign) in product(inside, enumerate(entry.signs(*ranges))):
        if point[at] < box[at][1]:
            step = entry.total(*point[:at], point[at] + 1, *point[at + 1 :]) - entry.total(*point)
            assert sign * step >= 0, f"monotonicity at {point}"


def check_circuit(entry, box):
    """The rewritten form, its bounds, comparisons with it, and where it is undefined."""
    circuit, operands, result, values = call_on(entry, box)
    undefined = entry.undefined(circuit, *operands) if entry.undefined else -1
    line = entry.total(*points(box)[len(points(box)) // 2])
    tests = [circuit.at_most(result, line), circuit.below(result, line), circuit.wholeness(result)]
    low, high = circuit.bounds(result)
    for point in points(box):
        exact = Estimate(circuit, values(point), Budget())
        try:
            value = entry.value(*point)
        except ArithmeticError:
            assert entry.fault and exact.certain(undefined), f"circuit at {point}"
            continue
        assert exact.bounds(result) == (value, value) and low <= value <= high, f"circuit at {point}"
        truths = [exact.certain(literal) for literal in (-undefined, *tests)]
        assert truths == [True, value <= line, value < line, value.denominator == 1], f"circuit at {point}"


def check_python(entry, box):
    circuit, _, result, values = call_on(entry, box)
    if not (nodes := [node for node in nodes_of(result) if not circuit.is_boolean(node)]):
        return
    node, variables = nodes[-1], list(circuit.slots.values())
    bound = (circuit.low[node] + circuit.high[node]) // 2
    test = circuit._append(AtMost(node, bound), 0, 1)  # as it stands: the builder would simplify it
    exactly, roughly = Function("point"), Function("low", "high")
    exactly.unpack((f"v{n}" for n in variables), "point")
    roughly.unpack((f"l{n}" for n in variables), "low")
    roughly.unpack((f"h{n}" for n in variables), "high")
    for source, keys, exact in (exactly, [node, test], True), (roughly, [node, -node], False):
        source.add(f"return {','.join(ExpressionWriter(circuit, source, Budget(), exact=exact).write(keys))}")
    run, (least, greatest) = exactly.function(), roughly.function()(*zip(*map(circuit.range_of, variables)))  # noqa: B905
    for point in points(box):
        value = Estimate(circuit, values(point), Budget()).low[node]
        assert run([values(point)[n] for n in variables]) == (value, value <= bound), f"python at {point}"
        assert least <= value <= greatest, f"python on {box}"


def check_column(entry, box):
    if entry.is_whole is False or "zone" in entry.parameters.values():
        return  # no column holds a fraction, or a zone
    for scale in (1, 2**40) if entry.column else (1,):
        rows = [[n * scale + 1 - 1 // scale for n in point] for point in whole(box)[1]]
        columns = [pl.Series([*values, None]) for values in zip(*rows, strict=True)]
        assert applied(entry, columns).to_list() == [*(entry.total(*row) for row in rows), None], (
            f"column on {box}"
        )


def check_smt(entry, box):
    """At a point, Z3 can find the exact value and no other."""
    circuit, _, result, values = call_on(entry, box)
    if not (nodes := [node for node in nodes_of(result) if not circuit.is_boolean(node)]):
        return
    z3, node = Arithmetic(circuit), nodes[-1]
    for point in points(box)[:: 1 + len(points(box)) // 3]:
        value = Estimate(circuit, values(point), Budget()).low[node]
        pins = [circuit.is_set_to(variable, number) for variable, number in values(point).items()]
        if node in circuit.real:
            gaps = [circuit.weighted([(sign, Linear(((1, node),)))], -sign * value) for sign in (1, -1)]
            below, above = (-circuit.at_most(circuit.kept("#negative", gap), 0) for gap in gaps)
            within = -above
        else:
            below, within = (circuit._append(AtMost(node, bound), 0, 1) for bound in (value - 1, value))
        with Budget() as budget:
            found = [
                z3.leaf_values([*pins, *some], [], budget) for some in ([-below, within], [below], [-within])
            ]
        assert [answer is not None for answer in found] == [True, False, False], f"smt at {point}"


CHECKS = {check_interval: 200, check_monotonicity: 100, check_circuit: 60, check_python: 30}
CHECKS |= {check_column: 10, check_smt: 6}


def check_entry(entry):
    for check, count in CHECKS.items():
        for box in boxes(entry, count):
            check(entry, box)


@pytest.mark.parametrize("name", NUMERIC)
def test_an_entrys_parts_agree(name):
    check_entry(BUILTINS[name])


def test_an_entry_with_only_a_value_is_sound(monkeypatch):
    parts = dict.fromkeys(["interval", "smt", "python", "column"])
    monkeypatch.setitem(BUILTINS, "@weekday", bare := replace(BUILTINS["@weekday"], linear_given=(), **parts))
    check_entry(bare)


@pytest.mark.parametrize(
    ("part", "wrong", "complaint"),
    [
        ("interval", lambda days: (1, 6), "interval"),
        ("monotonicity", lambda days: (1,), "monotonicity"),
        ("rewrite", lambda circuit, day: circuit.call("\\", day, 7), "circuit"),
        ("python", lambda days: "({0}+4)%7+1", "python"),
        ("column", lambda days: days % 7 + 1, "column"),
        ("smt", lambda smt, day: f"(+ (mod {day} 7) 1)", "smt"),
    ],
)
def test_a_planted_mistake_is_caught(monkeypatch, part, wrong, complaint):
    monkeypatch.setitem(BUILTINS, "@weekday", entry := replace(BUILTINS["@weekday"], **{part: wrong}))
    with pytest.raises(AssertionError, match=f"^{complaint} "):
        check_entry(entry)


WEEKEND = """
%@ input day: date "On which day is the delivery?"
%@ output delivered: bool
%@ rule weekdays "We deliver from Monday to Friday."
delivered :- day(D), @weekday(D) <= 5.
"""


def test_weekday_is_the_calendars():
    days = [date(1000, 1, 1), *(date(1969, 12, 25) + timedelta(n) for n in range(14)), date(8999, 12, 31)]
    expected = ["valid" if day.isoweekday() <= 5 else "invalid" for day in days]
    policy = Policy.parse(WEEKEND)
    assert [policy.verdict("delivered", {"day": day}) for day in days] == expected
    assert batch(policy, pl.DataFrame({"day": [*days, None]}), "delivered")["verdict"].to_list() == [
        *expected,
        "open",
    ]


def test_weekday_of_an_unknown_day():
    policy = Policy.parse(WEEKEND)
    assert policy.verdict("delivered", {}, "day >= 2026-03-02 and day <= 2026-03-06") == "valid"
    assert policy.verdict("delivered", {}, "day in (2026-03-07, 8026-03-08)") == "invalid"
    result = policy.check("delivered")
    holds, fails = (date.fromisoformat(case.facts["day"]) for case in (result.holds_when, result.fails_when))
    assert holds.isoweekday() <= 5 < fails.isoweekday()


def test_weekday_in_words(tmp_path):
    (tmp_path / "weekend.lp").write_text(WEEKEND)
    policy = Policy.load(tmp_path / "weekend.lp")
    assert "the weekday of day 2026-03-07 (Monday is 1) is 6, which is more than 5" in str(
        policy.check("delivered", {"day": "2026-03-07"})
    )
    assert "the weekday of" in review(policy)
