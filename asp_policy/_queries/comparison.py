"""Looks for a case on which two policies differ in one respect, or proves that there is none."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Literal

from asp_policy._backends.solver import Answer, least
from asp_policy._base.limits import Budget, Exact
from asp_policy._circuit.circuit import Undecidable
from asp_policy._circuit.nodes import FALSE, TRUE, AtMost
from asp_policy._ground.relations import Row, is_symbolic
from asp_policy._model.formula import All, Formula, Holds
from asp_policy._model.model import AMOUNTS, Facts, Model, Type
from asp_policy._model.pairing import (
    BOTH,
    NEW,
    OLD,
    OUT,
    ColumnOrder,
    Pairing,
    cell_types,
    common_output,
    tagged,
)
from asp_policy._model.program import BindingTime
from asp_policy._model.rewriting import TOTAL_COST
from asp_policy._model.slots import Slot, slot_type
from asp_policy._model.values import write_cost
from asp_policy._reason.engine import Engine
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.matching import UNDEFINED, ExistsForall, Side, is_undefined, stand_ins, totals
from asp_policy._reason.missing import Point
from asp_policy._reason.problem import Question
from asp_policy._reason.sampling import Walk, blanked, point_of, shapes, written_numbers
from asp_policy._reason.search import Unproved, search
from asp_policy._reason.witnesses import Args, completed

_SAMPLE_SIZES = 0, 1, 2, 3
_DIRECTIONS = (OLD, NEW), (NEW, OLD)
_ADMITTED = All(tuple(Holds(tagged(OUT, side), negated=True) for side in (OLD, NEW)))


Atoms = dict[str, set[Args]]  # of some outputs, in one world


class Counterexample:
    """Something that the side `owner` does on a case, and the other side does not."""

    def __init__(self, inquiry: Inquiry, query: ExistsForall, answer: Answer, owner: str, side: Side) -> None:
        self._inquiry, self._query, self._answer, self._side = inquiry, query, answer, side
        self._point = inquiry.view.rest.point(answer)
        self.owner = owner
        self.budget = inquiry.budget

    def tidy(self, grain: Callable[[Slot], Exact] | None) -> None:
        """Makes the case easier to read."""
        self._point = self._query.tidied(self._inquiry, self._point, grain)

    def facts(self) -> Facts:
        """The case, in the types that both sides have in common."""
        return completed(self._inquiry, self._point)

    def atoms(self) -> Atoms:
        """The owner's outputs, in a world that the other side cannot match."""
        return self._side.atoms(self._query.at(self._point) or self._answer)


class SideAlone:
    """One of the two policies on a complete case, with its outputs in the common types."""

    def __init__(self, inquiry: Inquiry, names: Iterable[str], orders: Mapping[str, ColumnOrder]) -> None:
        side = Side.of(inquiry)
        self._side = _converted(side, {name: side.rows.get(name, []) for name in names}, orders)
        self._inquiry, self._solver = inquiry, inquiry.view.solver

    def _matching(self, atoms: Atoms) -> list[int]:
        rows = {name: [Row(args, TRUE) for args in sorted(some, key=repr)] for name, some in atoms.items()}
        return [self._side.world, self._side.matches(rows)]

    def can_match(self, atoms: Atoms) -> bool:
        """Whether it has a world with these outputs, and with no higher cost."""
        return self._solver.exists([self._inquiry.view.rest.admissible, *self._matching(atoms)])

    def least_cost(
        self, atoms: Atoms, levels: Iterable[int]
    ) -> list[int | str] | Literal["undefined"] | None:
        """Among the worlds with these outputs, the highest priority first. None if there is no such world."""
        solver, circuit, rows = self._solver, self._side.circuit, self._side.rows[TOTAL_COST]
        demands = self._matching({name: some for name, some in atoms.items() if name != TOTAL_COST})
        if not solver.exists(demands):
            return None
        undefined = is_undefined(circuit, rows)
        if not solver.exists([*demands, -undefined]) or (
            UNDEFINED in atoms[TOTAL_COST] and solver.exists([*demands, undefined])
        ):
            return "undefined"
        demands.append(-undefined)
        costs = totals(circuit, rows)
        found = []
        for level in sorted({*costs, *levels}, reverse=True):
            found.append(least(solver, demands, costs.get(level, 0)) or 0)
            demands.append(circuit.at_most(costs.get(level, 0), found[-1]))
        return list(map(write_cost, found))

    def some_atoms(self) -> Atoms:
        """The outputs in one of its worlds, of which it must have some."""
        self._solver.load(self._side.output_roots)
        answer = self._solver.find([self._side.world])
        assert answer is not None
        return self._side.atoms(answer)

    def candidates(self, name: str) -> set[Args]:
        """The atoms that an output may have, but for those whose arguments depend on a choice."""
        return {row.args for row in self._side.rows[name] if not is_symbolic(("", *row.args))}


def _converted(side: Side, rows: dict[str, list[Row]], orders: Mapping[str, ColumnOrder]) -> Side:
    """The side with these rows as its outputs, their columns in the common order."""
    for name in rows.keys() - {TOTAL_COST}:
        rows[name] = [Row(orders[name].common(row.args), row.literal, row.many) for row in rows[name]]
    return replace(side, rows=rows)


class PolicyComparison:
    """A method finds nothing only if it has a proof. With neither that nor a case, it raises `Unproved`."""

    def __init__(self, old: Model, new: Model, budget: Budget, most_rows: int = 6) -> None:
        pairing = Pairing(old, new, budget)
        self.engine = Engine(pairing.model, budget)
        self.leaves_choices = (
            BindingTime.SYMBOLIC in self.engine.program.binding_times(pairing.model.inputs).values()
        )
        self.orders: dict[str, dict[str, ColumnOrder]] = {OLD: {}, NEW: {}}
        self.outputs: dict[str, Type] = {}  # those that can be compared, with their common types
        self.has_costs = TOTAL_COST in old.outputs or TOTAL_COST in new.outputs
        for name, declared in old.outputs.items():
            other = new.outputs.get(name)
            if other and name != TOTAL_COST and (common := common_output(declared.type, other.type)):
                self.outputs[name] = common
                self.orders[OLD][name] = ColumnOrder(declared.type, common)
                self.orders[NEW][name] = ColumnOrder(other.type, common)
        self._owners = pairing.owners
        self._models = old, new
        self._most_rows = most_rows

    def grain(self, slot: Slot) -> Exact:
        """The least step between two values of a slot that both sides can read."""
        model = self.engine.model
        common, columns = slot_type(model, slot), model.inputs[slot.name].type.columns
        if common.kind not in AMOUNTS:
            return common.grain
        column = columns[slot.part[1]][0] if columns and isinstance(slot.part, tuple) else ""
        declared = (side.inputs[slot.name].type for side in self._models if slot.name in side.inputs)
        own = (cell_types(whole.member_type).get(column, common) for whole in declared)
        return max(common.as_cell(kind.as_number(kind.grain)) for kind in own)

    def samples(
        self, names: list[str], cases: list[Facts], budget: Budget
    ) -> Iterator[tuple[str | None, Facts]]:
        """Those of these outputs that differ on a case or a sample, each with that. None means breaking.

        This takes no solver, and proves nothing of the outputs that it does not give.
        """
        wanted: list[str | None] = [name for name in names if not self._alike([name])]
        if self.leaves_choices or not wanted:
            return
        inquiry = self._inquiry([name for name in wanted if name], budget)
        with suppress(Undecidable):
            if inquiry.view.rest.plain:  # clingo alone is quicker than samples
                return
            wanted = list(self._goals(inquiry, [*wanted, None]))
        edited = written_numbers(self._models[0]) ^ written_numbers(self._models[1])
        for sample, own in shapes(inquiry, cases, _SAMPLE_SIZES):
            if not any(wanted):
                return
            with suppress(Undecidable):
                goals, walk = self._goals(sample, wanted), Walk(sample, own, sizes=edited)
                for at in walk.samples(self._edited_thresholds(sample)) if goals else ():
                    for name in [n for n, some in goals.items() if any(q.is_shown_by(at) for q in some)]:
                        yield name, completed(sample, at.values)
                        walk.keep()
                        wanted.remove(name)
                        del goals[name]
                    if not any(goals):
                        break

    def _goals(self, inquiry: Inquiry, names: list[str | None]) -> dict[str | None, list[ExistsForall]]:
        """The queries for each output, but for those that plainly have no answer."""
        circuit, goals = inquiry.view.rest.circuit, {}
        for name in names:
            queries = self._output_queries([name], inquiry) if name else self._breaking_queries(inquiry)
            if some := [query for query, _, _ in queries if circuit.all(query.demands) != FALSE]:
                goals[name] = some
        return goals

    def _edited_thresholds(self, inquiry: Inquiry) -> list[int]:
        """Those that only one side has, on a number that both work out from the same parts."""
        circuit = inquiry.view.rest.circuit
        sides = (self._side(inquiry, owner, [*self.outputs]) for owner in (OLD, NEW))
        old, new = (set(circuit.cone([side.world, *side.output_roots])) for side in sides)
        shared = old & new
        return [
            at
            for at in sorted(old ^ new)
            if type(node := circuit.nodes[at]) is AtMost
            and shared.issuperset(circuit.nodes[node.operand].children())
        ]

    def in_scope(self, budget: Budget) -> Counterexample | None:
        """A case that only one side's types and `domain` constraints admit."""
        if not any((tagged(OUT, side), 0) in self.engine.program.reads for side in (OLD, NEW)):
            return None
        return self._search([OUT], budget, self._scope_queries, given=None)

    def in_breaking(self, budget: Budget, near: Facts | None = None) -> Counterexample | None:
        """A case on which only one side has a world, or only one a fault."""
        if self._alike([]):
            return None
        return self._search([], budget, self._breaking_queries, near=near)

    def _breaking_queries(self, inquiry: Inquiry) -> Iterator[tuple[ExistsForall, str, Side]]:
        for state in "world", "answered_with_fault":
            yield from self._queries(inquiry, [], attrgetter(state), both_have_worlds=False)

    def in_outputs(
        self, names: list[str], budget: Budget, near: Facts | None = None
    ) -> Counterexample | None:
        """A case on which both have worlds, but only one has a world with some values of these outputs.

        With TOTAL_COST among them, a world is matched by any that has those values and costs no more.
        `near` is a case to try before any search.
        """
        if self._alike(names):
            return None
        return self._search(names, budget, partial(self._output_queries, names), near=near)

    def _output_queries(self, names: list[str], inquiry: Inquiry) -> Iterator[tuple[ExistsForall, str, Side]]:
        return self._queries(inquiry, names, attrgetter("world"), both_have_worlds=True)

    def in_anything(self, budget: Budget, scope_too: bool = False) -> bool:
        """Whether some case tells the two apart. It is quickest where one does."""
        names = [*self.outputs, *[TOTAL_COST] * self.has_costs]
        if scope_too and self.in_scope(budget):
            return True
        if self._alike(names):
            return False

        def queries(inquiry: Inquiry) -> Iterator[tuple[ExistsForall, str, Side]]:
            yield from self._queries(inquiry, names, attrgetter("world"), both_have_worlds=False)
            yield from self._queries(inquiry, [], attrgetter("answered_with_fault"), both_have_worlds=False)

        return self._search(names, budget, queries, likely=True) is not None

    def with_worlds(self, name: str, budget: Budget) -> Counterexample | None:
        """A case on which both have a world; if it can be, one in which this output holds something."""

        def queries(inquiry: Inquiry) -> Iterator[tuple[ExistsForall, str, Side]]:
            rest = inquiry.view.rest
            old, new = (
                self._side(inquiry, OLD, []),
                self._side(inquiry, NEW, []).independent_copy(own_rows=True),
            )
            filled = rest.circuit.any(row.literal for rows in rest.rows.values() for row in rows)
            for extra in [filled], []:
                demands = [rest.admissible, old.world, new.world, *extra]
                yield ExistsForall(rest.circuit, budget, demands, old.blocks + new.blocks), OLD, old

        return self._search([name], budget, queries)

    def _alike(self, names: list[str]) -> bool:
        """Whether these outputs, and every way to break, rest on the same statements on both sides."""
        constraints = [clause.statement.rule or 0 for clause in self.engine.program.components[-1].clauses]
        return (
            all(self._owners[rule] == BOTH for rule in constraints)
            and all(map(self._is_shared, names))
            and not any(name.endswith((f"#{OLD}", f"#{NEW}")) for name, _ in self.engine.needed([]))
        )

    def _is_shared(self, name: str) -> bool:
        old, new = (self.engine.model.outputs.get(tagged(name, side)) for side in (OLD, NEW))
        return bool(old and new and old.type == new.type and set(old.predicates) == set(new.predicates))

    def _search(
        self,
        names: list[str],
        budget: Budget,
        queries: Callable[[Inquiry], Iterator[tuple[ExistsForall, str, Side]]],
        given: Formula | None = _ADMITTED,
        likely: bool = False,
        near: Facts | None = None,
    ) -> Counterexample | None:
        def probe(inquiry: Inquiry, point: Point | None = None) -> Counterexample | None:
            for query, owner, side in queries(inquiry):
                if answer := query.find() if point is None else query.at(point):
                    return Counterexample(inquiry, query, answer, owner, side)
            return None

        inquiry = self._inquiry(names, budget, given)
        if near is not None:
            # Only what is left unknown can be tidied, but with choices that makes for a long search.
            with suppress(Undecidable):
                sample = None if self.leaves_choices else blanked(inquiry, near)
                if sample and (found := probe(sample, point_of(sample, near))):
                    return found
            with suppress(Unproved):
                if found := search(inquiry.about(near), probe, self._most_rows):
                    return found
        return search(inquiry, probe, self._most_rows, likely)

    def _inquiry(self, names: list[str], budget: Budget, given: Formula | None = _ADMITTED) -> Inquiry:
        wanted = [tagged(name, side) for name in names for side in (OLD, NEW)]
        question = Question(None, given, tuple(name for name in wanted if name in self.engine.model.outputs))
        return Inquiry(self.engine, question, {}, budget)

    def _side(self, inquiry: Inquiry, owner: str, names: list[str]) -> Side:
        side = Side.of(
            inquiry,
            lambda rule: rule is None or self._owners[rule] in (owner, BOTH),
            tagged(TOTAL_COST, owner),
        )
        rows = {name: side.rows.get(tagged(name, owner), []) for name in names}
        return _converted(side, rows, self.orders[owner])

    def _queries(
        self, inquiry: Inquiry, names: list[str], state: Callable[[Side], int], both_have_worlds: bool
    ) -> Iterator[tuple[ExistsForall, str, Side]]:
        rest = inquiry.view.rest
        circuit = rest.circuit
        sides = {owner: self._side(inquiry, owner, names) for owner in (OLD, NEW)}
        for owner, other in _DIRECTIONS:
            ours, theirs = sides[owner], sides[other]
            demands, blocks = [rest.admissible, state(ours)], list(ours.blocks)
            if set(theirs.blocks) <= set(blocks):
                # The first reply to try is to make the same choices. Often it is the only one needed.
                edited = {name: rows for name, rows in ours.rows.items() if not self._is_shared(name)}
                demands.append(-circuit.all([state(theirs), theirs.matches(edited)]))
            if both_have_worlds and not (
                self.leaves_choices and stand_ins(circuit, [theirs.world, *theirs.blocks])
            ):
                some = replace(theirs, rows={}).independent_copy()
                demands.append(some.world)
                blocks += some.blocks
            rival = theirs.independent_copy()
            wanted = circuit.all([state(rival), rival.matches(ours.rows)])
            yield (
                ExistsForall(circuit, inquiry.budget, demands, blocks, rival, wanted, ours.output_roots),
                owner,
                ours,
            )

    def _scope_queries(self, inquiry: Inquiry) -> Iterator[tuple[ExistsForall, str, Side]]:
        rest = inquiry.view.rest
        out = {
            owner: rest.circuit.any(r.literal for r in rest.rows[tagged(OUT, owner)]) for owner in (OLD, NEW)
        }
        for owner, other in _DIRECTIONS:
            query = ExistsForall(rest.circuit, inquiry.budget, [-out[owner], out[other]], [])
            yield query, owner, self._side(inquiry, owner, [])
