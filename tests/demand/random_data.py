"""Random policies over data tables, and two references: stock clingo, and the same rows pasted as facts."""

import json
import random

import clingo

from asp_policy import Policy, PolicyError

NAMES = ["a", "b", "c", "d", "e"]
TABLES = {"edge": "ss", "link": "ss", "size": "sn", "marked": "s"}
DATA = """
%@ data edge: table(start: string, end: string)
%@ data link: table(start: string, end: string)
%@ data size: table(item: string, amount: int 0..3)
%@ data marked: table(item: string)
"""
INTERFACE = """
%@ input user: string
%@ input doc: string
%@ input count: int 0..3
%@ input flag: bool
%@ input cart: table(item: string, amount: int 0..3)
%@ output ok: bool
%@ output fine: bool
%@ output seen: set(string)
%@ output level: int 0..2
#defined level/1. #defined ok/0. #defined fine/0. #defined seen/1.
"""
INPUTS = {"user": "s", "doc": "s", "count": "n", "flag": "", "cart": "rsn"}
CLAIMS = ["ok", "not ok", "ok and not fine", "fine or count > 1", 'seen("a")']
RECURSIONS = [
    "{p}(X, Z) :- {p}(X, Y), {e}(Y, Z).",
    "{p}(X, Z) :- {e}(X, Y), {p}(Y, Z).",
    "{p}(X, Z) :- {p}(X, Y), {p}(Y, Z).",
    "{p}(X, Y) :- {p}(Y, X).",
    "{p}(X, Y) :- {e}(X, A), {p}(A, B), {e}(Y, B).",
    "{p}(X, Z) :- {e}(X, Y), {p}(Y, Z), not marked(Z).",
    "{p}(X, Z) :- {p}(X, Y), {e}(Y, Z), not marked(X).",
    "{p}(X, Z) :- {e}(X, Z), #count {{ Y : {p}(Y, Z) }} >= 2.",
    "{p}(X, Z) :- {e}(X, Z), #sum {{ N, Y : size(Y, N), {p}(X, Y) }} > 1.",
    "{p}(X, Z) :- {e}(X, Z), #sum {{ N - 2, Y, N : size(Y, N), {p}(X, Y) }} >= 0.",
    "{p}(X, Z) :- {e}(X, Y), other(Y, Z). other(X, Z) :- {e}(X, Y), {p}(Y, Z).",
]


class Writer:
    def __init__(self, rng, faults):
        self.rng, self.faults = rng, faults
        self.known = TABLES | INPUTS

    def atom(self, bound, binds):
        name = self.rng.choice([*self.known, *list(self.known)[-3:], "user", "doc"])
        args = []
        for sort in self.known[name]:
            own = [v for v in bound if v[0] == sort.upper()]
            roll = self.rng.random()
            if sort == "r" or roll < 0.1:
                args.append("_")
            elif roll < 0.18 or not (own or binds):
                args.append(json.dumps(self.rng.choice(NAMES)) if sort == "s" else str(self.rng.randrange(4)))
            elif own and (roll < 0.7 or not binds):
                args.append(self.rng.choice(own))
            else:
                args.append(f"{sort.upper()}{len(bound)}")
                bound.append(args[-1])
        if args == ["_"] and name in INPUTS and not binds:
            return "flag"
        return f"{name}({', '.join(args)})" if args else name

    def body(self, bound, depth=0):
        rng = self.rng
        goals = [self.atom(bound, True) for _ in range(rng.randint(1, 3 - depth))]
        for _ in range(rng.randint(0, 2 - depth)):
            texts, numbers = ([v for v in bound if v[0] == sort] for sort in "SN")
            roll = rng.random()
            if roll < 0.35:
                goals.append("not " + self.atom(bound, False))
            elif roll < 0.5 and len(texts) > 1:
                goals.append(f" {rng.choice(['=', '!='])} ".join(rng.sample(texts, 2)))
            elif roll < 0.62 and numbers:
                goals.append(
                    f"{rng.choice(numbers)} {rng.choice(['<', '>=', '!='])} {rng.choice([*numbers, 2])}"
                )
            elif roll < 0.78 and numbers:
                op = rng.choice("+-*/" if self.faults else "+-*")
                goals.append(f"N{len(bound)} = {rng.choice([*numbers, 3])} {op} {rng.choice(numbers)}")
                bound.append(f"N{len(bound)}")
            elif roll < 0.92 and not depth:
                goals.append(self.total(bound))
            elif not depth:
                inner = [*bound, *["-"] * 20 * len(goals)]
                condition = self.atom(inner, True).replace("_", "A")
                goals.append(f"{self.atom(inner, False)} : {condition}" if "A" not in condition else "flag")
        return goals

    def total(self, bound):
        inner = [*bound, *["-"] * 10 * len(bound), *["-"] * 100]
        goals = ", ".join(self.body(inner, 1))
        own = [v for v in inner if v not in bound and v != "-"]
        numbers = [v for v in own if v[0] == "N"]
        kind = self.rng.choice(["#count", "#sum", "#max"]) if numbers else "#count"
        total = f"{kind} {{ {', '.join([*numbers[:1], *own, 'distinct'])} : {goals} }}"
        if kind == "#max" or self.rng.random() < 0.6:
            return f"{total} {self.rng.choice(['>', '<=', '='])} {self.rng.randrange(3)}"
        bound.append(f"N{len(bound)}")
        return f"{bound[-1]} = {total}"

    def rule(self, name, sorts):
        while True:
            bound = []
            body = "; ".join(self.body(bound))
            options = [[v for v in bound if v[0] == sort.upper()] for sort in sorts]
            if all(options):
                head = f"{name}({', '.join(map(self.rng.choice, options))})" if sorts else name
                roll = self.rng.random() if name else 1
                if roll < 0.03 and not sorts:
                    return f"{head} ; spare :- {body}."
                return f"{{ {head} }} :- {body}." if roll < 0.07 else f"{head} :- {body}."

    def rules(self):
        rng, rules = self.rng, []
        for name in rng.sample(["alpha", "bravo", "charlie", "delta"], rng.randint(1, 4)):
            sorts = rng.choice(["ss", "ss", "s", "sn", "n", ""])
            rules += [self.rule(name, sorts) for _ in range(rng.randint(1, 2))]
            if sorts == "ss":
                shapes = rng.sample(
                    RECURSIONS[: -1 if "other(" in "".join(rules) else None], rng.choice([0, 1, 1, 2])
                )
                rules += [shape.format(p=name, e=rng.choice(["edge", "link"])) for shape in shapes]
            self.known[name] = sorts
        for name, sorts in [("fine", ""), ("ok", ""), ("ok", ""), ("seen", "s")][: rng.randint(2, 4)]:
            rules.append(self.rule(name, sorts))
        if self.faults and rng.random() < 0.3:
            rules.append(self.rule("level", "n"))
        if rng.random() < 0.15:
            rules.append(self.rule("-fine", ""))
        if rng.random() < 0.25:
            rules.append(self.rule("", ""))
        return "".join(f"%@ rule r{at}\n{rule}\n" for at, rule in enumerate(rules))


def random_rules(rng, faults):
    """Rules that load. Those that a check at load refuses are drawn again."""
    while True:
        rules = Writer(rng, faults).rules()
        try:
            return rules, Policy.parse(DATA + INTERFACE + rules)
        except PolicyError:
            continue


def random_row(rng, sorts):
    return tuple(rng.choice(NAMES) if sort == "s" else rng.randrange(4) for sort in sorts)


def random_facts(rng):
    cart = [
        dict(zip(("item", "amount"), random_row(rng, "sn"), strict=True)) for _ in range(rng.randrange(3))
    ]
    user, doc = (rng.choice([*NAMES, "z"]) for _ in range(2))
    return {"user": user, "doc": doc, "count": rng.randrange(4), "flag": rng.random() < 0.5, "cart": cart}


def as_facts(rows):
    defined = "".join(f"#defined {name}/{len(sorts)}. " for name, sorts in TABLES.items())
    atoms = (
        f"{name}({', '.join(map(json.dumps, row))})." for name, some in rows.items() for row in sorted(some)
    )
    return f"{defined}\n{' '.join(atoms)}\n"


def pasted(rules, rows):
    """None if a check at load sees a slip in these very rows."""
    try:
        return Policy.parse(as_facts(rows) + INTERFACE + rules)
    except PolicyError:
        return None


def clingo_verdict(rules, rows, facts):
    """Of the claim `ok`, for complete facts and rules with no fault."""
    given = {name: [(facts[name],)] for name in ("user", "doc", "count")}
    given["cart"] = [(at, *row.values()) for at, row in enumerate(facts["cart"], 1)]
    control = clingo.Control(["0", "--project", "--warn=none"])
    control.add("base", [], f"{as_facts(rows | given)}{'flag.' * facts['flag']}\n{rules}\n#show ok/0.")
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        found = {bool(model.symbols(shown=True)) for model in models}
    return {(): "inconsistent", (True,): "valid", (False,): "invalid"}.get(tuple(found), "open")


def outcome(query, *args, **options):
    try:
        return query(*args, **options)
    except PolicyError as problem:
        assert problem.diagnostics[0].code != "internal", problem
        return problem.diagnostics[0].code


def changing(seed, faults=False, changes=5):
    """A policy and its rows, after each of some changes."""
    rng = random.Random(seed)
    rules, policy = random_rules(rng, faults)
    rows = {
        name: {random_row(rng, s) for _ in range(rng.randrange(4 * len(s)))} for name, s in TABLES.items()
    }
    for name, some in rows.items():
        policy.data.replace(name, some)
    for _ in range(changes):
        yield rng, rules, policy, rows
        name = rng.choice(list(TABLES))
        some = {random_row(rng, TABLES[name]) for _ in range(3)}
        if rng.random() < 0.5:
            policy.data.add(name, some)
            rows[name] |= some
        else:
            policy.data.remove(name, some)
            rows[name] -= some
