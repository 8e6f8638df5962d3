"""Random stratified policies over huge ranges, as trees that are both printed and evaluated.

A term is an int or a tuple: ("ref", name), ("day", n), ("days", date) or (operator, *terms).
A test is ("flag", name, wanted), ("is", name, member, wanted), ("absent", name) or (comparison, term, term).
The operator "ratio" divides by something unknown; it stands alone in a value, or against a constant.
"""

from dataclasses import dataclass, field

from tests.oracle import dates
from tests.oracle.claims import OPERATORS, OPPOSITE
from tests.oracle.spec import Head, Outcome, Rule, Spec, Statement, conjoin, derive
from tests.oracle.values import BOOL, INT, Type

DATE = Type("date", dates.FIRST_INPUT, dates.LAST_INPUT)
TIERS = Type("enum", members=("gold", "silver", "basic"))
QUANTITY = Type("int", 0, 6)
_AMOUNTS = [
    INT,
    Type("int", 0),
    Type("int", 0, 10**9),
    Type("int", -(10**9), 10**9),
    Type("int", 2**31 - 5000, 2**32 + 5000),
    Type("int", 1, 10**12),
    Type("int", 0, 5 * 10**10),
]


def quotient(top, bottom):
    whole = abs(top) // abs(bottom)
    return whole if (top < 0) == (bottom < 0) else -whole


_APPLY = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "/": quotient,
    "ratio": quotient,
    "\\": lambda a, b: a - b * quotient(a, b),
    "abs": abs,
    "day": int,
    "days": int,
    "add_months": dates.add_months,
    "months_between": dates.months_between,
    "years_between": dates.years_between,
}


@dataclass
class Clause:
    tests: list
    value: object = None  # None where the head is a bool, and in a constraint


@dataclass
class Definition:
    name: str
    role: str  # flag, number, total, constraint or domain
    clauses: list = field(default_factory=list)
    total: tuple = ()  # sum, count or max, over the rows of one tier


def refs(tree):
    if not isinstance(tree, tuple | list):
        return []
    if tree and tree[0] == "ref":
        return [tree[1]]
    return list(dict.fromkeys(name for part in tree for name in refs(part)))


def value_of(term, values):
    if isinstance(term, int):
        return term
    if term[0] == "ref":
        return values[term[1]]
    return _APPLY[term[0]](*(value_of(part, values) for part in term[1:]))


def _passes(test, values):
    if test[0] == "flag":
        return values[test[1]] == test[2]
    if test[0] == "is":
        return (values[test[1]] == test[2]) == test[3]
    if test[0] == "absent":
        return values[test[1]] is None
    return OPERATORS[test[0]](value_of(test[1], values), value_of(test[2], values))


def _results(clause, values):
    """The clause's value, if it applies. Raises ZeroDivisionError if only that stands in its way."""
    if any(values[name] is None for name in refs([clause.tests, clause.value])):
        return []
    # A test that holds a ratio comes last, so the others have passed by the time that it divides.
    if not all(_passes(test, values) for test in clause.tests):
        return []
    return [True if clause.value is None else value_of(clause.value, values)]


def evaluate(definitions, assignment):
    """Every name's value, and the definitions that have a fault."""
    values, faults = dict(assignment), set()
    for definition in definitions:
        name, found = definition.name, set()
        for clause in definition.clauses:
            try:
                found.update(_results(clause, values))
            except ZeroDivisionError:
                faults.add(name)
        if definition.role == "total":
            function, tier = definition.total
            costs = [cost for kind, cost in values["lines"] if kind == tier]
            values[name] = {"sum": sum(costs), "count": len(costs), "max": max([0, *costs])}[function]
        elif definition.role == "number":
            values[name] = min(found, default=None)
            faults |= {name} if len(found) > 1 else set()
        else:
            values[name] = bool(found)
    return values, faults


def _term_text(term):
    if isinstance(term, int):
        return str(term)
    op = term[0]
    if op == "ref":
        return term[1].capitalize()
    if op == "day":
        return f'@date("{dates.to_date(term[1])}")'
    parts = [_term_text(part) for part in term[1:]]
    if op == "abs":
        return f"|{parts[0]}|"
    if op == "days":
        return parts[0]
    return (
        f"@{op}({', '.join(parts)})" if "_" in op else f"({parts[0]} {op.replace('ratio', '/')} {parts[1]})"
    )


def _test_text(test):
    if test[0] in ("flag", "is"):
        return ("" if test[-1] else "not ") + (test[1] if test[0] == "flag" else f"{test[1]}({test[2]})")
    if test[0] == "absent":
        return f"#count {{ 1 : {test[1]}(_) }} = 0"
    return f"{_term_text(test[1])} {test[0]} {_term_text(test[2])}"


def _statements(definition):
    name = definition.name
    if definition.role == "total":
        function, tier = definition.total
        elements = {"sum": "C,R : {}", "count": "R : {}", "max": "C : {}; 0"}[function]
        yield derive(Head(name, ("T",)), f"T = #{function} {{ {elements.format(f'lines(R,{tier},C)')} }}")
    for clause in definition.clauses:
        atoms = [f"{each}({each.capitalize()})" for each in refs([clause.tests, clause.value])]
        body = conjoin(*atoms, *map(_test_text, clause.tests))
        if definition.role in ("constraint", "domain"):
            yield Statement("", body)
        else:
            head = Head(name, () if clause.value is None else (_term_text(clause.value),))
            yield derive(head, body, "may divide by zero" if "ratio" in str(clause) else None)


@dataclass
class LargePolicy:
    spec: Spec
    definitions: list
    examples: list  # assignments; thresholds lie at or next to what these give

    def outcome(self, assignment):
        values, faults = evaluate(self.definitions, assignment)
        roles = {each.role for each in self.definitions if values[each.name] is True}
        world = {name: values[name] for name in self.spec.outputs}
        typed = all(value is None or self.spec.outputs[name].admits(value) for name, value in world.items())
        broken = bool(faults) or "constraint" in roles or not typed
        return Outcome("domain" not in roles, [] if broken else [world], broken)


def large_policy(rng):
    return _Builder(rng).build()


def _draw(rng, kind):
    if kind.kind in ("bool", "enum"):
        return rng.choice(kind.values())
    if kind.kind == "table":
        return tuple(tuple(_draw(rng, cell) for _, cell in kind.columns) for _ in range(kind.high))
    if kind.kind == "date":
        year = rng.choice([1000, 1900, 1969, 2000, 2024, 2025, 2100, 8999, rng.randint(1000, 8999)])
        first = dates.to_day(f"{year}-{rng.choice([1, 1, 2, 2, 3, 8, 11]):02}-01")
        return first + rng.choice([0, 14, 27, 28, 29, 30])
    low = -(10**13) if kind.low is None else kind.low
    high = 10**13 if kind.high is None else kind.high
    near = rng.choice(
        [low, high, 0, 2**31, 2**32, rng.randint(0, 5000), *(rng.randint(low, high) for _ in range(5))]
    )
    return min(max(near + rng.randint(-1, 1), low), high)


class _Builder:
    def __init__(self, rng):
        self.rng = rng
        self.definitions, self.outputs, self.beyond = [], {}, []
        self.numbers = ["x", "y", "z"][: rng.choice([1, 2, 2, 3])]
        self.inputs = {name: rng.choice(_AMOUNTS) for name in self.numbers} | {"member": BOOL}
        self.flags, self.partial = ["member"], []
        self.days = ["start", "end"][: rng.choice([0, 0, 0, 0, 1, 2])]
        self.inputs |= dict.fromkeys(self.days, DATE)
        rows = rng.randint(1, 4)
        table = Type("table", rows, rows, columns=(("tier", TIERS), ("cost", rng.choice(_AMOUNTS))))
        for name, kind in [("tier", TIERS), ("quantity", QUANTITY), ("lines", table)]:
            if rng.random() < 0.25:
                self.inputs[name] = kind
        self.sources = {name: {name} for name in self.inputs}
        self.examples = [{name: _draw(rng, kind) for name, kind in self.inputs.items()} for _ in range(4)]

    def build(self):
        rng = self.rng
        if rng.random() < 0.15:
            self._add(Definition("sane", "domain", [Clause([self._test(), self._test()])]))
        if "lines" in self.inputs:
            function = rng.choice(["sum", "sum", "sum", "count", "max"])
            self._add(Definition("total", "total", total=(function, rng.choice(TIERS.members))))
            self.sources["total"] = {"lines"}
            self.numbers.append("total")
        for name in ["base", "extra"][: rng.choice([0, 1, 1, 2])]:
            self._number(name, overlap=False)
            self.numbers.append(name)
            self.partial.append(name)
        for name in [*["refused", "exempt"][: rng.randint(0, 2)], "ok"]:
            self._add(Definition(name, "flag", [self._clause() for _ in range(rng.choice([1, 1, 2]))]))
            self.flags.append(name)
        self.outputs["ok"] = BOOL
        self._values()
        if rng.random() < 0.12:
            self._add(Definition("barred", "constraint", [Clause([self._test(), self._test()])]))
        rules = [
            Rule(f"{each.name}_rule", list(_statements(each)), "domain" if each.role == "domain" else "rule")
            for each in self.definitions
        ]
        spec = Spec(self.inputs, self.outputs, rules, beyond=self.beyond, unrelated=("share",))
        return LargePolicy(spec, self.definitions, self.examples)

    def _values(self):
        rng = self.rng
        if rng.random() < 0.8:
            self._number("amount", overlap=rng.random() < 0.12)
            self.outputs["amount"] = rng.choice([INT, INT, INT, Type("int", 0)])
        if rng.random() < 0.15:
            ratio, guards = self._ratio()
            self._add(Definition("share", "number", [Clause(guards, ratio)]))
            self.outputs["share"] = INT
        if self.days and rng.random() < 0.6:
            months = ("ref", "quantity") if "quantity" in self.inputs else rng.choice([-13, 1, 6, 12, 300])
            self._add(Definition("due", "number", [Clause([], ("add_months", ("ref", "start"), months))]))
            self.outputs["due"] = Type("date")

    def _add(self, definition):
        self.definitions.append(definition)
        self.sources[definition.name] = self._inputs_of([[c.tests, c.value] for c in definition.clauses])

    def _inputs_of(self, tree):
        return {source for name in refs(tree) for source in self.sources[name]}

    def _number(self, name, overlap):
        rng, test = self.rng, self._test()
        if overlap:
            guards = [[test], [self._test()]]
        else:
            opposite = self._opposite(test)
            guards = rng.choice([[[]], [[test]], *[[[test], [opposite]]] * (2 if opposite else 0)])
        self._add(Definition(name, "number", [Clause(guard, self._term()) for guard in guards]))

    def _opposite(self, test):
        if test[0] in ("flag", "is"):
            return (*test[:-1], not test[-1])
        return None if test[0] == "absent" else (OPPOSITE[test[0]], *test[1:])

    def _term(self, depth=2):
        rng = self.rng
        if depth == 0 or rng.random() < 0.2:
            return ("ref", rng.choice(self.numbers))
        inner, draw = self._term(depth - 1), rng.random()
        if draw < 0.35:
            return (rng.choice("+-"), inner, self._term(depth - 1))
        if draw < 0.5:
            return (rng.choice("+-"), inner, rng.choice([1, 50, 10**6, 2**31, 3 * 10**9]))
        if draw < 0.7:
            by_input = "quantity" in self.inputs and rng.random() < 0.5
            return ("*", inner, ("ref", "quantity") if by_input else rng.choice([-1, 2, 3, 43, 100]))
        if draw < 0.97:
            return (rng.choice("///\\"), inner, rng.choice([-7, 2, 3, 12, 100]))
        self.beyond.append((self._inputs_of(inner),) * 2)
        return ("abs", inner)

    def _near(self, term):
        """A constant at or next to the term's value in one of the examples."""
        values, _ = evaluate(self.definitions, self.rng.choice(self.examples))
        try:
            value = 0 if any(values[name] is None for name in refs(term)) else value_of(term, values)
        except ZeroDivisionError:
            value = 0
        return value + self.rng.choice([-1, 0, 0, 1])

    def _op(self):
        return self.rng.choice(["<", "<=", ">", ">="] * 2 + ["=", "!="])

    def _test(self):
        rng, draw = self.rng, self.rng.random()
        if self.days and rng.random() < 0.4:
            return self._date_test()
        if draw < 0.3:
            return ("flag", rng.choice(self.flags[-2:]), rng.random() < 0.5)
        if draw < 0.4 and "tier" in self.inputs:
            return ("is", "tier", rng.choice(TIERS.members), rng.random() < 0.6)
        if draw < 0.45 and self.partial:
            return ("absent", rng.choice(self.partial))
        term = self._term()
        return (self._op(), term, self._term(1) if rng.random() < 0.3 else self._near(term))

    def _date_test(self):
        rng = self.rng
        one = ("ref", rng.choice(self.days))
        others = [("ref", name) for name in self.days if name != one[1]]
        other = rng.choice([*others, ("day", _draw(rng, DATE))])
        style = rng.randrange(5)
        if style < 2:
            pair = rng.sample([one, other], 2)
            self.beyond.append(tuple(self._inputs_of(each) for each in pair))
            term = (rng.choice(["months_between", "years_between"]), *pair)
        elif style < 4:
            later = ("add_months", one, rng.choice([-1, 1, 6, 12, 216]))
            return (self._op(), later, other if other in others else ("day", self._near(later)))
        else:
            term = ("-", ("days", one), ("days", other))
        return (self._op(), term, self._near(term))

    def _ratio(self):
        rng = self.rng
        plain = [name for name in self.numbers if name in self.inputs]
        top, bottom = (("ref", rng.choice(plain)) for _ in range(2))
        top = ("*", top, rng.choice([1, 100, 10000]))
        bottom = rng.choice([bottom, bottom, ("+", bottom, rng.choice([-5, 1]))])
        return ("ratio", top, bottom), rng.choice([[], [("!=", bottom, 0)], [(">", bottom, 0)]])

    def _clause(self):
        tests = [self._test() for _ in range(self.rng.choice([1, 1, 2]))]
        if self.rng.random() < 0.08:
            ratio, guards = self._ratio()
            tests = [*tests[1:], *guards, (self._op(), ratio, self._near(ratio))]
        return Clause(tests)
