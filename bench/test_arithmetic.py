"""Two shapes that swamp a grounder: a sum over chosen parts, and a chain of optional discounts.

Each time covers loading the policy and three verdicts, one of each kind. Z3 builds its encoding likewise.
"""

import random

import pytest
import z3

from asp_policy import Policy
from bench.report import Ratio
from bench.rivals import z3_verdict

EXPECTED = ["valid", "open", "invalid"]
LIST_PRICE = 1_000_000
PROBLEMS = {
    "parts": ("`T = #sum` over {} chosen parts", 15, 30),
    "discounts": ("{} optional discounts", 8, 16),
}
RATIOS = [
    ratio
    for problem, (label, small, large) in PROBLEMS.items()
    for ratio in (
        *(
            Ratio(f"{label.format(size)} / direct Z3", (problem, size, "asppolicy"), (problem, size, "Z3"))
            for size in (small, large)
        ),
        Ratio(
            f"{label.format(large)} / {small}", (problem, large, "asppolicy"), (problem, small, "asppolicy")
        ),
    )
]


def part_prices(count):
    return random.Random(count).sample(range(1_000, 100_000), count)


def parts_policy(count):
    lines = ["%@ output price: int", *(f"part({n},{price})." for n, price in enumerate(part_prices(count)))]
    return "\n".join(
        [*lines, "{ fitted(P) } :- part(P,_).", "price(T) :- T = #sum { C,P : fitted(P), part(P,C) }."]
    )


def parts_z3(count):
    return z3.Sum([z3.If(z3.Bool(f"fitted{n}"), price, 0) for n, price in enumerate(part_prices(count))])


def parts_range(count):
    return 0, sum(part_prices(count))


def discounts_policy(count):
    lines = [f"%@ input discount{n}: bool" for n in range(1, count + 1)]
    lines += ["%@ output price: int", f"after0({LIST_PRICE}).", f"price(P) :- after{count}(P)."]
    for n in range(1, count + 1):
        lines.append(f"after{n}(P * {100 - n} / 100) :- after{n - 1}(P), discount{n}.")
        lines.append(f"after{n}(P) :- after{n - 1}(P), not discount{n}.")
    return "\n".join(lines)


def discounts_z3(count):
    price = z3.IntVal(LIST_PRICE)
    for n in range(1, count + 1):
        price = z3.If(z3.Bool(f"discount{n}"), price * (100 - n) / 100, price)
    return price


def discounts_range(count):
    price = LIST_PRICE
    for n in range(1, count + 1):
        price = price * (100 - n) // 100
    return price, LIST_PRICE


ENCODINGS = {
    "parts": (parts_policy, parts_z3, parts_range),
    "discounts": (discounts_policy, discounts_z3, discounts_range),
}


@pytest.mark.parametrize("name", ["asppolicy", "Z3"])
@pytest.mark.parametrize(
    ("problem", "size"), [(p, size) for p, (_, *sizes) in PROBLEMS.items() for size in sizes]
)
def test_price(problem, size, name, measure):
    text, term, price_range = ENCODINGS[problem]
    lowest, highest = price_range(size)
    limits = [highest, (lowest + highest) // 2, lowest - 1]

    def by_policy():
        policy = Policy.parse(text(size))
        return [policy.verdict(f"price <= {limit}", {}) for limit in limits]

    def by_z3():
        solver, price = z3.Solver(), term(size)
        return [z3_verdict(solver, price <= limit) for limit in limits]

    contender = by_z3 if name == "Z3" else by_policy
    assert measure((problem, size, name), contender, rounds=2, warm=True) == EXPECTED
