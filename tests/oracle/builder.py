"""What the generators of small policies share: random literals, and the assembly into named rules."""

from itertools import count

from tests.oracle.claims import OPERATORS
from tests.oracle.spec import Head, Rule, Spec, Statement, conjoin, derive
from tests.oracle.values import Type

STRING = Type("string", members=("A1", "b 2", "other", "another"))  # the last two appear in no rule


class Builder:
    def __init__(self, rng):
        self.rng = rng
        self.members = ("red", "green", "blue")[: rng.choice([2, 3, 3])]
        self.inputs, self.outputs = {}, {}
        self.usable = {}  # the predicates that a body may mention, with their types
        self.statements, self.rules = [], []
        self.background = [f"item({member})" for member in self.members]
        self.background += [f"special({rng.choice(self.members)})", 'listed("A1")']
        self.stratified = True
        self._variables = count(1)

    def chance(self, probability):
        return self.rng.random() < probability

    def variable(self):
        return f"X{next(self._variables)}"

    def op(self):
        return self.rng.choice(list(OPERATORS))

    def sign(self):
        return self.rng.choice(["", "", "", "", "not ", "not ", "not ", "not not "])

    def named(self, *kinds, among=None):
        return [name for name, kind in (among or self.usable).items() if kind.kind in kinds]

    def add_input(self, name, kind):
        self.inputs[name] = self.usable[name] = kind

    def constant(self, kind):
        """A number near the type's range."""
        return self.rng.randint(-1 if kind.low is None else kind.low, 5 if kind.high is None else kind.high)

    def ground_atom(self, name):
        kind = self.usable[name]
        if kind.kind == "bool":
            return name
        if kind.kind == "string":
            return f"{name}({kind.term(self.rng.choice(kind.members[:2]))})"
        return f"{name}({self.rng.choice(kind.members) if kind.members else self.constant(kind)})"

    def pick(self):
        """A predicate, more often one of the latest, so that rules build on each other."""
        names = [name for name, kind in self.usable.items() if kind.kind != "table"]
        return self.rng.choice(names[-3:] if self.chance(0.35) else names)

    def simple(self):
        return self.sign() + self.ground_atom(self.pick())

    def literal(self):
        """One or more literals that share no variable with any other."""
        if self.chance(0.12):
            return self._over_literals()
        name = self.pick()
        kind = self.usable[name]
        if kind.kind == "bool" or self.chance(0.3):
            return self.sign() + self.ground_atom(name)
        if kind.kind == "string":
            return self._on_string(name)
        return self._on_members(name) if kind.members else self.on_number(name)

    def body(self, most=3):
        return conjoin(*(self.literal() for _ in range(self.rng.choice([1, 1, 2, 2, 3][: 2 * most]))))

    def _over_literals(self):
        rng = self.rng
        parts = [self.simple() for _ in range(rng.randint(2, 3))]
        weighted = "; ".join(f"{rng.randint(-2, 3)},{rng.randint(1, 3)} : {part}" for part in parts)
        function = rng.choice(["#sum", "#sum", "#sum+", "#count", "#min", "#max"])
        return rng.choice(
            [
                f"{self.sign()}{rng.randint(0, 2)} {{ {'; '.join(parts)} }}{rng.choice(['', ' 1', ' 2'])}",
                f"{self.sign()}{function} {{ {weighted} }} {self.op()} {rng.randint(0, 2)}",
                f"{parts[0]} : {parts[1]}",
            ]
        )

    def _on_members(self, name):
        rng, x = self.rng, self.variable()
        other = rng.choice([*self.named("enum", "set"), "special"])
        return rng.choice(
            [
                f"{name}({x}), {x} != {rng.choice(self.members)}",
                f"{name}({x}), {self.sign()}{other}({x})",
                self.presence(name, self.chance(0.5)),
                f"#count {{ {x} : {name}({x}) }} {self.op()} {rng.randint(1, 2)}",
                f"{rng.choice(['', 'not '])}{name}({x}) : {other}({x})",
            ]
        )

    def presence(self, name, wanted):
        """Loading refuses `not name(_)` where a scalar input is sure to give it a value."""
        if name in self.inputs and self.inputs[name].kind == "set":
            return f"{'' if wanted else 'not '}{name}(_)"
        return f"#count {{ 1 : {name}(_) }} = {int(wanted)}"

    def _on_string(self, name):
        rng, x, y = self.rng, self.variable(), self.variable()
        other = rng.choice(self.named("string"))
        return rng.choice(
            [
                f"{name}({x}), {x} {rng.choice(['=', '!='])} {STRING.term(rng.choice(STRING.members[:2]))}",
                f"{name}({x}), {self.sign()}listed({x})",
                f"{name}({x}), {self.sign()}{other}({x})",
                f"{name}({x}), {other}({y}), {x} != {y}",
            ]
        )

    def on_number(self, name):
        x, y = self.variable(), self.variable()
        if self.chance(0.7):
            return f"{name}({x}), {x} {self.op()} {self.constant(self.usable[name])}"
        return f"{name}({x}), {self.rng.choice(self.named('int'))}({y}), {x} {self.op()} {y}"

    def add_domain(self):
        """Call it while only inputs are usable."""
        from_inputs = [Statement("", conjoin(self.literal(), self.literal()))]
        if self.chance(0.4):
            helper = self.flag_statement("unusual")
            from_inputs = [Statement("", conjoin(self.literal(), self.rng.choice(["", "not "]) + "unusual"))]
            if self.chance(0.5):
                from_inputs.append(helper)
            else:
                self.rules.append(Rule("unusual_case", [helper], on_inputs=True))
        self.rules.append(Rule("sane", from_inputs, "domain", on_inputs=True))

    def flag_statement(self, name):
        return derive(Head(name), self.body())

    def finish(self, windows=None, beyond=()):
        rng, statements = self.rng, self.statements
        if self.chance(0.3):
            rng.shuffle(statements)
        while statements:
            size = rng.choice([1, 1, 1, 2, 3])
            group, statements = statements[:size], statements[size:]
            plain_fact = not group[0].body and group[0].head == str(group[0].atoms[0])
            unnamed = len(group) == 1 and not plain_fact and self.chance(0.25)
            name = None if unnamed else f"r{len(self.rules) + 1}"
            self.rules.append(Rule(name, group, "assume" if name and self.chance(0.15) else "rule"))
        near = range(-4, 9)
        windows = {
            "member": [self.members],
            "row": [range(5)],
            "number": [near, [*range(-12, 25), -100, 100], [*range(-36, 37), -300, 300]],
        } | (windows or {})
        return Spec(
            self.inputs, self.outputs, self.rules, self.background, self.stratified, [*beyond], windows
        )
