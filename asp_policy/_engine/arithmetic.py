"""Asks Z3 for numbers that make some literals true. Z3 is only ever given linear integer arithmetic."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from asp_policy._engine.circuit import Circuit
from asp_policy._engine.demands import Undecidable
from asp_policy._engine.nodes import CHOICE, FLAG, MEMBER, NUMBER, cone
from asp_policy._engine.smt import Translation
from asp_policy._engine.smt_text import literal_text
from asp_policy._limits import Budget

_MOST_REFINEMENTS = 30


class Arithmetic:
    """Z3 sees the gates too, but the members of blocks are free for it: those are clingo's to judge."""

    def __init__(self, circuit: Circuit) -> None:
        try:
            import z3
        except ImportError:
            raise Undecidable(
                "needs arithmetic on unknown numbers, and Z3 is not installed (it comes with the `all` extra)"
            ) from None
        self._z3: Any = z3
        self._circuit = circuit
        self._context = z3.Context()  # its own, for the sake of threads and of repeatable answers
        self._solver = z3.SimpleSolver(ctx=self._context)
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

    def _check(self, assumptions: list[str], budget: Budget) -> _Model | None:
        z3, solver = self._z3, self._solver
        names = [self._translation.name_for(text) for text in assumptions]
        for text in self._translation.take():
            budget.check()
            solver.from_string(text)
        budget.check()
        solver.set(
            timeout=min(int(budget.remaining() * 1000) + 1, 2**31), max_memory=budget.memory_mb, ctrl_c=False
        )
        answer = solver.check([z3.Bool(name, self._context) for name in names])
        if answer == z3.unknown:
            raise budget.out_of_memory() if "memory" in solver.reason_unknown() else budget.out_of_time()
        return _Model(z3, solver.model()) if answer == z3.sat else None


class _Model(dict[str, int]):
    """The values of Z3's constants, read through its C interface, which is several times as fast."""

    def __init__(self, z3: Any, model: Any) -> None:
        context, handle = model.ctx.ref(), model.model
        for index in range(z3.Z3_model_get_num_consts(context, handle)):
            constant = z3.Z3_model_get_const_decl(context, handle, index)
            name = z3.Z3_get_symbol_string(context, z3.Z3_get_decl_name(context, constant))
            value = z3.Z3_model_get_const_interp(context, handle, constant)
            truth = z3.Z3_get_bool_value(context, value)
            self[name] = int(truth > 0) if truth else int(z3.Z3_get_numeral_string(context, value))

    def __missing__(self, name: str) -> int:
        return 0  # nothing constrains it
