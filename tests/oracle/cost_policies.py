"""Small random policies with something to choose and something to pay."""

from dataclasses import replace

from tests.oracle.builder import Builder
from tests.oracle.core_policies import core_policy
from tests.oracle.number_policies import number_policy
from tests.oracle.spec import Head, Rule, Statement, conjoin
from tests.oracle.values import BOOL, Type


def cost_policy(rng):
    return _Costs(rng, rng.choice([core_policy, core_policy, number_policy])(rng)).build()


class _Costs(Builder):
    """Adds choices, constraints on them and weak constraints to a policy."""

    def __init__(self, rng, base):
        super().__init__(rng)
        self.base = base
        self.members = base.windows["member"][0]
        self.outputs = dict(base.outputs)
        # An output may be #inf, which is no weight and cannot be compared as one.
        kinds = ("bool", "enum", "set")
        self.usable = {name: kind for name, kind in base.inputs.items() if kind.kind != "date"}
        self.usable |= {name: kind for name, kind in base.outputs.items() if kind.kind in kinds}

    def build(self):
        rng, base = self.rng, self.base
        rules = [
            replace(rule, name=None if rule.name.startswith("line_") else rule.name) for rule in base.rules
        ]
        if chooses := self.chance(0.75) or not self.usable:
            rules.append(Rule("choose", self._choices()))
            for number in range(rng.choice([0, 1, 1, 2])):
                chosen = self.sign() + self.ground_atom("taken")
                rules.append(Rule(f"limit{number}", [Statement("", conjoin(chosen, self.literal()))]))
        if costs := [self._cost() for _ in range(rng.choice([0, 1, 2, 3, 3, 4, 5]))]:
            rules.append(Rule("prefer", costs))
        prices = [f"tariff({member},{rng.randint(-3, 6)})" for member in self.members]
        return replace(
            base,
            outputs=self.outputs,
            rules=rules,
            background=base.background + prices,
            stratified=base.stratified and not chooses,
        )

    def _choices(self):
        low, high = self.rng.choice([("", ""), ("1 ", ""), ("", " 1"), ("1 ", " 1"), ("1 ", " 2")])
        body = self.literal() if self.usable and self.chance(0.2) else ""
        atom = Head("taken", ("Y",), ("member",), "item(Y)")
        choices = [Statement(f"{low}{{ taken(Y) : item(Y) }}{high}", body, (atom,))]
        self.outputs["taken"] = self.usable["taken"] = Type("set", members=self.members)
        if self.chance(0.3):  # no output shows it, so two answer sets can be one solution
            choices.append(Statement("{ spare }", "", (Head("spare"),)))
            self.usable["spare"] = BOOL
        return choices

    def _cost(self):
        """Tuples come from so few values that two statements with fixed weights often share a tuple."""
        rng = self.rng
        priority, key = rng.choice([-1, 0, 0, 1, 1, 2]), rng.choice([",a", ",a", ",b"])
        numbers, sets = self.named("int"), self.named("set", "enum")
        extra, own = self.simple() if self.chance(0.4) else "", f",{self.variable().lower()}"
        if numbers and self.chance(0.3):
            weight, key = rng.choice(["W", "-W", "2*W-1", "W*W", "|W-1|", "W/2"]), own
            body = conjoin(f"{rng.choice(numbers)}(W)", extra)
        elif sets and self.chance(0.5):
            weight, key = "W", f"{own},M"
            body = conjoin(f"{rng.choice(['', '', 'not '])}{rng.choice(sets)}(M), tariff(M,W)", extra)
        else:
            weight, body = rng.choice([-2, -1, 0, 1, 1, 1, 2]), conjoin(self.simple(), extra)
        return Statement("", body, cost=f"{weight}@{priority}{key}")
