"""A problem seen under some facts. Each question goes to the cheapest means that can answer it exactly."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from asp_policy._backends.solver import Answer, Solver
from asp_policy._base.caching import lazy
from asp_policy._base.limits import Budget
from asp_policy._circuit.circuit import SMALL_RANGE, Circuit
from asp_policy._circuit.copier import Copier, affected
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.loops import Rules
from asp_policy._circuit.nodes import (
    FALSE,
    LOCAL,
    TRUE,
    Block,
    GroundRule,
    Number,
)
from asp_policy._reason.problem import Problem

_MOST_IDLE = 16
_SECONDS_TO_LOAD = 2e-4  # for a node; several times what it takes


def unsatisfiable_completion(problem: Problem, budget: Budget) -> dict[int, int] | None:
    """A completion that has no answer set, whatever the policy chooses. It adds to the problem's circuit.

    One solver proposes inputs. Another answers with choices that work, and the first must then defeat those
    choices too.
    """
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
        for child in circuit.nodes[node].children():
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


class View:
    """`values` are those of the known variables. `strings` numbers the policy's strings and the facts'.

    A problem that needs no arithmetic goes to a warm solver, with the values as assumptions. Otherwise, or
    if `warm` is turned off, the values are propagated, and a new solver gets whatever they leave open.
    """

    def __init__(
        self,
        problem: Problem,
        values: dict[int, int],
        strings: dict[str, int],
        budget: Budget,
        estimate: Estimate | None = None,
    ) -> None:
        self.problem = problem
        self.values = values
        self.strings = strings
        self.budget = budget
        self.warm = problem.plain
        self.idle = problem.idle  # the solvers that it may borrow
        self._estimate = estimate
        self._risky: list[int] = []
        self._pins: tuple[Solver, list[int]] | None = None

    @property
    def estimate(self) -> Estimate:
        if self._estimate is None:
            self._estimate = Estimate(self.problem.circuit, self.values, self.budget)
        return self._estimate

    @lazy
    def _copier(self) -> Copier:
        source, target = self.problem.circuit, Circuit(self.budget)
        replace = {}
        for slot, (low, high) in self.problem.implied_ranges.items():
            node = source.slots[slot]
            # Within a short window, any function of one variable comes down to plain thresholds.
            if (
                node not in self.values
                and 0 < high - low <= SMALL_RANGE < source.high[node] - source.low[node]
            ):
                replace[node] = target.number(slot, low, high)
                target.narrowed.append(target.slots[slot])
        copier = Copier(source, target, self.estimate, replace)
        self._risky = copier.blocks(
            block for block in self.problem.risky if not self.estimate.settles([block])
        )
        return copier

    @lazy
    def rest(self) -> Problem:
        """What the facts leave open. Its circuit belongs to this view, and may be added to."""
        return self.problem.copied(self._copier, self.strings)

    @lazy
    def solver(self) -> Solver:
        """For `rest`. Its answers do not depend on earlier queries."""
        return Solver(self._copier.target, self.budget, self._risky)

    @property
    def open_nodes(self) -> int:
        """How much of the problem had to be copied for a new solver."""
        return len(self._copier.target.nodes) if "_copier" in self.__dict__ else 0

    @property
    def over_approximates(self) -> bool:
        """Whether an omitted table matters. Then what is `possible` here may not be so for any real table."""
        return self.problem.over_approximates and self.rest.over_approximates

    def possible(self, root: int) -> bool:
        """Whether one of the problem's roots holds in some answer set of some completion."""
        if root == FALSE:
            return False
        if self._estimate or not self.warm:
            if self.estimate.certain(-root):
                return False
            if self.estimate.certain(root) and self.estimate.settles(self.problem.risky):
                return True
        if not self.warm:
            literal = self._copier.literal(root)
            return literal != FALSE and self.solver.exists([literal])
        solver = self._borrow()
        if self._pins is None or self._pins[0] is not solver:
            self._pins = solver, solver.pins(self.values)
        found = solver.allows(root, self._pins[1])
        self._give_back(solver)
        return found

    def rules_out(self, root: int) -> bool:
        """Whether a warm solver soon refutes a root, in a problem with arithmetic. False proves nothing."""
        problem = self.problem
        if problem.plain or not (
            problem.idle or self.budget.remaining() > len(problem.nodes) * _SECONDS_TO_LOAD
        ):
            return False
        solver = self._borrow()
        found = solver.rules_out(root, self.values)
        self._give_back(solver)
        return found

    def example(self, root: int) -> dict[int, int]:
        """For a root that is possible: values for the unknowns that it depends on. They may vary."""
        if self.warm:
            solver = self._borrow()
            answer = solver.find([root], self.values)
            self._give_back(solver)
            assert answer is not None
            return {node: answer.values[node] for node in self.problem.variables.values()}
        answer = self.solver.find([self._copier.literal(root)])
        assert answer is not None
        slots = self._copier.target.slots.items()
        return {
            self.problem.variables[slot]: answer.values[node] for slot, node in slots if node in answer.values
        }

    def can_break(self) -> bool:
        """Whether some completion is broken, given that there is a world."""
        if self.possible(self.problem.breaks):
            return True
        # The facts may leave no choice where the policy has one, and so make a violation unavoidable.
        return self.may_be_unsatisfiable and (
            self.solver.exists([self.rest.breaks]) or self.unsatisfiable_completion is not None
        )

    @property
    def may_be_unsatisfiable(self) -> bool:
        problem = self.problem
        if not (problem.avoidable or problem.risky) or len(self.values) == len(problem.variables):
            return False
        return not (self.estimate.certain(-problem.violated) and self.estimate.settles(problem.risky))

    @lazy
    def unsatisfiable_completion(self) -> dict[int, int] | None:
        """Values for the variables of `rest` that leave no answer set, given that there is a world."""
        return unsatisfiable_completion(self.rest, self.budget) if self.may_be_unsatisfiable else None

    def warm_up(self) -> None:
        """Loads the solver that later queries borrow."""
        self._give_back(self._borrow())

    def _borrow(self) -> Solver:
        """A solver that an exception interrupts is never given back."""
        try:
            solver = self.idle.pop()
        except IndexError:
            return Solver(self.problem.circuit, self.budget, self.problem.roots)
        solver.budget = self.budget
        return solver

    def _give_back(self, solver: Solver) -> None:
        if len(self.idle) < _MOST_IDLE:
            self.idle.append(solver)
