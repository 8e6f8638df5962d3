"""Drops every premise that a proof can do without, by the solver or by compiled code. Both keep the same.

Premises are tried in one fixed order, so the result never depends on how a solver found its answers.
Most trials need no solver: bounds show that the proof survives, or a small change to the last
counterexample shows that it does not.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

from asp_policy._base.errors import LimitError
from asp_policy._circuit.circuit import Undecidable
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.nodes import FALSE
from asp_policy._reason.compiled import (
    BitParallel,
    Code,
    CodeSearch,
    Interpreted,
    bit_parallel_for,
    code_for,
    obstacle,
)
from asp_policy._reason.missing import probes
from asp_policy._reason.steps import Steps
from asp_policy._reason.verdicts import is_due
from asp_policy._reason.view import View

_STEPS_PER_OPEN_NODE = 3
_LARGE = 1500
_MANY = 200

_Key = TypeVar("_Key")

_FEW = 40  # premises, which are simply tried in turn
_MOST_GUESSES = 20
# Each run goes through the whole problem, while `Shrinker` follows only what a trial changes.
_MOST_WORK = 30_000_000


class Premise(NamedTuple, Generic[_Key]):
    key: _Key
    without: dict[int, int | None]  # what its variables become once it is dropped
    frees: Sequence[int] = ()  # other variables, which only matter once it is dropped


@dataclass
class Shrunk(Generic[_Key]):
    kept: list[_Key] = field(default_factory=list)
    minimal: bool = True


def shrink(
    view: View,
    refuters: list[int],
    premises: Sequence[Premise[_Key]],
    compiled: bool,
    steps: Steps,
    also_refuted: Callable[[View], bool] | None = None,
) -> Shrunk[_Key]:
    """The proof is that none of `refuters` is possible in the view, nor does `also_refuted` say so."""
    problem = view.problem
    if not premises:
        return Shrunk()
    # A first time is worth compiling only where the trials are many.
    due = compiled and is_due(problem, "trials", view.budget, at_once=len(premises) > _MANY)
    if due and (shrunk := quickly_shrunk(view, refuters, premises)) is not None:
        return shrunk

    @cache
    def code() -> Code | None:
        if len(premises) * len(problem.nodes) > _MOST_WORK or obstacle(problem):
            return None
        return code_for(problem) if compiled else Interpreted(problem)

    return Shrinker(steps.counting(view), refuters, also_refuted, code).shrink(premises)


class Shrinker:
    def __init__(
        self,
        view: View,
        refuters: list[int],
        also_refuted: Callable[[View], bool] | None = None,
        code: Callable[[], Code | None] = lambda: None,
    ) -> None:
        self._code = code
        self._view = view
        self._problem = view.problem
        self._refuters = refuters
        self._also_refuted = also_refuted
        self._known = Estimate(view.problem.circuit, view.values, view.budget)
        self._example = Estimate(view.problem.circuit, view.problem.resting() | view.values, view.budget)
        self._refutations = 0
        # In a large problem, a trial mostly leaves open far less than a warm solver would go through.
        self._warm = view.warm and len(view.problem.nodes) < _LARGE

    def shrink(self, premises: Sequence[Premise[_Key]]) -> Shrunk[_Key]:
        result: Shrunk[_Key] = Shrunk()
        position, stride = 0, 1
        try:
            while position < len(premises):
                batch = premises[position : position + stride]
                dropped, solved = self._try(batch)
                if dropped:
                    stride = 2 * stride if solved else 1  # while the solver is needed, give it more at once
                elif stride > 1:
                    stride = 1
                    continue
                else:
                    result.kept.append(batch[0].key)
                    result.minimal &= dropped is not None
                position += len(batch)
        except LimitError:
            return Shrunk(result.kept + [premise.key for premise in premises[position:]], False)
        return result

    def _try(self, batch: Sequence[Premise[_Key]]) -> tuple[bool | None, bool]:
        """Whether the premises could be dropped (None if undecided), and whether that took a solver."""
        without = {node: value for premise in batch for node, value in premise.without.items()}
        if len(batch) == 1 and self._example_refutes(batch[0]):
            return False, False
        self._known.change(without)
        trial = View(self._problem, self._known.values, self._view.strings, self._view.budget, self._known)
        trial.warm, trial.idle = self._warm, self._view.idle
        live = [root for root in self._refuters if not self._known.certain(-root)]
        dropped: bool | None
        try:
            if live:
                self._view.budget.spend(1)
            if len(batch) == 1 and not self._problem.plain and self._refuted_nearby(batch[0], live):
                dropped = False
            else:
                refuter = next((root for root in live if trial.possible(root)), None)
                dropped = refuter is None and not (self._also_refuted and self._also_refuted(trial))
                if refuter is not None and len(batch) == 1:
                    with suppress(Undecidable):
                        self._learn(trial, refuter, batch[0])
        except Undecidable:
            dropped = self._probed() if len(batch) == 1 else None
        with suppress(Undecidable):
            self._view.budget.spend(_STEPS_PER_OPEN_NODE * trial.open_nodes)
        self._warm |= self._problem.plain and trial.open_nodes > len(self._problem.nodes) // 10
        if dropped:
            self._example.change({node: value for node, value in without.items() if value is not None})
        else:
            self._known.change({node: self._view.values[node] for node in without})
        return dropped, bool(live)

    def _probed(self) -> bool | None:
        """The compiled path may settle a trial that the solver cannot. It must make no difference."""
        if (code := self._code()) is None:
            return None
        start = self._view.values
        for root in self._refuters:
            probe = CodeSearch(code, root, start, self._view.budget)
            probe.change({node: self._known.values.get(node) for node in start})
            if (found := probe.possible()) is not False:
                return False if found else None
        return True

    def _learn(self, trial: View, refuter: int, premise: Premise[_Key]) -> None:
        """Moves the example to where this premise alone keeps the proof from failing."""
        self._refutations += 1
        if trial.warm and self._refutations > 8 and self._refutations % 16:
            return  # a warm solver's answer costs less than reading its model
        values = trial.example(refuter)
        values |= {node: self._view.values[node] for node in premise.without}
        self._example.change(
            {node: value for node, value in values.items() if self._example.values[node] != value}
        )

    def _refuted_nearby(self, premise: Premise[_Key], refuters: list[int]) -> bool:
        """Solves for the premise's variables alone, which spares most of the arithmetic."""
        if not refuters:
            return False
        example = self._example
        before = {node: example.values[node] for node in (*premise.without, *premise.frees)}
        example.change(dict.fromkeys(premise.frees) | premise.without)
        nearby = View(self._problem, example.values, self._view.strings, self._view.budget, example)
        try:
            return any(map(nearby.possible, refuters))
        finally:
            example.change(before)

    def _example_refutes(self, premise: Premise[_Key]) -> bool:
        example = self._example
        flags = [node for node in premise.frees if self._problem.circuit.is_boolean(node)]
        before = {node: example.values[node] for node in (*premise.without, *flags)}
        forced = {node: value for node, value in premise.without.items() if value is not None}
        changes = [forced | dict.fromkeys(flags, flag) for flag in (1, 0)] if forced else []
        for node in premise.without.keys() - forced.keys():
            changes += [before | {node: value} for value in probes(self._problem, node, before[node])]
        refuted = False
        for change in changes:
            example.change(change)
            if refuted := any(map(example.certain, self._refuters)) and example.settles(self._problem.risky):
                break
        example.change(before)
        return refuted


class _Unsettled(Exception):
    """A trial needs the solver."""


def quickly_shrunk(view: View, refuters: list[int], premises: Sequence[Premise[_Key]]) -> Shrunk[_Key] | None:
    code = code_for(view.problem)
    if code is None:
        return None
    trials = _Trials(code, view, [root for root in refuters if root != FALSE], premises)
    if len(premises) * len(view.problem.nodes) > _MOST_WORK and not trials.lanes():
        return None
    try:
        trials.run()
    except _Unsettled:
        return None
    except LimitError:
        return Shrunk(trials.remaining(), False)
    return Shrunk(trials.remaining())


class _Trials:
    def __init__(self, code: Code, view: View, refuters: list[int], premises: Sequence[Premise[Any]]) -> None:
        self._code = code
        self._view = view
        self._premises = premises
        self._probes = [CodeSearch(code, root, view.values, view.budget) for root in refuters]
        self._dropped: set[int] = set()

    def remaining(self) -> list[Any]:
        return [premise.key for at, premise in enumerate(self._premises) if at not in self._dropped]

    def run(self) -> None:
        waiting = list(range(len(self._premises)))
        if len(waiting) <= _FEW:
            for at in waiting:
                self._drop([at])
            return
        lanes = self.lanes()
        # A premise that cannot go while all the others stay can never go.
        staying = lanes.needed_alone(self._points()) if lanes else set()
        waiting = [at for at in waiting if at not in staying]
        guesses = _MOST_GUESSES if lanes else 0
        while waiting:
            count = None
            if lanes and (guesses := guesses - 1) >= 0:
                first = lanes.first_needed(self._points(), waiting[0], staying)
                count = len(waiting) if first is None else bisect_left(waiting, first)
            if count is None or (count and not self._drop(waiting[:count])):
                count = self._drop_first(waiting)
            staying.update(waiting[count : count + 1])
            waiting = waiting[count + 1 :]

    def _points(self) -> Sequence[list[int]]:
        probe = self._probes[0]
        return probe.corners() if probe.free else [probe.point]

    def _drop_first(self, waiting: list[int]) -> int:
        """Drops premises from the front for as long as it can, and says how many."""
        if not self._drop(waiting[:1]):
            return 0
        if len(waiting) == 1 or self._drop(waiting[1:]):
            return len(waiting)
        start, end = 1, len(waiting)
        while end - start > 1:
            middle = (start + end) // 2
            start, end = (middle, end) if self._drop(waiting[start:middle]) else (start, middle)
        # A batch also stays if its trial was unsettled, so the last one gets a trial of its own.
        while start < len(waiting) and self._drop([waiting[start]]):
            start += 1
        return start

    def _drop(self, batch: list[int]) -> bool:
        self._view.budget.check()
        premises, values = self._premises, self._view.values
        without = premises[batch[0]].without
        if len(batch) > 1:
            without = {node: value for at in batch for node, value in premises[at].without.items()}
        refuted: bool | None = False
        for probe in self._probes:
            probe.change(without)
            refuted = probe.possible() if refuted is False else refuted
        if refuted is False:
            self._dropped.update(batch)
            return True
        if refuted is None and len(batch) == 1:
            raise _Unsettled
        before = {node: values[node] for node in without}
        for probe in self._probes:
            probe.change(before)
        return False

    def lanes(self) -> BitParallel | None:
        """For premises that are each one switch."""
        if len(self._probes) != 1 or list(self._premises[0].without.values()) != [0]:
            return None
        memo, root = self._view.problem.memo, self._probes[0].aim.root
        switches = tuple([node for premise in self._premises for node in premise.without])
        if memo.get(("lanes", root), (None,))[0] != switches:
            memo["lanes", root] = switches, bit_parallel_for(self._code, root, switches, self._view.budget)
        known, lanes = memo["lanes", root]
        return lanes if known == switches else None
