"""What a change of policy does to real cases: how many change, by how much, and through which rule."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

from asp_policy._analysis.diff_results import CaseImpact, OutputImpact, RuleImpact
from asp_policy._analysis.progress import Progress
from asp_policy._analysis.stored_cases import NamedCase
from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine, Inquiry
from asp_policy._model.model import AMOUNTS, Facts, Model, Type
from asp_policy._model.pairing import common_output
from asp_policy._model.rewriting import derived, normal_form
from asp_policy._model.values import write_facts, write_value
from asp_policy._queries.decide import decide
from asp_policy._queries.results import DecideResult
from asp_policy._syntax.tree import Statement

_MOST_NAMED = 10  # changed cases
_UNSETTLED = object()


class _Outcome(NamedTuple):
    status: str  # that of `decide`, or `rejected` or `fault`
    values: dict[str, object]  # of the outputs, in a form that does not depend on their types


@dataclass
class _Edit:
    """The statements of a rule, or of a predicate that no named rule derives, that only one side has."""

    statements: tuple[list[Statement], list[Statement]]
    engines: dict[int, Engine]  # each side with the other's statements, once it is needed


class Tally:
    """`examples` has, for each output that changes, the first case in which it does."""

    def __init__(self, old: Engine, new: Engine, budget: Budget) -> None:
        self._engines, self._budget = (old, new), budget
        self._types = {
            name: common
            for name, declared in new.model.outputs.items()
            if name in old.model.outputs
            and (common := common_output(old.model.outputs[name].type, declared.type))
        }
        self._edits = _edits(old.model, new.model)
        self._counts: Counter[str] = Counter()
        self._outputs: Counter[str] = Counter()
        self._rules: Counter[str] = Counter()
        self._statuses: Counter[tuple[str, str]] = Counter()
        self._amounts: dict[str, list[Fraction]] = defaultdict(list)
        self._first: list[str] = []
        self._refusal: PolicyError | None = None
        self.examples: dict[str, dict[str, Any]] = {}

    def of(self, cases: Iterable[NamedCase], progress: Progress) -> CaseImpact:
        """If the budget runs out, it reports on the cases so far."""
        reason = None
        try:
            for name, case in cases:
                self._counts[self._add(name, case)] += 1
                progress(f"{self._counts['changed']:,} of {self._counts.total():,} cases change so far")
        except LimitError:
            reason = "a limit was reached, so the later cases were not read"
        counts = self._counts
        if self._refusal and counts["refused"] == counts.total():
            raise self._refusal
        return CaseImpact(
            counts.total(),
            counts["changed"],
            counts["unsettled"],
            counts["refused"],
            tuple(self._output(name) for name in self._types if self._outputs[name]),
            tuple((*pair, count) for pair, count in sorted(self._statuses.items())),
            tuple(self._rule(name, count) for name, count in self._rules.most_common()),
            tuple(self._first),
            reason,
        )

    def _add(self, label: str, case: object) -> str:
        """Says what became of the case. Nothing is counted until all its queries are over."""
        self._budget.check()
        facts = self._read(0, case), self._read(1, case)
        if facts == (None, None):
            return "refused"
        old, new = (self._outcome(engine, own) for engine, own in zip(self._engines, facts, strict=True))
        names = _changed(old, new)
        if not names and not _breaks_otherwise(old, new):
            is_sure = old.status == new.status != "undecided" and old.status != "conditional"
            return (
                "same"
                if is_sure and _UNSETTLED not in (*old.values.values(), *new.values.values())
                else "unsettled"
            )
        if facts[0] is not None and facts[1] is not None:
            self._rules.update(self._responsible(1, facts[1], new) or self._responsible(0, facts[0], old))
            written = write_facts(self._engines[0].model, facts[0]) | write_facts(
                self._engines[1].model, facts[1]
            )
            self.examples |= {name: written for name in names if name not in self.examples}
        if _breaks_otherwise(old, new):
            self._statuses[old.status, new.status] += 1
        self._outputs.update(names)
        for name in names:
            if isinstance(before := old.values[name], Fraction) and isinstance(
                after := new.values[name], Fraction
            ):
                self._amounts[name].append(after - before)
        self._first += [label] * (len(self._first) < _MOST_NAMED)
        return "changed"

    def _read(self, side: int, case: object) -> Facts | None:
        engine = self._engines[side]
        try:
            if isinstance(case, PolicyError):
                raise case
            return engine.reader.read(_own(case, engine.model, self._engines[1 - side].model), self._budget)
        except LimitError:
            raise
        except PolicyError as refusal:
            self._refusal = self._refusal or refusal
            return None

    def _outcome(self, engine: Engine, facts: Facts | None) -> _Outcome:
        if facts is None:
            return _Outcome("rejected", {})
        question = engine.question(None, None, tuple(self._types))
        try:
            result = decide(
                Inquiry(engine, question, facts, self._budget), DecideResult("undecided", None, {})
            )
        except PolicyError as problem:
            if problem.diagnostics[0].code != "fault":
                raise
            return _Outcome("fault", {})
        self._budget.check()
        values = {
            name: _comparable(engine.model.outputs[name].type, told["value"])
            if told["settled"]
            else _UNSETTLED
            for name, told in result.outputs.items()
        }
        return _Outcome(result.status, values if result.status == "ok" else {})

    def _responsible(self, side: int, facts: Facts, outcome: _Outcome) -> list[str]:
        """The edits which, if one side alone takes the other's version of them, change its result."""
        names = []
        for name, edit in self._edits.items():
            if side not in edit.engines:
                edit.engines[side] = _swapped(
                    self._engines[side], self._engines[1 - side].model, edit, side, self._budget
                )
            other = self._outcome(edit.engines[side], facts)
            if _changed(outcome, other) or _breaks_otherwise(outcome, other):
                names.append(name)
        return names

    def _output(self, name: str) -> OutputImpact:
        declared, amounts = self._types[name], self._amounts[name]
        figures = (sum(amounts), min(amounts), max(amounts)) if amounts else ()
        written = (write_value(declared, declared.as_cell(figure)) for figure in figures)
        return OutputImpact(name, self._outputs[name], *written)

    def _rule(self, name: str, count: int) -> RuleImpact:
        old, new = self._edits[name].statements
        return RuleImpact(name, count, *(some[0].span.line if some else None for some in (old, new)))


def _changed(old: _Outcome, new: _Outcome) -> list[str]:
    """The outputs that both settle, and not alike."""
    pairs = ((name, value, new.values.get(name, _UNSETTLED)) for name, value in old.values.items())
    return [name for name, one, other in pairs if _UNSETTLED not in (one, other) and one != other]


def _breaks_otherwise(old: _Outcome, new: _Outcome) -> bool:
    return old.status != new.status and "undecided" not in (old.status, new.status)


def _comparable(declared: Type, value: Any) -> object:
    if value is None:
        return None
    if declared.kind == "table":
        return {
            frozenset((name, _comparable(kind, row[name])) for name, kind in declared.columns)
            for row in value
        }
    return Fraction(value) if declared.kind in AMOUNTS else set(value) if declared.kind == "set" else value


def _own(case: object, model: Model, other: Model) -> object:
    """A case without the inputs and the columns that only the other policy has."""
    if not isinstance(case, dict):
        return case
    own = {name: value for name, value in case.items() if name in model.inputs or name not in other.inputs}
    for name in own.keys() & other.inputs.keys():
        foreign = dict(other.inputs[name].type.columns).keys() - dict(model.inputs[name].type.columns).keys()
        if foreign and isinstance(own[name], list) and all(isinstance(row, dict) for row in own[name]):
            own[name] = [{key: cell for key, cell in row.items() if key not in foreign} for row in own[name]]
    return own


def _edits(old: Model, new: Model) -> dict[str, _Edit]:
    edits: dict[str, _Edit] = {}
    for side, (model, other) in enumerate([(old, new), (new, old)]):
        theirs = {normal_form(item) for item in other.statements}
        for item in model.written_statements:
            if normal_form(item) not in theirs:
                edits.setdefault(_edit_name(model, item), _Edit(([], []), {})).statements[side].append(item)
    return edits


def _edit_name(model: Model, item: Statement) -> str:
    """A name that an edit above the statement does not change, as it would `line_12`."""
    name = None if item.rule is None else model.rules[item.rule].name
    if name and not name.startswith("line_"):
        return name
    return ", ".join(sorted(f"{head}/{arity}" for head, arity in derived(item))) or "unnamed constraints"


def _swapped(engine: Engine, other: Model, edit: _Edit, side: int, budget: Budget) -> Engine:
    """One side, with the other's version of an edit."""
    model, dropped = engine.model, set(map(id, edit.statements[side]))
    kept = [item for item in model.statements if id(item) not in dropped]
    columns = [
        item
        for item in other.statements
        if not set(derived(item)).isdisjoint(other.columns.keys() - model.columns.keys())
    ]
    for item in *edit.statements[1 - side], *columns:
        kept.append(item if item.rule is None else replace(item, rule=len(model.rules) + item.rule))
    added = {name: item for name, item in other.data.items() if name not in model.supplied}
    rows = {name: table for name, table in other.filled.items() if name in added}
    model = replace(model, data={**model.data, **added}, filled={**model.filled, **rows})
    return Engine(
        replace(model, rules=model.rules + other.rules, statements=tuple(kept)), budget, engine.compiled
    )
