"""An interview's next questions, and when to stop.

What a result still depends on is read from a truth table, or proved by a solver. A poor order only costs a
question.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, product
from math import prod
from typing import NamedTuple, Protocol

from asp_policy._backends.solver import Solver
from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._base.limits import Budget
from asp_policy._circuit.circuit import Circuit, TooLarge, Undecidable
from asp_policy._circuit.copier import Copier
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.nodes import TRUE, Block, Linear, Number, nodes_of
from asp_policy._circuit.truth_tables import Axis, Grid, Region, TruthTable, regions_of
from asp_policy._ground.grounding import Instance
from asp_policy._ground.relations import is_symbolic
from asp_policy._model.clauses import atoms_in
from asp_policy._model.formula import names_in
from asp_policy._model.model import NUMERIC, Rule, Type
from asp_policy._model.slots import (
    SOME_ROW,
    Slot,
    blank_tables,
    grouped_by_fact,
    slot_type,
    slot_value,
    slots_of,
)
from asp_policy._model.verdicts import Verdict
from asp_policy._queries.check import check
from asp_policy._queries.decide import decide
from asp_policy._queries.results import CheckResult, DecideResult
from asp_policy._reason.dependence import can_differ, can_shift
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.problem import Problem
from asp_policy._reason.question_order import DecisionTable, Dimension, Leaf, expected_costs, ranked
from asp_policy._reason.verdicts import judge, verdict_of
from asp_policy._reason.view import View
from asp_policy._reason.witnesses import Outputs

_Askable = Mapping[str, list[int]]  # the variables of each question, in the order of declaration

_MOST_CELLS = 2**16  # of a truth table
_MOST_JUDGED_CELLS = 2**8
_MOST_STATES = 3**12  # for the exact optimum: as many as twelve yes/no questions have
# In a large policy the last few questions are a small part of all, and not worth a pause.
_MANY_VARIABLES = 60
_MOST_STATES_AMONG_MANY = 3**8
_MOST_AT_ONCE = 16


class _Observables(NamedTuple):
    """What a result reports: whether each literal in `signs` can hold, and the values of each number."""

    signs: list[int]
    numbers: list[Number]

    @property
    def roots(self) -> list[int]:
        return [*map(abs, self.signs), *(node for number in self.numbers for node in nodes_of(number))]


class _ReportTable:
    """The report for each way to answer the questions. A plane holds the cells where one bit of it is set."""

    def __init__(self, grid: Grid, askable: _Askable, possible: int, planes: Iterable[int]) -> None:
        self._grid = grid
        self._askable = askable
        self._axes = {name: grid.axis(variables) for name, variables in askable.items()}
        self._possible = possible
        self._planes = sorted({min(p, possible ^ p) for p in planes} - {0})

    @classmethod
    def evaluated(
        cls,
        problem: Problem,
        nodes: list[int],
        watch: _Observables,
        grid: Grid,
        askable: _Askable,
        hidden: list[int],
    ) -> _ReportTable:
        table = TruthTable(problem.circuit, nodes, grid)
        world = table.holds(problem.world) if watch.numbers else 0
        planes = [table.holds(sign) for sign in watch.signs]
        planes += [world & cells for number in watch.numbers for cells in table.values(number).values()]
        axes = [grid.axis([variable]) for variable in hidden]
        possible = grid.somewhere(table.holds(problem.admissible), axes)
        return cls(grid, askable, possible, (grid.somewhere(plane, axes) for plane in planes))

    @classmethod
    def judged(
        cls, problem: Problem, watch: _Observables, grid: Grid, askable: _Askable, budget: Budget
    ) -> _ReportTable:
        """Cell by cell, which is exact even where the policy leaves a choice."""
        circuit = problem.circuit
        solver = Solver(circuit, budget, problem.risky)
        possible, planes = 0, [0] * (len(watch.signs) + 1)
        for cell, point in enumerate(grid.points()):
            if Estimate(circuit, point, budget, problem.nodes).certain(-problem.admissible):
                continue
            verdict = judge(View(problem, point, problem.strings, budget))
            report = [verdict == Verdict.VALID, verdict == Verdict.OPEN]
            if problem.rows:
                pins = [circuit.is_set_to(*pair) for pair in point.items()]
                report[1:] = [solver.exists([problem.world, sign, *pins]) for sign in watch.signs]
            possible |= 1 << cell
            for at, bit in enumerate(report):
                planes[at] |= bit << cell
        return cls(grid, askable, possible, planes)

    def _conflicts(self, axes: list[Axis]) -> int:
        """The cells in which the report is open, were the answers along these axes forgotten."""
        somewhere, cells = self._grid.somewhere, 0
        for plane in self._planes:
            cells |= somewhere(plane, axes) & somewhere(self._possible ^ plane, axes)
        return cells

    def needed(self, dropping: Sequence[str]) -> list[str]:
        """Folds away each question that the rest make needless, in this order, and returns the rest."""
        for name in dropping:
            if not self._conflicts(axes := [self._axes[name]]):
                self._possible = self._grid.somewhere(self._possible, axes)
                self._planes = [self._grid.somewhere(plane, axes) for plane in self._planes]
                del self._axes[name]
        return list(self._axes)

    @property
    def states(self) -> int:
        """How many sets of answers there are, partial ones included."""
        return prod(axis.size + 1 for axis in self._axes.values())

    def best_first(self, leaves: Mapping[int, Leaf], budget: Budget) -> list[str] | None:
        names = list(self._axes)[::-1]
        dimensions = []
        for name in names:
            own = [leaves[variable] for variable in reversed(self._askable[name])]
            chances = tuple(map(prod, product(*(leaf.chances for leaf in own))))
            dimensions.append(Dimension(self._axes[name].stride, own[0].cost, chances))
        costs = expected_costs(DecisionTable((self._possible, *self._planes), tuple(dimensions), budget))
        return None if costs is None else sorted(self._axes, key=lambda name: costs[names.index(name)])

    def independent(self, names: Sequence[str]) -> bool:
        """Whether each of these is still needed, whatever the values of the others."""
        outside = [axis for name, axis in self._axes.items() if name not in names]
        somewhere = self._grid.somewhere
        return all(
            somewhere(self._conflicts([axis]), outside) == somewhere(self._possible, [axis, *outside])
            for axis in map(self._axes.__getitem__, names)
        )


class _DependenceProofs:
    """For a problem of any size that leaves no choice. A question that is beyond proof counts as needed."""

    def __init__(
        self, problem: Problem, watch: _Observables, askable: _Askable, hidden: list[int], budget: Budget
    ) -> None:
        self._problem = problem
        self._watch = watch
        self._askable = askable
        self._hidden = hidden
        self._budget = budget

    def needed(self, order: Sequence[str], dropping: Sequence[str]) -> Iterator[str]:
        """In that order, each proved only when it is wanted."""
        found = False
        for position, name in enumerate(order):
            if self._matter([name]):
                found = True
                yield name
            elif position == 0 and not self._matter(order):
                return
        if not found:  # constraints tie the answers together, so that none can change alone
            dropped: list[str] = []
            for name in dropping:
                dropped += [] if self._matter([*dropped, name]) else [name]
            yield from (name for name in order if name not in dropped)

    def _matter(self, names: Sequence[str]) -> bool:
        problem, (signs, observed) = self._problem, self._watch
        varying = sorted(variable for name in names for variable in self._askable[name])
        try:
            if not self._hidden:
                observed = [*map(problem.circuit.indicator, signs), *observed]
            elif can_shift(problem, signs, varying, self._hidden, self._budget):
                return True
            return bool(observed) and can_differ(problem, problem.admissible, observed, varying, self._budget)
        except Undecidable:
            return True


class Priors(Protocol):
    """What the caller knows about its questions before they are asked."""

    def cost(self, name: str) -> float: ...

    def chances(
        self, slot: Slot, declared: Type, regions: Sequence[tuple[int, int]], strings: Mapping[str, int]
    ) -> tuple[float, ...]:
        """For each range of the numbers that stand for a slot's values, how likely the answer is in it."""


class _Order(NamedTuple):
    order: Iterator[str]  # every question that is needed, the best first
    table: _ReportTable | None = None


def next_questions(
    inquiry: Inquiry, unavailable: frozenset[str], weights: Priors, together: bool, speculate: int
) -> list[str]:
    """The best question; if `together`, those that no value of the others makes needless; then some more."""
    planner = _Planner(inquiry, unavailable, weights)
    try:
        return planner.questions(together, speculate) or planner.confirmations()[: 1 + speculate]
    except Undecidable as obstacle:
        names = [item.name for item in inquiry.excuse(obstacle)[1]]
    except (LimitError, MemoryError):
        names = []
    return planner.fallback(names)[: 1 + speculate]


def unknown_facts(inquiry: Inquiry) -> list[str]:
    """The unknown facts that the rules for the claim or the outputs read at all."""
    model, facts = inquiry.model, inquiry.facts
    needed = inquiry.engine.needed(inquiry.question.names)
    slots = [slot for slot in slots_of(model, facts) if slot_value(facts, slot) is None]
    slots += map(Slot, inquiry.omitted_tables)
    return list(grouped_by_fact(model, (s for s in slots if model.inputs[s.name].predicates[0] in needed)))


class _Planner:
    def __init__(self, inquiry: Inquiry, unavailable: frozenset[str], weights: Priors) -> None:
        self._inquiry = inquiry
        self._model = inquiry.model
        self._unavailable = unavailable
        self._weights, self._cost = weights, weights.cost
        self._verdict = Verdict.UNDECIDED
        self._tables: list[str] = []  # the omitted ones that matter, and can be asked for

    def cheapest_first(self, names: Iterable[str]) -> list[str]:
        return sorted((name for name in names if name not in self._unavailable), key=self._cost)

    def fallback(self, names: Iterable[str]) -> list[str]:
        """If nobody knows what an undecided result asks for, another answer may still settle it."""
        return self.cheapest_first(names) or self.cheapest_first(unknown_facts(self._inquiry))

    def questions(self, together: bool, speculate: int) -> list[str]:
        if self._settled():
            return []
        self._tables = self.cheapest_first(self._tables_that_matter())
        chosen: list[str] = []
        later: list[Iterator[str]] = []
        for watch in self._independent(self._observables()):
            order, table = self._order(watch)
            batch = list(islice(order, 1))
            if together and table:
                for name in (rest := list(order))[:_MOST_AT_ONCE]:
                    batch += [name] if table.independent([*batch, name]) else []
                order = iter(rest)
            chosen += batch
            later.append(order)
            if chosen and not together:
                break
        if self._tables and (table_first := self._table_before(chosen)):
            chosen = [table_first]
        return chosen + list(
            islice((name for order in later for name in order if name not in chosen), speculate)
        )

    def confirmations(self) -> list[str]:
        """A yes takes `given` and the `domain` constraints on trust. These answers could still break them."""
        inquiry = self._inquiry
        view, claim, given = inquiry.view, inquiry.question.claim, inquiry.question.given
        if not (view.possible(view.problem.world) if claim is None else self._verdict == Verdict.VALID):
            return []
        # Not `view.rest`, whose numbers are already narrowed to the values that the constraints allow.
        circuit = Circuit(inquiry.budget)
        admissible = Copier(view.problem.circuit, circuit, view.estimate).literal(view.problem.admissible)
        slots = circuit.slots_under([admissible])
        names = list(grouped_by_fact(self._model, slots))
        if any(slot.name == SOME_ROW for slot in slots):
            names += inquiry.omitted_tables
        if given:  # which can narrow a number as early as in grounding, so that the circuit never tests it
            names += [name for name in unknown_facts(inquiry) if name in names_in(given)]
        return self.cheapest_first(dict.fromkeys(names))

    def _settled(self) -> bool:
        inquiry = self._inquiry
        if inquiry.question.claim is None:
            return False  # each output's own test follows
        inquiry.view  # noqa: B018  # an obstacle to grounding is for the caller; one to solving may go away
        try:
            self._verdict = verdict_of(inquiry)
            return self._verdict != Verdict.OPEN
        except Undecidable:
            return False
        except PolicyError as problem:
            if problem.diagnostics[0].code == "fault":  # in every world, so no answer can mend it
                return True
            raise

    def _tables_that_matter(self) -> list[str]:
        inquiry = self._inquiry
        if not inquiry.view.over_approximates:
            return []
        omitted, found = inquiry.omitted_tables, []
        for name in omitted if len(omitted) > 1 else ():
            others = blank_tables(self._model, {other: 2 for other in omitted if other != name})
            try:
                found += [name] if inquiry.about(inquiry.facts | others).view.over_approximates else []
            except Undecidable:
                found.append(name)
        return found or omitted

    def _table_before(self, chosen: list[str]) -> str | None:
        """An omitted table is over-approximated here, so `check` or `decide` says if it comes first."""
        if chosen and (chosen[0] in self._tables or self._cost(chosen[0]) < self._cost(self._tables[0])):
            return None
        if chosen and self._verdict == Verdict.OPEN:
            return None
        missing = self._missing()
        if chosen and chosen[0] in missing:
            return None
        return next((name for name in missing if name in self._tables), None)

    def _missing(self) -> list[str]:
        """What the engine itself asks for, less what nobody knows."""
        inquiry = self._inquiry
        try:
            result = (
                decide(inquiry, DecideResult("undecided", None, {}))
                if inquiry.question.claim is None
                else check(inquiry, CheckResult(Verdict.UNDECIDED, "", None, {}))
            )
        except PolicyError as problem:
            if problem.diagnostics[0].code == "fault":
                return []
            raise
        names = [item.name for item in result.missing]
        undecided = (result.verdict if isinstance(result, CheckResult) else result.status) == "undecided"
        return self.fallback(names) if undecided else self.cheapest_first(names)

    # What is watched

    def _observables(self) -> list[_Observables]:
        rest = self._inquiry.view.rest
        circuit = rest.circuit
        goal = rest.world if self._inquiry.question.claim is None else rest.holds
        watched = [_Observables([goal, circuit.all([rest.admissible, -goal])], [])]
        outputs = Outputs(self._model, rest)
        for name in outputs.rows:
            watch = _Observables([], [])
            observed = outputs.observed(name)
            if self._model.outputs[name].type.kind in ("enum", "string"):  # that it may have no value
                observed.append(circuit.indicator(circuit.any(row.literal for row in outputs.rows[name])))
            for number in [] if self._is_fixed(outputs, name) else observed:
                if not isinstance(number, Linear):
                    continue
                if len(number.terms) == 1 and circuit.is_boolean(node := number.terms[0][1]):
                    watch.signs.extend(circuit.all([rest.world, literal]) for literal in (node, -node))
                else:
                    watch.numbers.append(circuit.when(rest.world, number))
            watched.append(watch)
        return watched

    def _is_fixed(self, outputs: Outputs, name: str) -> bool:
        """Rows with unknown cells can differ between worlds in which the output is the same."""
        rows, view = outputs.rows[name], self._inquiry.view
        if self._model.outputs[name].type.kind in NUMERIC or any(row.many for row in rows):
            return False
        if not any(is_symbolic(arg) for row in rows for arg in row.args):
            return False
        with suppress(Undecidable):
            view.solver.load(outputs.roots)
            world = view.solver.find([view.rest.world])
            return not world or not view.solver.exists(
                [view.rest.world, outputs.unlike(name, outputs.atoms(name, world))]
            )
        return False

    def _independent(self, watched: list[_Observables]) -> list[_Observables]:
        """Merges the outputs that share an unknown. The rest can be asked about side by side."""
        rest = self._inquiry.view.rest
        groups: list[tuple[set[str], _Observables]] = []
        tied = rest.world != TRUE or self._branches(watched)
        for watch in watched:
            names = {""} if tied else set(self._askable(rest.circuit.slots_under(watch.roots)))
            sharing = [at for at, (others, _) in enumerate(groups) if others & names]
            for at in reversed(sharing):
                others, other = groups.pop(at)
                names, watch = (
                    names | others,
                    _Observables(other.signs + watch.signs, other.numbers + watch.numbers),
                )
            if names:
                groups.insert(sharing[0] if sharing else len(groups), (names, watch))
        return [watch for _, watch in groups]

    def _branches(self, watched: Sequence[_Observables]) -> bool:
        rest = self._inquiry.view.rest
        roots = (root for watch in watched for root in watch.roots)
        return bool(rest.risky) or rest.branching or any(rest.circuit.branching[root] for root in roots)

    def _askable(self, variables: dict[Slot, int]) -> _Askable:
        askable = {
            name: [variables[slot] for slot in slots]
            for name, slots in grouped_by_fact(self._model, variables).items()
            if name not in self._unavailable
        }
        rows = [node for slot, node in variables.items() if slot.name == SOME_ROW]
        return askable | ({self._tables[0]: rows} if rows and self._tables else {})

    # The order

    def _order(self, watch: _Observables) -> _Order:
        view, budget = self._inquiry.view, self._inquiry.budget
        rest, circuit = view.rest, view.rest.circuit
        branching = self._branches([watch])
        roots = [
            *watch.roots,
            rest.admissible,
            *(rest.roots if branching else [rest.world] if watch.numbers else []),
        ]
        nodes = circuit.cone(roots)
        regions = regions_of(circuit, nodes, watch.roots)
        askable = self._askable({circuit.slot_of(node): node for node in regions})
        if not askable:
            return _Order(iter(()))
        leaves = self._leaves(askable, regions)
        hidden = [node for node, leaf in leaves.items() if leaf.name is None]
        dropping = self._dispensable_first(askable)
        guides = sorted(set(watch.roots))

        table = None
        spanned = {node: regions[node] for node in leaves if not (branching and node in hidden)}
        cells = prod(map(len, spanned.values()))
        with suppress(TooLarge, Undecidable):
            if branching:
                if 0 < cells <= _MOST_JUDGED_CELLS and not (watch.numbers or view.over_approximates):
                    table = _ReportTable.judged(rest, watch, Grid(spanned), askable, budget)
            elif 0 < cells <= _MOST_CELLS and all(type(circuit.nodes[node]) is not Block for node in nodes):
                table = _ReportTable.evaluated(rest, nodes, watch, Grid(spanned), askable, hidden)
        if table is None and branching:
            return _Order(iter(self._missing()))
        if table is None:
            proofs = _DependenceProofs(rest, watch, askable, hidden, budget)
            return _Order(proofs.needed(ranked(circuit, nodes, guides, leaves), dropping))
        needed = table.needed(dropping)
        large = len(view.problem.variables) > _MANY_VARIABLES
        if len(needed) < 2:
            return _Order(iter(needed))
        if table.states <= (_MOST_STATES_AMONG_MANY if large else _MOST_STATES):
            with suppress(LimitError):
                if best := table.best_first(leaves, budget):
                    return _Order(iter(best), table)
        return _Order((name for name in ranked(circuit, nodes, guides, leaves) if name in needed), table)

    def _dispensable_first(self, askable: _Askable) -> list[str]:
        """Of answers that a constraint ties together, the cheapest is kept, and then one that rules read."""
        rest = self._inquiry.view.rest
        if rest.admissible == TRUE:
            return list(askable)
        read = set(rest.circuit.cone([rest.claim, rest.violated, rest.faulty, *rest.output_roots]))
        return sorted(askable, key=lambda name: (-self._cost(name), not read.isdisjoint(askable[name])))

    def _leaves(self, askable: _Askable, regions: dict[int, list[Region]]) -> dict[int, Leaf]:
        """Every variable: those of each question side by side, and then those that nobody knows."""
        rest = self._inquiry.view.rest
        names = {node: name for name, nodes in askable.items() for node in nodes}
        leaves = {}
        for node in names | regions:
            slot, some, name = rest.circuit.slot_of(node), regions[node], names.get(node)
            if slot.name == SOME_ROW:
                chances = tuple(1 / len(some) for _ in some)
            else:
                chances = self._weights.chances(slot, slot_type(self._model, slot), some, rest.strings)
            leaves[node] = Leaf(name, self._cost(name) if name else 0.0, some, chances)
        return leaves


def fired_rules(inquiry: Inquiry) -> list[Rule]:
    """Those that bear on the result, and have an instance whose body holds on the facts so far."""
    engine, facts = inquiry.engine, inquiry.facts
    try:
        grounding = engine.pose(inquiry.question, facts, inquiry.budget).grounding
        known = Estimate(grounding.circuit, engine.values_in(grounding, facts)[0], inquiry.budget)
    except (Undecidable, LimitError, MemoryError):
        return []
    needed = engine.needed(inquiry.question.names)
    omitted = {inquiry.model.inputs[name].predicates[0] for name in inquiry.omitted_tables}

    def fires(instance: Instance) -> bool:
        clause = instance.clause
        if not (
            all(map(known.certain, instance.guards)) and all(h.signature in needed for h in clause.heads)
        ):
            return False
        # The stand-in for an omitted table's rows is always there, though a real row may not be.
        return omitted.isdisjoint(atom.signature for atom in atoms_in(clause.body))

    rules = enumerate(inquiry.model.rules)
    return [rule for number, rule in rules if any(map(fires, grounding.instances.get(number, ())))]
