"""Turns what a comparison found into a case that each policy, asked alone, confirms and explains."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from asp_policy._analysis.comparison import Comparison, Found
from asp_policy._analysis.diff_results import Difference
from asp_policy._analysis.diff_sides import Trial
from asp_policy._analysis.effort import search
from asp_policy._analysis.interfaces import written
from asp_policy._analysis.pairing import NEW, OLD
from asp_policy._analysis.rewriting import COST, paid_at, wording
from asp_policy._analysis.sides import UNDEFINED, Side, is_undefined, totals
from asp_policy._backends.solver import least
from asp_policy._base.errors import LimitError, error
from asp_policy._base.limits import Budget
from asp_policy._circuit.nodes import TRUE
from asp_policy._engine import Engine, Inquiry, Question, Undecidable
from asp_policy._ground.relations import Row, is_symbolic
from asp_policy._model.formula import All, Formula, HasValue, Holds
from asp_policy._model.model import Facts, Model
from asp_policy._model.symbols import order_key
from asp_policy._model.values import write_facts
from asp_policy._queries.results import CitedRule
from asp_policy._reason.witnesses import Args, completed, point_where, write_output

_Atoms = dict[str, set[Args]]


class Examiner:
    """`priced` holds the models as they were compared, with their costs as an output."""

    def __init__(
        self, engines: dict[str, Engine], priced: dict[str, Model], comparison: Comparison, budget: Budget
    ) -> None:
        self.engines = engines
        self.comparison = comparison
        self._priced = {
            side: engine if priced[side] is engine.model else Engine(priced[side], budget)
            for side, engine in engines.items()
        }
        self._levels = {side: paid_at(model) for side, model in priced.items()}
        self._edited: dict[str, list[int]] = {}

    def trials(self, facts: Facts, budget: Budget) -> tuple[dict[str, Any], dict[str, Trial]]:
        """A case of the paired model as JSON, and each policy's view of it."""
        models = [engine.model for engine in self.engines.values()]
        case = {
            name: written(facts[name], d.type, [m.inputs[name].type for m in models if name in m.inputs])
            for name, d in self.comparison.engine.model.inputs.items()
        }
        return case, {side: Trial(engine, case, budget) for side, engine in self.engines.items()}

    def difference(self, kind: str, output: str | None, found: Found) -> Difference:
        inquiry, answer = found.inquiry, found.answer
        point = found.gap.tidied(inquiry, inquiry.view.rest.point(answer))
        case, trials = self.trials(completed(inquiry, point), inquiry.budget)
        if kind in ("scope", "breaking"):
            return _by_status(kind, case, trials, self.edited)
        answer = found.gap.find(point) or answer
        lone = found.side.atoms(answer)
        other = NEW if found.owner == OLD else OLD
        _confirm(self._can_match(found.owner, trials, lone) and not self._can_match(other, trials, lone))
        common = self.comparison.outputs
        values = {name: write_output(common[name], atoms) for name, atoms in lone.items() if name != COST}
        old: Any
        new: Any
        if kind == "cost":
            old, new = (self._least_cost(side, trials, lone) for side in (OLD, NEW))
            if old is None or new is None:  # an earlier check ran out of time, and this one did its work
                kind = "combination"
        if kind == "value":
            assert output is not None
            old, new = (trial.value(output) for trial in trials.values())
        elif kind == "combination":
            old, new = ("possible" if side == found.owner else "impossible" for side in (OLD, NEW))
        choice = output is None or not all(trial.settles(output) for trial in trials.values())
        old_rules, new_rules = (self._responsible(side, trials, lone, found.owner, kind) for side in trials)
        difference = Difference(kind, output, case, old, new, old_rules, new_rules)
        return replace(difference, only_in=found.owner, outputs=values) if choice else difference

    def _alone(self, side: str, trials: dict[str, Trial], names: Iterable[str]) -> tuple[Inquiry, Side]:
        """One policy on the case, with its outputs in the common types."""
        engine, trial = self._priced[side], trials[side]
        question = Question(outputs=tuple(name for name in names if name in engine.model.outputs))
        inquiry = Inquiry(engine, question, trial.facts or {}, trial.budget)
        seen = Side.of(inquiry)
        rows = {name: seen.rows.get(name, []) for name in names}
        for name in rows.keys() - {COST}:
            rows[name] = self.comparison.conversions[side][name].rows(seen.circuit, rows[name])
        return inquiry, replace(seen, rows=rows)

    def _can_match(self, side: str, trials: dict[str, Trial], atoms: _Atoms) -> bool:
        inquiry, seen = self._alone(side, trials, atoms)
        return inquiry.view.solver.exists(
            [inquiry.view.rest.admissible, seen.world, seen.matches(_rows(atoms))]
        )

    def _least_cost(self, side: str, trials: dict[str, Trial], atoms: _Atoms) -> list[int] | str | None:
        """Among the worlds that have these outputs, with the highest priority first."""
        inquiry, seen = self._alone(side, trials, atoms)
        solver, circuit = inquiry.view.solver, seen.circuit
        demands = [seen.world, seen.matches(_rows({n: some for n, some in atoms.items() if n != COST}))]
        if not solver.exists(demands):
            return None
        undefined = is_undefined(circuit, seen.rows[COST])
        if not solver.exists([*demands, -undefined]) or (
            UNDEFINED in atoms[COST] and solver.exists([*demands, undefined])
        ):
            return "undefined"
        demands.append(-undefined)
        costs = totals(circuit, seen.rows[COST])
        found = []
        for level in sorted({*costs, *(self._levels[side])}, reverse=True):
            found.append(least(solver, demands, costs.get(level, 0)) or 0)
            demands.append(circuit.at_most(costs.get(level, 0), found[-1]))
        return found

    def _responsible(
        self, side: str, trials: dict[str, Trial], lone: _Atoms, owner: str, kind: str
    ) -> tuple[CitedRule, ...]:
        """What `check` cites for the part of the result that differs; failing that, the edited rules."""
        cited: tuple[CitedRule, ...] = ()
        if kind != "cost":
            with suppress(LimitError, Undecidable):
                cited = trials[side].cited(self._claim(side, trials, lone, owner))
        edited = trials[side].rules(self.edited(side))
        return tuple(sorted(cited, key=lambda rule: rule not in edited)) or edited

    def _claim(self, side: str, trials: dict[str, Trial], lone: _Atoms, owner: str) -> Formula:
        inquiry, seen = self._alone(NEW if owner == OLD else OLD, trials, lone)
        inquiry.view.solver.load(seen.output_roots)
        answer = inquiry.view.solver.find([seen.world])
        assert answer is not None
        usual = seen.atoms(answer)
        parts: list[Formula] = []
        for name in (name for name in lone if name != COST):
            scalar = self.comparison.outputs[name].kind not in ("bool", "set", "table", "atoms")
            if side != owner and not trials[side].settles(name):  # why can it not be so?
                ours, theirs = lone[name], {r.args for r in seen.rows[name] if not is_symbolic(("", *r.args))}
                differing = ours | theirs
            else:
                ours = lone[name] if side == owner else usual[name]
                differing = lone[name] ^ usual[name]
            for args in sorted(ours if scalar else differing, key=lambda args: order_key(("", *args))):
                if (own := self.comparison.conversions[side][name].back(args)) is not None:
                    parts.append(Holds(name, own, args not in ours))
            if scalar and not ours:
                parts.append(HasValue(name, negated=True))
        return All(tuple(parts))

    def edited(self, side: str) -> list[int]:
        """The rules with a statement that the other policy lacks."""
        if side not in self._edited:
            theirs = {wording(item) for item in self.engines[NEW if side == OLD else OLD].model.statements}
            rules = (item.rule for item in self.engines[side].model.statements if wording(item) not in theirs)
            self._edited[side] = [rule for rule in dict.fromkeys(rules) if rule is not None]
        return self._edited[side]


def _rows(atoms: _Atoms) -> dict[str, list[Row]]:
    return {name: [Row(args, TRUE) for args in sorted(some, key=repr)] for name, some in atoms.items()}


def _confirm(holds: bool) -> None:
    if not holds:
        raise error("internal", "internal failure: the policies do not differ on the case that was found")


def _by_status(
    kind: str, case: dict[str, Any], trials: dict[str, Trial], edited: Callable[[str], list[int]]
) -> Difference:
    (old, old_rules), (new, new_rules) = (trial.status for trial in trials.values())
    _confirm(old != new)
    if kind == "breaking":  # the side that does not break has no rule to blame, but it may have been edited
        old_rules, new_rules = old_rules or edited(OLD), new_rules or edited(NEW)
    return Difference(kind, None, case, old, new, trials[OLD].rules(old_rules), trials[NEW].rules(new_rules))


def _some_case(engine: Engine, budget: Budget) -> dict[str, Any] | None:
    """A case with a world and, if that can be, a row in each table."""

    def probe(inquiry: Inquiry) -> dict[str, Any] | None:
        point = point_where(inquiry.view, inquiry.view.rest.world)
        return None if point is None else write_facts(engine.model, completed(inquiry, point))

    inputs = engine.model.inputs
    rows: Facts = {name: ((None,) * len(inputs[name].type.columns),) for name in engine.program.tables}
    inquiry = Inquiry(engine, Question(), {}, budget)
    return search(inquiry.about(rows), probe) or search(inquiry, probe)


def lone_output(examiner: Examiner, name: str, budget: Budget) -> Difference | None:
    """An output that one side lacks, or has as another kind of value, differs wherever there is a world."""
    having = [side for side, engine in examiner.engines.items() if name in engine.model.outputs]
    found = examiner.comparison.with_worlds(name, budget)
    if found is None:
        return None
    point = found.inquiry.view.rest.point(found.answer)
    case, trials = examiner.trials(completed(found.inquiry, point), budget)
    old, new = (trials[side].value(name) if side in having else None for side in (OLD, NEW))
    kind = "retyped" if len(having) == 2 else "removed" if having == [OLD] else "added"
    return Difference(kind, name, case, old, new)


def unreadable_case(old: Engine, new: Engine, budget: Budget) -> Difference | None:
    """A case of one policy that the other cannot read, as an input is another kind of value there."""
    cases = [_some_case(engine, budget) or {} for engine in (old, new)]
    for case in cases[1] | cases[0], cases[0] | cases[1]:
        trials = {OLD: Trial(old, case, budget), NEW: Trial(new, case, budget)}
        if {trial.status[0] for trial in trials.values()} in (
            {"ok", "rejected"},
            {"partly faulty", "rejected"},
        ):
            return _by_status("scope", case, trials, lambda side: [])
    return None
