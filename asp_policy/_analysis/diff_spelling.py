"""Lets `diff` compare an srg-lang policy with a clingo one that has the names which `convert` gives."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from asp_policy._analysis.interfaces import Change
from asp_policy._analysis.rewriting import renamed
from asp_policy._model.model import Declaration, Model
from asp_policy._model.srg import Namer


def respelt(old: Model, new: Model) -> tuple[Model, Model, list[Change]]:
    """Both in the spelling of the one in srg-lang, and the inputs and outputs that were matched so."""
    ours, theirs = (old, new) if old.srg else (new, old)
    if ours.srg is None or theirs.srg:
        return old, new, []
    names: dict[str, str] = {}
    changes = []
    for own, converted in Namer(ours.srg).renamed.items():
        for what, mine, other in (
            ("input", ours.inputs, theirs.inputs),
            ("output", ours.outputs, theirs.outputs),
        ):
            if own in mine and converted in other and other[converted].type.kind == "bool":
                names[converted] = own
                was, now = (own, converted) if ours is old else (converted, own)
                changes.append(Change(what, own, "renamed", was, now))
    if not names:
        return old, new, []
    theirs = _with_names(theirs, names)
    return (ours, theirs, changes) if ours is old else (theirs, ours, changes)


def _with_names(model: Model, names: dict[str, str]) -> Model:
    """No clingo policy can declare the new names, but a helper may be called `and` or `true`."""
    moved = {own: f"{own}#helper" for own in names.values()} | names
    moved |= {f"-{was}": f"-{now}" for was, now in moved.items()}

    def declared(table: Mapping[str, Declaration]) -> dict[str, Declaration]:
        items = [
            replace(item, name=names[name], predicates=((names[name], 0),)) if name in names else item
            for name, item in table.items()
        ]
        return {item.name: item for item in items}

    statements = tuple(
        renamed(s, lambda p: p[0] if p[1] else moved.get(p[0], p[0])) for s in model.statements
    )
    return replace(
        model, inputs=declared(model.inputs), outputs=declared(model.outputs), statements=statements
    )
