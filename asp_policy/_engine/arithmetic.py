"""Asks Z3 for numbers that make some literals true. Z3 is only ever given linear integer arithmetic."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from asp_policy._engine.circuit import Circuit
from asp_policy._engine.demands import Undecidable
from asp_policy._engine.nodes import CHOICE, FLAG, MEMBER, NUMBER, cone
from asp_policy._engine.smt import Translation
from asp_policy._engine.smt_text import literal_text
from asp_policy._engine.z3_runner import Runner
from asp_policy._limits import Budget

_MOST_REFINEMENTS = 30


class Arithmetic:
    """Z3 sees the gates too, but the members of blocks are free for it: those are clingo's to judge."""

    def __init__(self, circuit: Circuit) -> None:
        self._runner = Runner(
            tuple(slot for slot, node in circuit.slots.items() if not circuit.is_boolean(node))
        )
        self._circuit = circuit
        self._translation = Translation(circuit)
        self._loaded: set[int] = set()
        self._leaves: set[int] = set()

    def _load(self, roots: Iterable[int], budget: Budget) -> None:
        for node in cone(self._circuit.nodes, roots, self._loaded):
            budget.check()
            self._translation.add(node)
            self._loaded.add(node)
            if self._circuit.nodes[node][0] in (FLAG, NUMBER, CHOICE, MEMBER):
                self._leaves.add(node)

    def forbid(self, literals: Sequence[int]) -> None:
        self._translation.require(f"(not (and true {' '.join(map(literal_text, literals))}))")

    def leaf_values(
        self, literals: Sequence[int], also: Sequence[int], budget: Budget
    ) -> dict[int, int] | None:
        """Values of the leaves such that the literals hold, and by which the nodes in `also` are exact."""
        roots = [*literals, *also]
        self._load(roots, budget)
        assumptions = [literal_text(literal) for literal in literals]
        relevant = set(self._circuit.cone(roots)) if self._translation.approximations else set()
        guess: list[str] = []
        refinements = 0
        while True:
            model = self._check(assumptions + guess, budget)
            if model is None:
                if not guess:
                    return None
                guess = []
                continue
            wrong = [
                part
                for part in self._translation.approximations
                if part.node in relevant and part.is_wrong(model)
            ]
            if not wrong:
                return {node: model[f"n{node}"] for node in self._leaves}
            refinements += not all(part.finite for part in wrong)
            if refinements > _MOST_REFINEMENTS:
                nodes = [part.node for part in wrong if not part.finite]
                slots = tuple(self._circuit.slots_under(nodes))
                rule = self._circuit.origins[nodes[0]]
                raise Undecidable("computes with unknown numbers in a way that is not linear", slots, rule)
            for part in wrong:
                self._translation.require(part.correction(model))
            # With one operand of each held where it is, the corrections are exact: try that first.
            guess = [] if guess else [part.holding(model) for part in wrong]

    def _check(self, assumptions: list[str], budget: Budget) -> dict[str, int] | None:
        names = [self._translation.name_for(text) for text in assumptions]
        model = self._runner.check(self._translation.take(), names, budget)
        return None if model is None else defaultdict(int, model)  # Z3 leaves out what nothing constrains
