"""Small random policies that exercise arithmetic, ranges, recursion, faults, dates, strings and tables."""

from tests.oracle import dates
from tests.oracle.builder import STRING, Builder
from tests.oracle.spec import Head, Statement, conjoin, derive
from tests.oracle.values import BOOL, INT, Type

_MONTH_ENDS = [
    "2024-01-27",
    "2024-02-25",
    "2023-02-25",
    "2000-02-26",
    "1900-01-28",
    "1969-12-27",
    "2026-08-27",
]


def number_policy(rng):
    return rng.choice([_Arithmetic, _Arithmetic, _Structure, _Dates, _Table, _Table])(rng).build()


def _number(name, term, *keys):
    """A head whose last argument is computed. Each key is a term and its sort."""
    return Head(
        name, (*(key for key, _ in keys), term), (*(sort for _, sort in keys), "number"), computed=True
    )


class _Numbers(Builder):
    """Inputs, then computed values, then the decisions that rest on them."""

    def __init__(self, rng):
        super().__init__(rng)
        self.windows, self.beyond = {}, []

    def build(self):
        rng = self.rng
        self.declare()
        if self.chance(0.15):
            self.add_domain()
        if self.chance(0.15):
            self.stratified = False
            self.statements.append(Statement("{ picked }", self.literal(), (Head("picked"),)))
            self.usable["picked"] = BOOL
        self.compute()
        for name in [*rng.sample(["refused", "fine"], rng.randint(0, 2)), "ok"]:
            self.statements += [self.flag_statement(name) for _ in range(rng.choice([1, 1, 2]))]
            self.usable[name] = BOOL
            if name != "refused":
                self.outputs[name] = BOOL
        if self.chance(0.15):
            self.statements.append(Statement("", conjoin(self.literal(), self.literal())))
        return self.finish(self.windows, self.beyond)

    def small(self, most=5):
        low = self.rng.choice([-3, -2, -1, 0, 0, 1])
        high = low + self.rng.randint(2, most)
        return Type("int", low, high)

    def amount(self):
        """An output's type, which its rules may well overstep."""
        return self.rng.choice([INT, INT, INT, INT, Type("int", 0), Type("int", -3, 8)])

    def expression(self, variables, depth=2):
        """Arithmetic that is always defined."""
        rng = self.rng
        if depth == 0:
            return rng.choice(variables)
        inner, plain = self.expression(variables, rng.randrange(depth)), rng.choice(variables)
        inner = inner if inner in variables else f"({inner})"
        constant = rng.choice([-3, -2, 2, 2, 3])
        return rng.choice(
            [
                f"{inner} + {plain}",
                f"{plain} - {inner}",
                f"{inner} + {rng.randint(-3, 3)}",
                f"{inner} * {constant}",
                f"{inner} * {variables[0]}",
                f"{inner} / {constant}",
                f"{inner} \\ {constant}",
                f"|{inner}|",
                f"-{inner}",
            ]
        )

    def bind(self, *names):
        """Variables and the atoms that bind them. The first is an input's, which keeps products small."""
        names = [self.rng.choice(self.named("int", among=self.inputs)), *names]
        variables = [self.variable() for _ in names]
        return variables, conjoin(*(f"{name}({x})" for name, x in zip(names, variables, strict=True)))

    def any_number(self):
        return self.rng.choice(self.named("int"))

    def on_number(self, name):
        rng = self.rng
        if self.chance(0.4):
            return super().on_number(name)
        (x, y), atoms = self.bind(name)
        test = rng.choice(
            [
                f"{self.expression([x, y])} {self.op()} {rng.randint(-2, 4)}",
                f"{self.expression([x, y], 1)} {self.op()} {y}",
                f"{rng.randint(-2, 1)} < {y} <= {x} + {rng.randint(0, 2)}",
                f"{self.sign()}{self.any_number()}({y})",
                f"{self.sign()}{self.any_number()}({self.expression([x, y], 1)})",
            ]
        )
        absent = self.presence(name, False)
        return rng.choice([*[conjoin(atoms, test)] * 5, absent, f"{name}(2*{x}+1), {x} {self.op()} 0"])

    def flag_statement(self, name):
        if name == "unusual" or not self.chance(0.15):
            return super().flag_statement(name)
        quotient, others, fault = self.quotient()
        test = f"{quotient} {self.op()} {self.rng.randint(-1, 2)}"
        return derive(Head(name), conjoin(*self.rng.sample([test, others], 2)), fault)

    def quotient(self):
        """A division by something that may be zero, the rule's other literals, and when that is a fault."""
        rng = self.rng
        (x, y), atoms = self.bind(self.any_number())
        top, bottom = rng.sample([x, y], 2)
        bottom = rng.choice([bottom, bottom, f"({bottom} - 1)", f"({x} - {y})"])
        guard = rng.choice(["", f"{bottom} != 0", f"{bottom} > 0", self.literal()])
        others = conjoin(atoms, guard)
        symbol = rng.choice(["/", "/", "\\"])
        return (
            f"{rng.choice([top, f'{top} * 3', 7])} {symbol} {bottom}",
            others,
            conjoin(f"{bottom} = 0", others),
        )

    def computed(self, name, guard=""):
        """One statement that gives `name` a number."""
        rng = self.rng
        if self.chance(0.15):
            return derive(Head(name, (str(rng.randint(-1, 5)),), ("",)), guard)
        if not guard and self.chance(0.25):
            quotient, others, fault = self.quotient()
            return derive(_number(name, quotient), others, fault)
        variables, atoms = self.bind(self.any_number())
        term = self.expression(variables)
        if self.chance(0.3):
            result = self.variable()
            atoms, term = conjoin(atoms, f"{result} = {term}"), result
        return derive(_number(name, term), conjoin(atoms, guard))

    def define(self, name, kind=INT, overlap=0.3):
        if self.chance(overlap):
            guards = [self.literal() if self.chance(0.7) else "" for _ in range(2)]
        elif self.chance(0.5):
            test = self.ground_atom(self.pick())
            guards = [test, f"not {test}"]
        else:
            guards = [self.literal() if self.chance(0.3) else ""]
        self.statements += [self.computed(name, guard) for guard in guards]
        self.usable[name] = kind

    def add_amount(self):
        self.outputs["amount"] = self.amount()
        self.define("amount", self.outputs["amount"], overlap=0.12)


class _Arithmetic(_Numbers):
    def declare(self):
        self.add_input("x", self.small())
        self.add_input("y", self.small())
        extras = [("z", self.small(2)), ("b1", BOOL), ("b2", BOOL), ("code", STRING), ("badge", STRING)]
        for name, kind in self.rng.sample(extras, self.rng.choice([0, 1, 1, 2])):
            self.add_input(name, kind)

    def compute(self):
        for name in ["base", "extra"][: self.rng.choice([0, 1, 1, 2])]:
            self.define(name)
        if self.chance(0.8):
            self.add_amount()


class _Structure(_Numbers):
    """Numbers that decide how many atoms there are."""

    def declare(self):
        self.add_input("x", Type("int", self.rng.randint(-1, 1), self.rng.randint(2, 4)))
        self.add_input("y", self.small(3))
        self.add_input("b1", BOOL)

    def compute(self):
        rng, add = self.rng, self.statements.append

        def step(term):
            return Head("step", (term,), ("number",))

        style = rng.randrange(4)
        if style == 0:
            add(derive(step(rng.choice(["1..N", "0..N-1", "-1..N"])), "x(N)"))
        elif style == 1:
            add(derive(step("I"), conjoin("x(N), y(M), I = M..N", rng.choice(["", "I \\ 2 = 0", "b1"]))))
        elif style == 2:
            add(derive(Head("step", ("0",), ("",)), rng.choice(["b1", "#true"])))
            add(derive(step(f"I+{rng.randint(1, 2)}"), "step(I), x(N), I < N"))
        else:
            add(derive(step("N"), "x(N)"))
            add(
                derive(
                    step(rng.choice(["I-1", "I/2"])), "step(I), 0 < I < 9" + rng.choice(["", ", not y(I)"])
                )
            )
        self.usable["step"] = INT
        function = rng.choice(["#sum", "#count", "#max"])
        total = f"T = {function} {{ I : step(I){rng.choice(['', ', not y(I)', ', I > 0'])}; 0 }}"
        self.outputs["total"] = self.usable["total"] = self.amount()
        add(derive(_number("total", "T"), total))
        if self.chance(0.3):
            self.outputs["plan"] = Type("table", columns=(("at", INT), ("due", INT)))
            add(derive(Head("plan", ("I", "I*M"), ("number", "number")), "step(I), y(M)"))


class _Dates(_Numbers):
    def declare(self):
        rng = self.rng
        start = dates.to_day(rng.choice(_MONTH_ENDS))
        self.gap = rng.choice([-12, -1, 0, 1, 1, 2, 12, 12, 13, 48])
        end = dates.add_months(start, self.gap) + rng.randint(-1, 1)
        self.days = {"start": start, "end": end}
        self.add_input("term", Type("int", self.gap - 1, self.gap + 1))
        self.add_input("b1", BOOL)
        self.inputs |= {name: Type("date", day, day + 5) for name, day in self.days.items()}
        near = sorted({day + offset for day in (start, end) for offset in range(-1, 8)})
        shifts = [-1200, -49, -25, -13, -12, -2, -1, 0, 1, 2, 12, 13, 25, 49, 1200]
        far = {
            dates.add_months(day, months) + offset
            for day in near
            for months in shifts
            for offset in (-3, 0, 3)
        }
        self.windows = {"date": [near, near + sorted(far)]}
        self.windows["number"] = [sorted({-1, 0, 1, *range(self.gap - 2, self.gap + 3)}), range(-70, 71)]
        self.sources = {"start": {"start"}, "end": {"end"}}

    def day(self, near, bound):
        """A date's term and the inputs that it comes from. Its atom is added to `bound`."""
        if self.chance(0.2):
            return f'@date("{dates.to_date(self.days[near] + self.rng.randint(0, 5))}")', set()
        name = "due" if near == "end" and "due" in self.sources and self.chance(0.4) else near
        variable = self.variable()
        bound.append(f"{name}({variable})")
        return variable, self.sources[name]

    def body(self, most=2):
        # A third literal makes the join over arbitrary dates too large to ground when rules are set aside.
        return super().body(min(most, 2))

    def elapsed(self):
        """A count of months or years, the atoms that it needs, and a value close to it."""
        bound = []
        (start, one), (end, other) = self.day("start", bound), self.day("end", bound)
        self.beyond.append((one, other))
        unit, months = self.rng.choice([("months", 1), ("months", 1), ("years", 12)])
        if self.chance(0.2):
            return f"@{unit}_between({end},{start})", conjoin(*bound), -self.gap // months
        return f"@{unit}_between({start},{end})", conjoin(*bound), self.gap // months

    def literal(self):
        rng, bound = self.rng, []
        if self.chance(0.4):
            return super().literal()
        if self.chance(0.5):
            term, atoms, close = self.elapsed()
            return conjoin(atoms, f"{term} {self.op()} {close - rng.randint(0, 1)}")
        (start, _), (end, _) = self.day("start", bound), self.day("end", bound)
        apart = self.days["end"] - self.days["start"] + rng.randint(-2, 2)
        tests = [f"@add_months({start},{self.gap}) {self.op()} {end}", f"{end} - {start} {self.op()} {apart}"]
        return conjoin(*bound, rng.choice(tests))

    def compute(self):
        rng = self.rng
        if self.chance(0.8):
            term = rng.choice(["@add_months(D,N)", "@add_months(D,N)", "@add_months(D+1,N)-1", "D+30*N"])
            self.statements.append(
                derive(Head("due", (term,), ("date",), computed=True), "start(D), term(N)")
            )
            self.sources["due"] = {"start"}
            self.outputs["due"] = Type("date")
        if self.chance(0.5):
            term, atoms, _ = self.elapsed()
            head = _number("age", term) if atoms else Head("age", (term,), ("",))
            self.statements.append(derive(head, atoms))
            self.outputs["age"] = self.usable["age"] = rng.choice([INT, INT, Type("int", 0)])


class _Table(_Numbers):
    def declare(self):
        rng = self.rng
        self.members = self.members[:2]
        self.background = [fact for fact in self.background if "blue" not in fact] + ["special(red)"]
        low = rng.choice([-1, 0, 0, 1])
        rows = rng.choice([2, 2, 2, 3])
        columns = [("kind", Type("enum", members=self.members)), ("cost", Type("int", low, low + 2))]
        self.paid = rows == 2 and self.chance(0.3)
        self.inputs["lines"] = Type("table", high=rows, columns=(*columns, *[("paid", BOOL)] * self.paid))
        self.add_input("x", Type("int", 0, 1 if rows == 3 or self.paid else 3))
        if rows == 2:
            self.add_input("b1", BOOL)
        self.costs = []  # predicates that give some rows a number

    def row(self, number="R", cost="A", kind=None):
        rng = self.rng
        if self.costs and kind is None and self.chance(0.4):
            return f"{rng.choice(self.costs)}({number},{cost})"
        paid = f",{rng.choice(['_', 'true', 'false'])}" if self.paid else ""
        return f"lines({number},{kind or rng.choice(['_', *self.members])},{cost}{paid})"

    def aggregate(self, functions=("#sum", "#sum", "#sum", "#count", "#min", "#max")):
        rng = self.rng
        function = rng.choice(functions)
        keyless = "A,R" if function == "#sum" else "A"
        terms = rng.choice(["R", "R", "A"] if function == "#count" else ["A,R", "A,R", keyless, "2*A-1,R"])
        test = f", A {self.op()} {rng.randint(0, 2)}" if self.chance(0.25) else ""
        return f"{function} {{ {terms} : {self.row()}{test} }}"

    def literal(self):
        rng, x, y = self.rng, self.variable(), self.variable()
        if self.chance(0.55):
            return super().literal()
        return rng.choice(
            [
                f"{self.aggregate()} {self.op()} {rng.randint(0, 3)}",
                f"x({x}), {self.sign()}{self.aggregate()} {self.op()} {x}",
                f"{self.row('_', x)}, {x} {self.op()} {rng.randint(0, 2)}",
                f"not {self.row('_', rng.choice(['_', 1]))}",
                f"{self.row(x, y)}, {self.row(f'{x}+1', y)}",
                f"{x} {self.op()} 1 : {self.row('_', x)}",
            ]
        )

    def compute(self):
        rng, add = self.rng, self.statements.append
        if self.chance(0.3):
            term = rng.choice(["A*2", "A+N", "A/2", "A*N", "|A-1|"])
            add(derive(_number("charge", term, ("R", "row")), f"{self.row()}, x(N)"))
            self.costs.append("charge")
        for name in rng.sample(["total", "subtotal"], rng.choice([0, 1, 1, 1, 2])):
            self._total(name)
        if self.chance(0.15):
            kinds = Type("enum", members=self.members)
            self.outputs["by_kind"] = Type(
                "table", columns=(("kind", kinds), ("cost", self.rng.choice([INT, INT, Type("int", 0, 4)])))
            )
            total = f"item(K), T = #sum {{ A,R : {self.row(kind='K')} }}"
            add(derive(_number("by_kind", "T", ("K", "member")), total))
        elif self.chance(0.15):
            self.outputs["flagged"] = Type("table", columns=(("line", INT), ("cost", INT)))
            add(
                derive(Head("flagged", ("R", "A"), ("row", "number")), f"{self.row()}, x(N), A {self.op()} N")
            )
        elif self.chance(0.15):
            self.outputs["kinds"] = Type("set", members=self.members)
            add(derive(Head("kinds", ("K",), ("member",)), f"{self.row('_', 'A', 'K')}, A > 0"))

    def _total(self, name):
        rng = self.rng
        body, term, fault = f"T = {self.aggregate()}", "T", None
        extreme = "#min" in body or "#max" in body
        # An empty #min or #max is no number: a fault in an output or in arithmetic, unless it is kept out.
        if extreme and (name == "subtotal" or self.chance(0.7)):
            body = rng.choice([f"{body}, #inf < T < #sup", body.replace(" }", "; 0 }")])
        elif extreme and self.chance(0.5):
            term, fault = "T+1", f"{body}, T = (#inf;#sup)"
        elif extreme:
            self.statements.append(derive(_number(name, term), body))
            self.outputs[name] = INT
            return
        elif self.chance(0.1):
            row = self.row()
            body, fault = f"T = #sum {{ 4/A,R : {row} }}", f"{row}, A = 0"
        self.statements.append(derive(_number(name, term), body, fault))
        self.usable[name] = INT
        if name == "total":
            self.outputs[name] = self.amount()
