"""A problem as Python code, written function by function as it is needed, and the searches that run on it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from random import Random
from typing import Any, TypeAlias

from asp_policy._backends.python import ExpressionWriter, Function
from asp_policy._base.limits import LARGEST, MAX_DIGITS, Budget, collector_paused
from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.intervals import Intervals
from asp_policy._circuit.nodes import (
    COMPUTED,
    FALSE,
    TRUE,
    VARIABLES,
    And,
    Block,
    Call,
    Choice,
    IntVar,
    RealVar,
)
from asp_policy._circuit.polarity import BOTH, UP, polarities
from asp_policy._model.builtins import BUILTINS
from asp_policy._reason.problem import Problem
from asp_policy._reason.view import View

Test: TypeAlias = Callable[[list[int], list[int]], object]  # of each variable's least and greatest value

# Python's compiler cannot be interrupted, and takes about half a second for this many.
MOST_NODES = 100_000
_LARGEST_FACT = 10 ** (MAX_DIGITS + 30)  # with a decimal's places

_MOST_SPLITS = 40  # beyond this a solver, which learns from its conflicts, is the cheaper
_MOST_HALVINGS = 40  # of one range
_MOST_GUESSES = 100  # which together cost a small part of what a solver does

_MOST_BITS = 2**32  # over all the nodes that are held at once


def obstacle(problem: Problem) -> str | None:
    """Why a problem cannot be compiled."""
    if problem.over_approximates:
        return "it depends on a table that the facts leave out"
    if problem.risky:
        return "a loop of rules may have no answer set"
    return circuit_obstacle(problem.circuit, problem.nodes)


def circuit_obstacle(circuit: Circuit, nodes: Sequence[int]) -> str | None:
    if len(nodes) > MOST_NODES:
        return f"its ground program has more than {MOST_NODES:,} nodes"
    low, high = circuit.low.copy(), circuit.high.copy()
    intervals = Intervals(low, high)
    for index in nodes:
        node = circuit.nodes[index]
        if type(node) is Choice:
            return "a rule leaves a choice"
        if type(node) is Block and not node.is_positive():
            return "a loop of rules has a negation or a choice in it"
        if isinstance(node, IntVar | RealVar):
            low[index], high[index] = max(low[index], -_LARGEST_FACT), min(high[index], _LARGEST_FACT)
        elif isinstance(node, COMPUTED):
            low[index], high[index] = node.fold(intervals, index)
            if low[index] < -LARGEST or high[index] > LARGEST:
                return "a computed number could pass the limit on its size"
    return None


def code_for(problem: Problem) -> Code | None:
    if "code" not in problem.memo:
        problem.memo["code"] = None if obstacle(problem) else Code(problem)
    return problem.memo["code"]  # type: ignore[no-any-return]


@dataclass(frozen=True, slots=True)
class Aim:
    """A root, ready to be searched for. Its lists have a place for each variable of the problem."""

    root: int
    low: list[int]  # where an unknown is held: at its most helpful value, or else anywhere in its range
    high: list[int]
    undirected: frozenset[int]  # the places of those that have no most helpful value


class Code:
    """Threads share it. At worst two write the same function."""

    def __init__(self, problem: Problem) -> None:
        circuit = self.circuit = problem.circuit
        self.variables = sorted(problem.variables.values())
        self.places = {node: place for place, node in enumerate(self.variables)}
        self.thresholds = problem.thresholds
        self._tests: dict[int, Test] = {}
        self._exact: dict[int, Callable[[list[int]], object]] = {}
        self._aims: dict[int, Aim] = {}
        self._nonlinear = [
            _beyond_linear(circuit, node) for at in problem.nodes if type(node := circuit.nodes[at]) is Call
        ]

    def is_linear(self, known: Container[int]) -> bool:
        """Whether the solver is sure to decide. Beyond that it alone answers, or results could differ."""
        return all(any(all(node in known for node in enough) for enough in ways) for ways in self._nonlinear)

    def possible(self, root: int, view: View) -> bool | None:
        """Whether a root holds in some completion of the view's values. None if that takes a new solver."""
        if root in (TRUE, FALSE):
            return root == TRUE
        search = CodeSearch(self, root, view.values, view.budget)
        if (found := search.at_a_glance()) is not None:
            return found
        if search.finds_by_diving():
            return True
        if view.rules_out(root):
            return False
        found = search.by_splitting()
        return True if found is None and search.finds_by_chance() else found

    def unwritten(self, roots: Iterable[int]) -> list[int]:
        """The literals that `possible` may need for these roots, and for which `surely` has no code yet."""
        wanted = [root for root in roots if root not in (TRUE, FALSE)]
        wanted += [-root for root in wanted if self.aim(root).undirected]
        return [literal for literal in dict.fromkeys(wanted) if literal not in self._tests]

    def surely(self, literal: int, budget: Budget) -> Test:
        if literal not in self._tests:
            with collector_paused():
                source = ranged_source(self.variables)
                # Not on the query's budget: one that is too short would leave it unwritten every time.
                [text] = ExpressionWriter(self.circuit, source, Budget(), exact=False).write([literal])
                source.add(f"if {text}: return True", "return False")
                self._tests[literal] = source.function()
        return self._tests[literal]

    def exactly(self, literal: int) -> Callable[[list[int]], object]:
        """A test of a whole completion, which is half the code of `surely`."""
        if literal not in self._exact:
            with collector_paused():
                source = Function("point")
                source.unpack((f"v{node}" for node in self.variables), "point")
                [text] = ExpressionWriter(self.circuit, source, Budget(), exact=True).write([literal])
                source.add(f"return {text}")
                self._exact[literal] = source.function()
        return self._exact[literal]

    def aim(self, root: int) -> Aim:
        if root not in self._aims:
            circuit = self.circuit
            ways = polarities(circuit, root)
            low = [(circuit.high if ways.get(n) == UP else circuit.low)[n] for n in self.variables]
            high = [(circuit.high if ways.get(n, 0) & UP else circuit.low)[n] for n in self.variables]
            undirected = frozenset(self.places[node] for node, way in ways.items() if way == BOTH)
            self._aims[root] = Aim(root, low, high, undirected)
        return self._aims[root]


class Interpreted(Code):
    """Gives the same answers with no code, for the few trials that the solver cannot decide."""

    def surely(self, literal: int, budget: Budget) -> Test:
        def test(low: list[int], high: list[int]) -> bool:
            ranges = dict(zip(self.variables, zip(low, high, strict=True), strict=True))
            values = {node: least for node, (least, greatest) in ranges.items() if least == greatest}
            return Estimate(self.circuit, values, budget, ranges=ranges).certain(literal)

        return test

    def exactly(self, literal: int) -> Callable[[list[int]], object]:
        return lambda point: self.surely(literal, Budget())(point, point)


def ranged_source(variables: Sequence[int]) -> Function:
    source = Function("low", "high")
    source.unpack((f"l{node}" for node in variables), "low")
    source.unpack((f"h{node}" for node in variables), "high")
    return source


def _beyond_linear(circuit: Circuit, call: Call) -> list[list[int]]:
    """Sets of variables, any one of which, if known, leaves a call linear."""
    ways = BUILTINS[call.name].linear_ways
    return [list(circuit.slots_under(call.operands[at] for at in way).values()) for way in ways]


class CodeSearch:
    """Follows the known values as they change. An unknown is held at its most helpful value, if any."""

    def __init__(self, code: Code, root: int, values: Mapping[int, int], budget: Budget) -> None:
        self._code = code
        self._budget = budget
        aim = self.aim = code.aim(root)
        point, places = aim.low.copy(), code.places
        for node, value in values.items():
            point[places[node]] = value
        self.point = point  # a completion: an unknown without a most helpful value keeps the one it last had
        self.free = {place for place in aim.undirected if code.variables[place] not in values}
        self._holds = code.surely(root, budget)
        self._splits = 0

    def change(self, values: Mapping[int, int | None]) -> None:
        point, places, aim = self.point, self._code.places, self.aim
        for node, value in values.items():
            place = places[node]
            if value is not None:
                point[place] = value
                self.free.discard(place)
            elif place in aim.undirected:
                self.free.add(place)
            else:
                point[place] = aim.low[place]

    def corners(self) -> tuple[list[int], list[int]]:
        """Two completions: the unknowns with no most helpful value at their least, and at their greatest."""
        low, high = self.point.copy(), self.point.copy()
        for place in self.free:
            low[place], high[place] = self.aim.low[place], self.aim.high[place]
        return low, high

    def possible(self) -> bool | None:
        found = self.at_a_glance()
        return self.by_splitting() if found is None else found

    def at_a_glance(self) -> bool | None:
        """By one completion and one three-valued pass. The other searches go on from where this is None."""
        if self._holds(self.point, self.point):
            return True
        if not self.free:
            return False
        self._fails = self._code.surely(-self.aim.root, self._budget)
        return False if self._fails(*self.corners()) else None

    def by_splitting(self) -> bool | None:
        # Halving a range would pass over the fractions between its halves.
        is_real = any(self._code.variables[place] in self._code.circuit.real for place in self.free)
        self._splits = 0 if is_real else _MOST_SPLITS
        return self._search(*self.corners(), sorted(self.free))

    def finds_by_diving(self) -> bool:
        """Gives each unknown in turn, the narrowest first, a value that the pass does not rule out."""
        low, high = self.corners()
        if self._holds(high, high):
            return True
        for place in sorted(self.free, key=lambda place: (high[place] - low[place], place)):
            self._budget.check()
            if not self._pin(place, low, high):
                return False
        return bool(self._holds(low, low))

    def _pin(self, place: int, low: list[int], high: list[int]) -> bool:
        """Tries the ends of a range, and then halves it toward where the root may hold."""
        start, end = untried = [low[place], high[place]]
        for _ in range(_MOST_HALVINGS):
            for low[place] in untried:
                high[place] = low[place]
                if not self._fails(low, high):
                    return True
            if end - start < 2:
                break
            low[place], high[place] = start, self._middle(place, start, end)
            start, end = (high[place] + 1, end) if self._fails(low, high) else (start, high[place])
            untried = [start if start > low[place] else end]
        return False

    def finds_by_chance(self) -> bool:
        """Tries completions, the same ones each time, with each unknown at an end or beside a threshold."""
        code, aim, point = self._code, self.aim, self.point.copy()
        options = []
        for place in sorted(self.free):
            low, high = aim.low[place], aim.high[place]
            bounds = [b for b in code.thresholds.get(code.variables[place], ()) if low <= b <= high - 1]
            options.append((place, [low, high, *bounds, *(bound + 1 for bound in bounds)]))
        choose = Random(0).choice
        for _ in range(_MOST_GUESSES):
            self._budget.check()
            for place, values in options:
                point[place] = choose(values)
            if self._holds(point, point):
                return True
        return False

    def _search(self, low: list[int], high: list[int], free: list[int]) -> bool | None:
        """Within ranges that the three-valued pass does not rule out."""
        self._budget.check()
        holds, fails = self._holds, self._fails
        if holds(low, low) or holds(high, high):
            return True
        narrowed = False
        for place in free:
            if low[place] == high[place]:
                continue
            self._splits -= 1
            if self._splits < 0:
                return None
            start, end = low[place], high[place]
            middle = high[place] = self._middle(place, start, end)
            lower_fails = fails(low, high)
            low[place], high[place] = middle + 1, end
            upper_fails = fails(low, high)
            if lower_fails and upper_fails:
                return False
            low[place], high[place] = (middle + 1 if lower_fails else start), (middle if upper_fails else end)
            narrowed = narrowed or bool(lower_fails or upper_fails)
        if not (free := [place for place in free if low[place] != high[place]]):
            return True if holds(low, low) else False if fails(low, low) else None
        if narrowed:
            return False if fails(low, high) else self._search(low, high, free)
        place = free[0]
        middle = self._middle(place, low[place], high[place])
        lower, upper = high.copy(), low.copy()
        lower[place], upper[place] = middle, middle + 1
        found = self._search(low.copy(), lower, free)
        return self._search(upper, high, free) if found is False else found

    def _middle(self, place: int, start: int, end: int) -> int:
        """Where to cut a range: at one of the bounds that the variable is compared with, if any is in it."""
        bounds = self._code.thresholds.get(self._code.variables[place], ())
        first, last = bisect_left(bounds, start), bisect_left(bounds, end)
        return bounds[(first + last) // 2] if first < last else (start + end) // 2


def sweep_for(
    memo: dict[object, Any], circuit: Circuit, nodes: Sequence[int], budget: Budget
) -> Sweep | None:
    """For these nodes, which include all that they depend on. It is kept in `memo`, under its circuit."""
    if circuit not in memo:
        memo[circuit] = None if circuit_obstacle(circuit, nodes) else Sweep(circuit, nodes, budget)
    return memo[circuit]  # type: ignore[no-any-return]


class Sweep:
    @collector_paused()
    def __init__(self, circuit: Circuit, wanted: Sequence[int], budget: Budget) -> None:
        nodes = circuit.nodes
        self._circuit = circuit
        self._variables = [node for node in wanted if isinstance(nodes[node], VARIABLES)]
        wanted = [node for node in wanted if type(nodes[node]) is not Block]
        source = ranged_source(self._variables)
        texts = ExpressionWriter(circuit, source, budget, exact=False).write(
            [key for node in wanted for key in (node, -node)]
        )
        source.add(
            f"low = {source.constant(circuit.low)}.copy()", f"high = {source.constant(circuit.high)}.copy()"
        )
        for node, least, greatest in zip(wanted, texts[::2], texts[1::2], strict=True):
            if circuit.is_boolean(node):
                source.add(f"if {least}: low[{node}] = 1", f"elif {greatest}: high[{node}] = 0")
            else:
                source.add(f"low[{node}] = +{least}", f"high[{node}] = +{greatest}")
        source.add("return low, high")
        self._run = source.function()

    def __call__(
        self, values: Mapping[int, int], ranges: Mapping[int, tuple[int, int]] | None = None
    ) -> Intervals[list[int]]:
        low, high = self._circuit.low, self._circuit.high
        ends = [
            (values[node],) * 2
            if node in values
            else (ranges and ranges.get(node)) or (low[node], high[node])
            for node in self._variables
        ]
        return Intervals(*self._run([least for least, _ in ends], [greatest for _, greatest in ends]))


def bit_parallel_for(code: Code, root: int, switches: Sequence[int], budget: Budget) -> BitParallel | None:
    """None unless all that the switches bear on is plain logic."""
    nodes = code.circuit.nodes
    varied = set(switches)
    gates = []
    for index in code.circuit.cone([root]):
        if not varied.isdisjoint(nodes[index].children()):
            if type(nodes[index]) is not And:
                return None
            varied.add(index)
            gates.append(index)
    if abs(root) not in varied or len(varied) * len(switches) > _MOST_BITS:
        return None
    return BitParallel(code, root, switches, gates, budget)


class BitParallel:
    @collector_paused()
    def __init__(
        self, code: Code, root: int, switches: Sequence[int], gates: list[int], budget: Budget
    ) -> None:
        nodes, source = code.circuit.nodes, Function("point", "masks")
        source.unpack((f"v{node}" for node in code.variables), "point")
        source.unpack((f"m{node}" for node in switches), "masks")
        self._every = (1 << len(switches)) - 1
        self._alone = [self._every - (1 << lane) for lane in range(len(switches))]
        self._before = [(1 << lane) - 1 for lane in range(len(switches))]
        every = source.constant(self._every)
        varied = {*switches, *gates}
        conjuncts = {gate: node.literals for gate in gates if type(node := nodes[gate]) is And}
        fixed = list({literal for gate in gates for literal in conjuncts[gate] if abs(literal) not in varied})
        tests = dict(
            zip(fixed, ExpressionWriter(code.circuit, source, budget, exact=True).write(fixed), strict=True)
        )
        for gate in gates:
            budget.check()
            literals = conjuncts[gate]
            on = "&".join(f"m{literal}" for literal in literals if literal in varied)
            off = "|".join(f"m{-literal}" for literal in literals if -literal in varied)
            lanes = "&".join(filter(None, [on, off and f"({every}^({off}))"]))
            condition = " and ".join(tests[literal] for literal in literals if literal in tests)
            source.add(f"m{gate} = {lanes} if {condition} else 0" if condition else f"m{gate} = {lanes}")
        source.add(f"return m{root}" if root > 0 else f"return {every}^m{-root}")
        self._run = source.function()

    def needed_alone(self, points: Iterable[list[int]]) -> set[int]:
        """The positions of the switches that, turned off alone, make the root hold at one of the points."""
        return {lane for lane, bit in enumerate(f"{self._lanes(points, self._alone):b}"[::-1]) if bit == "1"}

    def first_needed(self, points: Iterable[list[int]], start: int, staying: Iterable[int]) -> int | None:
        """Turning switches off in order, all but those that stay: the one at which the root comes to hold.

        Those before `start` are off already.
        """
        masks = [0] * start + self._before[start:]
        for lane in staying:
            masks[lane] = self._every
        found = self._lanes(points, masks) >> start
        return start + (found & -found).bit_length() - 1 if found else None

    def _lanes(self, points: Iterable[list[int]], masks: list[int]) -> int:
        return reduce(or_, (self._run(point, masks) for point in points), 0)
