"""Looks for a case on which two policies differ in one respect, or proves that there is none."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from operator import attrgetter

from asp_policy._analysis.effort import search
from asp_policy._analysis.gaps import Gap
from asp_policy._analysis.interfaces import Conversion, common_output
from asp_policy._analysis.pairing import BOTH, NEW, OLD, OUT, Pairing, tagged
from asp_policy._analysis.rewriting import COST
from asp_policy._analysis.sides import Side, stand_ins
from asp_policy._backends.solver import Answer
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine, Inquiry, Question
from asp_policy._model.formula import All, Formula, Holds
from asp_policy._model.model import Model, Type
from asp_policy._model.program import BindingTime

_DIRECTIONS = (OLD, NEW), (NEW, OLD)
_ADMITTED = All(tuple(Holds(tagged(OUT, side), negated=True) for side in (OLD, NEW)))


@dataclass(frozen=True)
class Found:
    """Something that `owner` does on a case, and the other side does not."""

    inquiry: Inquiry
    gap: Gap
    answer: Answer
    owner: str
    side: Side


class Comparison:
    """A method finds nothing only if it has a proof. With neither that nor a case, it raises `Unproved`."""

    def __init__(self, old: Model, new: Model, budget: Budget, most_rows: int = 6) -> None:
        pairing = Pairing(old, new, budget)
        self.engine = Engine(pairing.model, budget)
        self.leaves_choices = (
            BindingTime.SYMBOLIC in self.engine.program.binding_times(pairing.model.inputs).values()
        )
        self.conversions: dict[str, dict[str, Conversion]] = {OLD: {}, NEW: {}}
        self.outputs: dict[str, Type] = {}  # those that can be compared, with their common types
        self.has_costs = COST in old.outputs or COST in new.outputs
        for name, declared in old.outputs.items():
            other = new.outputs.get(name)
            if other and name != COST and (common := common_output(declared.type, other.type)):
                self.outputs[name] = common
                self.conversions[OLD][name] = Conversion(declared.type, common)
                self.conversions[NEW][name] = Conversion(other.type, common)
        self._owners = pairing.owners
        self._most_rows = most_rows

    def in_scope(self, budget: Budget) -> Found | None:
        """A case that only one side's types and `domain` constraints admit."""
        if not any((tagged(OUT, side), 0) in self.engine.program.reads for side in (OLD, NEW)):
            return None
        return self._search([OUT], budget, self._scope_gaps, given=None)

    def in_breaking(self, budget: Budget) -> Found | None:
        """A case on which only one side has a world, or only one a fault."""
        if self._alike([]):
            return None

        def gaps(inquiry: Inquiry) -> Iterator[tuple[Gap, str, Side]]:
            for state in "world", "spoilt":
                yield from self._gaps(inquiry, [], attrgetter(state), both_have_worlds=False)

        return self._search([], budget, gaps)

    def in_outputs(self, names: list[str], budget: Budget) -> Found | None:
        """A case on which both have worlds, but only one has a world with some values of these outputs.

        With COST among them, a world is matched by any that has those values and costs no more.
        """
        if self._alike(names):
            return None
        return self._search(
            names,
            budget,
            lambda inquiry: self._gaps(inquiry, names, attrgetter("world"), both_have_worlds=True),
        )

    def in_anything(self, budget: Budget, scope_too: bool = False) -> bool:
        """Whether some case tells the two apart. It is quickest where one does."""
        names = [*self.outputs, *[COST] * self.has_costs]
        if scope_too and self.in_scope(budget):
            return True
        if self._alike(names):
            return False

        def gaps(inquiry: Inquiry) -> Iterator[tuple[Gap, str, Side]]:
            yield from self._gaps(inquiry, names, attrgetter("world"), both_have_worlds=False)
            yield from self._gaps(inquiry, [], attrgetter("spoilt"), both_have_worlds=False)

        return self._search(names, budget, gaps, likely=True) is not None

    def with_worlds(self, name: str, budget: Budget) -> Found | None:
        """A case on which both have a world; if it can be, one in which this output holds something."""

        def gaps(inquiry: Inquiry) -> Iterator[tuple[Gap, str, Side]]:
            rest = inquiry.view.rest
            old, new = self._side(inquiry, OLD, []), self._side(inquiry, NEW, []).twin(own_rows=True)
            filled = rest.circuit.any(row.literal for rows in rest.rows.values() for row in rows)
            for extra in [filled], []:
                demands = [rest.admissible, old.world, new.world, *extra]
                yield Gap(rest.circuit, budget, demands, old.blocks + new.blocks), OLD, old

        return self._search([name], budget, gaps)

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
        gaps: Callable[[Inquiry], Iterator[tuple[Gap, str, Side]]],
        given: Formula | None = _ADMITTED,
        likely: bool = False,
    ) -> Found | None:
        def probe(inquiry: Inquiry) -> Found | None:
            for gap, owner, side in gaps(inquiry):
                if answer := gap.find():
                    return Found(inquiry, gap, answer, owner, side)
            return None

        wanted = [tagged(name, side) for name in names for side in (OLD, NEW)]
        question = Question(None, given, tuple(name for name in wanted if name in self.engine.model.outputs))
        inquiry = Inquiry(self.engine, question, {}, budget)
        return search(inquiry, probe, self._most_rows, likely)

    def _side(self, inquiry: Inquiry, owner: str, names: list[str]) -> Side:
        side = Side.of(
            inquiry, lambda rule: rule is None or self._owners[rule] in (owner, BOTH), tagged(COST, owner)
        )
        rows = {name: side.rows.get(tagged(name, owner), []) for name in names}
        for name in rows.keys() - {COST}:
            rows[name] = self.conversions[owner][name].rows(side.circuit, rows[name])
        return replace(side, rows=rows)

    def _gaps(
        self, inquiry: Inquiry, names: list[str], state: Callable[[Side], int], both_have_worlds: bool
    ) -> Iterator[tuple[Gap, str, Side]]:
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
                some = replace(theirs, rows={}).twin()
                demands.append(some.world)
                blocks += some.blocks
            rival = theirs.twin()
            wanted = circuit.all([state(rival), rival.matches(ours.rows)])
            yield Gap(circuit, inquiry.budget, demands, blocks, rival, wanted, ours.output_roots), owner, ours

    def _scope_gaps(self, inquiry: Inquiry) -> Iterator[tuple[Gap, str, Side]]:
        rest = inquiry.view.rest
        out = {
            owner: rest.circuit.any(r.literal for r in rest.rows[tagged(OUT, owner)]) for owner in (OLD, NEW)
        }
        for owner, other in _DIRECTIONS:
            gap = Gap(rest.circuit, inquiry.budget, [-out[owner], out[other]], [])
            yield gap, owner, self._side(inquiry, owner, [])
