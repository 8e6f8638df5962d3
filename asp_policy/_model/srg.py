"""Reads srg-lang into the policy model: predicates are inputs, outcomes outputs, and the rest rules.

A part that one body cannot hold gets an atom of its own, named by what the user wrote, as in
`any(a, b) in approve`, with which no ID can clash. Its statements belong to no rule, so that a rule
applies, or is set aside, only as a whole.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256

from asp_policy._base.errors import Span, error
from asp_policy._base.limits import Budget, collector_paused
from asp_policy._model.declarations import is_declarable
from asp_policy._model.model import Declaration, Model, Rule, Type
from asp_policy._syntax.problems import Problems
from asp_policy._syntax.source import Source
from asp_policy._syntax.srg_parser import Declarations, check_graph, parse_items
from asp_policy._syntax.srg_tree import (
    COUNTING,
    Define,
    Expression,
    Graph,
    Node,
    Notes,
    Operation,
    Path,
    Reference,
    brief,
    write_define,
    write_path,
)
from asp_policy._syntax.tree import Aggregate, Atom, Constant, Element, Literal, Simple, Statement

_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")

_GUARDS = {"atleast": ">=", "atmost": "<=", "exactly": "="}

_BOOL = Type("bool")


class Namer:
    """`renamed` has each predicate, outcome and define that cannot keep its name."""

    def __init__(self, graph: Graph) -> None:
        names = [*graph.predicates, *graph.outcomes, *graph.defines]
        self._taken = set(names)
        self._copies: Counter[str] = Counter()
        self.renamed = {name: self.fresh(name) for name in names if not is_declarable(name)}

    def fresh(self, like: str) -> str:
        """A legal name that nothing has yet."""
        stem = _HUMP.sub("_", like).lower().replace(".", "_")
        if not re.match(r"_*[a-z]", stem):
            stem = f"x{stem}"
        name = stem if is_declarable(stem) else f"{stem}_"
        while name in self._taken:
            self._copies[stem] += 1
            name = f"{stem}_{self._copies[stem] + 1}"
        self._taken.add(name)
        return name


def written(name: str) -> str:
    """A predicate as the user wrote it: an ID, or a part of an expression."""
    return name[: name.rindex(") in ") + 1] if "(" in name else name


def lowered(declared: Define | Path, rule: int, span: Span, budget: Budget) -> list[Statement]:
    """Those that derive the define or the outcome come first. All have the span of the declaration."""
    lowering = _Lowering(declared.name if isinstance(declared, Define) else declared.rule, budget)
    if isinstance(declared, Define):
        head, bodies = declared.name, lowering.ways(declared.expression)
    else:
        body = (part for step in declared.steps for part in lowering.body(step.expression, step.expected))
        head, bodies = declared.outcome, [tuple(dict.fromkeys(body))]
    statements = [Statement(Atom(head), body, rule, span) for body in bodies]
    for name, operation in lowering.parts:  # which grows as it is read
        statements += [Statement(Atom(name), body, None, span) for body in lowering.ways(operation)]
    return statements


class _Lowering:
    def __init__(self, rule: str, budget: Budget) -> None:
        self.parts: list[tuple[str, Operation]] = []
        self._rule = rule
        self._budget = budget
        self._copies: Counter[str] = Counter()

    def ways(self, expression: Expression) -> list[tuple[Literal, ...]]:
        """Bodies of which one holds exactly if the expression does."""
        ways: tuple[Expression, ...] = (expression,)
        if isinstance(expression, Operation) and expression.operator == "any":
            ways = expression.operands
        return list(dict.fromkeys(tuple(dict.fromkeys(self.body(way, True))) for way in ways))

    def body(self, expression: Expression, wanted: bool) -> Iterator[Literal]:
        """Literals that all hold exactly if the expression has the wanted value."""
        for part, value in self._conjuncts(expression, wanted):
            if isinstance(part, Operation) and part.operator in COUNTING:
                yield self._count(part, value)
            else:
                yield self._simple(part, value)

    def _conjuncts(self, expression: Expression, wanted: bool) -> Iterator[tuple[Expression, bool]]:
        waiting = [(expression, wanted)]
        while waiting:
            self._budget.check()
            part, value = waiting.pop()
            if isinstance(part, Reference) or part.operator in COUNTING:
                yield part, value
            elif len(part.operands) == 1 or value != (part.operator == "any"):
                inner = value != (part.operator in ("none", "not"))
                waiting += [(operand, inner) for operand in reversed(part.operands)]
            elif part.operator == "none":
                yield Operation("any", part.operands), True
            else:
                yield part, value

    def _count(self, operation: Operation, wanted: bool) -> Aggregate:
        """Operands are counted by their position, so that one that is written twice counts twice."""
        elements = tuple(
            Element(
                (Constant(at),), None, tuple(self._simple(*part) for part in self._conjuncts(operand, True))
            )
            for at, operand in enumerate(operation.operands, 1)
        )
        bound = min(operation.count or 0, len(elements) + 1)
        guard = _GUARDS[operation.operator], Constant(bound)
        return Aggregate("count", elements, (guard,), int(not wanted))

    def _simple(self, part: Expression, value: bool) -> Simple:
        if isinstance(part, Reference):
            return Atom(part.name, negations=int(not value))
        name = f"{brief(part)} in {self._rule}"
        self._copies[name] += 1
        if self._copies[name] > 1:
            name += f" (no. {self._copies[name]})"
        self.parts.append((name, part))
        return Atom(name, negations=int(not value))


@collector_paused()
def read_srg(source: Source, name: str, budget: Budget) -> Model:
    graph, problems = _read_graph(source, budget)
    rules: list[Rule] = []
    statements: list[Statement] = []
    for declared in graph.rules():
        assert declared.span
        statements += lowered(declared, len(rules), declared.span, budget)
        rules.append(_rule(graph, declared))
    return Model(
        name=name,
        file=source.file,
        digest="sha256:" + sha256(source.text.encode()).hexdigest(),
        inputs={name: _declaration(graph, node) for name, node in graph.predicates.items()},
        outputs={name: _declaration(graph, node) for name, node in graph.outcomes.items()},
        rules=tuple(rules),
        statements=tuple(statements),
        context=graph.context,
        warnings=problems.warnings(),
        srg=graph,
    )


def _read_graph(source: Source, budget: Budget) -> tuple[Graph, Problems]:
    if found := re.search("[\0\ud800-\udfff]", source.text):
        what = "a zero byte" if found[0] == "\0" else f"half of a character (U+{ord(found[0]):04X})"
        raise error("character", f"the policy holds {what}", source.span(found.start(), 1), "delete it")
    problems = Problems(budget)
    problems.files.append(source.file)
    items = parse_items(source, budget)
    if not items:
        problems.warn("empty", "the policy is empty", source.span(0, 0), "was it saved?")
    declarations = Declarations(source, problems)
    graph = declarations.read(items)
    check_graph(graph, declarations.reached, declarations.cited, problems)
    problems.raise_errors()
    return graph, problems


def _declaration(graph: Graph, node: Node) -> Declaration:
    """A predicate's `doc` may speak of the rules, so it is no part of the context that an oracle gets."""
    context = node.notes.context if node.name in graph.predicates else node.notes.doc
    source = _source(graph, node.notes)
    return Declaration(node.name, _BOOL, ((node.name, 0),), node.text, context, source, node.span)


def _rule(graph: Graph, declared: Define | Path) -> Rule:
    assert declared.span
    if isinstance(declared, Define):
        name, code = declared.name, write_define(declared.name, declared.expression)
    else:
        name, code = declared.rule, write_path(declared.name, declared.steps, declared.outcome)
    notes = declared.notes
    return Rule(name, notes.kind, notes.label, declared.span, code, notes.doc, _source(graph, notes))


def _source(graph: Graph, notes: Notes) -> str | None:
    return (
        "; ".join(str(graph.citations[name].fields["source_ref"]) for name in dict.fromkeys(notes.cites))
        or None
    )
