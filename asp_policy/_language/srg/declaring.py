"""Gathers parsed items into a graph: each declaration with the properties that follow it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from asp_policy._errors import PolicyError, Span, nearest
from asp_policy._language.problems import Problems, short
from asp_policy._language.source import Source
from asp_policy._language.srg.graph import (
    RESERVED,
    Citation,
    Define,
    Graph,
    Node,
    Notes,
    Path,
    Reference,
    Step,
)
from asp_policy._language.srg.terms import Terms

if TYPE_CHECKING:
    from asp_policy._language.srg.parsing import Item, Term

_USAGE = {
    "policy_context": 'policy_context: "Text."',
    "predicate": 'predicate name: "Question?"',
    "outcome": 'outcome name: "Meaning"',
    "define": "define name: all(a, b)",
    "path": "path name: a => b !=> outcome",
    "citation": 'citation name: { source_ref: "Page 1" }',
}
_PROPERTIES = ("label", "doc", "cite", "metadata", "context")


class Declarations:
    """What is declared wrongly is reported and left out, but its name still counts as known."""

    def __init__(self, source: Source, problems: Problems) -> None:
        self.cited: list[Reference] = []
        self.reached: list[Reference] = []  # the end of each path
        self._terms = Terms(source)
        self._problems = problems
        self._context: str | None = None
        self._tables: dict[str, dict[str, Any]] = {keyword: {} for keyword in _USAGE}
        self._taken: dict[tuple[str, str], tuple[str, Span]] = {}
        self._copies: Counter[str] = Counter()  # of each path's name

    def read(self, items: list[Item]) -> Graph:
        for item, properties in self._grouped(items):
            self._problems.budget.check()
            try:
                declared = self._declaration(item)
            except PolicyError as problem:
                self._problems.add(*problem.diagnostics)
                self._problems.doubt(item.name or "")
                declared = None
            notes = self._notes(item, properties)
            if declared:
                key = declared.rule if isinstance(declared, Path) else declared.name
                self._tables[item.keyword][key] = replace(declared, notes=notes)
        predicates, outcomes, defines, paths, citations = list(self._tables.values())[1:]
        for name in paths.keys() & defines.keys():
            paths[name] = replace(paths[name], rule=f"path.{name}")
        return Graph(self._context, predicates, outcomes, defines, paths, citations)

    def _grouped(self, items: list[Item]) -> Iterator[tuple[Item, list[Item]]]:
        starts = [at for at, item in enumerate(items) if not at or item.name or item.keyword in _USAGE]
        for start, end in zip(starts, [*starts[1:], len(items)], strict=False):
            yield items[start], items[start + 1 : end]

    def _declaration(self, item: Item) -> Node | Define | Path | Citation | None:
        terms, keyword = self._terms, item.keyword
        if keyword not in _USAGE:
            raise self._not_a_declaration(item)
        if (item.name is None) != (keyword == "policy_context"):
            message = f"`{keyword}` {'takes no name' if item.name else 'needs a name'}"
            raise terms.mistake(keyword, message, f"write `{_USAGE[keyword]}`")
        name, span = self._take(item)
        if keyword == "path":
            return self._path(item, name, span)
        term = self._single(item)
        if keyword == "policy_context":
            self._context = terms.text(term, "the policy's context")
            return None
        if keyword == "define":
            return Define(name, terms.expression(term), span=span)
        if keyword != "citation":
            what = "a predicate's question" if keyword == "predicate" else "an outcome's meaning"
            return Node(name, terms.text(term, what), span=span)
        fields = terms.fields(term, "a citation")
        if not isinstance(fields.get("source_ref"), str):
            message = f"the citation `{short(name)}` needs a `source_ref` that is a text"
            raise terms.mistake(term.token, message, f"write `{_USAGE[keyword]}`", "citation")
        return Citation(name, fields, span=span)

    def _not_a_declaration(self, item: Item) -> PolicyError:
        word = item.keyword
        if word in _PROPERTIES and item.name is None:
            return self._terms.mistake(word, f"this `{word}` follows no declaration", "put it below one")
        advice = nearest(word, _USAGE) or f"one starts with {', '.join(f'`{other}`' for other in _USAGE)}"
        if word in _PROPERTIES:
            advice = f"a property takes no name: write `{word}: ...`"
        return self._terms.mistake(word, f"`{short(word)}` does not start a declaration", advice)

    def _take(self, item: Item) -> tuple[str, Span]:
        token, keyword = item.name or item.keyword, str(item.keyword)
        name, span = str(token), self._terms.span(token)
        space = "" if keyword in ("predicate", "outcome", "define") else keyword
        if keyword == "path":  # nothing refers to a path, so several may share a name
            return name, span
        if name in RESERVED and not space:
            message = f"`{name}` is a reserved word, so it cannot be a name"
            raise self._terms.mistake(token, message, f"call it `{name}_`, say", "reserved")
        kind, first = self._taken.setdefault((space, name), (keyword, span))
        if first is not span:
            advice = f"the first is at {first.file}:{first.line}"
            if kind != keyword:
                advice = f"it is also the {kind} at {first.file}:{first.line}; rename one"
            raise self._terms.mistake(token, f"`{short(name)}` is declared twice", advice, "duplicate")
        return name, span

    def _single(self, item: Item) -> Term:
        if item.arrows:
            raise self._terms.mistake(item.arrows[0], f"only a path has arrows, and this is `{item.keyword}`")
        return item.terms[0]

    def _path(self, item: Item, name: str, span: Span) -> Path:
        terms = self._terms
        if not item.arrows:
            message = f"the path `{short(name)}` needs a step, an arrow and an outcome"
            raise terms.mistake(item.terms[0].token, message, f"write `{_USAGE['path']}`")
        written = list(zip(item.terms, item.arrows, strict=False))
        if item.terms[0].kind == "WORD" and item.terms[0].token == "root":
            if item.arrows[0] != "=>":
                raise terms.mistake(item.arrows[0], "`root` is never false", "write `root =>`")
            del written[0]
        steps = tuple(Step(terms.expression(term), arrow == "=>") for term, arrow in written)
        self.reached.append(terms.name(item.terms[-1], "an outcome"))
        self._copies[name] += 1
        rule = name if self._copies[name] == 1 else f"{name}.{self._copies[name]}"
        return Path(name, steps, self.reached[-1].name, rule, span=span)

    def _notes(self, owner: Item, properties: list[Item]) -> Notes:
        found: dict[str, Any] = {}
        for item in properties:
            try:
                self._check_property(owner, item, item.keyword in found)
                found[str(item.keyword)] = self._property(item)
            except PolicyError as problem:
                self._problems.add(*problem.diagnostics)
                self._problems.doubt(item.keyword)  # perhaps a declaration that lacks its keyword
        return Notes(cites=found.pop("cite", ()), **found)

    def _check_property(self, owner: Item, item: Item, repeated: bool) -> None:
        word, mistake = item.keyword, self._terms.mistake
        if word not in _PROPERTIES:
            advice = nearest(word, [*_PROPERTIES, "policy_context"]) or (
                f"the properties are {', '.join(_PROPERTIES)}; a declaration starts with its keyword"
            )
            raise mistake(word, f"there is no property `{short(word)}`", advice, "unknown-name")
        if repeated:
            message = f"this declaration already has a `{word}`"
            raise mistake(word, message, "join the two, or remove one", "duplicate")
        if owner.keyword == "policy_context":
            raise mistake(word, "`policy_context` takes no properties")
        if word == "context" and owner.keyword in _USAGE and owner.keyword != "predicate":
            raise mistake(word, "only a predicate takes a `context`", "use `doc`")

    def _property(self, item: Item) -> object:
        terms, word, term = self._terms, item.keyword, self._single(item)
        if word == "metadata":
            return terms.fields(term, "`metadata`")
        if word != "cite":
            return terms.text(term, f"`{word}`")
        listed = term.parts or () if term.kind == "LIST" else (term,)
        cited = [terms.name(part, "the name of a citation", reserved=()) for part in listed]
        self.cited += cited
        return tuple(reference.name for reference in cited)
