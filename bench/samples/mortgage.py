"""rules/mortgage.lp"""

from calendar import isleap
from datetime import date, timedelta

import z3

from bench.samples.encoding import cents, is_leap

CLAIM = "approved"
TABLE, MOST_ROWS = "debts", 4
KINDS = ["card", "car", "student", "other"]


def draw(rng, money):
    applied = date(2026, 1, 1) + timedelta(rng.randrange(1000))
    value, income = rng.randrange(100_000_00, 1_200_000_00), rng.randrange(2000_00, 15_000_00)
    purpose = rng.choice(["purchase", "remortgage"])
    return {
        "applied_on": applied.isoformat(),
        "born_on": (applied - timedelta(rng.randrange(17 * 365, 55 * 365))).isoformat(),
        "term_years": rng.randrange(5, 36),
        "purpose": purpose,
        "first_time_buyer": purpose == "purchase" and rng.random() < 0.6,
        "new_build_flat": rng.random() < 0.2,
        "loan": money(int(value * rng.uniform(0.4, 0.98))),
        "property_value": money(value),
        "monthly_income": money(income),
        "new_payment": money(int(income * rng.uniform(0.1, 0.42))),
        "debts": [
            {
                "kind": rng.choice(KINDS),
                "monthly": money(rng.randrange(500_00)),
                "cleared": rng.random() < 0.3,
            }
            for _ in range(rng.randint(0, MOST_ROWS))
        ],
    }


def _later(day, years):
    """Dates stay ISO strings, which sort as dates do."""
    year, rest = int(day[:4]) + years, day[4:]
    return f"{year}{'-02-28' if rest == '-02-29' and not isleap(year) else rest}"


def _limit(facts):
    return 95 if facts["first_time_buyer"] and not facts["new_build_flat"] else 80


def _outgoings(facts):
    debts = [cents(debt["monthly"]) for debt in facts["debts"] if not debt["cleared"]]
    return cents(facts["new_payment"]) + sum(debts)


def holds(facts):
    return (
        cents(facts["loan"]) * 100 <= cents(facts["property_value"]) * _limit(facts)
        and (income := cents(facts["monthly_income"])) > 0
        and _outgoings(facts) * 100 <= income * 43
        and _later(facts["born_on"], 18) <= facts["applied_on"]
        and _later(facts["applied_on"], facts["term_years"]) < _later(facts["born_on"], 75)
    )


def outputs(facts):
    loan, value, income = cents(facts["loan"]), cents(facts["property_value"]), cents(facts["monthly_income"])
    limit, outgoings = _limit(facts), _outgoings(facts)
    matures = _later(facts["applied_on"], facts["term_years"])
    tests = {
        "too_young": _later(facts["born_on"], 18) > facts["applied_on"],
        "too_old": matures >= _later(facts["born_on"], 75),
        "ltv": loan * 100 > value * limit,
        "dti": not income or outgoings * 100 > income * 43,
    }
    reasons = [reason for reason, applies in tests.items() if applies]
    return {
        "approved": not reasons,
        "reasons": reasons,
        "ltv_limit": limit,
        "ltv_pct": loan * 10_000 // value / 100,
        "dti_pct": outgoings * 10_000 // income / 100 if income else None,
        "matures_on": matures,
        "fee": min((loan * 125 + 5000) // 10_000, 9500_00) / 100,
    }


def encode(inputs, length):
    def later(start, years):
        year, day = start[0] + years, start[1]
        return year * 10_000 + z3.If(z3.And(day == 229, z3.Not(is_leap(year))), 228, day)

    applied, born = inputs.date("applied_on"), inputs.date("born_on")
    first_home, new_flat = inputs.flag("first_time_buyer"), inputs.flag("new_build_flat")
    remortgage = inputs.enum("purpose", ["purchase", "remortgage"])["remortgage"]
    inputs.solver.add(z3.Not(z3.And(remortgage, first_home)))
    loan = inputs.number("loan", 1000_00, 5_000_000_00, cents)
    value = inputs.number("property_value", 10_000_00, 5_000_000_00, cents)
    income = inputs.number("monthly_income", 0, 5_000_000_00, cents)
    outgoings = inputs.number("new_payment", 0, 100_000_00, cents)
    for debt in inputs.table(TABLE, length):
        debt.enum("kind", KINDS)
        outgoings += z3.If(debt.flag("cleared"), 0, debt.number("monthly", 0, 50_000_00, cents))
    return z3.And(
        z3.If(z3.And(first_home, z3.Not(new_flat)), loan * 100 <= value * 95, loan * 100 <= value * 80),
        income > 0,
        outgoings * 100 <= income * 43,
        later(born, 18) <= applied[0] * 10_000 + applied[1],
        later(applied, inputs.number("term_years", 5, 40)) < later(born, 75),
    )
