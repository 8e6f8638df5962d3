"""The code for one problem, written function by function as it is needed."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from asp_policy._engine.circuit import Circuit
from asp_policy._engine.compiled.expressions import Writer
from asp_policy._engine.compiled.polarity import BOTH, UP, polarities
from asp_policy._engine.compiled.probe import Probe
from asp_policy._engine.compiled.runtime import is_positive
from asp_policy._engine.compiled.source import Source
from asp_policy._engine.estimate import Estimate
from asp_policy._engine.intervals import LARGEST, interval
from asp_policy._engine.nodes import BLOCK, CALL, CHOICE, FALSE, FLAG, NUMBER, TRUE
from asp_policy._engine.problem import Problem
from asp_policy._limits import MAX_DIGITS, Budget, collector_paused

Test: TypeAlias = Callable[[list[int], list[int]], object]  # of each variable's least and greatest value

# Python's compiler cannot be interrupted, and takes about half a second for this many.
MOST_NODES = 100_000
_LARGEST_FACT = 10 ** (MAX_DIGITS + 30)  # with a decimal's places


def obstacle(problem: Problem) -> str | None:
    """Why a problem cannot be compiled."""
    if problem.vague:
        return "it depends on a table that the facts leave out"
    if problem.risky:
        return "a loop of rules may have no answer set"
    return circuit_obstacle(problem.circuit, problem.nodes)


def circuit_obstacle(circuit: Circuit, nodes: Sequence[int]) -> str | None:
    if len(nodes) > MOST_NODES:
        return f"its ground program has more than {MOST_NODES:,} nodes"
    low, high = circuit.low.copy(), circuit.high.copy()
    for index in nodes:
        node = circuit.nodes[index]
        kind = node[0]
        if kind == CHOICE:
            return "a rule leaves a choice"
        if kind == BLOCK and not is_positive(node[1]):
            return "a loop of rules has a negation or a choice in it"
        if kind == NUMBER:
            low[index], high[index] = max(low[index], -_LARGEST_FACT), min(high[index], _LARGEST_FACT)
        elif kind > NUMBER:
            low[index], high[index] = interval(node, low, high)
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
        self._aims: dict[int, Aim] = {}
        self._nonlinear = [
            _beyond_linear(circuit, index) for index in problem.nodes if circuit.nodes[index][0] == CALL
        ]

    def is_linear(self, known: Container[int]) -> bool:
        """Whether the solver is sure to decide. Beyond that it alone answers, or results could differ."""
        return all(any(all(node in known for node in enough) for enough in ways) for ways in self._nonlinear)

    def possible(self, root: int, values: Mapping[int, int], budget: Budget) -> bool | None:
        """Whether a root holds in some completion of the values. None if that takes a solver."""
        return root == TRUE if root in (TRUE, FALSE) else Probe(self, root, values, budget).possible()

    def surely(self, literal: int, budget: Budget) -> Test:
        if literal not in self._tests:
            with collector_paused():
                source = ranged_source(self.variables)
                # Not on the query's budget: one that is too short would leave it unwritten every time.
                [text] = Writer(self.circuit, source, Budget(), exact=False).write([literal])
                source.add(f"if {text}: return True", "return False")
                self._tests[literal] = source.function()
        return self._tests[literal]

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


def ranged_source(variables: Sequence[int]) -> Source:
    source = Source("low", "high")
    source.unpack((f"l{node}" for node in variables), "low")
    source.unpack((f"h{node}" for node in variables), "high")
    return source


def _beyond_linear(circuit: Circuit, index: int) -> list[list[int]]:
    """Sets of variables, any one of which, if known, leaves a call linear."""
    _, op, *operands = circuit.nodes[index]
    left, right = (
        [node for node in circuit.cone([operand]) if circuit.nodes[node][0] in (FLAG, NUMBER)]
        for operand in operands
    )
    if op == "*" or op[0] == "@":
        return [left, right]
    return [right] if op in ("/", "\\") else [left + right]
