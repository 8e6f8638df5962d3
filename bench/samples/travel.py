"""rules/travel.lp"""

import z3

from bench.samples.encoding import cents

CLAIM = "trip_approved"
TABLE, MOST_ROWS = None, 0


def draw(rng, money):
    return {
        "cost_eur": money(rng.randrange(2500_00)),
        "international": rng.random() < 0.5,
        "manager_approved": rng.random() < 0.5,
        "tenure_months": rng.randrange(36),
    }


def holds(facts):
    if facts["international"]:
        return facts["manager_approved"] and facts["tenure_months"] >= 6
    return facts["manager_approved"] or float(facts["cost_eur"]) <= 1000


def outputs(facts):
    approved = holds(facts)
    return {"trip_approved": approved, "booking_allowed": approved}


def encode(inputs, _):
    cost, tenure = inputs.number("cost_eur", 0, read=cents), inputs.number("tenure_months", 0, 600)
    abroad, signed = inputs.flag("international"), inputs.flag("manager_approved")
    return z3.If(abroad, z3.And(signed, tenure >= 6), z3.Or(signed, cost <= 1000_00))
