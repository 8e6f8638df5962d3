"""`suggest`: the fewest and smallest changes to some facts that make a claim valid."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from asp_policy._backends.solver import Answer, NotAttained, Solver, improving
from asp_policy._base.errors import LimitError, error
from asp_policy._base.limits import Budget, Exact
from asp_policy._circuit.circuit import Undecidable
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.nodes import FALSE, TRUE, Number
from asp_policy._ground.terms import Terms, has_value, is_value
from asp_policy._model.model import AMOUNTS, NONE, NUMERIC, SECOND, Facts, Model, Type, Value, identity
from asp_policy._model.slots import (
    Slot,
    fact_name,
    grouped_by_fact,
    none_number,
    slot_type,
    slot_value,
    stands_for_none,
    with_values,
)
from asp_policy._model.values import show_value, write_facts, write_value
from asp_policy._model.verdicts import Verdict
from asp_policy._queries.search_results import Change, Suggestion, SuggestResult
from asp_policy._queries.solve import conflict_in, varied_slots
from asp_policy._reason.dependence import copier_within
from asp_policy._reason.engine import Engine
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.missing import Point, probes
from asp_policy._reason.verdicts import beyond_omitted_tables, judge, verdict_of
from asp_policy._reason.view import Replay, View
from asp_policy._reason.witnesses import cell_for

_MOST_ROUNDS = 200
# Moving a date this far counts like doubling an amount.
_A_YEAR = {"date": 365, "datetime": 365 * 86_400 * SECOND}


def suggest(
    engine: Engine,
    facts: Facts,
    claim: str,
    given: str | None,
    vary: Sequence[str],
    limit: int,
    budget: Budget,
) -> SuggestResult:
    if type(limit) is not int or limit < 0:
        raise error("usage", f"the limit must be a whole number from 0 up, not {limit!r}")
    varied = varied_slots(engine.model, facts, vary)
    if not varied:
        raise error("usage", "name at least one fact that may change, with `vary`")
    inquiry = Inquiry(
        engine, engine.question(claim, given), with_values(facts, dict.fromkeys(varied)), budget
    )
    result = SuggestResult(status="undecided", policy=identity(engine.model), goal=claim, given=given)
    found: list[Suggestion] = []
    try:
        suggestions = _Search(inquiry, facts, varied).suggestions()
        while (not limit or len(found) < limit) and (suggestion := next(suggestions, None)):
            found.append(suggestion)
        if found:
            return replace(result, status="optimal", suggestions=tuple(found))
        if inquiry.view.possible(inquiry.view.problem.holds):
            reason = "such changes can make it hold, but other unknowns or the policy's choices can undo it"
            return replace(result, status="infeasible", reason=reason)
        return replace(result, status="infeasible", conflict=conflict_in(inquiry))
    except (Undecidable, LimitError, MemoryError) as obstacle:
        reason, missing = inquiry.excuse(obstacle)
        return replace(
            result,
            status="feasible" if found else "undecided",
            suggestions=tuple(found),
            reason=reason,
            missing=missing,
        )


class _Search:
    """Proposes the least change with which the claim can hold. A case where it then fails is met too."""

    def __init__(self, inquiry: Inquiry, facts: Facts, varied: list[Slot]) -> None:
        self._inquiry = inquiry
        self._facts = facts
        self._rest = rest = inquiry.view.rest
        self._circuit = rest.circuit
        self._variables = {slot: rest.variables[slot] for slot in varied if slot in rest.variables}
        self._groups = grouped_by_fact(inquiry.model, self._variables)
        self._before = {slot: self._number(slot) for slot in self._variables}
        # A fact that is unknown may be supplied, which counts as a change, or may stay unknown.
        self._supplied: dict[int, int] = {}
        self._changed: dict[str, int] = {}
        for name, slots in self._groups.items():
            if self._before[slots[0]] is None:
                self._changed[name] = self._circuit.flag(self._circuit.new_slot("#supplied"))
                self._supplied.update((self._variables[slot], self._changed[name]) for slot in slots)
            else:
                self._changed[name] = -self._circuit.all([self._is_unchanged(slot) for slot in slots])
        self._demands = [rest.holds]

    def _number(self, slot: Slot) -> Exact | None:
        value, declared = slot_value(self._facts, slot), slot_type(self._inquiry.model, slot)
        if value is NONE:
            return none_number(declared)
        if isinstance(value, str) and declared.kind == "enum":
            return declared.members.index(value)
        number = (
            Terms(self._circuit, self._rest.strings).string_number(value) if isinstance(value, str) else value
        )
        assert number is None or isinstance(number, int | Fraction)
        return int(number) if isinstance(number, int) else number

    def _is_unchanged(self, slot: Slot) -> int:
        before, declared = self._before[slot], slot_type(self._inquiry.model, slot)
        return TRUE if before is None else is_value(self._circuit, self._variables[slot], declared, before)

    def _distance(self) -> Number:
        """The changes added up, each in proportion to the value that it starts from.

        To have none in place of a value counts like doubling it.
        """
        circuit, parts = self._circuit, []
        for slot, node in self._variables.items():
            declared, before = slot_type(self._inquiry.model, slot), self._before[slot]
            if before is not None and declared.kind in NUMERIC and not stands_for_none(declared, before):
                up, down = (
                    circuit.subtract(circuit.value(node), before),
                    circuit.subtract(before, circuit.value(node)),
                )
                size = _A_YEAR.get(declared.kind) or max(before, -before) or 1
                present = has_value(circuit, circuit.value(node), declared)
                parts.append((size, circuit.maximum([(present, up), (present, down), (-present, size)])))
            elif isinstance(slot.part, str):
                parts.append(
                    (
                        len(self._inquiry.model.inputs[slot.name].type.members),
                        circuit.indicator(-self._is_unchanged(slot)),
                    )
                )
        whole = 1000 * max((size for size, _ in parts), default=1)
        return circuit.weighted((whole // size, part) for size, part in parts)

    def suggestions(self) -> Iterator[Suggestion]:
        """The best first. None changes all that an earlier one does."""
        circuit, model = self._circuit, self._inquiry.model
        if self._is_valid({}):
            yield Suggestion((), write_facts(model, self._facts))
            return
        costs = [
            circuit.weighted((1, circuit.indicator(changed)) for changed in self._changed.values()),
            self._distance(),
        ]
        rounds = 0
        while True:
            if (best := self._least_change(costs)) is None:
                return
            point = {
                n: best.values[n] for n in self._variables.values() if best.holds(self._supplied.get(n, TRUE))
            }
            if self._is_valid(point):
                names = [name for name, changed in self._changed.items() if best.holds(changed)]
                yield self._suggestion(self._with(self._rounded(point)), names)
                self._demands.append(-circuit.all(self._changed[name] for name in names))
            elif (rounds := rounds + 1) > _MOST_ROUNDS:
                others = tuple(slot for slot in self._rest.variables if slot not in self._variables)
                raise Undecidable("leaves too much to the other unknowns", others)
            else:
                self._demands.append(self._lesson(point))

    def _least_change(self, costs: list[Number], also: Sequence[int] = ()) -> Answer | None:
        circuit, best = self._circuit, None
        roots = [*self._rest.risky, *self._variables.values(), *self._changed.values()]
        solver = Solver(circuit, self._inquiry.budget, roots, required=[*self._demands, *also])
        try:
            for answer in improving(solver, costs):
                best = answer
        except NotAttained:  # no fraction is the nearest beyond a line, so one with few places is taken
            assert best is not None
            plain = [circuit.at_most(costs[0], best.number(costs[0])), *map(self._is_plain, self._variables)]
            return best if also else self._least_change(costs, plain) or best
        return best

    def _is_plain(self, slot: Slot) -> int:
        circuit, node = self._circuit, self._variables[slot]
        if node not in circuit.real:
            return TRUE
        grains = circuit.call("#ratio", circuit.value(node), slot_type(self._inquiry.model, slot).grain)
        return circuit.any([circuit.wholeness(grains), -self._changed[fact_name(self._inquiry.model, slot)]])

    def _rounded(self, point: Point) -> Point:
        """Moves each changed instant on to a whole second, if the claim stays valid."""
        for slot, node in self._variables.items():
            before, declared = self._before[slot], slot_type(self._inquiry.model, slot)
            if declared.kind != "datetime" or point.get(node, before) == before:
                continue
            if point[node] % SECOND and not stands_for_none(declared, point[node]):
                way = 1 if before is not None and point[node] < before else -1
                whole = point | {node: way * point[node] // SECOND * SECOND * way}
                if declared.low <= whole[node] <= declared.high and self._is_valid(whole):
                    point = whole
        return point

    def _with(self, point: Point) -> Facts:
        model, strings = self._inquiry.model, self._rest.strings
        cells = {
            s: cell_for(slot_type(model, s), point[n], strings)
            for s, n in self._variables.items()
            if n in point
        }
        return with_values(self._facts, cells)

    def _is_valid(self, point: Point) -> bool:
        """Asks just as `check` would, of the changed facts."""
        trial = self._inquiry.about(self._with(point))
        return (verdict_of(trial) if trial.view.over_approximates else judge(trial.view)) == Verdict.VALID

    def _lesson(self, point: Point) -> int:
        """A condition that every valid change meets, and this one does not."""
        rest, circuit, budget = self._rest, self._circuit, self._inquiry.budget
        if self._inquiry.view.over_approximates:
            raise beyond_omitted_tables(self._inquiry)
        pins = [circuit.is_set_to(node, value) for node, value in point.items()]
        spoilt = circuit.any([rest.fails, rest.breaks])
        answer = Solver(circuit, budget, rest.risky).find([spoilt, *pins])
        if answer is None:
            return self._survival(point)
        fixed = self._constants(self._at_its_worst(rest.point(answer), spoilt))
        replay = Replay(circuit, [spoilt, *rest.risky], answer, fixed)
        replay.blocks(rest.risky)
        return -circuit.all([replay.literal(spoilt), *replay.stable])

    def _survival(self, point: Point) -> int:
        """The point has a dead end: for those values of the other unknowns, there must be an answer set."""
        rest, circuit = self._rest, self._circuit
        view = View(rest, point, rest.strings, self._inquiry.budget)
        answer = view.solver.find([view.rest.breaks])
        worst = view.unsatisfiable_completion if answer is None else view.rest.point(answer)
        assert worst is not None
        values = (
            rest.resting()
            | point
            | {rest.variables[slot]: worst[node] for slot, node in view.rest.variables.items()}
        )
        if rest.risky:  # a copy of such a block would rule out too much
            supplied = [flag if node in point else -flag for node, flag in self._supplied.items()]
            return -circuit.all([*supplied, *(circuit.is_set_to(*item) for item in point.items())])
        copier = copier_within(circuit, [rest.admissible, rest.answered], self._constants(values))
        return circuit.any([-copier.literal(rest.admissible), copier.literal(rest.answered)])

    def _constants(self, values: Point) -> dict[int, Number]:
        """The unknowns at these values. One that may be supplied has its value only where it is not."""
        circuit, varied = self._circuit, set(self._variables.values())
        constants: dict[int, Number] = {}
        for node, value in values.items():
            supplied = self._supplied.get(node, TRUE if node in varied else FALSE)
            if supplied != TRUE and circuit.is_boolean(node):
                constants[node] = circuit.any([circuit.all([supplied, node]), -supplied if value else FALSE])
            elif supplied != TRUE:
                parts = circuit.when(supplied, circuit.value(node)), circuit.when(-supplied, value)
                constants[node] = circuit.weighted((1, part) for part in parts)
        return constants

    def _at_its_worst(self, values: Point, spoilt: int) -> Point:
        """Pushes the other unknown numbers to the ends of their ranges, where a case teaches most."""
        example = Estimate(self._circuit, values, self._inquiry.budget)
        for node in () if self._rest.branching else sorted(values.keys() - set(self._variables.values())):
            for value in [*probes(self._rest, node, values[node])[::-1][:2], values[node]]:
                example.change({node: value})
                if example.certain(spoilt):
                    break
        return example.values

    def _suggestion(self, facts: Facts, names: list[str]) -> Suggestion:
        model = self._inquiry.model
        changes = [_change(model, name, self._groups[name][0], self._facts, facts) for name in names]
        return Suggestion(tuple(changes), write_facts(model, facts))


def _change(model: Model, name: str, slot: Slot, before: Facts, after: Facts) -> Change:
    if isinstance(slot.part, str):
        declared = model.inputs[name].type
        was, now = (write_value(declared, facts.get(name)) for facts in (before, after))
        return Change(name, was, now, f"make {name} [{', '.join(now)}]")
    declared = slot_type(model, slot)
    old, new = slot_value(before, slot), slot_value(after, slot)
    start = "" if old is None else f" from {show_value(declared, old)}"
    text = f"{_verb(declared, old, new)} {name}{start} to {show_value(declared, new)}"
    return Change(name, write_value(declared, old), write_value(declared, new), text)


def _verb(declared: Type, old: Value | None, new: Value | None) -> str:
    if declared.kind in AMOUNTS and isinstance(old, int | Fraction) and isinstance(new, int | Fraction):
        return "lower" if new < old else "raise"
    if NONE in (old, new):
        return "set" if old is None else "change"
    return "set" if old is None else "move" if declared.kind in _A_YEAR else "change"
