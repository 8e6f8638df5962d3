"""Puts derivations into the steps of a worksheet: each atom with its value, its words and its working."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from fractions import Fraction
from typing import Any

from asp_policy._base.errors import Span
from asp_policy._base.limits import Budget
from asp_policy._english.plain import Figure
from asp_policy._english.prose import is_words
from asp_policy._english.terse import Gap
from asp_policy._english.units import PLAIN, Unit, show_in, unit_of
from asp_policy._english.working import Working
from asp_policy._ground.tracing import Args, Branch, Finding, Pattern, fits, total_of, tuple_of
from asp_policy._model.clauses import WILDCARD, Clause, Forall, Test, Total, all_goals, own_terms, variables
from asp_policy._model.join_plans import JoinPlan, computed_variables
from asp_policy._model.model import NONE, Facts, Type
from asp_policy._model.normalisation import written_name
from asp_policy._model.program import Program
from asp_policy._model.slots import Slot, fact_name
from asp_policy._model.srg import written
from asp_policy._model.subjects import Subject
from asp_policy._model.symbols import order_key
from asp_policy._model.values import as_cell, show_value, write_value
from asp_policy._queries.why_result import LEFT_OUT, StepKind, WhyStep
from asp_policy._reason.derivations import Derivation, Way, head_of
from asp_policy._reason.example_world import ExampleWorld
from asp_policy._reason.witnesses import write_output
from asp_policy._syntax.spelling import show
from asp_policy._syntax.tree import Atom, Compound, Constant, Operation, Signature, Statement, Term, Variable

_NO_PLAN = JoinPlan((), frozenset())


def amounts_of(program: Program) -> set[Signature]:
    """The predicates of one argument that stand for a value, and not for the things that they hold of."""
    found = set(program.single_valued)
    for clause in program.clauses():
        goals = list(all_goals(clause.body))
        terms: list[Term] = [
            t for goal in goals if isinstance(goal, Test) for t in own_terms(goal) if type(t) is Operation
        ]
        totals = [goal for goal in goals if isinstance(goal, Total) and goal.function != "count"]
        terms += [first for total in totals for some, _ in total.elements for first in some[:1]]
        numbers = set(variables(terms)) | (computed_variables(program.plan(clause)) if goals else set())
        for atom in (*clause.heads, *(goal for goal in goals if isinstance(goal, Atom))):
            if len(atom.args) == 1 and numbers.intersection(variables(atom.args)):
                [held] = program.types.arguments(atom)
                is_row = held.copied and held.place is not None and held.place.column == ""
                found.update([atom.signature] if not (is_words(held) or is_row) else [])
    return found


class Worksheet:
    """`supplied` are the facts before the world's blanks were filled in."""

    def __init__(
        self, program: Program, amounts: set[Signature], world: ExampleWorld, supplied: Facts
    ) -> None:
        self._program, self._model = program, program.model
        self._amounts, self._world, self._supplied = amounts, world, supplied
        self._units: dict[Signature, list[Unit]] = {}
        self._plain = self._working(
            Clause(Statement(None, (), None, Span(self._model.file, 1)), ()), _NO_PLAN, {}
        )

    def steps(self, nodes: Sequence[Derivation], budget: Budget) -> tuple[WhyStep, ...]:
        place = {node: at for at, node in enumerate(nodes)}
        steps = []
        for node in nodes:
            budget.check()
            rule = None if node.rule is None else self._model.rules[node.rule]
            # The instances that come nearest to applying come first.
            branches = sorted(node.branches, key=lambda pair: -_progress(pair[1]))
            working = (self._outcome(node, way, branch, budget) for way, branch in branches)
            step = WhyStep(
                atom=self.spelt(node.atom),
                value=self._value(node.atom, node.holds),
                rule=rule.name if rule else None,
                uses=tuple(place[other] for other in node.uses),
                holds=node.holds,
                kind=self._kind(node),
                text=self.said(node.atom, node.holds),
                working=tuple(line for lines in dict.fromkeys(working) for line in lines),
                made_up=tuple(self._made_up(node.atom)),
                loops={self.spelt(other.atom): other.holds for other in node.loops},
            )
            steps.append(step)
        return tuple(steps)

    def _kind(self, node: Derivation) -> StepKind:
        if node.rule is not None:
            return "failed" if not node.holds else "chosen" if node.branches[0][0].is_free else "derived"
        if self._input_of(node.atom) is None:
            return "data" if node.holds else "underived"
        return "example" if any(self._made_up(node.atom)) else "fact"

    def _input_of(self, atom: Pattern) -> str | None:
        column = self._model.columns.get(atom.signature)
        declared = self._model.inputs.get(column.table if column else atom.name)
        return declared.name if declared and (column or atom.signature in declared.predicates) else None

    def _made_up(self, atom: Pattern) -> Iterator[str]:
        """The facts behind an input's atom, or behind its absence, that were not supplied."""
        if (name := self._input_of(atom)) is None:
            return
        rows = self._supplied.get(name)
        if rows is None:
            yield name
        elif isinstance(rows, tuple):
            column, number = self._model.columns.get(atom.signature), atom.args[0]
            read = (
                [column.position] if column else [at for at, arg in enumerate(atom.args) if arg is not None]
            )
            numbers = range(1, len(rows) + 1)
            for row in numbers if number is None else [number] * (number in numbers):
                blank = (at - 1 for at in read if at and rows[row - 1][at - 1] is None)
                yield from (fact_name(self._model, Slot(name, (row - 1, at))) for at in blank)

    # Atoms and values

    def spelt(self, atom: Pattern) -> str:
        """As a claim spells it, with `_` for any term."""
        name = f"#show {atom.name[1:]}" if atom.name[0] == "#" else atom.name
        args = map(_spelt, atom.args, self._units_of(atom))
        return f"{name}({','.join(args)})" if atom.args else name

    def said(self, atom: Pattern, holds: bool) -> str:
        name = written(atom.name) if self._model.srg else atom.name
        return self._plain.statement(Atom(name, tuple(map(_term, atom.args))), holds).removeprefix("#")

    def value_of(self, subject: Subject) -> Any:
        atoms = [Pattern(p[0], args) for p in subject.predicates for args in self._world.atoms.get(p, ())]
        if subject.args is not None:
            return any(atom.args == subject.args for atom in atoms)
        if subject.output:
            return write_output(subject.output.type, (atom.args for atom in atoms))
        if all(arity == 0 for _, arity in subject.predicates):
            return bool(atoms)
        if all(map(self.is_value, subject.predicates)):
            return self._value(atoms[0], True) if atoms else None
        atoms.sort(key=lambda atom: order_key(("", *atom.args)))
        rows = [list(map(_written, atom.args, self._units_of(atom))) for atom in atoms]
        return [row[0] for row in rows] if all(arity == 1 for _, arity in subject.predicates) else rows

    def is_value(self, signature: Signature) -> bool:
        return signature in self._amounts and len(self._world.atoms.get(signature, ())) < 2

    def _value(self, atom: Pattern, holds: bool) -> Any:
        """What a scalar comes to. For any other atom, whether it holds."""
        model = self._model
        declared = model.supplied.get(atom.name) or model.outputs.get(atom.name)
        kind = declared.type if declared and atom.signature in declared.predicates else None
        if (column := model.columns.get(atom.signature)) and column.name:
            kind = model.inputs[column.table].type.columns[column.position - 1][1]
        elif kind and kind.kind == "bool":
            return None if self._world.facts.get(atom.name) is NONE else holds
        elif kind.kind in ("set", "table", "atoms") if kind else not self.is_value(atom.signature):
            return holds
        if not holds:
            return None if atom.args[-1] is None else False
        if kind is None:
            return _written(atom.args[-1], self._units_of(atom)[-1])
        return write_value(kind, as_cell(kind, atom.args[-1]))

    def _units_of(self, atom: Pattern) -> list[Unit]:
        if atom.signature not in self._units:
            types, blank = self._program.types, Atom(atom.name, (WILDCARD,) * len(atom.args))
            held = types.declared(blank) or types.arguments(blank)
            self._units[atom.signature] = [unit_of(one) or PLAIN for one in held]
        return self._units[atom.signature]

    # The working

    def _working(self, clause: Clause, plan: JoinPlan, env: dict[str, Any]) -> Working:
        return Working(self._program, clause, plan, env, self._fact, self.is_value)

    def _fact(self, gap: Gap) -> str | None:
        name, kind = gap
        if isinstance(name, Figure) and isinstance(kind, Unit):
            return name.shown(kind, lambda value: value if isinstance(value, int | Fraction) else None)
        fact = self._world.facts.get(name)
        if not isinstance(kind, Type):
            return "no" if fact is NONE else None
        return show_value(kind, fact) if isinstance(fact, int | Fraction | str) else None

    def _outcome(self, node: Derivation, way: Way, branch: Branch, budget: Budget) -> tuple[str, ...]:
        budget.check()
        clause = Clause(way.clause.statement, sum(way.parts, ()), way.head)
        words = self._working(clause, branch.plan, branch.env)
        if not branch.holds:
            lines = self._lines(clause, branch, words, _behind_failure(branch))
            return (
                tuple(lines)
                if any(line.startswith(" ") for line in lines)
                else ("; ".join(dict.fromkeys(lines)),)
            )
        lines = self._lines(clause, branch, words, branch.findings)
        if node.holds:
            return (*lines, *["the rule allows this, and in this world it is chosen"] * way.is_free)
        head = head_of(way, branch.env)
        if fits(("", *node.atom.args), ("", *head.args)):
            return ("the rule allows it, but in this world it is not chosen",)
        return (f"the rule {'allows' if way.is_free else 'gives'} this instead: {self.said(head, True)}",)

    def _lines(
        self,
        clause: Clause,
        branch: Branch,
        words: Working,
        findings: Sequence[Finding],
        terms: Sequence[Term] = (),
    ) -> list[str]:
        """The conditions first, and then the arithmetic. `terms` are said elsewhere."""
        compared = [
            term for f in findings if isinstance(f.goal, Test | Total) for term in _said_terms(f.goal)
        ]
        shown = words.shown_in([*terms, *compared])
        lines: list[str | None] = []
        for finding in findings:
            goal = finding.goal
            if isinstance(goal, Total):
                lines += self._total(clause, branch, words, finding, goal)
            elif isinstance(goal, Forall):
                lines += self._cases(clause, branch, words, finding)
            elif isinstance(goal, Test) and finding.holds and (worked := words.calculation(goal)):
                lines += worked
            elif not (isinstance(goal, Atom) and finding.holds and words.is_named_elsewhere(goal, shown)):
                lines.append(self._condition(words, finding))
        return list(filter(None, lines))

    def _condition(self, words: Working, finding: Finding) -> str | None:
        goal = finding.goal
        is_row = isinstance(goal, Atom) and self._model.name_read_by(goal) in self._program.tables
        if isinstance(goal, Atom) and finding.atoms and not is_row:
            return self.said(finding.atoms[0], True)  # with the values that the rule leaves open
        if isinstance(goal, Atom) and self._model.srg:
            return self.said(Pattern(goal.name, ()), bool(finding.atoms))
        return words.condition(goal, finding.holds)

    def _inside(self, clause: Clause, outer: Branch, inner: Branch) -> tuple[Clause, Branch, Working]:
        """For a local scope, in which the variables around it keep their names and units."""
        steps = [step for step in outer.plan.steps if step.binds and step.binds <= _known_before(inner)]
        plan = copy(inner.plan)
        plan.steps = steps + inner.plan.steps
        scope = Clause(clause.statement, tuple(step.goal for step in plan.steps))
        return (
            scope,
            Branch(plan, inner.env, inner.findings, inner.holds),
            self._working(scope, plan, inner.env),
        )

    def _phrase(self, clause: Clause, outer: Branch, inner: Branch) -> str:
        scope, branch, words = self._inside(clause, outer, inner)
        if inner.holds or inner.then:
            return "; ".join(self._lines(scope, branch, words, inner.findings))
        *sources, failure = self._lines(scope, branch, words, inner.findings)
        return ", but ".join(filter(None, ["; ".join(sources), failure]))

    def _total(
        self, clause: Clause, branch: Branch, words: Working, finding: Finding, total: Total
    ) -> list[str]:
        value = total_of(total, finding.entries)
        if _is_inline(total):
            return [words.total(total, value, finding.holds, _inline_terms(total))]
        unit, lines = words.unit_of_total(total), []
        entries: dict[Args, Branch] = {}  # equal tuples count once
        for entry in finding.entries:
            entries.setdefault(tuple_of(entry), entry)
        for entry in entries.values():
            scope, inner, its = self._inside(clause, branch, entry)
            weights = entry.terms[: total.function != "count"]
            reasons = "; ".join(self._lines(scope, inner, its, entry.findings, weights))
            parts = [*(its.amount(weight, unit) for weight in weights), reasons]
            lines.append(": ".join(filter(None, parts)) or ", ".join(map(show, tuple_of(entry))))
        lines += dict.fromkeys(LEFT_OUT + self._phrase(clause, branch, one) for one in finding.left_out)
        return [words.total(total, value, finding.holds) + ":" * bool(lines), *_indented(lines)]

    def _cases(self, clause: Clause, branch: Branch, words: Working, finding: Finding) -> list[str]:
        lines = []
        for entry in finding.entries:
            scope, inner, _ = self._inside(clause, branch, entry)
            parts = [self._phrase(clause, branch, entry), self._phrase(scope, inner, entry.then[0])]
            lines.append((", and " if entry.holds else ", but ").join(filter(None, parts)))
        heading = words.goal(finding.goal, finding.holds)
        return [heading + ":" * bool(lines), *_indented(lines)] if heading else lines


def _progress(branch: Branch) -> int:
    """How many goals hold."""
    steps = branch.plan.steps
    failing = None if branch.holds else branch.findings[-1].goal
    return next((at for at, step in enumerate(steps) if step.goal is failing), len(steps))


def _behind_failure(branch: Branch) -> list[Finding]:
    """The goal that fails and, if it compares values, the goals that they come from."""
    *sources, failure = branch.findings
    wanted = set() if isinstance(failure.goal, Atom) else set(variables(own_terms(failure.goal)))
    binds = {id(step.goal): step.binds for step in branch.plan.steps}
    found = [failure]
    for source in reversed(sources):
        if wanted & binds.get(id(source.goal), frozenset()):
            found.insert(0, source)
            wanted.update(() if isinstance(source.goal, Atom) else variables(own_terms(source.goal)))
    return found


def _known_before(branch: Branch) -> frozenset[str]:
    return branch.plan.steps[0].known if branch.plan.steps else branch.plan.known


def _is_inline(total: Total) -> bool:
    """Whether it is the least or greatest of a few formulas, as in `#max { 0; Income - Deductions }`."""
    plain = all(len(terms) == 1 and _only_computes(body, terms[0]) for terms, body in total.elements)
    return plain and bool(total.elements) and total.function in ("min", "max")


def _only_computes(body: Sequence[object], term: Term) -> bool:
    """Normalising moves a term's arithmetic into an equation."""
    is_lifted = isinstance(term, Variable) and not written_name(term.name)
    return not body or (is_lifted and len(body) == 1 and isinstance(body[0], Test) and body[0].left == term)


def _said_terms(goal: Test | Total) -> list[Term]:
    if isinstance(goal, Test):
        return [goal.left, goal.right]
    return [*own_terms(goal), *(_inline_terms(goal) if _is_inline(goal) else ())]


def _inline_terms(total: Total) -> list[Term]:
    return [body[0].right if body else terms[0] for terms, body in total.elements]  # type: ignore[union-attr]


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)


def _term(value: Any) -> Term:
    if type(value) is tuple and len(value) > 1:
        return Compound(value[0], tuple(map(_term, value[1:])))
    return WILDCARD if value is None else Constant(value)


def _spelt(value: Any, unit: Unit = PLAIN) -> str:
    if type(value) is tuple and len(value) > 1:
        return show((value[0], *((_spelt(part),) for part in value[1:])))
    if isinstance(value, int | Fraction):
        text = show_in(unit, value)
        return show(value) if " " in text else text
    return "_" if value is None else show(value)


def _written(value: Any, unit: Unit) -> Any:
    """A helper's argument as JSON data, in the form of an output of its kind."""
    if isinstance(value, str) or (isinstance(value, int) and not (unit.places or unit.time)):
        return value
    return _spelt(value, unit)
