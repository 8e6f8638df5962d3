"""Finds answer sets, and the best of them. clingo decides; Z3 supplies numbers if need be."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import dropwhile
from typing import TYPE_CHECKING, Any

from asp_policy._backends.asp import ClingoSolver, unary_terms
from asp_policy._base.caching import lazy
from asp_policy._base.limits import INFINITY, MAX_DIGITS, Budget, Exact, too_many_bits, within_limit
from asp_policy._circuit.circuit import Circuit, Undecidable
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.nodes import (
    COMPUTED,
    FALSE,
    TRUE,
    AtMost,
    Call,
    Linear,
    Number,
    nodes_of,
)

if TYPE_CHECKING:
    from asp_policy._backends.smt import Arithmetic


_LARGE_GUESS = 10**9
_MOST_CORNERS = 3

UNBOUNDED: int = 10 ** (MAX_DIGITS + 50)  # far beyond any number that can be written
_NEAR = Fraction(1, 10**60)  # how closely a bound on a real number is known


def nearest_zero(ranges: Mapping[int, tuple[int, int]]) -> dict[int, int]:
    return {node: max(low, min(0, high)) for node, (low, high) in ranges.items()}


class Answer:
    """One answer set on one completion. It can tell the value of whatever the solver had loaded."""

    def __init__(
        self, circuit: Circuit, values: dict[int, int], nodes: Iterable[int], budget: Budget
    ) -> None:
        self.values = values  # of the leaves
        self._circuit = circuit
        self._nodes = list(nodes)
        self._budget = budget

    @lazy
    def exact(self) -> Estimate:
        return Estimate(self._circuit, self.values, self._budget, sorted(self._nodes))

    def within(self, nodes: Iterable[int], budget: Budget | None = None) -> Answer:
        """The same answer, which need work out only these nodes. They include all that they depend on."""
        return Answer(self._circuit, self.values, nodes, budget or self._budget)

    def holds(self, literal: int) -> bool:
        return self.exact.certain(literal) or bool(
            not self.exact.certain(-literal) and self.number(self._circuit.indicator(literal))
        )

    def number(self, number: Number) -> Any:
        low, high = self.exact.bounds(number)
        if low != high:
            raise too_many_bits()
        return low if type(low) is int else within_limit(low)


class Solver:
    """`roots` must hold the blocks that may have no answer set: they count even if nothing reads them."""

    def __init__(
        self, circuit: Circuit, budget: Budget, roots: Iterable[int] = (), required: Sequence[int] = ()
    ) -> None:
        self.circuit = circuit
        self.budget = budget
        self._search = ClingoSolver(circuit, hard=bool(required))
        self._arithmetic: Arithmetic | None = None
        self._required: list[int] = []
        self.load([TRUE, *roots])
        self.require(required)

    def load(self, roots: Iterable[int]) -> None:
        self._search.load(roots, self.budget)

    def require(self, literals: Sequence[int]) -> None:
        """Unlike an assumption this lasts, which lets clingo simplify the program."""
        if literals:
            self._search.require(self._assume(literals))
            self._required += literals

    def minimising(self, costs: Sequence[Linear]) -> Iterator[Answer] | None:
        """Ever cheaper answers by clingo's own optimisation, or None if it would take arithmetic."""
        wholes = [self.circuit.scaled(cost)[0] for cost in costs]
        forms = [unary_terms(self.circuit, cost) for cost in wholes if isinstance(cost, Linear)]
        if self._search.relaxed or not forms or None in forms:
            return None
        found = self._search.minimise([form[0] for form in forms if form], self.budget)
        return (self._answer(nearest_zero(ranges)) for ranges in found)

    def each(self, nodes: Sequence[int]) -> Generator[Answer, None, None] | None:
        """One answer for each way in which these boolean nodes can hold, or None if that takes arithmetic."""
        self.load(nodes)
        if self._search.relaxed:
            return None
        found = self._search.projected([TRUE, *nodes], self.budget)
        return (self._answer(nearest_zero(ranges)) for ranges in found)

    def _assume(self, literals: Sequence[int]) -> list[int]:
        self.load(literals)
        return [self._search.literal(literal) for literal in literals]

    def pins(self, values: Mapping[int, int]) -> list[int]:
        """Fixes variables, for `allows`."""
        return self._search.pins(values.items())

    def allows(self, literal: int, pins: list[int]) -> bool:
        """`exists` for a literal that is loaded and needs no arithmetic."""
        return self._search.satisfiable([*pins, self._search.literal(literal)], self.budget)

    def rules_out(self, literal: int, values: Mapping[int, int]) -> bool:
        """Whether a short search shows, with no arithmetic, that a loaded literal fails under these values.

        A condition that clingo cannot express is fixed where intervals settle it, and else free.
        """
        search = self._search
        known = Estimate(self.circuit, values, self.budget, self._arithmetic_nodes)
        settled = {at: known.low[at] for at in search.relaxed if known.low[at] == known.high[at]}
        return search.refutes_quickly([*self.pins({**values, **settled}), search.literal(literal)])

    @lazy
    def _arithmetic_nodes(self) -> list[int]:
        return self.circuit.cone(self._search.relaxed)

    def core(self, literals: Sequence[int], values: Mapping[int, int]) -> set[int] | None:
        """Variables whose values exclude some loaded literals, without arithmetic. None proves nothing."""
        search = self._search
        pins = {pin: node for node, value in values.items() for pin in search.pins([(node, value)])}
        core = search.core([*map(search.literal, literals), *pins], self.budget)
        return None if core is None else {pins[pin] for pin in core if pin in pins}

    def exists(self, literals: Sequence[int]) -> bool:
        if FALSE in literals:
            return False
        assumptions = self._assume(literals)
        if self._search.relaxed:
            return self.find(literals) is not None
        return self._search.satisfiable(assumptions, self.budget)

    def excludes(self, literals: Sequence[int]) -> bool:
        """Whether the literals cannot hold together, whatever the arithmetic. False proves nothing."""
        return not self._search.satisfiable(self._assume(literals), self.budget)

    def find(self, literals: Sequence[int], pinned: Mapping[int, int] | None = None) -> Answer | None:
        if FALSE in literals:
            return None
        search = self._search
        assumptions = self._assume(literals)
        ranges = search.leaf_ranges(self.pins(pinned or {}) + assumptions, self.budget)
        if ranges is None:
            return None
        values = nearest_zero(ranges)
        if not search.relaxed:
            return self._answer({**values, **(pinned or {})})
        assert not pinned
        literals = [*self._required, *literals]
        highest = {node: min(high, max(low, 0) + _LARGE_GUESS) for node, (low, high) in ranges.items()}
        for guess in values, highest, *self._corners(values, highest):  # often right, which spares Z3
            if isinstance(answer := self._confirm(self._answer(guess), literals), Answer):
                return answer
        return self._find_with_arithmetic(literals)

    def _corners(self, lowest: dict[int, int], highest: dict[int, int]) -> Iterator[dict[int, int]]:
        """Guesses with one number at its other end, where a power leaves Z3 little better than guessing."""
        nodes = self.circuit.nodes
        if any(
            type(call := nodes[at]) is Call and call.name == "#exact power" for at in self.circuit.origins
        ):
            for node in self._search.numbers[:_MOST_CORNERS]:
                yield from (lowest | {node: highest[node]}, highest | {node: lowest[node]})

    def _answer(self, values: dict[int, int]) -> Answer:
        return Answer(self.circuit, values, self._search.atoms, self.budget)

    def _find_with_arithmetic(self, literals: Sequence[int]) -> Answer | None:
        if self._arithmetic is None:
            from asp_policy._backends.smt import Arithmetic

            self._arithmetic = Arithmetic(self.circuit)
        search = self._search
        conditions = self._interface() if search.blocks else []
        low, high = self.circuit.low, self.circuit.high
        resting = nearest_zero({node: (low[node], high[node]) for node in search.leaves + search.numbers})
        while (values := self._arithmetic.leaf_values(literals, conditions, self.budget)) is not None:
            answer = self._confirm(self._answer(resting | values), literals)
            if isinstance(answer, Answer):
                return answer
            if answer is None:  # Z3's numbers satisfy the query, so ours must have grown too large to tell
                raise too_many_bits()
            self._arithmetic.forbid(answer)
        return None

    def _confirm(self, guess: Answer, literals: Sequence[int]) -> Answer | list[int] | None:
        """An answer with the guess's numbers or, if clingo refutes them, literals that cannot all hold."""
        if not all(map(guess.exact.certain, literals)):
            return None
        search = self._search
        if not search.blocks:
            return guess
        fixed = [*literals, *(node if guess.holds(node) else -node for node in self._interface())]
        core = search.core(self._assume(fixed), self.budget)
        if core is None:
            ranges = search.leaf_ranges(self._assume(fixed), self.budget)
            assert ranges is not None
            return self._answer(nearest_zero(ranges) | {node: guess.values[node] for node in search.numbers})
        clash = [literal for literal in fixed if search.literal(literal) in core]
        for literal in clash.copy():
            fewer = [other for other in clash if other != literal]
            if self.excludes(fewer):
                clash = fewer
        return clash

    def _interface(self) -> list[int]:
        """The boolean nodes that tie the answer set to the numbers."""
        nodes = self.circuit.nodes
        ties = set()
        for node in self._search.atoms:
            if type(nodes[node]) is AtMost:
                ties.add(node)
            elif isinstance(nodes[node], COMPUTED):
                ties.update(child for child in nodes[node].children() if self.circuit.is_boolean(child))
        return sorted(ties)


def descend(solver: Solver, literals: Sequence[int], number: Number, start: Answer) -> Iterator[Answer]:
    """Answers in which the number is ever lower than in `start`, down to its least value or to -UNBOUNDED."""
    circuit = solver.circuit
    number, scale = circuit.scaled(number)
    if not circuit.is_whole(number):
        yield from _approach(solver, literals, number, start, -UNBOUNDED * scale)
        return
    best, floor = start.number(number), circuit.bounds(number)[0]
    floor = probe = -UNBOUNDED * scale if floor == -INFINITY else floor
    stride = 1
    while floor < best:
        answer = solver.find([*literals, circuit.at_most(number, probe)])
        if answer is None:
            floor = probe + 1
        else:
            best = answer.number(number)
            yield answer
        # The best so far is often the least, so look just below it before halving.
        probe = max(best - stride, (floor + best - 1) // 2)
        stride *= 64


class NotAttained(Undecidable):
    """A number comes ever nearer to `bound`, and never reaches it."""

    def __init__(self, bound: Exact) -> None:
        super().__init__("has a number that comes ever nearer to a bound, and so has no least value")
        self.bound = bound


def _approach(
    solver: Solver, literals: Sequence[int], number: Number, start: Answer, end: int
) -> Iterator[Answer]:
    """`descend` for a real number: by halving, and then to the simplest fraction in what is left."""
    circuit, best = solver.circuit, start.number(number)
    floor = max(circuit.bounds(number)[0], end)
    probe, stride = floor, 1
    while best > end:
        if answer := solver.find([*literals, circuit.at_most(number, probe)]):
            best = answer.number(number)
            yield answer
            if best <= floor:
                return
        else:
            floor = probe
        # If the least value is the simplest fraction hereabouts, as it mostly is, that ends the search.
        guess = _simplest_between(floor, best)
        if not solver.exists([*literals, circuit.below(number, guess)]):
            if answer := solver.find([*literals, circuit.at_most(number, guess)]):
                yield answer
                return
            if solver.exists([*literals, circuit.at_most(number, guess + _NEAR)]):
                raise NotAttained(guess)
            floor = guess + _NEAR
        elif best - floor < _NEAR:
            raise Undecidable("has a number whose least value could not be found exactly")
        probe, stride = within_limit(max(best - stride, Fraction(floor + best, 2))), stride * 64


def _simplest_between(low: Exact, high: Exact) -> Exact:
    """The fraction with the least denominator, both ends included."""
    if (whole := -(-low // 1)) <= high:
        return whole
    rest = _simplest_between(1 / Fraction(high - whole + 1), 1 / Fraction(low - whole + 1))
    return whole - 1 + 1 / Fraction(rest)


def least(solver: Solver, literals: Sequence[int], number: Number) -> Any:
    """None if the literals cannot hold. A real number may only come ever nearer to the result."""
    solver.load(nodes_of(number))
    start = solver.find(literals)
    if start is None:
        return None
    try:
        return min(answer.number(number) for answer in (start, *descend(solver, literals, number, start)))
    except NotAttained as limit:
        return within_limit(Fraction(limit.bound, solver.circuit.scaled(number)[1]))


def greatest(solver: Solver, literals: Sequence[int], number: Number) -> Any:
    found = least(solver, literals, solver.circuit.weighted([(-1, number)]))
    return None if found is None else -found


class Unbounded(Exception):
    """A cost has no least value."""


def improving(solver: Solver, costs: Sequence[Number]) -> Iterator[Answer]:
    """Ever cheaper answers, the earlier costs counting first. If it ends, the last one is optimal."""
    solver.load(node for cost in costs for node in nodes_of(cost))
    best = solver.find([])  # an unbroken search is the quickest way to learn that there is no answer at all
    if best is None:
        return
    yield best
    native = solver.minimising([cost for cost in costs if isinstance(cost, Linear)])
    if native is not None:
        nodes = solver.circuit.cone([TRUE, *(node for cost in costs for node in nodes_of(cost))])

        def cost_of(answer: Answer) -> list[Exact]:
            return list(map(answer.within(nodes).number, costs))

        first = cost_of(best)
        yield from dropwhile(lambda answer: cost_of(answer) >= first, native)
        return
    settled: list[int] = []
    for cost in costs:
        for answer in descend(solver, settled, cost, best):
            if answer.number(cost) <= -UNBOUNDED:
                raise Unbounded
            yield (best := answer)
        settled.append(solver.circuit.at_most(cost, best.number(cost)))
