"""Reads srg-lang into the policy model: predicates are inputs, outcomes outputs, and the rest rules."""

from __future__ import annotations

import re
from hashlib import sha256

from asp_policy._errors import error
from asp_policy._language.model import Declaration, Model, Rule, Type
from asp_policy._language.problems import Problems
from asp_policy._language.source import Source
from asp_policy._language.srg.checks import check_graph
from asp_policy._language.srg.declaring import Declarations
from asp_policy._language.srg.graph import Define, Graph, Node, Notes, Path
from asp_policy._language.srg.lowering import lowered
from asp_policy._language.srg.parsing import parse_items
from asp_policy._language.srg.writing import write_define, write_path
from asp_policy._language.syntax import Statement
from asp_policy._limits import Budget, collector_paused

_BOOL = Type("bool")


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
