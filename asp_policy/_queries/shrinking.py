"""Drops every premise that a proof can do without.

Premises are tried in one fixed order, so the result never depends on how a solver found its answers.
Most trials need no solver: bounds show that the proof survives, or a small change to the last
counterexample shows that it does not.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from asp_policy._engine.demands import Undecidable
from asp_policy._engine.estimate import Estimate
from asp_policy._engine.view import View
from asp_policy._errors import LimitError
from asp_policy._queries.probes import probes
from asp_policy._queries.shortcuts import is_due

_LARGE = 1500
_MANY = 200

_Key = TypeVar("_Key")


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
    also_refuted: Callable[[View], bool] | None = None,
) -> Shrunk[_Key]:
    """The proof is that none of `refuters` is possible in the view, nor does `also_refuted` say so."""
    if not premises:
        return Shrunk()
    # A first time is worth compiling only where the trials are many.
    if compiled and is_due(view.problem, "trials", view.budget, at_once=len(premises) > _MANY):
        from asp_policy._queries.quick_shrinking import quickly_shrunk

        if (shrunk := quickly_shrunk(view, refuters, premises)) is not None:
            return shrunk
    return Shrinker(view, refuters, also_refuted).shrink(premises)


class Shrinker:
    def __init__(
        self, view: View, refuters: list[int], also_refuted: Callable[[View], bool] | None = None
    ) -> None:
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
        trial.warm = self._warm
        live = [root for root in self._refuters if not self._known.certain(-root)]
        dropped: bool | None
        try:
            if len(batch) == 1 and not self._problem.plain and self._refuted_nearby(batch[0], live):
                dropped = False
            else:
                refuter = next((root for root in live if trial.possible(root)), None)
                dropped = refuter is None and not (self._also_refuted and self._also_refuted(trial))
                if refuter is not None and len(batch) == 1:
                    self._learn(trial, refuter, batch[0])
        except Undecidable:
            dropped = self._probed() if len(batch) == 1 else None
        self._warm |= self._problem.plain and trial.open_nodes > len(self._problem.nodes) // 10
        if dropped:
            self._example.change({node: value for node, value in without.items() if value is not None})
        else:
            self._known.change({node: self._view.values[node] for node in without})
        return dropped, bool(live)

    def _probed(self) -> bool | None:
        """The compiled path may settle a trial that the solver cannot. It must make no difference."""
        from asp_policy._engine.compiled.code import Interpreted, obstacle
        from asp_policy._engine.compiled.probe import Probe

        if obstacle(self._problem):
            return None
        code, start = Interpreted(self._problem), self._view.values
        for root in self._refuters:
            probe = Probe(code, root, start, self._view.budget)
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
