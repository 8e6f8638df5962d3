"""`lint`: what is wrong with a policy on some case, or idle on all.

Whether something matters is a comparison of the policy with a copy that lacks it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from asp_policy._analysis.decision_tables import DecisionTables, as_samples, with_fixed_places
from asp_policy._analysis.findings import UNCHECKED, Finding, LintCheck, Linter, LintResult, Severity
from asp_policy._analysis.keyless import keyless_checks
from asp_policy._analysis.progress import Progress, silent
from asp_policy._analysis.stored_cases import stored_facts
from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._base.graphs import reachable
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine, Inquiry, Question, Unproved, Worlds, run_all, search
from asp_policy._english.text import shown_value
from asp_policy._model.model import Declaration, Facts, Model, Rule, identity
from asp_policy._model.program import unstratified
from asp_policy._model.rewriting import (
    TOTAL_COST,
    applying,
    derived,
    predicates_in,
    renamed,
    with_costs,
    with_costs_as_rules,
    with_probes,
)
from asp_policy._queries.activity import Activity, Input
from asp_policy._queries.comparison import PolicyComparison
from asp_policy._queries.defects import Breakage, Breakages, case_with_two_values, case_without_value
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

_SEVERITIES = ("error", "warning", "info")
_SAMPLING_SHARE = 0.5  # of the time, at most


def lint(engine: Engine, budget: Budget, progress: Progress = silent) -> LintResult:
    model = engine.model
    findings = [
        Finding.at(model, item.span, item.code, "warning", _advised(item.message, item.advice))
        for item in model.warnings
    ]
    for name, table in model.data.items():
        if name not in model.filled:
            message = f"whatever depends on `{name}` is not checked: a data table was never filled"
            findings.append(Finding.at(model, table.span, UNCHECKED, "info", message, name))
    try:
        linter = Linter(with_fixed_places(model), findings, budget)
        progress("trying samples")
        tables = DecisionTables(linter)
        checks = [*tables.checks(), *_break_checks(linter, tables), *_output_checks(linter, tables)]
        checks += [*keyless_checks(linter), *tables.idle_checks()]
        checks += _idle_checks(linter, tables, as_samples(stored_facts(engine, budget), model, linter.model))
    except LimitError as limit:
        findings.append(unchecked(limit.diagnostics[0].message))
    else:

        def starting(check: LintCheck, finished: int) -> None:
            progress(f"{finished} of {len(checks)} checks are done; asking whether {check.question}")

        runs = {check: partial(_as_far_as_filled, check) for check in checks}
        for check, reason in run_all(runs, budget, starting).items():
            message = f"it is not settled whether {check.question}: {reason}"
            findings.append(Finding.at(model, check.span, UNCHECKED, "info", message, check.name))
    findings.sort(
        key=lambda f: (_SEVERITIES.index(f.severity), f.code == UNCHECKED, f.file or "", f.line, f.code)
    )
    return LintResult(identity(model), tuple(findings))


def _as_far_as_filled(check: LintCheck, budget: Budget) -> None:
    with _unless_unfilled():
        check.run(budget)


@contextmanager
def _unless_unfilled() -> Iterator[None]:
    """Each table that was never filled has a finding of its own, which covers whatever reads it."""
    try:
        yield
    except PolicyError as problem:
        if problem.diagnostics[0].code != "no-data":
            raise


def unchecked(reason: str) -> Finding:
    return Finding(UNCHECKED, "info", f"nothing was checked: {reason}", 1)


def _advised(message: str, advice: str | None) -> str:
    return f"{message} ({advice})" if advice else message


def _break_checks(linter: Linter, tables: DecisionTables) -> Iterator[LintCheck]:
    breakages = Breakages()
    yield LintCheck("the `domain` constraints allow any case", partial(_no_case, linter))
    yield LintCheck(
        "some case makes the rules contradict each other", partial(_conflicts, linter, tables, breakages)
    )
    yield LintCheck("some case puts a rule at fault", partial(_faults, linter, breakages))


def _no_case(linter: Linter, budget: Budget) -> None:
    def probe(inquiry: Inquiry) -> bool | None:
        worlds = Worlds(inquiry)
        return worlds.exists_locally(worlds.admitted) or None

    limits = [rule for rule in linter.model.rules if rule.kind == "domain"]
    if limits and not search(linter.inquiry((), budget), probe):
        message = "the `domain` constraints rule out every case"
        linter.report(limits[0].span, "conflict", "error", message, limits[0].name)


def _conflicts(linter: Linter, tables: DecisionTables, breakages: Breakages, budget: Budget) -> None:
    for found in breakages.conflicts(linter.inquiry((), budget)):
        if not (found.rules and tables.guards.issuperset(found.rules)):
            _report_breakage(linter, "conflict", "in some cases the rules contradict each other", found)


def _faults(linter: Linter, breakages: Breakages, budget: Budget) -> None:
    inquiry = linter.inquiry((), budget)
    if (strict := with_costs_as_rules(inquiry.model)) is not inquiry.model:
        inquiry = replace(inquiry, engine=Engine(strict, budget))
    for found in breakages.faults(inquiry):
        _report_breakage(linter, "fault", "in some cases there is no sound result", found)


def _report_breakage(linter: Linter, code: str, lead: str, found: Breakage) -> None:
    first = linter.model.rules[found.rules[0]] if found.rules else None
    span, name = (first.span, first.name) if first else (None, None)
    linter.report(span, code, "error", f"{lead}: {found.reason}", name, found.facts)


def _output_checks(linter: Linter, tables: DecisionTables) -> Iterator[LintCheck]:
    """Outputs that complete facts do not settle (`many-worlds`), or leave without a value (`no-value`)."""
    program = linter.engine.program
    parting, loops = program.choice_points, unstratified(program)
    written = {atom.signature for c in program.clauses() if c.choice or c.options for atom in c.heads}
    for name, output in linter.model.outputs.items():
        below = reachable(program.reads, output.predicates)
        if below & parting:
            # A choice that the author wrote as one is no surprise, as a loop through `not` may be.
            meant = TOTAL_COST in linter.priced.outputs or below & written or not below & loops
            run = partial(_many_worlds, linter, output, "info" if meant else "warning")
            yield LintCheck(f"complete facts always settle `{name}`", run, output.span, name)
        if output.type.kind not in ("bool", "set", "table", "atoms"):
            yield LintCheck(
                f"`{name}` always has a value", partial(_no_value, linter, tables, output), output.span, name
            )


def _many_worlds(linter: Linter, output: Declaration, severity: Severity, budget: Budget) -> None:
    if found := case_with_two_values(linter.inquiry([output.name], budget), output.name):
        values = " or ".join(sorted(map(shown_value, found[1])))
        message = f"complete facts do not always settle `{output.name}`: it can be {values}"
        linter.report(output.span, "many-worlds", severity, message, output.name, found[0])


def _no_value(linter: Linter, tables: DecisionTables, output: Declaration, budget: Budget) -> None:
    if output.name in tables.with_gaps:
        return
    if (facts := case_without_value(linter.inquiry([output.name], budget), output.name)) is not None:
        message = f"in some cases `{output.name}` has no value"
        linter.report(output.span, "no-value", "info", message, output.name, facts)


def _idle_checks(linter: Linter, tables: DecisionTables, cases: list[Facts]) -> Iterator[LintCheck]:
    """Statements that never apply (`dead-rule`) or add nothing (`redundant-rule`), and `unused-input`.

    One example clears a statement or an input, so only those that no sample clears get a check.
    """
    statements, inputs, shown = _Statements(linter, tables.covered), _Inputs(linter), Activity()
    rules = [(index, rule) for index, rule in enumerate(linter.model.rules) if index not in tables.covered]
    program = linter.engine.program
    outputs = (predicate for output in linter.model.outputs.values() for predicate in output.predicates)
    if program.choice_points.isdisjoint(reachable(program.reads, outputs)):  # or no sample has one result
        seconds = linter.budget.remaining() * _SAMPLING_SHARE
        with Budget(seconds, linter.budget.memory_mb) as share, suppress(LimitError), _unless_unfilled():
            shown.observe(statements.marked.model, statements.markers, cases, share)
    for index, rule in rules:
        if index not in shown.applying:
            question = f"{_subject(linter.model, rule)} can apply"
            yield LintCheck(question, partial(statements.dead, index), rule.span, rule.name)
    for item in inputs.candidates:
        if item not in shown.mattering:
            span = linter.model.inputs[item[0]].span
            yield LintCheck(f"`{_spelt(item)}` matters", partial(inputs.unused, item), span, _spelt(item))
    for index, rule in rules:
        if index not in shown.needed:
            question = f"{_subject(linter.model, rule)} is needed"
            yield LintCheck(question, partial(statements.redundant, index), rule.span, rule.name)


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
    def __init__(self, linter: Linter, skipped: set[int | None]) -> None:
        self._linter = linter
        self._model = model = linter.model
        self._statements: dict[int, list[Statement]] = defaultdict(list)
        for statement in model.statements:
            if statement.rule is not None and statement.rule not in skipped:
                self._statements[statement.rule].append(statement)
        markers = [
            replace(statement, head=Atom(_marker(index)), body=body)
            for index, own in self._statements.items()
            for statement in own
            for body in _ways_to_apply(statement)
        ]
        self.markers = {index: _marker(index) for index in self._statements}
        self.marked = Engine(
            with_probes(model, markers, dict.fromkeys(self.markers.values(), 0)), linter.budget
        )
        self._of_domain = _of_domain(linter)
        self._loops = unstratified(linter.engine.program)
        self._dead: set[int] = set()

    def dead(self, index: int, budget: Budget) -> None:
        """Constraints are left out of this. A rule that applies only where one forbids it is doing work."""
        heads = {predicate for statement in self._statements[index] for predicate in derived(statement)}
        # So is one that applies in no answer set because it defeats itself.
        if heads.isdisjoint(self._loops) and not self._applies(index, budget, in_answer_set=False):
            self._report_dead(index)

    def redundant(self, index: int, budget: Budget) -> None:
        model, rule = self._model, self._model.rules[index]
        if index in self._dead:
            return
        without = replace(model, statements=tuple(item for item in model.statements if item.rule != index))
        if PolicyComparison(self._linter.priced, with_costs(without), budget).in_anything(
            budget, scope_too=True
        ):
            return
        with suppress(Unproved):
            if self._statements[index][0].head and not self._applies(index, budget, in_answer_set=True):
                self._report_dead(index, " that the constraints allow")
                return
        message = f"deleting {_subject(model, rule)} would change no result, if the others stay"
        if model.srg and rule.name in model.srg.defines:  # which cannot be deleted while it is used
            message = f"no result would change if the define `{rule.name}` never held"
        self._linter.report(rule.span, "redundant-rule", "info", message, rule.name)

    def _applies(self, index: int, budget: Budget, in_answer_set: bool) -> bool:
        heads = {predicate for statement in self._statements[index] for predicate in derived(statement)}
        anywhere = self._model.rules[index].kind == "domain" or not heads.isdisjoint(self._of_domain)

        def probe(inquiry: Inquiry) -> bool | None:
            worlds = Worlds(inquiry)
            applies = worlds.has_any(_marker(index))
            if anywhere:
                return worlds.exists_locally(applies) or None
            if in_answer_set:
                return worlds.exists(applies, worlds.admitted, ~worlds.violated) or None
            return worlds.exists_locally(applies, worlds.admitted) or None

        question = Question(outputs=(_marker(index),))
        return bool(search(Inquiry(self.marked, question, {}, budget), probe, likely=True))

    def _report_dead(self, index: int, among: str = "") -> None:
        self._dead.add(index)
        rule, first = self._model.rules[index], self._statements[index][0]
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
        self._unused: list[Input] = []
        self._used: set[str] = set()  # a table matters if one of its columns does
        self._of_domain = _of_domain(linter)
        program = linter.engine.program
        roots = [p for output in model.outputs.values() for p in output.predicates]
        roots += [
            p for s in model.statements if not derived(s) and not self._is_limit(s) for p in predicates_in(s)
        ]
        read = reachable(program.reads, roots)
        names = sorted(model.inputs, key=lambda name: model.inputs[name].predicates[0] in read)
        self.candidates: list[Input] = [
            (name, column) for name in names for column in (None, *dict(model.inputs[name].type.columns))
        ]

    def _is_limit(self, statement: Statement) -> bool:
        return statement.rule is not None and self._model.rules[statement.rule].kind == "domain"

    def unused(self, item: Input, budget: Budget) -> None:
        name, column = item
        if (name, None) in self._unused if column else name in self._used:
            return
        if column and not self._is_read(name, column):
            limiting = False
        elif PolicyComparison(self._model, self._apart([*self._unused, item]), budget).in_anything(budget):
            self._used.add(name)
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

    def _apart(self, items: list[Input]) -> Model:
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


def _spelt(item: Input) -> str:
    return ".".join(filter(None, item))
