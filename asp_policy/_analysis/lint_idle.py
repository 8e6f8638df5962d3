"""Statements that never apply (`dead-rule`) or add nothing (`redundant-rule`), and `unused-input`.

Whether something matters is a comparison of the policy with a copy that lacks it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from asp_policy._analysis.comparison import Comparison
from asp_policy._analysis.effort import Unproved, search
from asp_policy._analysis.lint_state import Check, Linter
from asp_policy._analysis.rewriting import applying, derived, predicates_in, renamed, with_costs, with_probes
from asp_policy._analysis.sides import Side
from asp_policy._backends.solver import Solver
from asp_policy._base.graphs import reachable
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine, Inquiry, Question
from asp_policy._model.model import Model, Rule
from asp_policy._model.program import unstratified
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Constant,
    Cost,
    Element,
    Literal,
    Statement,
    Variable,
    descend,
    parts,
)

_Input = tuple[str, str | None]  # a name, and a column or None for the whole


def checks(linter: Linter) -> Iterator[Check]:
    statements, inputs = _Statements(linter), _Inputs(linter)
    for index, rule in enumerate(linter.model.rules):
        question = f"{_subject(linter.model, rule)} can apply"
        yield Check(question, partial(statements.dead, index), rule.span, rule.name)
    for item in inputs.candidates:
        span = linter.model.inputs[item[0]].span
        yield Check(f"`{_spelt(item)}` matters", partial(inputs.unused, item), span, _spelt(item))
    for index, rule in enumerate(linter.model.rules):
        question = f"{_subject(linter.model, rule)} is needed"
        yield Check(question, partial(statements.redundant, index), rule.span, rule.name)


def _subject(model: Model, rule: Rule) -> str:
    if model.srg is None:
        return f"this statement of rule `{rule.name}`"
    return f"the {'define' if rule.name in model.srg.defines else 'path'} `{rule.name}`"


def _of_domain(linter: Linter) -> set[tuple[str, int]]:
    """The predicates that decide which cases can occur."""
    model = linter.model
    limits = [s for s in model.statements if s.rule is not None and model.rules[s.rule].kind == "domain"]
    return reachable(linter.engine.program.reads, (p for item in limits for p in predicates_in(item)))


class _Statements:
    def __init__(self, linter: Linter) -> None:
        self._linter = linter
        self._model = model = linter.model
        self._units: dict[int, list[Statement]] = defaultdict(list)
        for statement in model.statements:
            if statement.rule is not None:
                self._units[statement.rule].append(statement)
        markers = [
            replace(statement, head=Atom(_marker(index)), body=body)
            for index, unit in self._units.items()
            for statement in unit
            for body in _ways_to_apply(statement)
        ]
        self._marked = Engine(
            with_probes(model, markers, {_marker(i): 0 for i in self._units}), linter.budget
        )
        self._of_domain = _of_domain(linter)
        self._loops = unstratified(linter.engine.program)
        self._dead: set[int] = set()

    def dead(self, index: int, budget: Budget) -> None:
        """Constraints are left out of this. A rule that applies only where one forbids it is doing work."""
        heads = {predicate for statement in self._units[index] for predicate in derived(statement)}
        # So is one that applies in no answer set because it defeats itself.
        if heads.isdisjoint(self._loops) and not self._applies(index, budget, in_answer_set=False):
            self._report_dead(index)

    def redundant(self, index: int, budget: Budget) -> None:
        model, rule = self._model, self._model.rules[index]
        if index in self._dead:
            return
        without = replace(model, statements=tuple(item for item in model.statements if item.rule != index))
        if Comparison(self._linter.priced, with_costs(without), budget).in_anything(budget, scope_too=True):
            return
        with suppress(Unproved):
            if self._units[index][0].head and not self._applies(index, budget, in_answer_set=True):
                self._report_dead(index, " that the constraints allow")
                return
        message = f"deleting {_subject(model, rule)} would change no result, if the others stay"
        if model.srg and rule.name in model.srg.defines:  # which cannot be deleted while it is used
            message = f"no result would change if the define `{rule.name}` never held"
        self._linter.report(rule.span, "redundant-rule", "info", message, rule.name)

    def _applies(self, index: int, budget: Budget, in_answer_set: bool) -> bool:
        heads = {predicate for statement in self._units[index] for predicate in derived(statement)}
        anywhere = self._model.rules[index].kind == "domain" or not heads.isdisjoint(self._of_domain)

        def probe(inquiry: Inquiry) -> bool | None:
            rest = inquiry.view.rest
            demands = [rest.circuit.any(row.literal for row in rest.rows[_marker(index)])]
            if anywhere:
                return Solver(rest.circuit, budget).exists(demands) or None
            demands += [rest.admissible, *[Side.of(inquiry).answered] * in_answer_set]
            return Solver(rest.circuit, budget, rest.risky * in_answer_set).exists(demands) or None

        question = Question(outputs=(_marker(index),))
        return bool(search(Inquiry(self._marked, question, {}, budget), probe, likely=True))

    def _report_dead(self, index: int, among: str = "") -> None:
        self._dead.add(index)
        rule, first = self._model.rules[index], self._units[index][0]
        if derived(first) or isinstance(first.head, Cost):
            message = f"{_subject(self._model, rule)} applies in no case{among}"
        else:
            message = f"this constraint of rule `{rule.name}` is violated in no case"
        self._linter.report(rule.span, "dead-rule", "warning", message, rule.name)


def _marker(index: int) -> str:
    return f"#applies{index}"


def _ways_to_apply(statement: Statement) -> Iterator[tuple[Literal, ...]]:
    head = statement.head
    if not isinstance(head, Aggregate):
        yield applying(statement)
        return
    offers = tuple(Element((Constant(0),), None, element.condition) for element in head.elements)
    yield *statement.body, Aggregate("count", offers, ((">", Constant(0)),))
    if head.guards:
        yield *statement.body, replace(head, negations=1)


class _Inputs:
    """An input is unused if the others settle every result without it and those found unused before it.

    So of two that a `domain` constraint ties together, one at most is reported.
    """

    def __init__(self, linter: Linter) -> None:
        self._linter = linter
        self._model = model = linter.priced
        self._unused: list[_Input] = []
        self._of_domain = _of_domain(linter)
        program = linter.engine.program
        roots = [p for output in model.outputs.values() for p in output.predicates]
        roots += [
            p for s in model.statements if not derived(s) and not self._is_limit(s) for p in predicates_in(s)
        ]
        read = reachable(program.reads, roots)
        names = sorted(model.inputs, key=lambda name: model.inputs[name].predicates[0] in read)
        self.candidates: list[_Input] = [
            (name, column) for name in names for column in (None, *dict(model.inputs[name].type.columns))
        ]

    def _is_limit(self, statement: Statement) -> bool:
        return statement.rule is not None and self._model.rules[statement.rule].kind == "domain"

    def unused(self, item: _Input, budget: Budget) -> None:
        name, column = item
        if column and (name, None) in self._unused:
            return
        if column and not self._is_read(name, column):
            limiting = False
        elif Comparison(self._model, self._apart([*self._unused, item]), budget).in_anything(budget):
            return
        else:
            limiting = self._model.inputs[name].predicates[0] in self._of_domain
            self._unused.append(item)
        message = f"the {'column' if column else 'input'} `{_spelt(item)}` can change no result"
        message += " by itself, in the cases that the `domain` constraints allow" if limiting else ""
        span = self._model.inputs[name].span
        # A column that no rule reads is often a label for people.
        self._linter.report(
            span, "unused-input", "info" if limiting or column else "warning", message, _spelt(item)
        )

    def _is_read(self, table: str, column: str) -> bool:
        """Whether some statement does more with a cell than to pass over it."""
        position = 1 + list(dict(self._model.inputs[table].type.columns)).index(column)
        for statement in self._model.statements:
            nodes = list(descend(parts(statement.head, statement.body)))
            uses = Counter(node.name for node in nodes if isinstance(node, Variable))
            # Between plain braces, the atom itself is what is counted.
            counted = [node.literal for node in nodes if isinstance(node, Element) and node.terms is None]
            for atom in (node for node in nodes if isinstance(node, Atom) and node.name == table):
                cell = atom.args[position]
                if not isinstance(cell, Variable) or (
                    cell.name != "_" and (uses[cell.name] > 1 or atom in counted)
                ):
                    return True
        return False

    def _apart(self, items: list[_Input]) -> Model:
        """A copy of the model that takes these from inputs of its own."""
        model = self._model
        names = {name: f"{name}#other" for name, column in items if column is None}
        inputs = {}
        for name, declared in model.inputs.items():
            columns = tuple(
                (f"{c}#other" if (name, c) in items else c, kind) for c, kind in declared.type.columns
            )
            own = names.get(name, name)
            predicates = ((own, declared.predicates[0][1]),)
            inputs[own] = replace(
                declared, name=own, type=replace(declared.type, columns=columns), predicates=predicates
            )
        moved = {model.inputs[name].predicates[0]: own for name, own in names.items()}
        statements = tuple(renamed(item, lambda p: moved.get(p, p[0])) for item in model.statements)
        return replace(model, inputs=inputs, statements=statements)


def _spelt(item: _Input) -> str:
    return ".".join(filter(None, item))
