"""What an editor shows of a policy's names: a hover, completions and the outline."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from lsprotocol.types import CompletionItem, SymbolKind
from lsprotocol.types import CompletionItemKind as Kind

from asp_policy._editor.names import DECLARING, RULE_KEYWORDS, Item, Mention, Name, Names
from asp_policy._model.builtins import BUILTINS
from asp_policy._model.declarations import TYPE_EXAMPLES
from asp_policy._syntax.annotations import PROPERTIES, USAGE, Annotation, Written
from asp_policy._syntax.source import STRING
from asp_policy._syntax.statements import DIRECTIVES

_MOST_RULES = 8
_SYMBOL_KINDS = {
    "policy": SymbolKind.Module,
    "input": SymbolKind.Variable,
    "output": SymbolKind.Property,
    "data": SymbolKind.Array,
    "helper": SymbolKind.Function,
    **dict.fromkeys(RULE_KEYWORDS, SymbolKind.Method),
}


def hover(names: Names, name: Name) -> list[str]:
    """Paragraphs of plain text: first what the name is, and then what the policy says of it."""
    if name.kind == "function":
        return [line for line in _function(f"@{name.text}") if line]
    if name.kind == "variable":
        return _variable(names, name)
    found, derivations = [], []
    for mention in names.definitions(name):
        if isinstance(mention.item, Annotation):
            found += _declaration(mention.item, name)
        elif mention.role == "declares":
            found.append(" ".join(mention.item.text.split()))
        elif (rule := _rule_over(names, mention)) and rule.text:
            derivations.append(f"{rule.keyword} {rule.name}: {rule.text}")
    if not found and name.kind == "predicate" and names.definitions(name):
        found.append(f"helper {name.text}/{name.arity}")
    rules = [*dict.fromkeys(derivations)]
    more = [f"and {len(rules) - _MOST_RULES} more"] * (len(rules) > _MOST_RULES)
    return [*found, *rules[:_MOST_RULES], *more]


def _declaration(annotation: Annotation, name: Name) -> list[str]:
    keyword, written = annotation.keyword, annotation.type
    if name.kind == "constant":
        return [f"{name.text}: a member in {keyword} {annotation.name}"]
    if written and name.kind == "column":
        column = next(inner for word, inner in written.arguments or () if word == name.text and inner)
        heading = f"column {name.text}: {_spelt(column)}, of {keyword} {annotation.name}"
    elif written and keyword == "helper":
        heading = f"helper {_spelt(written)}"
    else:
        heading = f"{keyword} {annotation.name}" + (f": {_spelt(written)}" if written else "")
    properties = (f"{word}: {value}" for word, value in annotation.properties.items())
    return [heading, *filter(None, [annotation.text]), *properties]


def _spelt(written: Written) -> str:
    arguments = [
        f"{word}: {_spelt(inner)}" if inner else str(word) for word, inner in written.arguments or ()
    ]
    text = written.word + (f"({', '.join(arguments)})" if arguments else "")
    return " ".join(filter(None, [written.optional, text, written.range]))


def _variable(names: Names, name: Name) -> list[str]:
    """It is described by the atom of the body that it first stands in."""
    (first,) = names.definitions(name)
    owner = _enclosing(names, first.file, first.start)
    return [f"{name.text}: an argument of {line}" for line in hover(names, owner)[:1]] if owner else []


def _enclosing(names: Names, file: str, offset: int) -> Name | None:
    """The name before the bracket that is open at an offset of some line."""
    text = names.texts[file]
    found = re.search(r"\w(?=\((?:[^()]|\([^()]*\))*$)", text[max(offset - 200, 0) : offset])
    mention = found and names.at(file, max(offset - 200, 0) + found.start())
    if not mention or mention.name.kind != "unread":
        return mention.name if mention else None
    table, column = names.column_predicates.get(Name("predicate", mention.name.text, 2), (None, None))
    return column or table


def _function(written: str) -> list[str]:
    entries = [entry for entry in BUILTINS.values() if entry.written == written]
    usages = dict.fromkeys(f"{written}({', '.join(e.arguments)}{', ...' * e.repeats})" for e in entries)
    fullest = entries[-1] if entries else None
    if not (fullest and fullest.english):
        return [" or ".join(usages)]
    words = [name.replace("Places", "Places decimal places") for name in fullest.arguments]
    return [" or ".join(usages), fullest.english.format(*words, zone="the policy's timezone")]


def _rule_over(names: Names, mention: Mention) -> Annotation | None:
    last = None
    for item in names.items[mention.file]:
        if item is mention.item:
            break
        last = item if isinstance(item, Annotation) else last
    return last if last and last.keyword in RULE_KEYWORDS else None


def completions(names: Names, file: str, offset: int) -> list[CompletionItem]:
    """All that may stand here, the likeliest first. The editor narrows them to what has been typed."""
    text = names.texts[file]
    line = re.sub(STRING, "''", text[text.rfind("\n", 0, offset) + 1 : offset]).lstrip()
    before = re.sub(r"[\w']*$", "", line[-200:])
    if '"' in line or "%" in line.removeprefix("%@"):
        return []
    if line.startswith("%@"):
        items = _in_annotation(names, before)
    elif before.endswith("@"):
        functions = dict.fromkeys(entry.written for entry in BUILTINS.values() if entry.is_function)
        items = [_item(written[1:], Kind.Function, _function(written)) for written in functions]
    elif before.endswith("#"):
        items = [_item(word[1:], Kind.Keyword) for word in DIRECTIVES]
    else:
        items = [*_in_statement(names, file, offset)]
    distinct = {(item.label, item.detail): item for item in items}
    for rank, item in enumerate(distinct.values()):
        item.sort_text = f"{rank:05}"
    return [*distinct.values()]


def _in_annotation(names: Names, before: str) -> list[CompletionItem]:
    words = before[2:].split()
    properties = [_item(word, Kind.Property) for word in PROPERTIES]
    if not words:
        return [*(_item(word, Kind.Keyword, [usage]) for word, usage in USAGE.items()), *properties]
    if words in (["helper"], ["shared"]):
        derived = (m.name for m in names.mentions if m.role == "derives")
        return [_item(name.text, Kind.Function) for name in derived]
    if words[-1].endswith(":") or words[-1] == "optional":
        types = [_item(word, Kind.TypeParameter, [example]) for word, example in TYPE_EXAMPLES.items()]
        return [*types, _item("optional", Kind.Keyword)]
    return properties if words[-1].endswith("'") else []


def _in_statement(names: Names, file: str, offset: int) -> Iterator[CompletionItem]:
    others = [m for m in names.mentions if not (m.file == file and m.start <= offset <= m.end)]
    owner = _enclosing(names, file, offset)
    for declared in names.definitions(owner) if owner else ():
        if owner and isinstance(declared.item, Annotation) and (written := declared.item.type):
            written = dict(written.arguments or ()).get(owner.text) or written  # type: ignore[call-overload]
            for member, _ in written.arguments or () if written.word in ("enum", "set") else ():
                if member.type == "STRING" or names.of(Name("constant", str(member))):
                    yield _item(str(member), Kind.EnumMember)
    for mention in others:
        start, end = _extent(mention.item)
        is_variable = (
            mention.name.kind in ("variable", "unread") and mention.name.text.lstrip("_")[0].isupper()
        )
        if is_variable and mention.file == file and start <= offset <= end:
            yield _item(mention.name.text, Kind.Variable)
    for name in dict.fromkeys(m.name for m in others if m.name.kind == "predicate" and m.role != "reads"):
        yield _item(name.text, Kind.Function, hover(names, name))
    for name, (table, column) in names.column_predicates.items():
        yield _item(name.text, Kind.Field, hover(names, column or table))
    for name in dict.fromkeys(m.name for m in others if m.name.kind == "constant"):
        yield _item(name.text, Kind.Constant)
    yield _item("not", Kind.Keyword)


def _item(label: str, kind: Kind, paragraphs: list[str] | None = None) -> CompletionItem:
    detail, *rest = paragraphs or [""]
    return CompletionItem(label, kind=kind, detail=detail or None, documentation="\n\n".join(rest) or None)


class Heading(NamedTuple):
    """One entry of the outline."""

    name: str
    kind: SymbolKind
    detail: str | None
    whole: tuple[int, int]
    word: tuple[int, int]


def outline(names: Names, file: str) -> list[Heading]:
    """The declarations, each rule with its statements, the constants, and the first of other heads."""
    first = {id(m.item): m for m in reversed(names.mentions) if m.file == file and m.role != "reads"}
    headings: list[Heading] = []
    seen: set[Name] = set()
    is_named = False
    for item in names.items[file]:
        mention, whole = first.get(id(item)), _extent(item)
        word = (mention.start, mention.end) if mention else whole
        if isinstance(item, Annotation):
            is_named = item.keyword in RULE_KEYWORDS and bool(item.name)
            if item.name and item.keyword in _SYMBOL_KINDS:
                detail = _spelt(item.type) if item.type and item.keyword in DECLARING else item.text
                headings.append(Heading(str(item.name), _SYMBOL_KINDS[item.keyword], detail, whole, word))
        elif mention and (mention.name.kind == "constant" or not (is_named or mention.name in seen)):
            seen.add(mention.name)
            kind = SymbolKind.Constant if mention.name.kind == "constant" else SymbolKind.Function
            headings.append(Heading(mention.name.text, kind, None, whole, word))
        elif is_named:
            headings[-1] = headings[-1]._replace(whole=(headings[-1].whole[0], whole[1]))
    return headings


def _extent(item: Item) -> tuple[int, int]:
    if isinstance(item, Annotation):
        return item.lines[0].start - len("%@"), item.lines[-1].start + len(item.lines[-1].text)
    return item.start, item.start + len(item.text)
