"""Random policies over fractions and rounding, and over dates, instants and strings.

An unknown comes in three ways. Its type may have so few values that all are tried. Its type may be wide, and
`given` list a few values that lie far apart. Or it may be left wide, and then only samples are tried.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from fractions import Fraction
from itertools import count
from math import prod
from zoneinfo import ZoneInfo

from tests.oracle import dates, exact, terms
from tests.oracle.claims import OPERATORS
from tests.oracle.exact import Clause, comparison, has, holds_of
from tests.oracle.spec import Head, Rule, Spec, Statement
from tests.oracle.terms import Constant, Mistake, Term, literal
from tests.oracle.values import BOOL, INT, Type

_MOST_COMPLETIONS = 400
_PLACES = {"EUR": 2, "JPY": 0, "KWD": 3}
_WHOLE = [-3, -2, -1, 0, 1, 1, 2, 2, 3, 4, 7, 10, 12, 100]
_DECIMALS = [
    Fraction(n, 1000) for n in (-2000, -1250, -500, 5, 10, 100, 190, 250, 500, 1000, 1500, 2500, 3000)
]
# Each with an instant at which its clocks change, or else a midnight.
_ZONES = [
    ("Europe/Berlin", "2026-03-29T01:00Z"),
    ("Europe/Berlin", "2026-10-25T01:00Z"),
    ("America/New_York", "2026-11-01T06:00Z"),
    ("America/New_York", "2060-03-14T07:00Z"),
    ("America/Sao_Paulo", "2018-11-04T03:00Z"),
    ("America/Havana", "2025-11-02T05:00Z"),
    ("Australia/Lord_Howe", "2026-04-04T15:00Z"),
    ("Asia/Kathmandu", "2024-02-28T18:15Z"),
    ("UTC", "1970-01-01T00:00Z"),
]
_TEXTS = ["Ann@Example.com", "ann@example.com", "/Pay/7", "Zoë", "aba", "a"]


def fraction_policy(rng):
    return _built(_Amounts, rng)


def time_policy(rng):
    return _built(_Times, rng)


def _built(family, rng):
    while True:
        try:
            return family(rng).build()
        except Mistake:
            continue


@dataclass
class ExactSpec(Spec):
    clauses: tuple = ()

    def table_matters(self, names):
        return True

    def is_sampled(self, facts, names):
        unknown = (self.type_of(name) for name in self.unknowns(facts))
        return any(kind.kind == "table" or (kind.tried and not kind.listed) for kind in unknown)

    def may_be_undecided(self, query):
        unknown = {name.partition("[")[0] for name in self.unknowns(query.facts)}
        wide = {name for name in unknown if self.inputs[name].is_wide}
        pairs = [(unknown & one, unknown & other) for one, other in self.beyond]
        hard = any(one and other and wide & (one | other) for one, other in pairs)
        return hard or self.lacks_table(query.facts, query.names(self))


class _Amounts:
    def __init__(self, rng):
        self.rng = rng
        self.currency, self.zone = rng.choice(["EUR", "EUR", "JPY", "KWD"]), None
        self.inputs, self.outputs = {}, {}
        self.numbers = {}  # for each predicate that holds a number, a term that is like its argument
        self.flags, self.clauses, self.hard = [], [], []
        self.wide = rng.choice([0, 0, 0.5, 1])
        self._serial = count(1)

    def chance(self, probability):
        return self.rng.random() < probability

    def variable(self):
        return f"V{next(self._serial)}"

    def op(self):
        return self.rng.choice(list(OPERATORS))

    def build(self):
        rng = self.rng
        self.declare()
        if prod(len(kind.values()) for kind in self.inputs.values()) > self.most_completions():
            raise Mistake
        if chooses := self.chance(0.3):
            self.choose()
        for name in ["base", "markup"][: rng.choice([0, 1, 1, 2])]:
            self.define(name)
        if self.chance(0.12):
            self.retried(self.compound)
        self.report()
        for name in ["refused", "ok"][rng.randrange(2) :]:
            for _ in range(rng.choice([1, 1, 2])):
                self.add("rule", name, (), self.retried(self.body))
            self.flags.append(name)
        self.outputs["ok"] = BOOL
        if self.chance(0.12):
            self.add("constraint", "", (), self.retried(self.test) + self.retried(self.test))
        for _ in range(rng.randint(1, 2) if self.chance(0.8 if chooses else 0.2) else 0):
            self.retried(self.cost)
        rules = [Rule(clause.rule, [_statement(clause)]) for clause in self.clauses]
        if self.chance(0.3):
            rng.shuffle(rules)
        return ExactSpec(
            self.inputs,
            self.outputs,
            rules,
            stratified=not chooses,
            beyond=self.hard,
            timezone=self.zone and self.zone.key,
            clauses=tuple(self.clauses),
        )

    def most_completions(self):
        return (
            2500
            if any(not kind.tried and kind.is_wide for kind in self.inputs.values())
            else _MOST_COMPLETIONS
        )

    def retried(self, make):
        for _ in range(20):
            try:
                return make()
            except Mistake:
                continue
        raise Mistake

    def add(self, role, name, head, body):
        self.clauses.append(Clause(f"r{len(self.clauses) + 1}", role, name, tuple(head), tuple(body)))

    def used(self, term):
        self.hard += term.hard
        return term

    # Types

    def unbounded(self):
        money = Type("decimal", scale=_PLACES[self.currency], currency=self.currency)
        return self.rng.choice(
            [INT, money, money, Type("decimal", scale=self.rng.randint(1, 3)), Type("rational")]
        )

    def amount(self, most=5):
        rng, kind = self.rng, self.unbounded()
        unit = 10**kind.scale
        if kind.kind != "rational" and not self.chance(self.wide):
            low = rng.choice([-2, -1, 0, 0, 1, unit // 2 - 1, unit - 1, -(5 * unit // 2) - 1, 2 * unit - 1])
            return replace(kind, low=low, high=low + rng.randint(1, most - 1))
        if kind.kind != "rational" and most > 3 and self.chance(0.04):
            low = rng.choice([-500, 0, 1])
            return replace(kind, low=low, high=low + 1050)
        near = [*_WHOLE, *_DECIMALS * 2, Fraction(1, 3), Fraction(-22, 7), Fraction("1999.99"), 10**9 + 5]
        fitting = [n * unit for n in near if kind.kind == "rational" or (n * unit).denominator == 1]
        tried = sorted({int(n) if n.denominator == 1 else n for n in rng.sample(fitting, most)})
        low = rng.choice([None, None, min(0, tried[0] // unit * unit)])
        return replace(kind, low=low, tried=tuple(tried), listed=self.chance(0.6))

    def add_input(self, name, kind):
        self.inputs[name] = kind
        if kind.kind == "bool":
            self.flags.append(name)
        elif kind.kind in ("int", "decimal", "rational"):
            self.numbers[name] = Term("", None, kind.kind != "int", inputs=frozenset({name}))

    def declare(self):
        self.add_input("x", self.amount())
        if self.chance(0.3):
            columns = ("cost", replace(self.amount(3), listed=False)), ("paid", BOOL)
            self.add_input("lines", Type("table", high=2, columns=columns))
        else:
            self.add_input("y", self.amount())
            if self.chance(0.3):
                self.add_input("z", self.amount(3))
        if self.chance(0.6):
            self.add_input("member", BOOL)

    # Terms. Each adds to `goals` what binds its variables.

    def constant(self):
        return literal(self.rng.choice(_DECIMALS), True) if self.chance(0.5) else self.whole()

    def whole(self):
        return literal(self.rng.choice(_WHOLE))

    def bound(self, variable, model, **changes):
        return replace(model, text=variable, value=lambda known: known[variable], **changes)

    def read(self, name, model, goals):
        variable = self.variable()
        goals.append(holds_of(name, variable))
        return self.bound(variable, model)

    def any_number(self):
        names = list(self.numbers)
        return self.rng.choice(names[-2:] if self.chance(0.3) else names)

    def leaf(self, goals):
        name = self.any_number()
        model, draw = self.numbers[name], self.rng.random()
        if draw < (0.3 if "lines" in self.inputs else 0.05):
            return self.total(goals)
        if draw > 0.92 and not model.truncated:
            factor, offset, variable = self.constant(), self.constant(), self.variable()
            if not factor.value({}):
                raise Mistake
            fractional = model.fractional or factor.fractional or offset.fractional
            goals.append(exact.pattern(name, variable, factor, offset, fractional))
            return self.bound(variable, model, fractional=fractional)
        return self.read(name, model, goals)

    def total(self, goals):
        rng, row, cost, result = self.rng, self.variable(), self.variable(), self.variable()
        if "lines" in self.inputs:
            kind = self.inputs["lines"].columns[0][1]
            cell = self.bound(cost, Term("", None, kind.kind != "int", inputs=frozenset({"lines"})))
            body = [holds_of("lines", row, cost, rng.choice(["_", "_", Constant("true")]))]
        else:  # over the values of a predicate, which tell themselves apart
            name, row = self.any_number(), cost
            cell, body = self.bound(cost, self.numbers[name]), [holds_of(name, cost)]
        if self.chance(0.3):
            body.append(comparison(cell, self.op(), self.constant()))
        weight = self.expression(lambda: cell, rng.choice([0, 0, 1, 2]))
        function = rng.choice(["#sum", "#sum", "#sum", "#sum+", "#count", "#min", "#max"])
        key = (
            [] if function != "#sum" and function != "#sum+" and self.chance(0.5) else [self.bound(row, cell)]
        )
        goals.append(exact.aggregate(result, function, [self.used(weight), *key], body))
        found = replace(weight, fractional=False, truncated=False) if function == "#count" else weight
        term = self.bound(result, found, inputs=cell.inputs)
        if function in ("#min", "#max") and self.chance(0.7):
            goals.append(comparison(term, "!=", _SUP if function == "#min" else _INF))
        return term

    def expression(self, leaf, depth):
        rng = self.rng
        if depth == 0:
            return leaf()
        a = self.expression(leaf, depth - 1)

        def other(known=0.5):
            return self.constant() if self.chance(known) else self.expression(leaf, rng.randrange(depth))

        def either_way(operation, b):
            return operation(a, b) if self.chance(0.7) else operation(b, a)

        def rounding():
            return terms.rounded(
                rng.choice(list(terms.ROUNDINGS)), a, rng.choice([None, None, 0, 1, 2, 2, -1])
            )

        return rng.choice(
            [
                lambda: either_way(terms.add, other()),
                lambda: either_way(terms.subtract, other()),
                lambda: either_way(terms.multiply, other(0.7)),
                lambda: terms.multiply(a, self.constant()),
                lambda: terms.divide(a, self.constant()),
                lambda: either_way(terms.divide, other()),
                lambda: rng.choice([terms.remainder, terms.whole_quotient])(a, other(0.7)),
                lambda: rng.choice([terms.negate, terms.absolute])(a),
                lambda: terms.extreme(
                    rng.choice(["min", "max"]), a, *(other() for _ in range(rng.randint(1, 2)))
                ),
                lambda: terms.power(a, self.exponent(other)) if self.chance(0.6) else rounding(),
                rounding,
                rounding,
            ]
        )()

    def exponent(self, other):
        if self.chance(0.8):
            return literal(self.rng.choice([-5, -2, -1, 0, 1, 2, 2, 3, 6]))
        return terms.remainder(terms.rounded("floor", other(0)), literal(3))

    def term(self, goals, depth=None):
        leaves = []

        def leaf():
            if not leaves or (len(leaves) < 2 and self.chance(0.7)):
                leaves.append(self.leaf(goals))
                return leaves[-1]
            return self.rng.choice(leaves)

        return self.expression(leaf, self.rng.choice([0, 1, 1, 2, 2, 3]) if depth is None else depth)

    # Bodies

    def compared(self, left, right):
        terms.meet(left, right)
        return comparison(self.used(left), self.op(), self.used(right))

    def test(self):
        rng, goals, draw = self.rng, [], self.rng.random()
        if draw < 0.2 and self.flags:
            return [has(rng.choice(self.flags), negated=self.chance(0.5))]
        if draw > 0.97 and self.flags:
            return self.against_ceiling()
        if draw > (0.8 if "lines" in self.inputs else 0.95):
            total, limit = self.total(inner := []), self.constant()
            terms.meet(total, limit)
            test = comparison(self.used(total), op := self.op(), limit)
            return [exact.guarded(inner[0], total.text, test, f"{op} {limit.text}")]
        if draw < 0.35:
            name = self.any_number()
            # Adding zero keeps the argument from lending its type to a variable.
            term = (
                self.constant()
                if self.chance(0.4)
                else terms.add(self.term(goals, rng.randrange(2)), literal(0))
            )
            terms.meet(term, self.numbers[name])
            self.used(self.numbers[name])
            return [*goals, has(name, self.used(term), negated=self.chance(0.5))]
        if draw < 0.45:
            quotient = terms.lone_quotient(
                self.term(goals, rng.randrange(2)), self.term(goals, rng.randrange(2))
            )
            if self.chance(0.5):
                quotient = terms.rounded(
                    rng.choice(list(terms.ROUNDINGS)), quotient, rng.choice([None, 1, 2])
                )
            return [*goals, self.compared(quotient, self.constant())]
        if draw < 0.5:
            variable, end = self.variable(), self.term(goals, 1)
            end = terms.extreme("min", terms.rounded("ceil", end) if self.chance(0.7) else end, literal(4))
            goals.append(exact.interval(variable, literal(rng.randint(-1, 1)), self.used(end)))
            step = terms.multiply(self.bound(variable, Term("", None)), self.constant())
            return [*goals, self.compared(step, self.constant())]
        left = self.term(goals)
        right = self.term(goals, rng.randrange(2)) if self.chance(0.4) else self.constant()
        return [*goals, self.compared(left, right)]

    def against_ceiling(self):
        """A comparison with what is now a number and now a constant."""
        goals, name, limit = [], f"cap{next(self._serial)}_{next(self._serial)}", self.constant()
        test = self.compared(self.term(goals, 1), self.read(name, limit, goals))
        # Inside a compound term the constant is hidden from the checks at load.
        goals[-1] = replace(goals[-1], text=goals[-1].text.replace("(", "(at(") + ")")
        unlimited = Term("at(unlimited)", lambda _: Constant("unlimited"))
        flag = self.rng.choice(self.flags)
        self.add("rule", name, [replace(limit, text=f"at({limit.text})")], [has(flag)])
        self.add("rule", name, [unlimited], [has(flag, negated=True)])
        return [*goals, test]

    def body(self):
        return [goal for _ in range(self.rng.choice([1, 1, 2])) for goal in self.retried(self.test)]

    # Statements

    def choose(self):
        if self.chance(0.5):
            self.add("any", "picked", (), self.retried(self.test) if self.chance(0.4) else [])
            self.flags.append("picked")
            self.outputs["picked"] = BOOL
        else:
            options = list({(term := self.constant()).value({}): term for _ in range(3)}.values())
            self.add("one", "level", options, [])
            # A choice is as little known as an input, and multiplies one as much.
            self.numbers["level"] = terms.like("", None, *options, inputs=frozenset(self.inputs))

    def compound(self):
        """A recursion that applies one step a few times, as interest does."""
        goals, step, before = [], self.variable(), self.variable()
        start, number = self.term(goals, 1), self.bound(step, Term("", None))
        last = self.bound(before, start)
        after = self.expression(lambda: last, self.rng.randint(1, 2))
        if after.fractional > start.fractional or after.truncated > start.truncated or "**" in after.text:
            raise Mistake
        terms.meet(start, after)
        steps = literal(self.rng.randint(1, 3))
        self.add("rule", "balance", [literal(0), self.used(start)], goals)
        body = [holds_of("balance", step, before), comparison(number, "<", steps)]
        self.add("recursion", "balance", [terms.add(number, literal(1)), self.used(after)], body)
        self.add("rule", "grown", [last], [body[0], comparison(number, "=", steps)])
        self.numbers["grown"] = start
        self.hard.append((start.inputs, start.inputs))

    def define(self, name, kind=None, make=None):
        """Gives a predicate a value by one rule, by two that exclude each other, or by two that may not."""
        guards = [[]]
        if self.flags and self.chance(0.4):
            flag = self.rng.choice(self.flags)
            guards = [[has(flag)], [has(flag, negated=True)]]
        elif self.chance(0.25):
            guards = [self.retried(self.test) for _ in range(self.rng.randint(1, 2))]
        heads = [] if kind is None else [Term("", None, kind.kind in ("decimal", "rational"))]

        def rule(guard):
            goals = []
            term = (make or self.value)(goals, kind)
            terms.meet(term, *heads)
            heads.append(self.used(term))
            if self.chance(0.25):
                goals.append(exact.assignment(variable := self.variable(), term))
                term = self.bound(variable, term)
            self.add("rule", name, [term], goals + guard)

        for guard in guards:
            self.retried(lambda guard=guard: rule(guard))
        model = terms.like("", None, *heads)
        if guards != [[]]:  # which of the values it takes may depend on anything
            model = replace(model, inputs=frozenset(self.inputs))
        if not make:
            self.numbers[name] = model
        return model

    def value(self, goals, kind):
        term = self.constant() if self.chance(0.12) else self.term(goals)
        if kind and kind.kind != "rational" and term.fractional and self.chance(0.8):
            places = None if kind.kind == "int" else kind.scale
            return terms.rounded(self.rng.choice(list(terms.ROUNDINGS)), term, places)
        return term

    def report(self):
        if self.chance(0.85):
            kind = self.unbounded()
            self.outputs["amount"] = kind = replace(kind, low=0) if self.chance(0.15) else kind
            self.define("amount", kind)

    def cost(self):
        goals = self.test() if self.chance(0.5) else []
        name = "level" if "level" in self.numbers and self.chance(0.7) else "x"
        leaf = self.read(name, self.numbers[name], goals)
        weight = self.constant() if self.chance(0.3) else self.expression(lambda: leaf, self.rng.randrange(3))
        tag = Constant(f"cost{len(self.clauses)}")
        self.add("cost", self.rng.randint(0, 1), [self.used(weight), Term(tag.name, lambda _: tag)], goals)


_SUP, _INF = Term("#sup", lambda _: float("inf")), Term("#inf", lambda _: -float("inf"))


class _Times(_Amounts):
    """Its numbers come from dates, instants and strings."""

    def declare(self):
        rng = self.rng
        name, moment = rng.choice(_ZONES)
        self.zone, self.change = ZoneInfo(name), int(datetime.fromisoformat(moment).timestamp())
        self.today = self.change // 86400
        self.add_input("x", Type("int", low := rng.choice([-1, 0, 1, 11, 28]), low + 2))
        offered = {"sent": self.instants, "paid": self.instants, "start": self.days, "code": self.texts}
        for name in rng.sample(list(offered), rng.choice([1, 2, 2])):
            self.add_input(name, offered[name]())
        if self.chance(0.4):
            self.add_input("member", BOOL)

    def seconds(self):
        whole = self.rng.choice(
            [0, 0, 0, -1, 1, 1800, -3600, 3600, -7200, 3 * 3600, -86400, 79200, 200 * 86400]
        )
        return self.change + whole + Fraction(self.rng.choice([0, 0, 1, 250, -1, -500]), 1000)

    def some_day(self):
        return dates.add_months(self.today, self.rng.choice([0, 0, 0, -1, 12])) + self.rng.randint(-2, 3)

    def sampled(self, kind, draw):
        return replace(kind, tried=tuple(sorted({draw() for _ in range(6)})), listed=self.chance(0.6))

    def instants(self):
        return self.sampled(Type("datetime", scale=9), lambda: int(self.seconds() * 10**9))

    def days(self):
        return self.sampled(Type("date"), self.some_day)

    def texts(self):
        return self.sampled(Type("string", members=tuple(_TEXTS)), lambda: self.rng.choice(_TEXTS))

    def of_kind(self, kind, goals):
        names = [name for name, declared in self.inputs.items() if declared.kind == kind]
        if not names or self.chance(0.15):
            return None
        name = self.rng.choice(names)
        return self.read(name, Term("", None, inputs=frozenset({name})), goals)

    def small(self, goals):
        return self.read("x", self.numbers["x"], goals) if self.chance(0.4) else self.whole()

    def instant(self, goals, kind=None, depth=2):
        draw = self.rng.random() if depth else 1
        if draw < 0.2:
            return terms.start_of(self.day(goals, depth=depth - 1), self.zone)
        if draw < 0.4:
            shift = terms.multiply(self.small(goals), literal(self.rng.choice([1, 1800, 3600, 86400])))
            return terms.add(self.instant(goals, depth=depth - 1), shift)
        return self.of_kind("datetime", goals) or terms.instant_literal(self.seconds(), self.zone)

    def day(self, goals, kind=None, depth=2):
        rng, draw = self.rng, self.rng.random() if depth else 1
        if draw < 0.3:
            return terms.on_the_clock("local_date", self.instant(goals, depth=depth - 1), self.zone)
        if draw < 0.4:
            return terms.calendar_step("add_months", self.day(goals, depth=depth - 1), self.small(goals))
        if draw < 0.5:
            return terms.add(self.day(goals, depth=depth - 1), self.small(goals))
        if draw < 0.6:
            year = terms.date_part("year", self.day(goals, depth=0))
            month, day = literal(rng.choice([2, 2, 4, 12])), literal(rng.choice([1, 28, 29, 31]))
            return terms.date_of(
                year, *rng.choice([(month, self.small(goals)), (self.small(goals), day), (month, day)])
            )
        return self.of_kind("date", goals) or terms.day_literal(self.some_day())

    def text(self, goals, kind=None):
        term = self.of_kind("string", goals) or terms.string_literal(self.rng.choice(_TEXTS))
        if self.chance(0.3):
            term = terms.concat(term, terms.string_literal(self.rng.choice(["", "B", "/7"])))
        return terms.lower(term) if self.chance(0.4) else term

    def leaf(self, goals):
        rng = self.rng
        unit = rng.choice(["months_between", "years_between"])
        return rng.choice(
            [
                lambda: terms.on_the_clock(
                    rng.choice(["hour", "hour", "minute"]), self.instant(goals), self.zone
                ),
                lambda: terms.subtract(self.instant(goals), self.instant(goals, depth=0)),
                lambda: terms.date_part(rng.choice(["year", "month", "day", "weekday"]), self.day(goals)),
                lambda: terms.subtract(self.day(goals), self.day(goals, depth=0)),
                lambda: terms.calendar_step(unit, self.day(goals, depth=1), self.day(goals, depth=0)),
                lambda: terms.length(self.text(goals)),
                lambda: self.read(name := self.any_number(), self.numbers[name], goals),
            ]
        )()

    def term(self, goals, depth=None):
        return super().term(goals, self.rng.choice([0, 0, 1, 1, 2]) if depth is None else depth)

    def test(self):
        rng, goals, draw = self.rng, [], self.rng.random()
        if draw < 0.4:
            make = rng.choice([self.instant, self.day])
            test = self.compared(make(goals), make(goals, depth=1))
        elif draw < 0.5 and "code" in self.inputs:
            fits = terms.is_like(self.text(goals), rng.choice(["*@example.com", "/pay/*", "a*a", "*", "*b*"]))
            test = comparison(self.used(fits), "=", Term("true", lambda _: Constant("true")))
        elif draw < 0.6 and "code" in self.inputs:
            test = comparison(
                self.used(self.text(goals)), rng.choice(["=", "!="]), self.used(self.text(goals))
            )
        else:
            return super().test()
        return [*goals, test]

    def report(self):
        super().report()
        name, kind, make = self.rng.choice(
            [("due", Type("date"), self.day), ("cutoff", Type("datetime", scale=9), self.instant)]
        )
        if self.chance(0.6):
            self.outputs[name] = kind
            self.define(name, kind, make)
        if self.chance(0.5) and self.inputs.keys() & {"sent", "paid"}:
            self.outputs["clock"] = INT
            self.define("clock", INT, self.time_of_day)

    def time_of_day(self, goals, kind):
        instant = self.instant(goals, depth=1)
        hour, minute = (terms.on_the_clock(name, instant, self.zone) for name in ("hour", "minute"))
        return terms.add(terms.multiply(hour, literal(100)), minute)


def _statement(clause):
    body, args = ", ".join(goal.text for goal in clause.body), [term.text for term in clause.terms]
    if clause.role == "constraint":
        return Statement("", body)
    if clause.role == "cost":
        return Statement("", body, cost=f"{args[0]}@{clause.name}, {args[1]}")
    head = Head(clause.name, tuple(args))
    options = "; ".join(f"{clause.name}({arg})" for arg in args)
    text = {"any": f"{{ {head} }}", "one": f"1 {{ {options} }} 1"}.get(clause.role, str(head))
    return Statement(text, body, (head,))
