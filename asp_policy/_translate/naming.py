"""The user's own declarations, and the renames that they, or an edit of the policy, make."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from asp_policy._base.errors import error
from asp_policy._base.limits import Budget
from asp_policy._model.loading import load_model
from asp_policy._model.model import Declaration, KeyPath, Model, Type
from asp_policy._model.values import show_value
from asp_policy._review.records import OwnerQuestion
from asp_policy._translate.briefing import predicates
from asp_policy._translate.job import Draft, DraftVocabulary, Role, State, VocabularyEntry
from asp_policy._translate.outline import one_line

Renames = Mapping[str, str]


def read_declarations(path: str, budget: Budget) -> DraftVocabulary:
    """From a policy, or from a file of nothing but declarations. Its rules are not taken."""
    model = load_model(path, budget)
    if not (model.annotated and (model.inputs or model.outputs)):
        advice = 'write lines such as `%@ input age: int 0.. "How old is the visitor?"`'
        raise error("vocabulary", f"`{path}` declares no input and no output", advice=advice)
    return DraftVocabulary(tuple(entries_of(model)), timezone=model.timezone or "")


def entries_of(model: Model) -> Iterable[VocabularyEntry]:
    roles: dict[Role, Mapping[str, Declaration]] = {"input": model.inputs, "output": model.outputs}
    for role, declarations in roles.items():
        for name, item in declarations.items():
            kind = _written(item.type, item.path, dict(item.column_paths))
            text, context = one_line(item.text or ""), one_line(item.context or "")
            yield VocabularyEntry(name, role, kind, text, locked=True, context=context)


def _written(kind: Type, path: KeyPath = (), columns: Mapping[str, KeyPath] | None = None) -> str:
    """As a declaration spells it."""
    members = (json.dumps(m, ensure_ascii=False) if m in kind.quoted else m for m in kind.members)
    cells = (f"{name}: {_written(cell, (columns or {}).get(name, ()))}" for name, cell in kind.columns)
    inner = kind.element or ", ".join([*members, *cells])
    text = {
        "decimal": f"money({kind.currency})" if kind.currency else f"number({kind.scale})",
        "rational": "number",
    }.get(kind.kind, f"{kind.kind}({inner})" if inner else kind.kind)
    ends = [
        "" if end is None or (shown := show_value(kind, end)).startswith(widest) else shown
        for end, widest in (
            (kind.low, ("1000-01-01", "0001-01-01")),
            (kind.high, ("8999-12-31", "9999-12-31")),
        )
    ]
    parts = ["optional" * kind.optional, text, "..".join(ends) * any(ends)]
    return " ".join(filter(None, [*parts, f'from "{".".join(path)}"' * bool(path)]))


def renames_between(old: Sequence[VocabularyEntry], new: Sequence[VocabularyEntry]) -> dict[str, str]:
    """A name that is gone has become a new one that has its question, or its path, and no other does."""

    def marks(entry: VocabularyEntry) -> set[tuple[str, str]]:
        path = re.search(r' from "[^"]*"$', entry.type)
        return {(entry.role, mark) for mark in (entry.text, path and path[0]) if mark}

    known, kept = {name for e in old for name in (e.name, *e.former_names)}, {entry.name for entry in new}
    pairs = [
        (gone.name, come.name)
        for gone in old
        for come in new
        if gone.name not in kept and come.name not in known and marks(gone) & marks(come)
    ]
    return {a: b for a, b in pairs if sum(a == x or b == y for x, y in pairs) == 1}


def with_declared(vocabulary: DraftVocabulary, declared: DraftVocabulary) -> DraftVocabulary:
    entries = {entry.name: entry for entry in vocabulary.entries}
    current = {former: entry.name for entry in entries.values() for former in entry.former_names}
    for entry in declared.entries:
        old = entries.get(entry.name) or entries.get(current.get(entry.name, ""), entry)
        entries[old.name] = replace(
            entry,
            name=old.name,
            defined_by=old.defined_by,
            used_in=old.used_in,
            former_names=old.former_names,
        )
    timezone = declared.timezone or vocabulary.timezone
    return replace(vocabulary, entries=tuple(entries.values()), timezone=timezone)


def renamed_state(state: State, renames: Renames) -> State:
    words = state.vocabulary
    in_code = dict(renames)
    for entry in words.entries:
        if entry.name in renames and entry.type.startswith("table"):
            for column in ("row", *re.findall(r"(\w+) ?:", entry.type)):
                in_code[f"{entry.name}_{column}"] = f"{renames[entry.name]}_{column}"

    def code(text: str) -> str:
        if state.language == "srg":
            return renamed_words(text, renames)
        for token, _ in reversed(list(predicates(text))):
            text = text[: token.start()] + in_code.get(token[0], token[0]) + text[token.end() :]
        return text

    def draft(old: Draft) -> Draft:
        return replace(old, rules=tuple(replace(rule, code=code(rule.code)) for rule in old.rules))

    entries = [
        replace(e, name=renames[e.name], former_names=(*e.former_names, e.name)) if e.name in renames else e
        for e in words.entries
    ]
    vague = [replace(term, input=renames.get(term.input, term.input)) for term in words.vague]
    examples = [
        replace(
            example,
            facts=_keys(example.facts, renames),
            outputs=_keys(example.outputs, renames),
            claim=example.claim and renamed_words(example.claim, renames),
        )
        for example in state.examples
    ]
    gaps = [
        replace(g, facts=_keys(g.facts, renames), output=renames.get(g.output, g.output)) for g in state.gaps
    ]
    return replace(
        state,
        vocabulary=replace(words, entries=tuple(entries), vague=tuple(vague)),
        drafts=tuple(map(draft, state.drafts)),
        examples=tuple(examples),
        gaps=tuple(gaps),
    )


def renamed_question(question: OwnerQuestion, renames: Renames) -> OwnerQuestion:
    if renames.keys().isdisjoint([question.input, question.output, *(question.facts or ())]):
        return question
    return replace(
        question,
        input=renames.get(question.input or "", question.input),
        output=renames.get(question.output or "", question.output),
        facts=question.facts and _keys(question.facts, renames),
        about=question.about if question.form == "consent" else None,  # a value or a ruling holds by any name
    )


def renamed_words(text: str, renames: Renames) -> str:
    return re.sub(r"\w+", lambda word: renames.get(word[0], word[0]), text)


def _keys(values: Mapping[str, Any], renames: Renames) -> dict[str, Any]:
    return {renames.get(name, name): value for name, value in values.items()}
