"""The mortgage policy, calculated in plain Python, and random applications for it."""

from tests.oracle.dates import add_months, to_date, to_day, years_between


def _money(cents):
    return f"{cents // 100}.{cents % 100:02}"


def _amount(rng, low, high, edge=None):
    """Cents: at a threshold, at an end of the range, or of any magnitude within it."""
    anywhere = rng.randint(low, min(high, max(low, 10 ** rng.randint(5, 9))))
    near = anywhere if edge is None else edge + rng.randint(-1, 1)
    return min(max(rng.choice([anywhere] * 4 + [near] * 5 + [rng.choice([low, high])]), low), high)


def random_application(rng):
    """Amounts are in cents and dates in days. Many lie right at one of the policy's limits."""
    applied = rng.choice(
        [to_day("2024-02-29"), to_day("2026-02-28"), to_day("2020-01-01") + rng.randrange(4000)]
    )
    term = rng.randint(5, 40)
    age = rng.choice([18, 75 - term, rng.randint(15, 70), 30, 30])
    purpose = rng.choice(["purchase", "remortgage"])
    value = _amount(rng, 10_000_00, 5_000_000_00)
    payment = _amount(rng, 0, 100_000_00)
    debts = [
        (
            rng.choice(["card", "car", "student", "other"]),
            _amount(rng, 0, 50_000_00, 300_00),
            rng.random() < 0.3,
        )
        for _ in range(rng.randint(0, 5))
    ]
    outgoings = payment + sum(monthly for _, monthly, cleared in debts if not cleared)
    return {
        "applied_on": applied,
        "born_on": add_months(applied, -12 * age) + rng.randint(-1, 1),
        "term_years": term,
        "purpose": purpose,
        "first_time_buyer": purpose == "purchase" and rng.random() < 0.6,
        "new_build_flat": rng.random() < 0.3,
        "loan": _amount(
            rng, 1_000_00, 5_000_000_00, rng.choice([value * 80 // 100, value * 95 // 100, 760_000_00])
        ),
        "property_value": value,
        "monthly_income": _amount(rng, 0, 5_000_000_00, outgoings * 100 // 43),
        "new_payment": payment,
        "debts": debts,
    }


def as_facts(case):
    facts = case | {name: to_date(case[name]).isoformat() for name in ("applied_on", "born_on")}
    facts |= {
        name: _money(case[name]) for name in ("loan", "property_value", "monthly_income", "new_payment")
    }
    debts = [
        {"kind": kind, "monthly": _money(monthly), "cleared": cleared}
        for kind, monthly, cleared in case["debts"]
    ]
    return facts | {"debts": debts}


def outputs(case):
    loan, value, income = case["loan"], case["property_value"], case["monthly_income"]
    matures = add_months(case["applied_on"], 12 * case["term_years"])
    limit = 95 if case["first_time_buyer"] and not case["new_build_flat"] else 80
    outgoings = case["new_payment"] + sum(monthly for _, monthly, cleared in case["debts"] if not cleared)
    failed = {
        "too_young": years_between(case["born_on"], case["applied_on"]) < 18,
        "too_old": years_between(case["born_on"], matures) >= 75,
        "ltv": loan * 100 > value * limit,
        "dti": income == 0 or outgoings * 100 > income * 43,
    }
    return {
        "approved": not any(failed.values()),
        "reasons": sorted(reason for reason, applies in failed.items() if applies),
        "ltv_limit": limit,
        "ltv_pct": _money(loan * 10_000 // value),
        "dti_pct": _money(outgoings * 10_000 // income) if income else None,
        "matures_on": to_date(matures).isoformat(),
        "fee": _money(min((loan + 40) // 80, 9_500_00)),
    }
