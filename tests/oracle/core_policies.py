"""Small random policies that exercise the logic: negation, loops, choices, disjunction and constraints."""

from math import prod

from tests.oracle.builder import STRING, Builder
from tests.oracle.spec import Head, Statement, conjoin, derive
from tests.oracle.values import BOOL, INT, Type

_MOST_ASSIGNMENTS = 150


def core_policy(rng):
    return _Core(rng).build()


class _Core(Builder):
    def build(self):
        rng = self.rng
        self.enum, self.set = Type("enum", members=self.members), Type("set", members=self.members)
        self._inputs()
        if self.chance(0.3):
            self.add_domain()
        self.stratified = self.chance(0.5)
        derived = self._derived()
        for name, kind in derived.items():
            before = dict(self.usable)
            if not self.stratified and self.chance(0.25):
                self.usable |= derived
            self._define(name, kind)
            self.usable = before | {name: kind}
        self.flags = self.named("bool", among=derived)
        if self.chance(0.3):
            self._positive_loop()
        for _ in range(0 if self.stratified else rng.randint(1, 2)):
            rng.choice([self._even_loop, self._odd_loop, self._choice, self._choice, self._disjunction])()
        for _ in range(rng.choice([0, 0, 0, 1, 1, 2])):
            self.statements.append(Statement("", conjoin(self.literal(), self.body(2))))
        if self.chance(0.15):
            self.statements.append(
                Statement("", self.simple(), cost=f"{rng.randint(-1, 3)}@{rng.randint(0, 1)},base")
            )
        return self.finish()

    def _inputs(self):
        rng = self.rng
        low = rng.randint(-2, 2)
        offered = [(f"b{index}", BOOL) for index in range(1, 5)] + [
            ("colour", self.enum),
            ("shade", self.enum),
            ("wanted", self.set),
            ("size", Type("int", low, low + rng.randint(1, 4))),
            ("price", Type("int", 0, rng.randint(2, 4))),
            ("code", STRING),
            ("badge", STRING),
        ]
        for name, kind in rng.sample(offered, rng.randint(2, 5)):
            if prod(len(each.values()) for each in [kind, *self.inputs.values()]) <= _MOST_ASSIGNMENTS:
                self.add_input(name, kind)

    def _derived(self):
        rng = self.rng
        helpers = [("h1", BOOL), ("h2", BOOL), ("h3", BOOL), ("marked", self.set)]
        score = rng.choice([INT, INT, Type("int", 0, 4)])
        outputs = [("fine", BOOL), ("grade", self.enum), ("perks", self.set), ("score", score)]
        outputs = [*rng.sample(outputs, rng.randint(0, 2)), ("ok", BOOL)]
        rng.shuffle(outputs)
        self.outputs = dict(outputs)
        derived = rng.sample(helpers, rng.randint(1, 3)) + outputs
        if self.chance(0.25):
            name, kind = rng.choice([(name, kind) for name, kind in derived if kind.kind in ("bool", "set")])
            derived.insert(rng.randrange(len(derived) + 1), (f"-{name}", kind))
        return dict(derived)

    def _define(self, name, kind):
        rng, add = self.rng, self.statements.append
        if kind.kind == "bool":
            for _ in range(rng.choice([1, 1, 2])):
                add(derive(Head(name)) if self.chance(0.04) else self.flag_statement(name))
        elif kind.kind == "set":
            for _ in range(rng.choice([1, 2])):
                add(self._valued(name, kind, self.body(1) if self.chance(0.6) else ""))
        elif self.chance(0.25):
            add(self._valued(name, kind, self.body(1)))
        elif self.chance(0.2):
            add(self._valued(name, kind, self.body(2)))
            add(self._valued(name, kind, self.body(2)))
        else:
            test = self.ground_atom(self.pick())
            add(self._valued(name, kind, conjoin(test, self.literal() if self.chance(0.3) else "")))
            add(self._valued(name, kind, f"not {test}"))

    def _valued(self, name, kind, body):
        rng, x = self.rng, self.variable()
        if kind.kind == "int":
            numbers, sets = self.named("int", among=self.inputs), self.named("set", "enum")
            if numbers and self.chance(0.3):
                head = Head(name, (rng.choice([x, f"{x}+1", f"2*{x}"]),), ("number",), computed=True)
                return derive(head, conjoin(f"{rng.choice(numbers)}({x})", body))
            if sets and self.chance(0.3):
                total = f"{x} = #count {{ Y : {rng.choice(sets)}(Y) }}"
                return derive(Head(name, (x,), ("number",), computed=True), conjoin(total, body))
            return derive(Head(name, (str(rng.randint(0, 4)),), ("",)), body)
        sources = [*self.named("enum", "set"), "item"] if kind.kind == "set" else self.named("enum")
        sources = [source for source in sources if source != name]
        if not sources or self.chance(0.35):
            return derive(Head(name, (rng.choice(self.members),), ("",)), body)
        other = rng.choice([*self.named("enum", "set"), "special"])
        test = rng.choice(["", f"{self.sign()}{other}({x})", f"{x} != {rng.choice(self.members)}"])
        return derive(Head(name, (x,), ("member",)), conjoin(f"{rng.choice(sources)}({x})", test, body))

    def _maybe_body(self):
        return self.body(1) if self.chance(0.65) else ""

    def _positive_loop(self):
        # Neighbours in the order of definition, so that the loop seldom takes in a negation.
        start = self.rng.randrange(len(self.flags) - 1) if len(self.flags) > 1 else 0
        one, other = self.flags[start], self.flags[min(start + 1, len(self.flags) - 1)]
        guard = self.ground_atom(self.rng.choice(list(self.inputs)))
        self.statements += [derive(Head(one), conjoin(other, guard)), derive(Head(other), one)]

    def _even_loop(self):
        one, other = self.rng.choice(self.flags), self.rng.choice(self.flags)
        if one == other:
            self.statements.append(derive(Head(one), conjoin(f"not not {one}", self._maybe_body())))
            return
        self.statements.append(derive(Head(one), conjoin(f"not {other}", self._maybe_body())))
        self.statements.append(derive(Head(other), conjoin(f"not {one}", self._maybe_body())))

    def _odd_loop(self):
        name = self.rng.choice(self.flags)
        self.statements.append(derive(Head(name), conjoin(f"not {name}", self.body(2))))

    def _head_atoms(self):
        rng = self.rng
        valued = [name for name in self.named("set", "enum") if name not in self.inputs]
        atoms = [Head(name) for name in rng.sample(self.flags, min(len(self.flags), rng.randint(1, 2)))]
        if valued and self.chance(0.5):
            name, x = rng.choice(valued), self.variable()
            source = rng.choice(["item", *self.named("set", "enum", among=self.inputs)])
            fixed = Head(name, (rng.choice(self.members),), ("",))
            atoms[0] = fixed if self.chance(0.3) else Head(name, (x,), ("member",), f"{source}({x})")
        return atoms, "; ".join(
            f"{atom} : {atom.condition}" if atom.condition else str(atom) for atom in atoms
        )

    def _choice(self):
        atoms, text = self._head_atoms()
        low, high = self.rng.choice([("", ""), ("", ""), ("1 ", ""), ("", " 1"), ("1 ", " 1"), ("1 ", " 2")])
        self.statements.append(Statement(f"{low}{{ {text} }}{high}", self._maybe_body(), tuple(atoms)))

    def _disjunction(self):
        atoms, text = self._head_atoms()
        self.statements.append(Statement(text, self._maybe_body(), tuple(atoms)))
