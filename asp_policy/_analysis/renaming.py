"""Undoes the renaming of helper predicates, which hides that two policies rest on the same statements."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from asp_policy._analysis.rewriting import derived, predicates_in, renamed, wording
from asp_policy._base.limits import Budget
from asp_policy._model.model import Model
from asp_policy._syntax.tree import Signature, Statement


def with_old_names(old: Model, new: Model, budget: Budget) -> Model:
    """Each helper gets a name of its own that the new policy does not use, so a bad guess changes nothing."""
    before, after = _uses(old, budget), _uses(new, budget)
    declared = {
        name
        for model in (old, new)
        for item in (*model.inputs.values(), *model.outputs.values())
        for name, _ in item.predicates
    }
    negated = {name[1:] for name, _ in (*before, *after) if name[0] == "-"}
    lone = {p for p in before.keys() ^ after.keys() if p[0] not in declared | negated and p[0][0] not in "-#"}

    def definition(predicate: Signature, statements: list[Statement]) -> object:
        return use(predicate, [item for item in statements if predicate in derived(item)])

    def use(predicate: Signature, statements: list[Statement]) -> object:
        def blank(other: Signature) -> str:
            return (
                "#self" if other == predicate else names.get(other, "#other" if other in lone else other[0])
            )

        budget.check()
        return frozenset(wording(renamed(item, blank)) for item in statements)

    names: dict[Signature, str] = {}
    likenesses: list[Callable[[Signature, list[Statement]], object]] = [use, use, definition, lambda *_: None]
    for likeness in likenesses:
        groups: dict[object, tuple[list[Signature], list[Signature]]] = defaultdict(lambda: ([], []))
        for side, uses in enumerate((before, after)):
            for predicate in (p for p in uses if p in lone):
                groups[predicate[1], likeness(predicate, uses[predicate])][side].append(predicate)
        for olds, news in groups.values():
            for was, now in zip(olds, news, strict=False):
                names[now] = was[0]
                lone -= {was, now}
    if not names:
        return new
    return replace(new, statements=tuple(renamed(s, lambda p: names.get(p, p[0])) for s in new.statements))


def _uses(model: Model, budget: Budget) -> dict[Signature, list[Statement]]:
    uses: dict[Signature, list[Statement]] = {}
    for statement in model.statements:
        budget.check()
        for predicate in dict.fromkeys(predicates_in(statement)):
            uses.setdefault(predicate, []).append(statement)
    return uses
