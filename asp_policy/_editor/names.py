"""Finds every name in a policy's files, and what it stands for, even in half-typed text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple

from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._base.limits import Budget
from asp_policy._syntax.annotations import Annotation, Written
from asp_policy._syntax.includes import is_directive, items_of
from asp_policy._syntax.problems import Problems
from asp_policy._syntax.source import STRING, Broken, Code, Source
from asp_policy._syntax.statements import Definition, Listing, Parsed, Parser, RuleForm, Shapes, slot
from asp_policy._syntax.tree import (
    Atom,
    Compound,
    Constant,
    Node,
    Operation,
    Variable,
    descend,
    head_atoms,
    parts,
)

if TYPE_CHECKING:
    from lark import Token

RULE_KEYWORDS = ("rule", "assume", "domain")
DECLARING = ("input", "output", "data")
_WORD = re.compile(rf"{STRING}|%.*|[#@\d][\w']*|(_*[A-Za-z][\w']*)")

Item = Annotation | Code | Broken


class Name(NamedTuple):
    """What a word stands for. An `unread` one is in a statement that could not be parsed."""

    kind: Literal["predicate", "constant", "variable", "column", "rule", "function", "unread"]
    text: str
    arity: int = 0
    scope: object = None  # a column's table, or the place of a variable's statement


class Mention(NamedTuple):
    name: Name
    file: str
    start: int
    item: Item
    role: Literal["declares", "derives", "reads"] = "reads"

    @property
    def end(self) -> int:
        return self.start + len(self.name.text)


class _Patient(Problems):
    """Reads on, however many errors there are."""

    def raise_errors(self) -> None:
        pass


class Names:
    """Of these files together. `items_price` mentions two names: the table, and then its column."""

    def __init__(self, texts: Mapping[str, str], budget: Budget, shapes: Shapes | None = None) -> None:
        self.texts = texts
        self.items = {file: [*items_of(Source(file, text), _Patient(budget))] for file, text in texts.items()}
        parser = Parser(budget, shapes)
        found = [m for items in self.items.values() for item in items for m in _mentions(item, parser)]
        self.column_predicates = _column_predicates(found)
        self.mentions = [part for mention in found for part in self._split(mention)]

    def _split(self, mention: Mention) -> Iterator[Mention]:
        if mention.name not in self.column_predicates:
            yield mention
            return
        table, column = self.column_predicates[mention.name]
        yield mention._replace(name=table)
        if column:
            yield mention._replace(name=column, start=mention.start + len(table.text) + 1)

    def at(self, file: str, offset: int) -> Mention | None:
        here = [m for m in self.mentions if m.file == file and m.start <= offset <= m.end]
        if not here and (row := re.search(r"_r?o?w?$", self.texts[file][max(offset - 4, 0) : offset])):
            here = [m for m in self.mentions if m.file == file and m.end == offset - len(row[0])]
        if not here or here[0].name.kind != "unread":
            return here[0] if here else None
        known = (m.name for m in self.mentions if m.role != "reads" and m.name.text == here[0].name.text)
        return here[0]._replace(name=next(known, here[0].name))

    def of(self, name: Name) -> list[Mention]:
        return [mention for mention in self.mentions if mention.name == name]

    def definitions(self, name: Name) -> list[Mention]:
        """Its declaration, and then the heads that derive it; for a variable, where the body first has it."""
        mentions = self.of(name)
        if name.kind == "variable":
            code = mentions[0].item
            assert isinstance(code, Code)
            return [next((m for m in mentions if m.start > code.start + code.text.find(":-")), mentions[0])]
        return sorted((m for m in mentions if m.role != "reads"), key=lambda m: m.role != "declares")


def _column_predicates(mentions: list[Mention]) -> dict[Name, tuple[Name, Name | None]]:
    """Each with its table and column, unless the policy has a predicate of that name and arity."""
    offered: dict[Name, tuple[Name, Name | None]] = {}
    for name, _, _, item, _ in mentions:
        if name.kind == "column" and isinstance(item, Annotation) and item.keyword == "input":
            table = _declared(item)
            offered[Name("predicate", f"{table.text}_row", 1)] = table, None
            offered[Name("predicate", f"{table.text}_{name.text}", 2)] = table, name
    own = {mention.name for mention in mentions if mention.role != "reads"}
    return {name: meaning for name, meaning in offered.items() if name not in own}


def _mentions(item: Item, parser: Parser) -> Iterator[Mention]:
    if isinstance(item, Annotation):
        return _in_annotation(item)
    if isinstance(item, Code):
        if is_directive(item):
            return iter(())
        try:
            if (parsed := parser.parse(item)).forms:
                return _in_statement(parsed)
        except LimitError:
            raise
        except PolicyError:
            pass
    return _unread(item, item.source.file, item.start, item.text)


def _unread(item: Item, file: str, start: int, text: str) -> Iterator[Mention]:
    for word in _WORD.finditer(text):
        if word[1]:
            yield Mention(Name("unread", word[1]), file, start + word.start(), item)


def _in_statement(parsed: Parsed) -> Iterator[Mention]:
    """A word in a pool, as `p` in `p(1; 2, 3)`, may mention several names."""
    code, tokens, places = parsed.code, parsed.tokens, parsed.places()
    found: dict[tuple[int, Name], Literal["declares", "derives", "reads"]] = {}
    for form in parsed.forms:
        if isinstance(form, Listing):
            with suppress(IndexError, ValueError):  # `#show.` has no name
                name = Name("predicate", tokens[2], int(tokens[3], 0))
                found[2, name] = "reads" if form.shown else "derives"
            continue
        heads: list[Atom] = []
        roots: tuple[Node, ...]
        if isinstance(form, Definition):
            found[2, Name("constant", tokens[2])] = "declares"
            roots = (form.value,)
        elif isinstance(form, RuleForm):
            heads = [atom for atom, _ in head_atoms(form.head) if not atom.negations]
            roots = parts(form.head, form.body)
        else:
            roots = (form.term, *form.body)
        for node in descend(roots):
            if named := _named(node, parsed):
                found[named] = "derives" if node in heads else "reads"
    for (index, name), role in sorted(found.items(), key=lambda pair: pair[0][0]):
        yield Mention(name, code.source.file, code.start + places[index - 1][0], code, role)


def _named(node: Node, parsed: Parsed) -> tuple[int, Name] | None:
    """The slot of a node's word, and what that stands for."""
    tokens = parsed.tokens
    if isinstance(node, Atom):
        return (at := slot(node.name)), Name("predicate", tokens[at], len(node.args))
    if isinstance(node, Compound) and node.name:
        return (at := slot(node.name)), Name("constant", tokens[at], len(node.args))
    if isinstance(node, Operation) and node.op[0] == "@":
        return (at := slot(node.op)), Name("function", tokens[at])
    if isinstance(node, Variable) and node.name != "_":
        scope = parsed.code.source.file, parsed.code.start
        return (at := slot(node.name)), Name("variable", tokens[at], scope=scope)
    if (
        isinstance(node, Constant)
        and isinstance(node.value, int)
        and tokens[node.value][0] not in '"0123456789'
    ):
        return node.value, Name("constant", tokens[node.value])
    return None


def _in_annotation(annotation: Annotation) -> Iterator[Mention]:
    keyword, file = annotation.keyword, annotation.lines[0].source.file

    def mention(name: Name, token: Token, role: Literal["declares", "reads"] = "declares") -> Mention:
        offset = (token.start_pos or 0) + len(token) - len(name.text)  # past the sign of `-p`
        for note in annotation.lines:
            if offset <= len(note.text):
                break
            offset -= len(note.text) + 1
        return Mention(name, file, note.start + offset, annotation, role)

    def inner(written: Written, table: str) -> Iterator[Mention]:
        arguments = written.arguments or []
        is_open = written.word == "set" and [word for word, _ in arguments] in (["string"], ["int"])
        for word, column in arguments:
            if column:
                yield mention(Name("column", str(word), scope=table), word)
                yield from inner(column, table)
            elif written.word in ("enum", "set") and word.type == "WORD" and not is_open:
                yield mention(Name("constant", str(word)), word)

    if (word := annotation.name) is None:
        for note in annotation.lines if keyword != "policy" else ():
            yield from _unread(annotation, file, note.start, note.text)
    elif keyword in RULE_KEYWORDS:
        yield mention(Name("rule", str(word)), word)
    elif keyword == "shared":
        yield mention(Name("predicate", word.removeprefix("-"), annotation.arity), word, "reads")
    elif keyword == "helper" and annotation.type:
        yield mention(Name("predicate", word.removeprefix("-"), len(annotation.type.arguments or ())), word)
    elif annotation.type:
        yield mention(_declared(annotation), word)
        yield from inner(annotation.type, str(word))


def _declared(annotation: Annotation) -> Name:
    assert annotation.type
    word, columns = annotation.type.word, len(annotation.type.arguments or ())
    arity = columns + (annotation.keyword == "input") if word == "table" else int(word != "bool")
    return Name("predicate", str(annotation.name), arity)
