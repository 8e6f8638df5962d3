"""Random programs without annotations, over as much of clingo's language as possible.

Predicates come in layers. Only values from lower layers are built on, so grounding always ends.
"""

import re
from dataclasses import dataclass, field

from tests.oracle.claims import OPERATORS
from tests.oracle.consequences import worlds_of

_OTHERS = [
    "a",
    "b",
    '"s"',
    '"a"',
    "f(1)",
    "f(a)",
    "g(1,2)",
    "(1,2)",
    "(a,1)",
    "(2,)",
    "()",
    "-a",
    "-f(1)",
    "#inf",
    "#sup",
]
_FUNCTIONS = ["#sum", "#sum", "#sum+", "#count", "#count", "#min", "#max"]


@dataclass(frozen=True)
class _Predicate:
    name: str
    sorts: str  # a letter for each argument: `n` holds numbers only, `t` any term
    layer: int


@dataclass
class _Scope:
    """Bound variables, each with its sort and whether new values may be built from it."""

    variables: dict = field(default_factory=dict)

    def inner(self):
        return _Scope(dict(self.variables))

    def of(self, sort, settled=False):
        found = self.variables.items()
        return [name for name, (own, lower) in found if sort in (own, "t") and (lower or not settled)]


def random_program(rng):
    return _Writer(rng).program()


class _Writer:
    def __init__(self, rng):
        self.rng = rng
        self.predicates = [_Predicate("n", "n", 0), _Predicate("d", "t", 0), _Predicate("e", "nn", 0)]
        self.layer, self.count = 0, 0
        self.constants = ["k"] if rng.random() < 0.2 else []

    def chance(self, probability):
        return self.rng.random() < probability

    def program(self):
        rng = self.rng
        lines = [f"#const k = {rng.choice(['2', '1+1', '3', '-1'])}." for _ in self.constants]
        lines.append(f"n({rng.choice(['1..3', '0..2', '-1..1', '1;2', '-2;1;4', '1..2;4'])}).")
        lines.append(f"d({';'.join([*rng.sample(_OTHERS, rng.randint(1, 3)), self.number()])}).")
        lines += [f"e({rng.randint(0, 3)},{rng.randint(1, 3)})." for _ in range(rng.randint(1, 3))]
        self.worlds = set(worlds_of("\n".join(lines)))
        names = iter("pqrstuvw")
        for self.layer in range(1, rng.choice([2, 3, 3, 4])):
            new = [self._predicate(next(names)) for _ in range(rng.randint(1, 2))]
            if self.chance(0.12):
                new.append(_Predicate(f"-{new[0].name}", new[0].sorts, self.layer))
            self.predicates += new
            for predicate in new + rng.choices(new, k=rng.randint(0, 2)):
                lines += self._telling_rule(predicate, lines)
        if self.chance(0.2):
            lines.append(f":- {self.body(_Scope(), 2)}.")
        if self.chance(0.05):
            lines.append(f":~ {self.body(_Scope(), 1)}. [1@2]")
        if self.chance(0.25):
            shown = rng.sample(self.predicates, 3)
            lines += [f"#show {each.name}/{len(each.sorts)}." for each in shown]
        return "\n".join(lines) + "\n"

    def _telling_rule(self, predicate, lines):
        """Most random rules never fire, so a few are tried for one that changes the answer sets."""
        for _ in range(4):
            rule = self.rule(predicate)
            worlds = worlds_of("\n".join([*lines, rule]))
            if worlds and (set(worlds) != self.worlds or self.chance(0.25)):
                self.worlds = set(worlds)
                return [rule]
            if worlds == [] and self.chance(0.05):
                return [rule]
        return []

    def _predicate(self, name):
        return _Predicate(name, self.rng.choice(["", "", "n", "n", "n", "t", "t", "nn", "nt"]), self.layer)

    def pick(self, lower=False):
        weights = [
            (0 if lower else 2) if each.layer == self.layer else 1 + 2 * each.layer
            for each in self.predicates
        ]
        return self.rng.choices(self.predicates, weights)[0]

    def number(self):
        return self.rng.choice(["0", "1", "1", "2", "2", "3", "-1", *self.constants])

    def op(self):
        return self.rng.choice(list(OPERATORS))

    def sign(self):
        return self.rng.choice(["", "", "", "not ", "not ", "not not "])

    def fresh(self, scope, sort, lower):
        self.count += 1
        scope.variables[f"X{self.count}"] = (sort, lower)
        return f"X{self.count}"

    def term(self, scope, sort, head=False, many=True):
        """With `many`, it may be a pool or an interval."""
        rng, draw = self.rng, self.rng.random()
        if draw < 0.55 and scope.of(sort):
            return rng.choice(scope.of(sort))
        if sort == "t" and self.chance(0.6):
            part = rng.choice([*scope.of("t", head), rng.choice(_OTHERS), self.number()])
            return rng.choice([rng.choice(_OTHERS), f"f({part})", f"({part},{self.number()})", f"-f({part})"])
        left, right = (rng.choice([*scope.of("n", head) * 3, self.number()]) for _ in range(2))
        if many and self.chance(0.25):
            return rng.choice(
                [f"({left};{right})", f"({left}..{right})", f"(1..{rng.randint(0, 3)})", f"({left}..2)+1"]
            )
        return left if self.chance(0.4) else self._arithmetic(left, right)

    def _arithmetic(self, left, right):
        rng = self.rng
        binary = [f"{left} {op} {right}" for op in "++-*&?^"]
        by_constant = [f"{left} {op} {rng.choice([2, -2, 3])}" for op in "/\\"]
        others = [
            f"|{left}|",
            f"-{left}",
            f"~{left}",
            f"({left} \\ 4) ** 2",
            f"2 ** ({left} \\ 3)",
            f"-2 ** 2 + {left}",
        ]
        return rng.choice(binary + by_constant + others)

    def atom(self, predicate, scope, head=False, many=True):
        return _applied(predicate, [self.term(scope, sort, head, many) for sort in predicate.sorts])

    def binder(self, scope, lower=False):
        """A positive atom that binds new variables."""
        predicate = self.pick(lower)
        outer = scope.inner()
        atom = _applied(predicate, [self._pattern(scope, outer, sort, predicate) for sort in predicate.sorts])
        # Otherwise, whether `X+1` meets a term that is no number would depend on the order of the join.
        solved = re.findall(r"(X\d+)[+-]|[*-](X\d+)", atom)
        fresh = [name for pair in solved for name in pair if name and name not in outer.variables]
        return ", ".join([atom, *(f"{name} != #inf, {name} < 99" for name in fresh)])

    def _pattern(self, scope, outer, sort, predicate):
        rng, lower = self.rng, predicate.layer < self.layer
        if self.chance(0.2):
            return rng.choice(["_", self.term(outer, sort)])
        if not lower or self.chance(0.75):
            return self.fresh(scope, sort, lower)
        if sort == "n" or self.chance(0.2):
            return rng.choice(["{}+1", "{}-2", "2*{}", "3-{}", "2*{}+1", "-2*({}+1)"]).format(
                self.fresh(scope, "n", True)
            )
        return rng.choice(["f({})", "({},_)", "(_,{})", "g({},2)", "-f({})", "({},)"]).format(
            self.fresh(scope, "t", True)
        )

    def test(self, scope):
        rng = self.rng
        if self.chance(0.55):
            predicate = self.pick()
            if predicate.sorts and predicate.name[0] != "-" and self.chance(0.25):
                args = [self.term(scope, sort) for sort in predicate.sorts]
                args[rng.randrange(len(args))] = rng.choice(["_", "_", "f(_)", "(_,_)"])
                return rng.choice(["not ", "not ", "not not "]) + _applied(predicate, args)
            return self.sign() + self.atom(predicate, scope)
        sort = rng.choice("nnt")
        chain = "".join(f" {self.op()} {self.term(scope, sort)}" for _ in range(rng.choice([1, 1, 1, 2])))
        return rng.choice(["", "", "", "", "not "]) + self.term(scope, sort) + chain

    def condition(self, scope, lower=False):
        """Adds to `scope`, which should be an inner one."""
        parts = [self.binder(scope, lower)]
        if self.chance(0.3):
            parts.append(self._lower(self.test, scope) if lower else self.test(scope))
        return ", ".join(parts)

    def _lower(self, write, scope):
        everything = self.predicates
        self.predicates = [each for each in everything if each.layer < self.layer]
        text = write(scope)
        self.predicates = everything
        return text

    def _tuple(self, scope, function, head=False):
        sort = "n" if function.startswith("#sum") or head or self.chance(0.6) else "t"
        return ",".join(
            [self.term(scope, sort, head), *(self.term(scope, "t") for _ in range(self.rng.randint(0, 1)))]
        )

    def _elements(self, scope, write, lower=False):
        elements = []
        for _ in range(self.rng.choice([1, 1, 2, 3])):
            inner = scope.inner()
            condition = self.condition(inner, lower) if self.chance(0.75) else ""
            elements.append(write(inner) + (f" : {condition}" if condition else ""))
        return "; ".join(elements)

    def _guarded(self, scope, aggregate, optional=False):
        rng = self.rng
        bounds = [rng.choice([self.number()] * 3 + scope.of("n")) for _ in range(2)]
        if self.chance(0.04):
            bounds[0] = rng.choice(_OTHERS[:5] + _OTHERS[-2:])
        forms = [
            f"{aggregate} {self.op()} {bounds[0]}",
            f"{bounds[0]} {self.op()} {aggregate}",
            f"{bounds[0]} {aggregate}",
            f"{aggregate} {bounds[0]}",
            f"{bounds[0]} {self.op()} {aggregate} {self.op()} {bounds[1]}",
        ]
        return aggregate if optional and self.chance(0.55) else rng.choice(forms)

    def aggregate(self, scope):
        function = self.rng.choice([*_FUNCTIONS, "", ""])

        def write(inner):
            return self._tuple(inner, function) if function else self.sign() + self.atom(self.pick(), inner)

        return self.sign() + self._guarded(scope, f"{function}{{ {self._elements(scope, write)} }}")

    def assignment(self, scope):
        if self.chance(0.5):
            sort = self.rng.choice("nnt")
            usable = _Scope({name: scope.variables[name] for name in scope.of("t", settled=True)})
            term = self.term(usable, sort)
            return f"{self.fresh(scope, sort, True)} = {term}"
        function = self.rng.choice(_FUNCTIONS)
        usable = _Scope({name: scope.variables[name] for name in scope.of("t", settled=True)})
        elements = self._elements(usable, lambda inner: self._tuple(inner, function), lower=True)
        sort = "t" if function in ("#min", "#max") else "n"
        return f"{self.fresh(scope, sort, True)} = {function}{{ {elements} }}"

    def conditional(self, scope):
        inner = scope.inner()
        condition = self.condition(inner)
        return f"{self.test(inner) if self.chance(0.9) else '#false'} : {condition}"

    def body(self, scope, extras):
        rng = self.rng
        parts = [self.binder(scope) for _ in range(rng.choice([0, 1, 1, 1, 2]))]
        kinds = [self.test] * 3 + [self.aggregate] * 2 + [self.assignment, self.conditional]
        parts += [rng.choice(kinds)(scope) for _ in range(extras)]
        rng.shuffle(parts)
        return "; ".join(parts)

    def rule(self, predicate):
        rng, scope = self.rng, _Scope()
        body = self.body(scope, rng.choice([0, 0, 1, 1, 1, 2]))
        peers = [each for each in self.predicates if each.layer == self.layer]

        def atom(inner):
            return self.atom(rng.choice([predicate, *peers]), inner, head=True)

        def single(inner):
            # Stock clingo loses instances of `r(X..X) : p(X)` in a disjunction, so it is no oracle for those.
            return self.atom(rng.choice([predicate, *peers]), inner, head=True, many=False)

        draw = rng.random()
        if draw < 0.5:
            head = self.atom(predicate, scope, head=True)
        elif draw < 0.75:
            head = self._guarded(scope, f"{{ {self._elements(scope, atom)} }}", optional=True)
        elif draw < 0.88 and re.search(r"#(count|sum|min|max)|\{", body):
            # Stock clingo lets an aggregate that always holds change what a conditional disjunct means.
            head = f"{atom(scope)}; {atom(scope)}"
        elif draw < 0.88:
            head = f"{self._elements(scope, single)}; {rng.choice(['', '', '', 'not '])}{atom(scope)}"
            if re.search(r"(\w+\([^;:]*\)) : \1", head):
                # Stock clingo finds no answer set for `r(a). r(X) : r(X) :- r(Y).`, though {r(a)} is one.
                head = atom(scope)
        elif draw < 0.96:
            function = rng.choice(_FUNCTIONS)
            elements = self._elements(scope, lambda inner: f"{self._tuple(inner, function)} : {atom(inner)}")
            head = self._guarded(scope, f"{function}{{ {elements} }}", optional=True)
        else:
            head = rng.choice(["not ", "not not "]) + atom(scope)
        return f"{head} :- {body}." if body else f"{head}."


def _applied(predicate, args):
    return f"{predicate.name}({','.join(args)})" if args else predicate.name
