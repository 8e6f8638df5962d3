"""Slips that every draft may share, and that only the policy as a whole shows.

A member is given another member's place in a table, or a sentence's figure is in none of its rules.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction

from asp_policy._base.graphs import reachable
from asp_policy._documents.document import Sentence
from asp_policy._model.model import Model
from asp_policy._syntax.tree import Atom, Constant, Statement, Symbol, Variable, descend, parts, read_atoms
from asp_policy._translate.figures import numbers_in, quantities
from asp_policy._translate.job import DraftRule
from asp_policy._translate.outline import Outline
from asp_policy._translate.tables import Table, slug

Place = tuple[str, int]  # a predicate, and the position of an argument
Labels = Mapping[Symbol, Sequence[str]]  # the words that stand for each row, column or cell


def slips(model: Model, rules: Sequence[DraftRule], sentences: Outline) -> dict[str, list[str]]:
    """By rule."""
    if model.srg is not None:
        return {}
    own: dict[str, list[Statement]] = {rule.name: [] for rule in rules}
    for statement in model.written_statements:
        if statement.rule is not None:
            own.setdefault(model.rules[statement.rule].name, []).append(statement)
    causes = [
        *(cause for table in sentences.tables for cause in _misplaced(model, own, table)),
        *_miscopied(model, own, rules, sentences),
        *_dropped(model, own, rules, sentences),
    ]
    found: dict[str, list[str]] = {}
    for rule, cause in dict.fromkeys(causes):
        found.setdefault(rule, []).append(cause)
    return found


def _atoms(statement: Statement) -> list[Atom]:
    nodes = descend(parts(statement.head, statement.body))
    return [node for node in nodes if isinstance(node, Atom) and not node.negations]


def _words(text: str) -> frozenset[str]:
    return frozenset(re.sub(r"(?<=\w{3})s$", "", word) for word in slug(text).split("_") if word)


def _members(model: Model, statement: Statement) -> list[str]:
    """The members of inputs and outputs that it is about."""
    types = [item.type for item in (*model.inputs.values(), *model.outputs.values())]
    known = {member for kind in types for t in (kind, *dict(kind.columns).values()) for member in t.members}
    atoms = _atoms(statement)
    values = [a.value for atom in atoms for a in atom.args if isinstance(a, Constant)]
    names = (value[0] if isinstance(value, tuple) else value for value in values)
    return list(dict.fromkeys(str(name) for name in names if name in known))


def _named(members: Iterable[str], labels: Labels) -> tuple[tuple[str, ...], set[Symbol]]:
    """The members that some label names, and the keys that have them all. A whole label counts first."""
    found = {}
    for member in members:
        words = _words(member)
        exact = {key for key, texts in labels.items() if words in map(_words, texts)}
        keys = exact or {key for key, texts in labels.items() if any(words < _words(t) for t in texts)}
        if words and keys:
            found[member] = keys
    return tuple(found), set.intersection(*found.values()) if found else set()


def _misplaced(model: Model, own: Mapping[str, list[Statement]], table: Table) -> Iterator[tuple[str, str]]:
    """A member that also has its own place somewhere is taken to have the other as an exception."""
    links: dict[Place, set[Place]] = defaultdict(set)
    statements = [(rule, statement) for rule, some in own.items() for statement in some]
    for _, statement in statements:
        places: dict[str, set[Place]] = defaultdict(set)
        for atom in _atoms(statement):
            for at, term in enumerate(atom.args):
                if isinstance(term, Variable) and term.name != "_":
                    places[term.name].add((atom.name, at))
        for shared in places.values():
            for place in shared:
                links[place] |= shared
    names, columns = (table.name, f"{table.name}_text"), zip(table.units, table.rows[0].headers, strict=True)
    axes: list[tuple[str, list[Place], Labels]] = [
        ("row", [(name, 0) for name in names], {at: row.cells for at, row in enumerate(table.rows, 1)}),
        ("column", [(name, 1) for name in names], {(column,): [header] for column, header in columns}),
        ("row", [(names[1], 2)], {cell: [cell] for row in table.rows for cell in row.cells}),
    ]
    for axis, roots, labels in axes:
        reached, right, wrong = reachable(links, roots), set(), []
        for rule, statement in statements:
            taken = [
                term.value
                for atom in _atoms(statement)
                for at, term in enumerate(atom.args)
                if (atom.name, at) in reached and isinstance(term, Constant) and term.value in labels
            ]
            if not taken:
                continue
            others = (m for m in _members(model, statement) if not _is_key(m, statement, names))
            members, keys = _named(others, labels)
            if keys.intersection(taken):
                right.add(members)
            elif keys:
                wrong.append((rule, members, " | ".join(labels[taken[0]])))
        for rule, members, label in wrong:
            if members not in right:
                yield rule, f'`{"`, `".join(members)}` gets the table\'s {axis} "{label}", and never its own'


def _is_key(member: str, statement: Statement, tables: Sequence[str]) -> bool:
    """Whether it stands only where the table is read, as a column's name or a cell's words."""
    spellings = Constant((member,)), Constant(member)
    return all(a.name in tables for a in _atoms(statement) if any(term in spellings for term in a.args))


def _miscopied(
    model: Model, own: Mapping[str, list[Statement]], rules: Sequence[DraftRule], sentences: Outline
) -> Iterator[tuple[str, str]]:
    """The same slip, in a table whose figures the model has copied."""
    tables: dict[tuple[str, tuple[str, ...]], dict[Symbol, Sentence]] = defaultdict(dict)
    for row in sentences.all:
        if row.headers and row.id not in sentences.table_of:
            tables[row.section, row.headers][row.id] = row
    for (section, _), rows in tables.items():
        figures = {
            key: {form for q in quantities(" ; ".join(row.cells)) for form in q.forms}
            for key, row in rows.items()
        }
        labels = {key: row.cells for key, row in rows.items()}
        right, wrong = set(), []
        for rule in (r for r in rules if any(sentences[s].section == section for s in r.sentences)):
            for statement in own[rule.name]:
                numbers = numbers_in([statement]) - {0}
                members, keys = _named(_members(model, statement), labels)
                if any(numbers & figures[key] for key in keys):
                    right.add(members)
                elif keys and (other := next((key for key in rows if numbers & figures[key]), None)):
                    wrong.append((rule.name, members, " | ".join(labels[other])))
        for name, members, label in wrong:
            if members not in right:
                yield name, f'`{"`, `".join(members)}` gets the table\'s row "{label}", and never its own'


def _dropped(
    model: Model, own: Mapping[str, list[Statement]], rules: Sequence[DraftRule], sentences: Outline
) -> Iterator[tuple[str, str]]:
    """Only a figure with a unit, a currency or a bound counts. A helper or a question may hold it."""
    deriving: dict[str, list[Statement]] = defaultdict(list)
    for statement in model.written_statements:
        if isinstance(statement.head, Atom):
            deriving[statement.head.name].append(statement)
    reads = {
        name: {model.name_read_by(atom) for statement in some for atom, _ in read_atoms(statement)}
        for name, some in deriving.items()
    }
    citing: dict[str, list[str]] = defaultdict(list)
    for rule in rules:
        for name in rule.sentences:
            citing[name].append(rule.name)
    stated = {rule.name for rule in rules if rule.kind == "rule"}
    for name, names in citing.items():
        stating = next((rule for rule in names if rule in stated), None)  # an assumption may cite any
        if stating is None or sentences[name].kind == "heading" or sentences[name].cells:
            continue
        statements = [statement for rule in names for statement in own[rule]]
        below = reachable(reads, (model.name_read_by(a) for s in statements for a, _ in read_atoms(s)))
        numbers = numbers_in([*statements, *(s for helper in below for s in deriving.get(helper, ()))])
        for item in (model.inputs[fact] for fact in below if fact in model.inputs):
            kinds = (item.type, *dict(item.type.columns).values())
            said = [
                item.name,
                item.text or "",
                *dict(item.type.columns),
                *(m for k in kinds for m in k.members),
            ]
            said += [item.context or ""] * (item.type.kind in ("bool", "enum"))
            numbers |= {quantity.value for quantity in quantities(" ; ".join(said).replace("_", " "))}
        is_kept: dict[str, bool] = defaultdict(bool)  # by its words, which may have several readings
        for figure in quantities(sentences[name].text):
            if figure.unit or figure.cut or figure.is_money:
                # Between whole numbers, `more than 15` is `at least 16`.
                near = {form + step for form in figure.forms for step in (-1, 0, 1)} - {Fraction(0)}
                is_kept[figure.words] |= figure.value in (0, 1) or not near.isdisjoint(numbers)
        for words in (words for words, kept in is_kept.items() if not kept):
            yield stating, f'"{words}" is left out, and no other rule for that sentence has it'
