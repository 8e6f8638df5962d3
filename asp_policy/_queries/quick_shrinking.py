"""The trials behind an explanation, run as compiled code. It keeps exactly what `Shrinker` would."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, TypeVar

from asp_policy._engine.compiled.code import Code, code_for
from asp_policy._engine.compiled.lanes import Lanes, lanes_for
from asp_policy._engine.compiled.probe import Probe
from asp_policy._engine.nodes import FALSE
from asp_policy._engine.view import View
from asp_policy._errors import LimitError
from asp_policy._queries.shrinking import Premise, Shrunk

_FEW = 40  # premises, which are simply tried in turn
_MOST_GUESSES = 20
# Each run goes through the whole problem, while `Shrinker` follows only what a trial changes.
_MOST_WORK = 30_000_000

_Key = TypeVar("_Key")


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
        self._probes = [Probe(code, root, view.values, view.budget) for root in refuters]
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

    def lanes(self) -> Lanes | None:
        """For premises that are each one switch."""
        if len(self._probes) != 1 or list(self._premises[0].without.values()) != [0]:
            return None
        memo, root = self._view.problem.memo, self._probes[0].aim.root
        switches = tuple([node for premise in self._premises for node in premise.without])
        if memo.get(("lanes", root), (None,))[0] != switches:
            memo["lanes", root] = switches, lanes_for(self._code, root, switches, self._view.budget)
        known, lanes = memo["lanes", root]
        return lanes if known == switches else None
