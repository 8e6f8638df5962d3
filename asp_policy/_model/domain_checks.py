"""Refuses a `domain` that does more than say which facts cannot occur.

Its constraints take cases out of every query, so one that is there by mistake can earn a wrong `valid`.
"""

from __future__ import annotations

import re
from collections.abc import Container

from asp_policy._base.errors import Fix, Span
from asp_policy._base.graphs import components
from asp_policy._base.limits import Budget
from asp_policy._model.model import Rule
from asp_policy._model.statements import Entry, Unchecked
from asp_policy._syntax.problems import Problems
from asp_policy._syntax.tree import Atom, Signature, read_atoms

_ADVICE = "a `domain` says which facts cannot occur; for a constraint on conclusions, use `rule`"
_Graph = dict[Signature, list[tuple[Signature, bool]]]  # what each predicate reads, and if only positively

_BLANK_LINE = re.compile(r"(?s:%\*.*?\*%)|%.*|^([ \t]*)(?=\n)", re.MULTILINE)  # outside comments


def check_domains(program: Unchecked, problems: Problems) -> None:
    domains = {index: rule for index, rule in enumerate(program.rules) if rule.kind == "domain"}
    if not domains:
        return
    constraints: list[tuple[str, Entry]] = []
    blocks: dict[int, list[Entry]] = {}
    for entry in program.entries:
        index, head = entry.statement.rule, entry.statement.head
        if index is None or index not in domains:
            continue
        blocks.setdefault(index, []).append(entry)
        if head is None:
            constraints.append((domains[index].name, entry))
        elif not isinstance(head, Atom) or head.negations:
            message = f"`domain {domains[index].name}` may hold only constraints and plain rules"
            advice = "write a constraint as `:- body.`, or start a new `%@ rule` above this statement"
            problems.error("domain", message, entry.statement.span, advice)
    sound = program.incomplete | {name for name, _ in constraints}
    for rule in domains.values():
        if rule.name not in sound:
            advice = "say which cases cannot occur, as in `:- minor, retired.`"
            problems.error("domain", f"`domain {rule.name}` holds no constraint", rule.span, advice)
    roots = [atom.signature for _, entry in constraints for atom, _ in read_atoms(entry.statement)]
    causes = _unsettled(program, _graph(program, roots, problems.budget), problems.budget)
    refused = set()
    for name, entry in constraints:
        for atom, _ in read_atoms(entry.statement):
            if cause := causes.get(atom.signature):
                message = f"`domain {name}` may depend only on inputs, but {cause}"
                problems.error("domain", message, entry.span(atom), _ADVICE)
                refused.add(entry.statement.rule)
    for index, entries in blocks.items():
        if index not in refused:
            _check_layout(domains[index], entries, problems)


def _graph(program: Unchecked, roots: list[Signature], budget: Budget) -> _Graph:
    graph: _Graph = {}
    while roots:
        signature = roots.pop()
        if signature not in graph:
            reads = graph[signature] = []
            for entry in program.derived.get(signature, ()):
                budget.check()
                reads += [(atom.signature, positive) for atom, positive in read_atoms(entry.statement)]
            roots += [read for read, _ in reads]
    return graph


def _unsettled(program: Unchecked, graph: _Graph, budget: Budget) -> dict[Signature, str]:
    """The predicates that the inputs do not settle, each with the cause."""
    readers: dict[Signature, list[Signature]] = {signature: [] for signature in graph}
    for signature, reads in graph.items():
        for read, _ in reads:
            readers[read].append(signature)
    edges = {signature: [read for read, _ in reads] for signature, reads in graph.items()}
    cycle = {signature: at for at, part in enumerate(components(edges, budget)) for signature in part}
    causes: dict[Signature, str] = {}
    for signature, reads in graph.items():
        budget.check()
        cause = None
        if (name := signature[0].removeprefix("-")) in program.outputs:
            cause = f"it reads the output `{name}`"
        if any(not positive and cycle[read] == cycle[signature] for read, positive in reads):
            cause = f"`{signature[0]}` depends on itself through `not`, a condition or an aggregate"
        for entry in program.derived.get(signature, ()):
            if not isinstance(entry.statement.head, Atom):
                cause = f"`{signature[0]}` is left to a choice on line {entry.statement.span.line}"
        if cause:
            causes.update(dict.fromkeys(_reach(signature, readers, causes, budget), cause))
    return causes


def _reach(
    start: Signature, edges: dict[Signature, list[Signature]], done: Container[Signature], budget: Budget
) -> set[Signature]:
    found, stack = set(), [start]
    while stack:
        budget.check()
        signature = stack.pop()
        if signature not in done and signature not in found:
            found.add(signature)
            stack += edges[signature]
    return found


def _check_layout(rule: Rule, entries: list[Entry], problems: Problems) -> None:
    """A name covers every statement up to the next declaration, though a blank line seems to end it."""
    source, start, _ = entries[0].parsed.code
    for _line in range(rule.span.line, entries[0].statement.span.line + 1):
        start = max(source.text.rfind("\n", 0, start), 0)
    codes = [entry.parsed.code for entry in entries]
    ends = [start + 1, *(code.start + len(code.text) for code in codes)]
    blanks: list[Span] = []
    for entry, end in zip(entries, ends, strict=False):
        problems.budget.check()
        gap = _BLANK_LINE.finditer(source.text, end, entry.parsed.code.start)
        blanks += [source.span(found.start(), len(found[1])) for found in gap if found[1] is not None]
        if blanks and entry.statement.head is None:
            message = f"this constraint stands after a blank line, but is still part of `domain {rule.name}`"
            advice = "if it is a rule, put `%@ rule NAME` above it; if it says which facts cannot occur, "
            advice += f"write `%` on line {blanks[0].line}, or delete that line"
            # A comment in place of the blank line keeps the numbers by which unnamed rules are known.
            fix = Fix(tuple((blank, "%") for blank in blanks), is_safe=True)
            problems.error("domain", message, entry.statement.span, advice, fix)
            blanks = []
