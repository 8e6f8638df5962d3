"""Shows by samples that statements apply, that they are needed, and that inputs matter.

One circuit serves every question: it has a switch for each statement, and a marker for where that applies.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from asp_policy._base.limits import Budget
from asp_policy._circuit.circuit import Undecidable
from asp_policy._circuit.estimate import Estimate
from asp_policy._ground.terms import symbolic_nodes
from asp_policy._model.model import Declaration, Facts, Model, Type
from asp_policy._model.rewriting import shortened
from asp_policy._model.slots import Slot
from asp_policy._reason.engine import Engine
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.matching import Side
from asp_policy._reason.problem import Question
from asp_policy._reason.sampling import Walk, shapes
from asp_policy._reason.witnesses import ground_value
from asp_policy._syntax.tree import Atom

_SIZES = 2, 0, 5
_EXCLUDED = "excluded"

Input = tuple[str, str | None]  # a name, and a column or None for the whole


@dataclass
class Activity:
    """What some case has shown. Of anything else, nothing is known."""

    applying: set[int] = field(default_factory=set)  # rules
    needed: set[int] = field(default_factory=set)
    mattering: set[Input] = field(default_factory=set)

    def observe(self, marked: Model, markers: Mapping[int, str], cases: list[Facts], budget: Budget) -> None:
        """`markers` names, for each rule, the output that holds where it applies.

        What was shown stays if the budget runs out.
        """
        model = _with_switches(shortened(marked), markers)
        inquiry = Inquiry(Engine(model, budget), Question(outputs=tuple(model.outputs)), {}, budget)
        inputs = {(n, c) for n, d in marked.inputs.items() for c in (None, *dict(d.type.columns))}
        for sample, own in shapes(inquiry, cases, _SIZES):
            if self.needed >= markers.keys() and self.mattering >= inputs:
                return
            with suppress(Undecidable):
                _Trials(self, sample, markers, own).run()


def _switch(rule: int) -> str:
    return f"#without{rule}"


def _with_switches(model: Model, rules: Iterable[int]) -> Model:
    """Each of these rules gets an input that deletes it."""
    names = {rule: _switch(rule) for rule in rules}
    statements = tuple(
        replace(item, body=(*item.body, replace(Atom(names[item.rule]), negations=1)))
        if item.rule is not None and item.rule in names
        else item
        for item in model.statements
    )
    switches = {name: Declaration(name, Type("bool"), ((name, 0),)) for name in names.values()}
    return replace(model, inputs={**model.inputs, **switches}, statements=statements)


class _Trials:
    """The samples with tables of one shape."""

    def __init__(
        self, shown: Activity, inquiry: Inquiry, markers: Mapping[int, str], cases: list[Facts]
    ) -> None:
        self._shown = shown
        self._rest = rest = inquiry.view.rest
        circuit, side = rest.circuit, Side.of(inquiry)
        self._states = side.world, side.answered_with_fault
        self._rows = [rows for name, rows in side.rows.items() if name not in markers.values()]
        self._applies = {
            rule: circuit.any(row.literal for row in rest.rows[name]) for rule, name in markers.items()
        }
        self._switches = {rule: circuit.slots.get(Slot(_switch(rule))) for rule in markers}
        self._walk = Walk(inquiry, cases, still=map(_switch, markers))
        self._variables: dict[Input, list[int]] = defaultdict(list)
        for node in self._walk.types:
            name, part = circuit.slot_of(node)
            columns = inquiry.model.inputs[name].type.columns
            column = columns[part[1]][0] if columns and isinstance(part, tuple) else None
            self._variables[name, column].append(node)

    def run(self) -> None:
        shown, walk = self._shown, self._walk
        for at in walk.samples():
            rules = [rule for rule in self._applies if rule not in shown.needed]
            inputs = [item for item in self._variables if item not in shown.mattering]
            if not rules and not inputs:
                return
            before = len(shown.applying) + len(shown.needed) + len(shown.mattering)
            result = self._result(at)
            for rule in (rule for rule in rules if at.certain(self._applies[rule])):
                if at.certain(self._rest.admissible) and at.settles(self._rest.risky):
                    shown.applying.add(rule)
                switch = self._switches[rule]
                if result and switch and self._result_with(at, {switch: 1}) not in (None, result):
                    shown.needed.add(rule)
            for item in inputs if result not in (None, _EXCLUDED) else ():
                others = {node: walk.draw(node) for node in self._variables[item]}
                if self._result_with(at, others) not in (None, _EXCLUDED, result):
                    shown.mattering |= {item, (item[0], None)}
            if len(shown.applying) + len(shown.needed) + len(shown.mattering) > before:
                walk.keep()

    def _result_with(self, at: Estimate, values: Mapping[int, int]) -> object:
        before = {node: at.values[node] for node in values}
        at.change(values)
        result = self._result(at)
        at.change(before)
        return result

    def _result(self, at: Estimate) -> object:
        """What the policy makes of a case. None if that takes a solver."""
        rest, (world, at_fault) = self._rest, self._states
        if at.certain(-rest.admissible):
            return _EXCLUDED
        if not (at.certain(rest.admissible) and at.settles(rest.risky)):
            return None
        if not at.certain(world):
            is_conflict = at.certain(-world) and at.certain(-at_fault)
            return "fault" if at.certain(at_fault) else "conflict" if is_conflict else None
        outputs = []
        for rows in self._rows:
            held = [row for row in rows if not at.certain(-row.literal)]
            numbers = symbolic_nodes(arg for row in held for arg in row.args)
            if not all(at.certain(row.literal) and not row.many for row in held) or any(
                at.low[node] != at.high[node] for node in numbers
            ):
                return None
            outputs.append({ground_value(row.args, lambda n: at.bounds(n)[0], rest.strings) for row in held})
        return "world", outputs
