"""The worlds of a policy under some facts, for a feature that has questions of its own about them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from asp_policy._backends.solver import Answer
from asp_policy._circuit.circuit import Circuit
from asp_policy._model.model import Facts
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.verdicts import beyond_omitted_tables, sample_with_world
from asp_policy._reason.witnesses import Args, Outputs, completed


@dataclass(frozen=True, slots=True)
class Condition:
    """Something that an answer set has or lacks. Those of one `Worlds` combine with `&`, `|` and `~`."""

    _circuit: Circuit
    _literal: int

    def __invert__(self) -> Condition:
        return Condition(self._circuit, -self._literal)

    def __and__(self, other: Condition) -> Condition:
        return Condition(self._circuit, self._circuit.all([self._literal, other._literal]))

    def __or__(self, other: Condition) -> Condition:
        return ~(~self & ~other)

    @property
    def reads_unknowns(self) -> bool:
        return bool(self._circuit.slots_under([self._literal]))


class Worlds:
    """Constraints are observed here, not enforced: ask for `sound` to leave out what they forbid.

    If the inquiry depends on an omitted table, what is found may be so for no real table.
    """

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._problem = problem = inquiry.view.rest
        self.sound = Condition(problem.circuit, problem.world)  # the answer set is a world

    def has(self, output: str, atoms: Iterable[Args]) -> list[Condition]:
        """For each of these atoms of an output that the question wants: that it holds."""
        found = Outputs(self._inquiry.model, self._problem).membership(self._problem.rows[output], atoms)
        return [Condition(self._problem.circuit, literal) for literal in found]

    def exists(self, *conditions: Condition) -> bool:
        return self._inquiry.view.solver.exists([condition._literal for condition in conditions])

    def find(self, *conditions: Condition) -> World | None:
        answer = self._inquiry.view.solver.find([condition._literal for condition in conditions])
        return None if answer is None else World(self._inquiry, answer)


class World:
    """One answer set, on one completion."""

    def __init__(self, inquiry: Inquiry, answer: Answer) -> None:
        self._inquiry, self._answer = inquiry, answer

    def facts(self) -> Facts:
        """The completion: every input is filled in."""
        return completed(self._inquiry, self._inquiry.view.rest.point(self._answer))


def some_world(inquiry: Inquiry) -> World | None:
    """On a real completion, in which omitted tables have rows. None if there is no world."""
    if not inquiry.view.possible(inquiry.view.problem.world):
        return None
    if (sample := sample_with_world(inquiry)) is None:
        raise beyond_omitted_tables(inquiry)
    worlds = Worlds(sample)
    return worlds.find(worlds.sound)
