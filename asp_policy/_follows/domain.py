"""The `domain` rules that tie constraints to each other, so that the engine can find a clash.

A site is one part of an imagined text, and each measure at a site is one numeric input. Constraints on
`paragraph 2` share a site. One on `each paragraph` has its own: the paragraph that decides it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from asp_policy._base.limits import Budget
from asp_policy._follows import relations
from asp_policy._follows.measures import Bound, Check, Measure
from asp_policy._follows.scopes import UNITS, Scope

if TYPE_CHECKING:
    from asp_policy._follows.constraints import Constraint


class _Site(NamedTuple):
    scope: Scope
    owner: int | None = None


class _Quantity(NamedTuple):
    site: _Site
    measure: Measure


class _Demand(NamedTuple):
    """Under the condition, the check holds at the site, or fails there."""

    condition: str
    site: _Site
    check: Check
    wanted: bool


def domain_rules(items: Sequence[Constraint], uses: Sequence[tuple[int, bool]], budget: Budget) -> list[str]:
    """Nothing, if no two demands pull against each other."""
    demands = list(_demands(items, uses))
    floors: dict[_Quantity, set[int]] = {}  # the values up to which something pushes a quantity
    capped: dict[_Quantity, None] = {}
    for demand in demands:
        for bound in demand.check.bounds:
            quantity = _Quantity(demand.site, bound.measure)
            floor = bound.low if demand.wanted else 0 if bound.high is None else bound.high + 1
            if floor > 0:
                floors.setdefault(quantity, set()).add(floor)
            if bound.high is not None if demand.wanted else bound.low > 0:
                capped[quantity] = None
    names: dict[_Quantity, str] = {}

    def name(quantity: _Quantity) -> str:
        return names.setdefault(quantity, f"n{len(names)}")

    rules = []
    for first, second in product(floors, capped):
        budget.check()
        if first != second and _never_more(first, second):
            rules += [
                f":- {name(first)}(A), A >= {t}, {name(second)}(B), B < {t}." for t in sorted(floors[first])
            ]
    for first, second in product(floors, repeat=2):
        budget.check()
        if first.site == second.site and relations.excludes(first.measure, second.measure):
            rules.append(f":- {name(first)}(A), A > 0, {name(second)}(B), B > 0.")
    contested = {*names, *_contested(demands)}
    for number, demand in enumerate(demands):
        quantities = [_Quantity(demand.site, bound.measure) for bound in demand.check.bounds]
        if not contested.isdisjoint(quantities):
            rules += _enforced(demand, [name(quantity) for quantity in quantities], f"met{number}")
    return [*(f"%@ input {it}: int 0.." for it in names.values()), "%@ domain texts", *rules] if rules else []


def _contested(demands: Sequence[_Demand]) -> Iterator[_Quantity]:
    """The quantities for which no one value meets every demand, as far as a glance shows."""
    ranges: dict[_Quantity, list[tuple[int, float]]] = {}
    for demand in demands:
        for measure, low, high in demand.check.bounds:
            if not demand.wanted:
                yield _Quantity(demand.site, measure)
            ranges.setdefault(_Quantity(demand.site, measure), []).append(
                (low, float("inf") if high is None else high)
            )
    for quantity, pairs in ranges.items():
        if max(low for low, _ in pairs) > min(high for _, high in pairs):
            yield quantity


def _enforced(demand: _Demand, names: Sequence[str], met: str) -> Iterator[str]:
    atoms = [f"{met}_{number}" for number in range(len(names))]
    for atom, name, (_, low, high) in zip(atoms, names, demand.check.bounds, strict=True):
        yield f"{atom} :- {name}(V), V >= {low}{'' if high is None else f', V <= {high}'}."
    against = [f"not {atom}" if demand.wanted else atom for atom in atoms]
    for body in [", ".join(against)] if demand.check.either == demand.wanted else against:
        yield f":- {demand.condition}, {body}."


def _demands(items: Sequence[Constraint], uses: Sequence[tuple[int, bool]]) -> Iterator[_Demand]:
    scoped = [at for at in sorted({at for at, _ in uses}) if items[at].scope]
    sites = {at: _Site(items[at].scope, at if _quantifiers(items[at].scope) else None) for at, _ in uses}
    for at in scoped:
        yield from _presence(items[at].scope, f"not c{at}(absent)")
    for at, wanted in uses:
        scope, check = items[at].scope, items[at].check
        if check is None:
            continue
        condition = f"c{at}({'holds' if wanted else 'fails'})"
        yield _Demand(condition, sites[at], check, wanted)
        if _quantifiers(scope) == {"each" if wanted else "any"}:
            for other in scoped:
                if other != at and _covers(scope, items[other].scope):
                    yield _Demand(f"{condition}, not c{other}(absent)", sites[other], check, wanted)


def _presence(scope: Scope, condition: str) -> Iterator[_Demand]:
    """There is no fifth paragraph without five paragraphs, and no JSON path without JSON."""
    for depth, step in enumerate(scope):
        if step.unit in UNITS:
            bound = Bound(UNITS[step.unit][1], abs(int(step.which or 1)))
            yield _Demand(condition, _Site(scope[:depth]), Check((bound,)), True)
        elif step.unit == "json" and all(outer.unit in UNITS for outer in scope[:depth]):
            yield _Demand(condition, _Site(scope[:depth]), Check((Bound(relations.FENCED_JSON),)), True)
        if step.quantifier:
            return


def _quantifiers(scope: Scope) -> set[str]:
    return {step.quantifier for step in scope if step.quantifier}


def _covers(outer: Scope, inner: Scope) -> bool:
    return len(outer) == len(inner) and all(
        one.unit == other.unit and (one.quantifier or one == other)
        for one, other in zip(outer, inner, strict=True)
    )


def _never_more(first: _Quantity, second: _Quantity) -> bool:
    if first.site != second.site:
        inner, outer = first.site.scope, second.site.scope
        is_part = len(inner) > len(outer) and inner[: len(outer)] == outer and second.site.owner is None
        if not is_part or any(step.unit not in UNITS for step in inner[len(outer) :]):
            return False
        if not relations.in_any_whole(second.measure):
            return False
    return relations.never_more(first.measure, second.measure)
