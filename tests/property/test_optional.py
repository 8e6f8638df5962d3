"""Random policies over optional inputs and cells, against brute force over a model of them in Python."""

import itertools
import json
import operator
import random
from fractions import Fraction

import pytest

from asp_policy import Policy, PolicyError, batch
from tests.seeds import seeds

OPS = {"<": operator.lt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne}
# Each type, with facts that stand for all of its values, and the constants that rules compare it with.
TYPES = {
    "int 0..2": ([0, 1, 2], [0, 1, 2]),
    "int 1..1": ([1], [0, 1]),
    "int": ([-1, 0, 1, 2], [0, 1]),
    "int ..1": ([-1, 0, 1], [0]),
    "number(1) 0..0.2": ([0, 0.1, 0.2], [0, 0.1]),
    "number": ([-1, 0, 0.5, 1, 2], [0, 1]),
    "number 0..1": ([0, 0.5, 1], [0, 1]),
    "date": (["2026-01-01", "2026-01-02", "2026-01-03"], ["2026-01-02"]),
    "enum(a, b)": (["a", "b"], ["a", "b"]),
    "string": (["a", "b", "z"], ["a", "b"]),
    "bool": ([False, True], [False, True]),
}
SLOTS = ("x", "y", "t[1].c", "t[2].c")


class Fault(Exception):
    pass


def spelt(kind, value):
    return f'"{value}"' if kind == "string" else str(value).lower()


def comparison(rng, kind):
    is_ordered = kind not in ("enum(a, b)", "string", "bool")
    op, limit = rng.choice(list(OPS) if is_ordered else ["=", "!="]), rng.choice(TYPES[kind][1])
    return op, f"{op} {spelt(kind, limit)}", lambda value: OPS[op](value, limit)


def scalar_condition(rng, name, kind):
    if kind == "bool":
        return name, lambda case: case[name] is True
    if rng.random() < 0.3:
        return f"not {name}(_)", lambda case: case[name] is None
    _, text, test = comparison(rng, kind)
    return f"{name}(V), V {text}", lambda case: case[name] is not None and test(case[name])


def table_condition(rng, kind):
    op, text, test = comparison(rng, kind)

    def cells(case):
        return [case["t[1].c"], case["t[2].c"]]

    def some(case):
        return any(cell is not None and test(cell) for cell in cells(case))

    def unguarded(case):
        if None in cells(case) and op in ("<", ">="):
            raise Fault
        return some(case) or (None in cells(case) and op == "!=")

    return rng.choice(
        [
            (f"t_c(_, V), V {text}", some),
            (f"t(_, V), V != null, V {text}", some),
            (f"t(_, V), V {text}", unguarded),
            ("t(_, null)", lambda case: None in cells(case)),
            ("t_row(R), not t_c(R, _)", lambda case: None in cells(case)),
            ("#count { R : t_c(R, _) } = 1", lambda case: cells(case).count(None) == 1),
        ]
    )


def claim_on(rng, name, kind):
    if rng.random() < 0.3:
        return f"{name} = null", lambda case: case[name] is None
    _, text, test = comparison(rng, kind)
    negated = rng.random() < 0.5
    claim = f"{'not ' * negated}{name} {text}"
    return claim, lambda case: case[name] is not None and test(case[name]) != negated


def facts_of(case):
    rows = [{"c": case[slot]} if slot in case else {} for slot in SLOTS[2:]]
    return {name: case[name] for name in "xy" if name in case} | {"t": rows}


def case_of(facts, kinds):
    case = {name: facts[name] for name in "xy" if name in facts}
    case |= {f"t[{at}].c": row["c"] for at, row in enumerate(facts.get("t", ()), 1) if "c" in row}
    for slot, value in case.items():
        if kinds[slot].startswith("number") and value is not None:
            case[slot] = float(Fraction(value))
    return case


class Example:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        x, y, c = (rng.choice(list(TYPES)) for _ in range(3))
        self.kinds = dict(zip(SLOTS, (x, y, c, c), strict=True))
        self.values = {slot: [None, *TYPES[kind][0]] for slot, kind in self.kinds.items()}
        self.parts = [scalar_condition(rng, "x", x), scalar_condition(rng, "y", y), table_condition(rng, c)]
        self.bodies = [{at: rng.random() < 0.6 for at in rng.sample(range(3), 2)} for _ in range(2)]
        lines = [f"%@ input x: optional {x}", f"%@ input y: optional {y}"]
        lines += [f"%@ input t: table(c: optional {c})", "%@ output ok: bool"]
        lines += [f"p{at} :- {text}." for at, (text, _) in enumerate(self.parts)]
        for body in self.bodies:
            lines.append(f"ok :- {', '.join('not ' * (not sign) + f'p{at}' for at, sign in body.items())}.")
        self.text = "\n".join(lines)
        self.also = claim_on(rng, "y", y) if rng.random() < 0.5 else None
        self.claim = f"ok or {self.also[0]}" if self.also else "ok"
        self.given, self.admits = claim_on(rng, "x", x) if rng.random() < 0.3 else (None, lambda case: True)

    def outcome(self, case):
        try:
            held = [test(case) for _, test in self.parts]
        except Fault:
            return "fault"
        ok = any(all(held[at] == sign for at, sign in body.items()) for body in self.bodies)
        return "valid" if ok or (self.also and self.also[1](case)) else "invalid"

    def verdict(self, known):
        options = [[known[slot]] if slot in known else self.values[slot] for slot in SLOTS]
        cases = (dict(zip(SLOTS, values, strict=True)) for values in itertools.product(*options))
        seen = {self.outcome(case) for case in cases if self.admits(case)}
        if seen == {"invalid", "fault"}:
            return "invalid"
        return "open" if len(seen) > 1 else min(seen, default="inconsistent")

    def some_facts(self, share):
        return {
            slot: self.rng.choice([None, *self.values[slot]]) for slot in SLOTS if self.rng.random() < share
        }


@pytest.mark.parametrize("seed", seeds(24))
def test_verdicts_and_their_explanations(seed):
    example = Example(seed)
    policy = Policy.parse(example.text)
    for share in 0, 0.4, 0.7, 1:
        known = example.some_facts(share)
        if (expected := example.verdict(known)) == "fault":
            with pytest.raises(PolicyError, match="compares a number"):
                policy.check(example.claim, facts_of(known), example.given)
            continue
        result = policy.check(example.claim, facts_of(known), example.given)
        assert result.verdict == expected
        assert "0000000" not in str(result) and "0999-" not in str(result)  # what stands for none inside
        if expected == "open":
            for witness, holds in (result.holds_when, True), (result.fails_when, False):
                case = case_of(witness.facts, example.kinds)
                assert case.keys() == set(SLOTS) and known.items() <= case.items() and example.admits(case)
                assert (example.outcome(case) == "valid") == holds
                if witness.outputs is not None:
                    assert bool(policy.verdict(example.claim, witness.facts, example.given)) == holds
            if result.valid_if and "[" not in result.valid_if:  # `given` cannot name a cell
                given = f"({result.valid_if}) and ({example.given or result.valid_if})"
                assert policy.verdict(example.claim, facts_of(known), given) == "valid"
        elif "t" in result.facts and result.minimal:
            cited = case_of(result.facts, example.kinds)
            assert cited.items() <= known.items() and example.verdict(cited) == expected
            for slot in cited:
                assert example.verdict({s: value for s, value in cited.items() if s != slot}) != expected


@pytest.mark.parametrize("seed", seeds(8, first=100))
def test_compiled_verdicts_and_batches(seed, tmp_path):
    example = Example(seed)
    policy = Policy.parse(example.text)
    cases = [example.some_facts(1 if at % 4 else 0.7) for at in range(80)]
    expected = [example.verdict(case) for case in cases]
    for case, verdict in zip(cases, expected, strict=True):
        assert verdict == "fault" or policy.verdict(example.claim, facts_of(case), example.given) == verdict
    source, output = tmp_path / "cases.jsonl", tmp_path / "out.jsonl"
    source.write_text("".join(json.dumps(facts_of(case)) + "\n" for case in cases))
    batch(policy, source, example.claim, given=example.given, output=output)
    found = [json.loads(line)["verdict"] for line in output.read_text().splitlines()]
    assert found == [verdict.replace("fault", "error") for verdict in expected]
