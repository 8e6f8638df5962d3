"""Random policies as the first release read them, whose rules count hundredths, and cases for them."""

from decimal import Decimal

DECLARATIONS = """\
%@ input a: decimal({a}) {low}..200
%@ input b: decimal(2) 0..50
%@ input n: int 0..5
%@ input flag: bool
%@ input kind: enum(gold, basic)
%@ input rows: table(amount: decimal(2) -20..50, count: int 1..3)
%@ output total: decimal({total})
%@ output whole: int
%@ output lines: table(row: int, due: decimal(2))
%@ output ok: bool
"""
AMOUNTS = ["0", "1", "50", "199", "250", "1999", "5 * 100", "20 * 100", "100 * 12", "cap", "-150"]
ORDERS = ["<", "<=", ">", ">=", "=", "!="]


class OldPolicy:
    def __init__(self, random):
        self.random = random
        self.places = {"a": random.choice([2, 2, 2, 2, 3, 1, 0]), "total": random.choice([2, 2, 2, 2, 3])}
        self.low = random.choice([0, 0, -100])
        self.helpers = ["a", "b"]
        lines = ["#const cap = 3000.", f"price(gold, {self.amount()}). price(basic, 450)."]
        for name in ["first", "second", "third"][: random.randint(1, 3)]:
            lines.append(self.helper(name))
            self.helpers.append(name)
        last = self.helpers[-1]
        lines += [f"total({self.term('X')}) :- {last}(X), {self.others()}."]
        self.helpers.append("total")
        lines += [
            f"whole({random.choice(['X / 100', 'N', 'N / 2', 'X / 7', '(X + 50) / 100', 'X'])}) :- "
            f"{random.choice(self.helpers)}(X), n(N).",
            f"lines(R, {self.term('X')}) :- rows(R, X, N), {random.choice(self.helpers)}(Y).",
            *(f"refused :- {self.test()}." for _ in range(random.randint(1, 2))),
            "ok :- not refused.",
        ]
        self.has_costs = random.random() < 0.2
        if self.has_costs:
            weight = random.choice(["P", "P / 3", "P * 2"])
            lines += [
                "1 { pick(K) : price(K, _) } 1.",
                random.choice(
                    [f":~ pick(K), price(K, P). [{weight}@1, K]", "#maximize { X, k : total(X) }."]
                ),
                ":- pick(K), price(K, P), b(B), P > B * 100 + 450.",
            ]
        self.text = DECLARATIONS.format(low=self.low, **self.places) + "\n".join(lines) + "\n"

    def amount(self):
        return self.random.choice(AMOUNTS)

    def others(self):
        return f"{self.random.choice(self.helpers)}(Y), n(N)"

    def term(self, x, depth=1):
        """Over `x`, the amount Y and the count N."""
        random = self.random
        if depth and random.random() < 0.3:
            x = f"({self.term(x, depth - 1)})"
        rate, amount = random.choice([19, 7, 125, 80]), self.amount()
        usual = [
            *(x, f"{x} + Y", f"{x} - Y", f"{x} + {amount}", f"{x} * N", f"N * 5 * 100 + {x}", f"-{x}"),
            *(f"{x} * {rate} / 100", f"({x} * {rate} + 50) / 100", f"({x} * {rate} - 500) / 1000"),
            *(f"(2 * {x} * {rate} + 100) / 200", f"({x} + 99) / 100 * 100", f"({x} + 1) / 2", f"{x} / 3"),
            *(f"{x} / (N + 1)", f"{x} * 100 / (|Y| + 1)", f"{x} \\ 100", f"|{x} - Y|", f"{x} * Y / 100"),
            *(
                f"({x} + 3 - 1) / 3",
                f"({x} - 99) / 100",
                f"{x} / 500 * 500 + 250",
                f"{x}\n  + % why\n  Y * 1",
            ),
        ]
        unusual = [
            f"{x} & 255",
            f"({x} \\ 10) ** 2",
            f"Y \\ (N + 1) - {x}",
            f"({x} / 100) * (N / 2)",
            "N * 100",
        ]
        return random.choice(unusual if random.random() < 0.08 else usual)

    def helper(self, name):
        random, term = self.random, self.term
        body = f"{random.choice(self.helpers)}(X), {self.others()}"
        bound = self.amount()
        return random.choice(
            [
                f"{name}({term('X')}) :- {body}.",
                f"{name}(Z) :- {body}, Z = {term('X')}.",
                f"{name}({term('X')}) :- {body}, X >= {bound}.\n{name}({term('X')}) :- {body}, X < {bound}.",
                f"{name}(M) :- {body}, M = #{random.choice(['min', 'max'])} {{ {term('X')}; {bound} }}.",
                f"{name}(S) :- b(Y), S = #sum {{ {term('X')}, R : rows(R, X, N); {bound}, extra : flag }}.",
                f"{name}(M) :- M = #max {{ {bound}; X : rows(_, X, _) }}.",
                f"{name}({term('X')}) :- kind(K), price(K, X), {self.others()}.",
                f"%@ rule {name}\n{name}({bound}) :- flag.\n{name}(X) :- not flag, a(X).",
            ]
        )

    def test(self):
        random = self.random
        one, order, amount = random.choice(self.helpers), random.choice(ORDERS), self.amount()
        usual = [
            f"{one}(X), X {order} {amount}",
            f"{one}(X), {self.others()}, {self.term('X')} {order} {random.choice(['Y', amount])}",
            f"{one}(X), b(Y), X * 100 {order} Y * 43",
            f"{one}(X), not b(X)",
            f"{one}({amount}; 100)",
            f"not {one}({amount})",
            f"#sum {{ X, R : rows(R, X, _) }} {order} {amount}",
            f"#count {{ R : rows(R, X, _), X {order} {amount} }} >= 1",
            f"{one}(Y), X {order} Y : rows(_, X, _)",
            f"1 {{ rows(R, X, N) : X > {amount}, rows(R, X, N) }}",
            f"M = #min {{ X : rows(_, X, _) }}, {one}(Y), M {order} Y",
            "M = #min { X : rows(_, X, _) }, not b(M)",
        ]
        unusual = [
            f"{one}(2 * X), X > 0",
            f"{one}(X), n(N), X {order} N",
            f"{one}(X), X = 0..200",
            "b(X), n(X)",
        ]
        return random.choice(unusual if random.random() < 0.12 else usual)

    def case(self):
        """Facts as the rules saw them."""
        random, unit = self.random, 10 ** self.places["a"]

        def cents(low, high):
            near = random.choice([0, 1, 50, 100, 199, 250, 450, 500, 1200, 1999, 2000, 3000, -150])
            return min(
                high, max(low, random.choice([near + random.randint(-1, 1), random.randint(low, high)]))
            )

        return {
            "a": cents(self.low * unit, min(200 * unit, 20000)),
            "b": cents(0, 5000),
            "n": random.randint(0, 5),
            "flag": random.random() < 0.5,
            "kind": random.choice(["gold", "basic"]),
            "rows": [(cents(-2000, 5000), random.randint(1, 3)) for _ in range(random.randint(0, 3))],
        }

    def facts(self, case):
        """As a caller writes them."""
        rows = [{"amount": shifted(amount, 2), "count": count} for amount, count in case["rows"]]
        return case | {"a": shifted(case["a"], self.places["a"]), "b": shifted(case["b"], 2), "rows": rows}

    def program(self, case):
        """For stock clingo."""
        atoms = [f"{name}({case[name]})." for name in ("a", "b", "n", "kind")] + ["flag."] * case["flag"]
        atoms += [f"rows({row}, {amount}, {count})." for row, (amount, count) in enumerate(case["rows"], 1)]
        return self.text + " ".join(atoms)


def shifted(number, places):
    return f"{Decimal(number).scaleb(-places):.{places}f}"
