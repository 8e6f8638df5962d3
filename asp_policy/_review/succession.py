"""A signed policy stays in force while its successor waits in the folder `next`, until that is signed."""

from __future__ import annotations

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from asp_policy._base.errors import PolicyError
from asp_policy._base.limits import Budget
from asp_policy._model.model import Model
from asp_policy._model.stored_forms import tree_form, type_form
from asp_policy._review.editing import Edits
from asp_policy._review.questions import relative
from asp_policy._review.records import (
    RuleChange,
    file_digest,
    fingerprint,
    provenance_path,
    provenance_text,
    read_provenance,
)
from asp_policy._signoff import last_signoff, located, signoff_path
from asp_policy._syntax.tree import head_atoms, read_atoms

NEXT = "next"


def changed_rules(old: Model, new: Model) -> list[RuleChange]:
    before, after = rule_meanings(old), rule_meanings(new)
    changes = [RuleChange(rule.name, "added") for rule in new.rules if rule.name not in before]
    for rule in old.rules:
        if before[rule.name] != after.get(rule.name):
            kind = "changed" if rule.name in after else "removed"
            changes.append(RuleChange(rule.name, kind, rule.text, rule.code))  # type: ignore[arg-type]
    return changes


def rule_meanings(model: Model) -> dict[str, str]:
    """For each rule, a digest of its text, its logic, and the declarations and data that it names."""
    named: dict[str, list[object]] = defaultdict(list)
    for name, item in (model.inputs | model.outputs).items():  # type: ignore[operator]
        named[name].append([type_form(item.type), item.text, item.context, item.path, item.column_paths])
    for statement in model.written_statements:
        for atom, _ in head_atoms(statement.head) if statement.rule is None else ():
            named[atom.name].append(tree_form((statement.head, statement.body)))
    parts: dict[int | None, list[object]] = defaultdict(list)
    for statement in model.written_statements:
        atoms = [atom for atom, _ in (*head_atoms(statement.head), *read_atoms(statement))]
        sources = [named.get(model.name_read_by(atom).lstrip("-#")) for atom in atoms]
        parts[statement.rule].append([tree_form((statement.head, statement.body)), sources])
    return {
        r.name: fingerprint(r.kind, r.text, parts[at], model.timezone) for at, r in enumerate(model.rules)
    }


def put_in_force(policy: str, budget: Budget) -> tuple[str | None, tuple[str, ...]]:
    """Moves a signed successor into its predecessor's place. Returns that path, and the changes in words."""
    provenance, signoff = read_provenance(provenance_path(policy), budget), last_signoff(policy)
    folder, file = os.path.split(policy)
    if not (provenance and provenance.predecessor and signoff):
        return None, ()
    if os.path.basename(os.path.abspath(folder)) != NEXT:  # a copy, which replaces nothing
        return None, ()
    target = os.path.normpath(os.path.join(folder, os.pardir, file))
    expected = provenance.predecessor.files
    names = {*provenance.files, *expected}
    moved = [name for name in sorted(names) if os.path.isfile(located(policy, name)) and ".." not in name]
    for name in moved:
        if not name.endswith(".html") and file_digest(located(target, name), budget) != expected.get(name):
            return None, (
                f"it is not put in force, as {located(target, name)} has changed since it was drafted",
            )
    edits = Edits(budget)
    for name in moved:
        edits.put(located(target, name), edits.original(located(policy, name)))

    def from_there(path: str) -> str:
        return relative(located(policy, path), target)

    document = replace(provenance.document, path=from_there(provenance.document.path))
    edits.put(
        provenance_path(target), provenance_text(replace(provenance, document=document, predecessor=None))
    )
    signoff = replace(signoff, document=signoff.document and from_there(signoff.document))
    edits.put(signoff_path(target), signoff.to_json())
    edits.commit()
    for path in (*(located(policy, name) for name in moved), provenance_path(policy), signoff_path(policy)):
        with suppress(OSError, PolicyError):
            os.unlink(path)
    for path in os.path.join(folder, "drafts"), folder:
        with suppress(OSError):  # it holds something else
            os.rmdir(path)
    return target, (f"it is now in force, as {target}",)
