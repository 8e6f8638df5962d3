"""Shrinks the premises of a long calculation, where a solver takes a thousand times as long as a run does.

Runs look for counterexamples. Every premise that none speaks for is dropped on trust, and one proof then
covers them all. If that fails, its counterexample joins the others.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from random import Random
from typing import Any, TypeVar

from asp_policy._backends.python import ExpressionWriter, Function
from asp_policy._backends.solver import Solver
from asp_policy._base.limits import Budget, collector_paused
from asp_policy._circuit.circuit import Undecidable
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.nodes import COMPUTED, FALSE, TRUE, AtMost
from asp_policy._reason.compiled import obstacle
from asp_policy._reason.missing import probes
from asp_policy._reason.problem import Problem
from asp_policy._reason.shrinking import Premise, Shrinker, Shrunk
from asp_policy._reason.steps import Steps
from asp_policy._reason.view import View

_Key = TypeVar("_Key")
_Run = Callable[[list[int]], tuple[object, Any]]  # whether a root holds, and the number that is watched

_NODES_PER_STEP = 400
_STEPS_PER_OPEN_NODE = 4
_MOST_NODES = 20_000
_AMOUNTS = 10**5, 10**7, 10**9
_VAST = 10**20  # numbers beyond this are tried but not stayed at, as they would drown every later change
_MOST_SWEEPS = 3
_DRIFT = 0.3


def can_hunt(problem: Problem) -> bool:
    if "can hunt" not in problem.memo:
        problem.memo["can hunt"] = len(problem.nodes) <= _MOST_NODES and not obstacle(problem)
    return bool(problem.memo["can hunt"])


class Hunt:
    """Looks for a completion in which one of the roots holds, by changing one variable at a time.

    It steers by the last comparison in the circuit, which in a calculation is the one that decides.
    """

    def __init__(
        self, problem: Problem, roots: list[int], start: Mapping[int, int], compiled: bool, steps: Steps
    ) -> None:
        self._problem, self._steps = problem, steps
        self._places = {node: place for place, node in enumerate(problem.variables.values())}
        self._point = [start[node] for node in self._places]
        watched, self._bound = _last_comparison(problem)
        if compiled and (key := ("hunt", *roots)) not in problem.memo:
            problem.memo[key] = _compiled(problem, roots, watched)
        self._run: _Run = problem.memo[key] if compiled else _interpreted(problem, roots, watched, steps)
        self._chance = Random(0).random
        self._price = 1 + len(problem.nodes) // _NODES_PER_STEP
        self._sign = 1 if self._run(self._point)[1] > self._bound else -1

    @property
    def point(self) -> dict[int, int]:
        """The nearest miss so far."""
        return dict(zip(self._places, self._point, strict=True))

    def move(self, values: Mapping[int, int]) -> None:
        for node, value in values.items():
            self._point[self._places[node]] = value

    def hits(self) -> bool:
        return self.gap() is None

    def gap(self) -> Any:
        """How far the watched number is from its bound. None at a hit."""
        self._steps.spend(self._price)
        holds, number = self._run(self._point)
        return None if holds else self._sign * (number - self._bound)

    def vary(self, nodes: Iterable[int]) -> bool:
        """Tries other values for each in turn. It stops at a hit, and otherwise at the nearest miss."""
        self._steps.check()
        point, least = self._point, self.gap()
        for node in () if least is None else nodes:
            best = point[place := self._places[node]]
            for point[place] in self._others(node, best):
                if (gap := self.gap()) is None:
                    return True
                # A variable that changes nothing may still clear the way for another.
                if gap <= least and abs(point[place]) < _VAST and (gap < least or self._chance() < _DRIFT):
                    best, least = point[place], gap
            point[place] = best
        return least is None

    def would_hit(self, nodes: Iterable[int]) -> bool:
        """`vary`, without moving. False if the steps have run out."""
        before = self._point.copy()
        try:
            return self.vary(nodes)
        except Undecidable:
            return False
        finally:
            self._point = before

    def climb(self, nodes: Sequence[int]) -> bool:
        """`vary`, for as long as it comes nearer."""
        for _ in range(_MOST_SWEEPS):
            before = self.gap()
            if (hit := self.vary(nodes)) or self.gap() == before:
                return hit
        return False

    def _others(self, node: int, current: int) -> Iterator[int]:
        low, high = self._problem.circuit.range_of(node)
        values = [0, *_AMOUNTS, *(-amount for amount in _AMOUNTS), current + 1, current - 1]
        values += [current // 3, current * 3, *probes(self._problem, node, current)]
        return (value for value in dict.fromkeys(values) if low <= value <= high and value != current)


def _last_comparison(problem: Problem) -> tuple[int, int]:
    """Its operand and its bound."""
    if "last comparison" not in problem.memo:
        nodes = problem.circuit.nodes
        read = set(problem.circuit.cone([problem.claim]))
        tests = (nodes[at] for at in reversed(problem.nodes) if at in read)
        found = (test[:2] for test in tests if type(test) is AtMost and type(nodes[test.operand]) in COMPUTED)
        problem.memo["last comparison"] = next(found, (TRUE, 0))
    return problem.memo["last comparison"]  # type: ignore[no-any-return]


@collector_paused()
def _compiled(problem: Problem, roots: list[int], watched: int) -> _Run:
    source = Function("point")
    source.unpack((f"v{node}" for node in problem.variables.values()), "point")
    *tests, number = ExpressionWriter(problem.circuit, source, Budget(), exact=True).write([*roots, watched])
    source.add(f"return {' or '.join(tests) or False}, {number}")
    return source.function()


def _interpreted(problem: Problem, roots: list[int], watched: int, budget: Budget) -> _Run:
    known = Estimate(problem.circuit, problem.resting(), budget, problem.nodes)

    def run(point: list[int]) -> tuple[object, Any]:
        values = zip(problem.variables.values(), point, strict=True)
        known.change({node: value for node, value in values if known.values[node] != value})
        return any(map(known.certain, roots)), known.low[watched]

    return run


def guessed(
    view: View, refuters: list[int], premises: Sequence[Premise[_Key]], compiled: bool, steps: Steps
) -> Shrunk[_Key]:
    """`shrink`, for premises that are facts, in a problem that `can_hunt`."""
    refuters = [root for root in refuters if not _is_never_met(view.problem, root, view.budget)]
    hunt = Hunt(view.problem, refuters, view.problem.resting() | view.values, compiled, steps)
    known, kept, doubtful = Estimate(view.problem.circuit, view.values, view.budget), [], []
    for premise in premises:
        if hunt.would_hit(premise.without):
            kept.append(premise.key)
            continue
        known.change(premise.without)
        if not all(known.certain(-root) for root in refuters):
            doubtful.append(premise)
            known.change({node: view.values[node] for node in premise.without})
    rest = View(view.problem, known.values, view.strings, view.budget)
    try:
        dropped = _Guesses(rest, refuters, doubtful, hunt, steps).proved() if doubtful else []
        shrunk = Shrunk([premise.key for premise in doubtful if premise.key not in dropped])
    except Undecidable:
        shrunk = Shrunk([premise.key for premise in doubtful], False)
        if steps.steps is None:  # a trial at a time, some may still be decided
            shrunk = Shrinker(rest, refuters).shrink(doubtful)
    return Shrunk(kept + shrunk.kept, shrunk.minimal)


def _is_never_met(problem: Problem, root: int, budget: Budget) -> bool:
    """By logic alone, whatever the facts. Bounds cannot see that two cases exclude each other."""
    if root != FALSE and root == problem.breaks and "never breaks" not in problem.memo:
        problem.memo["never breaks"] = Solver(problem.circuit, budget).excludes([root])
    return root == FALSE or (root == problem.breaks and problem.memo["never breaks"])


class _Guesses:
    def __init__(
        self, view: View, refuters: list[int], premises: Sequence[Premise[Any]], hunt: Hunt, steps: Steps
    ) -> None:
        self._conflicts: list[set[Any]] = []  # premises that cannot all go
        self._view, self._refuters, self._steps = view, refuters, steps
        self._nodes = {premise.key: list(premise.without) for premise in premises}
        self._start = hunt.point
        self._unknown = [node for node in self._start if node not in view.values]
        self._hunt = hunt

    def proved(self) -> list[Any]:
        """The premises that can go."""
        while True:
            dropped = self._dropped()
            free = [*self._unknown, *(node for key in dropped for node in self._nodes[key])]
            if not dropped or not self._is_refuted(free):
                return dropped
            self._learn(dropped)

    def _dropped(self) -> list[Any]:
        hunt = self._hunt
        hunt.move({node: self._start[node] for nodes in self._nodes.values() for node in nodes})
        hunt.climb(self._unknown)
        dropped: list[Any] = []
        for key, nodes in self._nodes.items():
            gone = {key, *dropped}
            if any(conflict <= gone for conflict in self._conflicts):
                continue
            before = hunt.point
            if hunt.vary(nodes):
                self._learn([*dropped, key])
                hunt.move(before)
            else:
                dropped.append(key)
        return dropped

    def _is_refuted(self, free: list[int]) -> bool:
        """If so, the hunt is left at the counterexample."""
        view, unknown = self._view, set(free)
        values = {node: value for node, value in view.values.items() if node not in unknown}
        trial = View(view.problem, values, view.strings, self._steps)
        if all(trial.estimate.certain(-root) for root in self._refuters):
            return False
        if self._hunt.climb(free):
            return True
        self._steps.spend(_STEPS_PER_OPEN_NODE * len(view.problem.nodes))
        refuter = next(filter(trial.possible, self._refuters), None)
        if refuter is not None:
            self._hunt.move(trial.example(refuter))
        return refuter is not None

    def _learn(self, dropped: list[Any]) -> None:
        """Puts back what the hunt's counterexample can do without, the last premise first."""
        hunt, point, conflict = self._hunt, self._hunt.point, set()
        for key in reversed(dropped):
            if changed := {
                node: point[node] for node in self._nodes[key] if point[node] != self._start[node]
            }:
                hunt.move({node: self._start[node] for node in changed})
                if not hunt.hits():
                    hunt.move(changed)
                    conflict.add(key)
        if not conflict:
            raise Undecidable("has a counterexample to the verdict itself")
        self._conflicts.append(conflict)
