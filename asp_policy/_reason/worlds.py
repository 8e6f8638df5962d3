"""The worlds of a policy under some facts, for a feature that has questions of its own about them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from asp_policy._backends.solver import Answer, Solver
from asp_policy._circuit.circuit import Circuit
from asp_policy._ground.terms import Terms
from asp_policy._model.model import Facts
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.verdicts import beyond_omitted_tables, sample_with_world
from asp_policy._reason.witnesses import Args, completed, held_atoms, membership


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

    If the inquiry depends on an omitted table, what is found may be so for no real table: use `search`.
    """

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._problem = problem = inquiry.view.rest
        self._circuit = circuit = problem.circuit
        self.admitted = Condition(circuit, problem.admissible)  # `given` and the `domain` constraints hold
        self.violated = Condition(circuit, problem.violated)  # some other constraint does not
        self.faulty = Condition(circuit, problem.faulty)
        self.sound = Condition(circuit, problem.world)  # admitted, and neither violated nor faulty

    def has(self, output: str, atoms: Iterable[Args]) -> list[Condition]:
        """For each of these atoms of an output that the question wants: that it holds."""
        found = membership(Terms(self._circuit, self._problem.strings), self._problem.rows[output], atoms)
        return [Condition(self._circuit, literal) for literal in found]

    def has_any(self, output: str) -> Condition:
        return Condition(self._circuit, self._circuit.any(row.literal for row in self._problem.rows[output]))

    def exists(self, *conditions: Condition) -> bool:
        return self._inquiry.view.solver.exists([condition._literal for condition in conditions])

    def exists_locally(self, *conditions: Condition) -> bool:
        """As `exists`, but a loop that defeats itself counts only if the conditions depend on it."""
        solver = Solver(self._circuit, self._inquiry.budget)
        return solver.exists([condition._literal for condition in conditions])

    def find(self, *conditions: Condition) -> World | None:
        solver = self._inquiry.view.solver
        solver.load(self._problem.output_roots)
        answer = solver.find([condition._literal for condition in conditions])
        return None if answer is None else World(self._inquiry, answer)


class World:
    """One answer set, on one completion."""

    def __init__(self, inquiry: Inquiry, answer: Answer) -> None:
        self._inquiry, self._answer = inquiry, answer

    def facts(self) -> Facts:
        """The completion: every input is filled in."""
        return completed(self._inquiry, self._inquiry.view.rest.point(self._answer))

    def atoms(self, output: str) -> set[Args]:
        rest = self._inquiry.view.rest
        return set(held_atoms(rest.rows[output], self._answer, rest.strings))


def some_world(inquiry: Inquiry) -> World | None:
    """On a real completion, in which omitted tables have rows. None if there is no world."""
    if not inquiry.view.possible(inquiry.view.problem.world):
        return None
    if (sample := sample_with_world(inquiry)) is None:
        raise beyond_omitted_tables(inquiry)
    worlds = Worlds(sample)
    return worlds.find(worlds.sound)
