"""Finds a completion that has no answer set, whatever the policy chooses.

That is a question of the form "is there an input for which all choices fail". One solver proposes
inputs. Another answers with choices that work, and the first must then defeat those choices too.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from asp_policy._engine.circuit import Circuit
from asp_policy._engine.copier import Copier, affected
from asp_policy._engine.loops import Rules
from asp_policy._engine.nodes import FALSE, LOCAL, TRUE, Block, GroundRule, Number, children
from asp_policy._engine.problem import Problem
from asp_policy._engine.solver import Answer, Solver
from asp_policy._limits import Budget


def dead_end(problem: Problem, budget: Budget) -> dict[int, int] | None:
    """Values for the problem's variables. The problem's circuit must be the caller's to add to."""
    circuit = problem.circuit
    for violations, blocks in independent_parts(problem):
        allowed = -circuit.any(violations)
        variables = list(circuit.slots_under([allowed, *blocks]).values())
        proposer, responder = Solver(circuit, budget), Solver(circuit, budget, blocks)
        proposer.load(variables)
        demands = [problem.admissible]
        while proposal := proposer.find(demands):
            answer = responder.find([allowed, *(circuit.is_set_to(n, proposal.values[n]) for n in variables)])
            if answer is None:
                return problem.point(proposal)
            replay = Replay(circuit, [allowed, *blocks], answer)
            replay.blocks(blocks)
            demands.append(-circuit.all([replay.literal(allowed), *replay.stable]))
    return None


def independent_parts(problem: Problem) -> Iterator[tuple[list[int], list[int]]]:
    """The avoidable violations and the risky blocks, in groups that share no choice."""
    circuit = problem.circuit
    leader: dict[int, int] = {}

    def find(node: int) -> int:
        while leader.setdefault(node, node) != node:
            leader[node] = leader[leader[node]]
            node = leader[node]
        return node

    for node in circuit.cone(problem.avoidable + problem.risky):
        for child in children(circuit.nodes[node]):
            if circuit.branching[child]:
                leader[find(child)] = find(node)
    parts: dict[int, tuple[list[int], list[int]]] = {}
    for kind, roots in enumerate((problem.avoidable, problem.risky)):
        for root in roots:
            parts.setdefault(find(abs(root)), ([], []))[kind].append(root)
    return iter(parts.values())


class Replay(Copier):
    """Copies nodes with the choices of one answer. They give an answer set wherever all of `stable` holds."""

    def __init__(
        self, circuit: Circuit, roots: list[int], answer: Answer, replace: Mapping[int, Number] | None = None
    ) -> None:
        super().__init__(circuit, circuit, replace=replace, only=affected(circuit, roots, replace or ()))
        self.stable: list[int] = []
        self._answer = answer

    def _choice(self, index: int, body: int) -> int:
        return body if self._answer.holds(index) else FALSE

    def _members(self, index: int, block: Block) -> list[int]:
        held = {LOCAL + offset for offset in range(block.size) if self._answer.holds(index + 1 + offset)}
        if any(len(held.intersection(rule.head)) > 1 for rule in block.rules):
            # The reduct below cannot express this model, so it is only reused where nothing differs.
            self.stable += [
                self.literal(node if self._answer.holds(node) else -node) for node in block.inputs
            ]
            return [TRUE if LOCAL + offset in held else FALSE for offset in range(block.size)]
        rules = Rules(self.target)
        rules.reserve(block.size)
        guessed: set[int] = set()
        for rule in block.rules:
            guessed.update(-literal for literal in rule.body if literal <= -LOCAL)
            guessed.update(rule.head if len(rule.head) > 1 else ())
            body = tuple(
                self.literal(b) if abs(b) < LOCAL else b if b > 0 else FALSE if -b in held else TRUE
                for b in rule.body
            )
            for atom in held.intersection(rule.head) or (() if rule.choice else rule.head):
                rules.add(GroundRule((atom,), body, False, rule.weights, rule.bound))
        rules.close()
        self.stable += [rules.resolve(atom if atom in held else -atom) for atom in sorted(guessed)]
        return [rules.resolve(LOCAL + offset) for offset in range(block.size)]
