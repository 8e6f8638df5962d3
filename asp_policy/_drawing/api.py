"""`graph`, and `convert`, which writes an srg-lang policy as annotated clingo under legal names."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from asp_policy._base.errors import LimitError, PolicyError, Span, error, guarded, printable
from asp_policy._base.limits import Budget
from asp_policy._drawing.diagrams import dependencies, marks_of, paths
from asp_policy._drawing.picture import to_dot, to_mermaid, visible
from asp_policy._drawing.svg import to_svg
from asp_policy._model.loading import parse_model
from asp_policy._model.model import Declaration, Model, Rule
from asp_policy._model.srg import Namer
from asp_policy._policy import Policy, engine_of
from asp_policy._syntax.spelling import show
from asp_policy._syntax.srg_tree import Define, Graph, Node, Notes, Path, write_citation, write_notes
from asp_policy._syntax.tree import Aggregate, Atom, Constant, Element, Statement
from asp_policy._syntax.tree import Literal as BodyLiteral

if TYPE_CHECKING:
    from asp_policy._interview.interview import Interview


_WIDTH = 100
_LONE_SPACE = re.compile(r"(?<=\S) (?=\S)")  # the pieces of a text are joined by one

__all__ = ["convert", "graph"]


class SrgConverter:
    def __init__(self, model: Model, budget: Budget) -> None:
        if model.srg is None:
            message = f"`{model.file}` is a clingo program already"
            raise error("usage", message, advice="`convert` takes a policy in srg-lang, such as NAME.srg")
        self._model, self._budget = model, budget
        self._graph: Graph = model.srg
        self._namer = Namer(model.srg)
        self._names = dict(self._namer.renamed)
        self.renamed = self._namer.renamed

    def text(self) -> str:
        model, graph = self._model, self._graph
        statements: dict[Span, list[Statement]] = defaultdict(list)
        for statement in model.statements:
            statements[statement.span].append(statement)
        reached = {path.outcome for path in graph.paths.values()}
        name = re.sub(r"[^A-Za-z0-9_.'-]+", "_", model.name).lstrip(".'-") or "policy"
        renames = [f"%   {old} is now {new}" for old, new in self.renamed.items()]
        paragraphs = [
            [f"% Converted from {printable(os.path.basename(model.file))}."],
            ["% Names that had to change:", *renames] if renames else [],
            _annotation(f"policy {name}", None, context=model.context),
            *(_comment(write_citation(c.name, c.fields, c.notes)) for c in graph.citations.values()),
            *(self._declaration("input", model.inputs[n], node) for n, node in graph.predicates.items()),
            *(self._declaration("output", model.outputs[n], node) for n, node in graph.outcomes.items()),
            [f"#defined {self._names.get(name, name)}/0." for name in graph.outcomes if name not in reached],
            *(
                self._rule(rule, declared, statements[rule.span])
                for rule, declared in zip(model.rules, graph.rules(), strict=True)
            ),
        ]
        return self._checked("\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n")

    def _checked(self, text: str) -> str:
        """A clingo policy has limits on the size of a statement and a text, which srg-lang lacks."""
        try:
            parse_model(text, self._budget)
        except LimitError:
            raise
        except PolicyError as problem:
            message = f"the policy cannot be written as clingo: {problem.diagnostics[0].message}"
            raise error("convert", message, advice="split long expressions into defines") from None
        return text

    def _declaration(self, keyword: str, declared: Declaration, node: Node) -> list[str]:
        opening = f"{keyword} {self._names.get(node.name, node.name)}: bool"
        lines = _annotation(opening, declared.text, context=declared.context, source=declared.source)
        rest = replace(node.notes, context=None) if keyword == "input" else replace(node.notes, doc=None)
        return lines + _remaining(rest)

    def _rule(self, rule: Rule, declared: Define | Path, statements: list[Statement]) -> list[str]:
        for statement in statements:
            self._budget.check()
            assert isinstance(statement.head, Atom)
            if statement.rule is None and statement.head.name not in self._names:
                operator = statement.head.name.partition("(")[0]
                self._names[statement.head.name] = self._namer.fresh(f"{rule.name}_{operator}")
        return [
            *_annotation(f"{rule.kind} {rule.name}", rule.text, context=rule.context, source=rule.source),
            *_remaining(replace(declared.notes, label=None, doc=None)),
            *_comment(rule.code),
            *map(self._statement, statements),
        ]

    def _statement(self, statement: Statement) -> str:
        assert isinstance(statement.head, Atom)
        head, body = self._literal(statement.head), list(map(self._literal, statement.body))
        line = f"{head} :- {', '.join(body)}." if body else f"{head}."
        if len(line) <= _WIDTH or not body:
            return line
        parts = [part.replace("; ", ";\n        ") if len(part) > _WIDTH - 4 else part for part in body]
        return f"{head} :-\n    " + ",\n    ".join(parts) + "."

    def _literal(self, literal: BodyLiteral) -> str:
        if isinstance(literal, Atom):
            return "not " * literal.negations + self._names.get(literal.name, literal.name)
        assert isinstance(literal, Aggregate)
        [(op, bound)] = literal.guards
        assert isinstance(bound, Constant)
        elements = "; ".join(self._element(*numbered) for numbered in enumerate(literal.elements, 1))
        return "not " * literal.negations + f"#count {{ {elements} }} {op} {show(bound.value)}"

    def _element(self, number: int, element: Element) -> str:
        return f"{number} : {', '.join(map(self._literal, element.condition))}"


def _annotation(opening: str, text: str | None, **properties: str | None) -> list[str]:
    lines = _lines(f"%@ {opening}", text)
    for word, value in properties.items():
        lines += [] if value is None else _lines(f"%@   {word}", value)
    return lines


def _lines(opening: str, text: str | None) -> list[str]:
    if text is None:
        return [opening]
    escaped = visible(text).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    first, *words = _LONE_SPACE.split(escaped.strip())
    lines = [f'{opening} "{first}']
    for word in words:
        if len(lines[-1]) + len(word) + 2 <= _WIDTH:
            lines[-1] += f" {word}"
        else:
            lines.append(f'%@     "{word}')
    return [f'{line}"' for line in lines]


def _remaining(notes: Notes) -> list[str]:
    """The properties for which an annotation has no place."""
    return [f"%    {line}" for line in write_notes(notes)]


def _comment(code: str) -> list[str]:
    return [f"% {line}" for line in code.split("\n")]


@guarded
def graph(
    policy: Policy,
    format: Literal["mermaid", "dot", "svg"] = "mermaid",
    *,
    trace: Interview | str | os.PathLike[str] | None = None,
) -> str:
    """Draws a policy. `trace` is an interview on it, or the path of one's file, whose way is then marked."""
    return drawn(policy, format, trace, engine_of(policy).budget())


@guarded
def convert(policy: Policy) -> str:
    """An srg-lang policy as annotated clingo. A comment at its top lists the names that had to change."""
    budget = engine_of(policy).budget()
    return SrgConverter(engine_of(policy).model, budget).text()


def drawn(policy: Policy, format: str, trace: object, budget: Budget) -> str:
    if format not in ("mermaid", "dot", "svg"):
        raise error("usage", f'the format must be "mermaid", "dot" or "svg", not {format!r}')
    model = engine_of(policy).model
    marks = None if trace is None else marks_of(trace, policy, budget)
    picture = paths(model, model.srg, marks, budget) if model.srg else dependencies(model, marks, budget)
    if format == "svg":
        return to_svg(picture, budget)
    return to_dot(picture) if format == "dot" else to_mermaid(picture)
