"""Ground rules that may be recursive. Those that prove acyclic become gates, and the rest blocks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from asp_policy._base.graphs import components
from asp_policy._base.limits import limit_reached
from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.intervals import well_founded
from asp_policy._circuit.nodes import FALSE, LOCAL, TRUE, Block, GroundRule

_LARGEST_WEIGHT = 2**31 - 1


class Rules:
    """Its literals are the circuit's, and those of its own atoms, which `close` turns into the circuit's."""

    def __init__(self, circuit: Circuit, origins: tuple[int, ...] = (), case: int = TRUE) -> None:
        self.circuit = circuit
        self._origins = origins
        self._case = case  # where this does not hold, the rules must not rule out an answer set
        self._rules: dict[GroundRule, None] = {}
        self._atoms = 0
        self._helpers: dict[tuple[bool, tuple[int, ...]], int] = {}
        self._meaning: dict[int, tuple[bool, tuple[int, ...]]] = {}
        self._resolved: dict[int, int] = {}

    def atom(self) -> int:
        self._atoms += 1
        return LOCAL + self._atoms - 1

    def reserve(self, count: int) -> None:
        self._atoms += count

    def add(self, rule: GroundRule) -> None:
        self.circuit.grow(2 + len(rule.body))
        self._rules[rule] = None

    def all(self, literals: Sequence[int]) -> int:
        return self._combine(True, literals) if self._atoms else self.circuit.all(literals)

    def any(self, literals: Sequence[int]) -> int:
        return self._combine(False, literals) if self._atoms else self.circuit.any(literals)

    def _combine(self, conjunction: bool, literals: Sequence[int]) -> int:
        neutral = TRUE if conjunction else FALSE
        gate = self.circuit.all if conjunction else self.circuit.any
        outer = gate(literal for literal in literals if abs(literal) < LOCAL)
        inner = {literal for literal in literals if abs(literal) >= LOCAL}
        if not inner or outer == -neutral:
            return outer
        parts = tuple(sorted(inner if outer == neutral else {outer, *inner}))
        return parts[0] if len(parts) == 1 else self._helper(conjunction, parts)

    def _helper(self, conjunction: bool, parts: tuple[int, ...]) -> int:
        key = conjunction, parts
        if key not in self._helpers:
            atom = self._helpers[key] = self.atom()
            self._meaning[atom] = key
            for body in [parts] if conjunction else [(part,) for part in parts]:
                self.add(GroundRule((atom,), body))
        return self._helpers[key]

    def negate(self, literal: int) -> int:
        """In a cycle, `not not a` is not `a`: it gives no support."""
        return -self._helper(True, (literal,)) if literal <= -LOCAL else -literal

    def at_least(self, weighted: Sequence[tuple[int, int]], bound: int) -> int:
        """Whether the positive weights of the literals that hold reach the bound."""
        if bound <= 0 or sum(weight for weight, _ in weighted) < bound:
            return TRUE if bound <= 0 else FALSE
        atom = self.atom()
        weights, literals = zip(*weighted, strict=True)
        self.add(GroundRule((atom,), literals, weights=weights, bound=bound))
        return atom

    def falsity(self, literal: int, whole: int) -> int:
        """The negation of a part of `whole`, where that formula is neither monotone nor its opposite.

        Stability then asks whether the formula holds in smaller models too. The saturation of Alviano,
        Faber and Gebser (2015) asks that with a disjunction.
        """
        if literal < LOCAL:
            return self.negate(literal)
        if literal in self._meaning:
            conjunction, parts = self._meaning[literal]
            return self._combine(not conjunction, [self.falsity(part, whole) for part in parts])
        false = self.atom()
        self.add(GroundRule((false,), (-literal,)))
        self.add(GroundRule((false,), (whole,)))
        self.add(GroundRule((literal, false), (self.negate(-whole),)))
        return false

    def resolve(self, literal: int) -> int:
        if abs(literal) < LOCAL:
            return literal
        resolved = self._resolved.get(abs(literal), abs(literal))
        return resolved if literal > 0 else -resolved

    def close(self) -> None:
        """Adds the rules to the circuit. After this, `resolve` gives only the circuit's literals."""
        if not self._atoms:
            return
        pending = self._split(range(LOCAL, LOCAL + self._atoms), list(self._rules))
        while pending:
            atoms, rules = pending.pop()
            simpler = [new for rule in rules if (new := self._simplified(rule))]
            if len(atoms) == 1 and not any(
                abs(literal) >= LOCAL for rule in simpler for literal in rule.body
            ):
                self._resolved[atoms[0]] = self._gate(simpler)
                continue
            circuit = self.circuit
            certain, possible = well_founded(simpler, circuit.low, circuit.high, circuit.budget)
            open_atoms = [atom for atom in atoms if atom in possible and atom not in certain]
            if len(open_atoms) == len(atoms) and len(simpler) == len(rules):
                self._block(atoms, simpler)
                continue
            self._resolved.update((atom, TRUE) for atom in certain)
            self._resolved.update((atom, FALSE) for atom in atoms if atom not in possible)
            pending += self._split(open_atoms, [new for rule in simpler if (new := self._simplified(rule))])

    def _split(
        self, atoms: Iterable[int], rules: list[GroundRule]
    ) -> list[tuple[list[int], list[GroundRule]]]:
        """The components with their rules, those that depend on others first."""
        edges: dict[int, list[int]] = {atom: [] for atom in atoms}
        owned = defaultdict(list)
        for rule in rules:
            first = rule.head[0]
            owned[first].append(rule)
            edges[first] += [abs(literal) for literal in rule.body + rule.head[1:] if abs(literal) >= LOCAL]
            for other in rule.head[1:]:
                edges[other].append(first)
        found = components(edges, self.circuit.budget)
        return [(part, [rule for atom in part for rule in owned.get(atom, ())]) for part in reversed(found)]

    def _simplified(self, rule: GroundRule) -> GroundRule | None:
        self.circuit.budget.check()
        head = tuple(dict.fromkeys(atom for atom in map(self.resolve, rule.head) if atom != FALSE))
        if not head or TRUE in head:
            return None
        body = [self.resolve(literal) for literal in rule.body]
        if rule.weights is None:
            return (
                None if FALSE in body else GroundRule(head, tuple(b for b in body if b != TRUE), rule.choice)
            )
        pairs = list(zip(body, rule.weights, strict=True))
        bound = rule.bound - sum(weight for literal, weight in pairs if literal == TRUE)
        pairs = [(literal, min(weight, bound)) for literal, weight in pairs if abs(literal) != TRUE]
        if bound <= 0:
            return GroundRule(head, ())
        if sum(weight for _, weight in pairs) < bound:
            return None
        literals, weights = zip(*pairs, strict=True)
        return GroundRule(head, literals, False, weights, bound)

    def _gate(self, rules: list[GroundRule]) -> int:
        circuit = self.circuit
        bodies: tuple[list[int], list[int]] = [], []
        for rule in rules:
            if rule.weights is None:
                bodies[rule.choice].append(circuit.all(rule.body))
            else:
                total = circuit.weighted(zip(rule.weights, map(circuit.indicator, rule.body), strict=True))
                bodies[0].append(circuit.at_least(total, rule.bound))
        return circuit.any([*bodies[0], circuit.choice(circuit.any(bodies[1]))])

    def _block(self, atoms: list[int], rules: list[GroundRule]) -> None:
        local = {atom: LOCAL + index for index, atom in enumerate(atoms)}
        local |= {-atom: -renamed for atom, renamed in local.items()}
        negation = any(literal <= -LOCAL for rule in rules for literal in rule.body)
        disjunction = any(len(rule.head) > 1 for rule in rules)
        risky = negation and (disjunction or _has_odd_cycle(rules))
        case = (self._case,) if risky and self._case != TRUE else ()
        renamed = []
        for rule in rules:
            self.circuit.budget.check()
            if rule.weights and sum(rule.weights) > _LARGEST_WEIGHT:
                raise limit_reached("the weights of a recursive #sum passed the limit of 32 bits")
            body = tuple(local.get(literal, literal) for literal in rule.body) + (
                () if rule.weights else case
            )
            renamed.append(GroundRule(tuple(local[atom] for atom in rule.head), body, *rule[2:]))
        inputs = sorted({abs(literal) for rule in renamed for literal in rule.body if abs(literal) < LOCAL})
        branches = negation or disjunction or any(rule.choice for rule in rules)
        block = Block(len(atoms), tuple(renamed), tuple(inputs), branches, risky, self._origins)
        self._resolved.update(zip(atoms, self.circuit.block(block), strict=True))


class Draft(Rules):
    """Keeps nothing. It serves a pass that only asks whether a body may hold."""

    def __init__(self, circuit: Circuit) -> None:
        super().__init__(circuit)
        self.reserve(LOCAL)  # clear of the atoms of the rules that last

    def add(self, rule: GroundRule) -> None:
        self.circuit.budget.check()


def _has_odd_cycle(rules: list[GroundRule]) -> bool:
    """Without a cycle through an odd number of negations, normal rules always have an answer set."""
    bodies: dict[int, list[int]] = defaultdict(list)
    for rule in rules:
        bodies[rule.head[0]] += [literal for literal in rule.body if abs(literal) >= LOCAL]
    stack = [rules[0].head[0]]
    parity = {stack[0]: False}
    while stack:
        atom = stack.pop()
        for literal in bodies[atom]:
            expected = parity[atom] != (literal < 0)
            if abs(literal) not in parity:
                stack.append(abs(literal))
            if parity.setdefault(abs(literal), expected) != expected:
                return True
    return False
