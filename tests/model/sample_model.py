"""A policy model that has every type, for the tests of facts and claims."""

import pytest

from asp_policy._base.errors import PolicyError
from asp_policy._base.limits import Budget
from asp_policy._model.facts import FactReader
from asp_policy._model.model import Declaration, Model, Type
from asp_policy._model.values import write_value

BOOL = Type("bool")
MONEY = Type("decimal", scale=2)
DATE = Type("date", -354285, 2567654)
DATETIME = Type("datetime", -354285 * 86400 * 10**9, 2567655 * 86400 * 10**9 - 1, scale=9)
DEBTS = Type(
    "table", columns=(("kind", Type("enum", members=("car", "no"))), ("monthly", MONEY), ("paid", BOOL))
)

INPUTS = {
    "abroad": BOOL,
    "notice": BOOL,
    "order": BOOL,
    "months": Type("int", 0, 600),
    "income": Type("int"),
    "amount": MONEY,
    "cost_eur": Type("decimal", 0, None, 2),
    "rate": Type("decimal", scale=4),
    "due": DATE,
    "at": DATETIME,
    "status": Type("enum", members=("on_time", "late", "no", "or", "in", "a", "band_12")),
    "extras": Type("set", members=("wifi", "meal", "no")),
    "code": Type("string"),
    "debts": DEBTS,
}
OUTPUTS = {
    "approved": BOOL,
    "fee": MONEY,
    "tier": Type("enum", members=("gold", "late", "approved", "status", "null")),
    "seat": Type("table", columns=(("label", Type("string")), ("row", Type("int")))),
}


def model(inputs=INPUTS, outputs=OUTPUTS, timezone="Europe/Berlin"):
    def declare(types):
        return {name: Declaration(name, declared, ()) for name, declared in types.items()}

    return Model("sample", "sample.lp", "", declare(inputs), declare(outputs), (), (), timezone=timezone)


MODEL = model()


def read(facts, policy=MODEL):
    return FactReader(policy).read(facts, Budget())


def written(facts):
    return {name: write_value(INPUTS[name], value) for name, value in read(facts).items()}


def refusal(function, *args, **keywords):
    with pytest.raises(PolicyError) as caught:
        function(*args, **keywords)
    return caught.value
