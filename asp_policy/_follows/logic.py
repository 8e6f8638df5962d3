"""Turns constraints into a policy, so that the engine gives the verdict and finds clashes between them.

Every name in the policy is generated: c0, c1 and so on. Its `domain` rules say what one measure implies of
another in every text; what is only nearly always true has no place there.

A site is one part of an imagined text, and each measure at a site is one numeric input. Constraints on
`paragraph 2` share a site. One on `each paragraph` has its own: the paragraph that decides it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count, product
from typing import TYPE_CHECKING, NamedTuple

from asp_policy._base.limits import Budget, limit_reached
from asp_policy._engine import Inquiry, Undecidable, cited_facts, verdict_of
from asp_policy._follows import ifeval, json_values, measures, prose
from asp_policy._follows.measures import (
    Bound,
    CheckOutcome,
    Edge,
    Feature,
    Measure,
    Occurrences,
    TextCheck,
    read_language,
)
from asp_policy._follows.syntax import UNITS, Formula, Scope, requirements, uses
from asp_policy._model.loading import parse_model
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import Policy, engine_of, policy_of
from asp_policy._queries.check import checked

if TYPE_CHECKING:
    from asp_policy._follows.syntax import Constraint


FENCED_JSON = Feature(json_values.read_json, (True,))
_NEVER_MORE_THAN: dict[Measure, tuple[Measure, ...]] = {
    measures.WORDS: (measures.CHARACTERS,),
    measures.CAPITAL_WORDS: (measures.CHARACTERS, ifeval.WORDS),
    measures.SENTENCES: (measures.CHARACTERS, measures.WORDS),
    measures.LINES: (measures.CHARACTERS,),
    measures.PARAGRAPHS: (measures.CHARACTERS, measures.LINES),
    measures.BULLETS: (measures.CHARACTERS, measures.LINES),
    ifeval.WORDS: (measures.CHARACTERS,),
    ifeval.SENTENCES: (measures.CHARACTERS,),
    Feature(json_values.read_json, (False,)): (FENCED_JSON,),
}

_OBEYED = "obeyed"


def never_more(first: Measure, second: Measure) -> bool:
    """Whether the first is at most the second, in one text."""
    if first == second or second in _NEVER_MORE_THAN.get(first, ()):
        return True
    if not isinstance(first, Occurrences | Edge) or not isinstance(second, Occurrences | Edge):
        return False
    if second.case_sensitive and not first.case_sensitive and _has_case(second.text):
        return False
    if isinstance(second, Occurrences):
        return _brings(first, second)
    if (
        isinstance(first, Occurrences)
        or first.within != second.within
        or first.side not in ("whole", second.side)
    ):
        return False
    return (padded := _in_context(first, second)) is not None and second.found(padded)


def in_any_whole(measure: Measure) -> bool:
    """Whether a text has at least as much of it as any of its paragraphs, sentences, lines or bullets."""
    return isinstance(measure, Occurrences) or measure in (measures.CHARACTERS, measures.WORDS, ifeval.WORDS)


def excludes(first: Measure, second: Measure) -> bool:
    """Whether a text that has the first has none of the second. It is asked both ways round."""
    if first == measures.LOWER_CASE and second in (measures.UPPER_CASE, measures.CAPITAL_WORDS):
        return True
    if first in (measures.LOWER_CASE, measures.UPPER_CASE) and isinstance(second, Occurrences | Edge):
        other_case = str.isupper if first == measures.LOWER_CASE else str.islower
        return second.case_sensitive and any(map(other_case, second.text))
    if isinstance(first, Feature) and isinstance(second, Feature) and first.function is second.function:
        if first.function is ifeval.first_word:
            return first != second and first.arguments[0] == second.arguments[0]
        return first.function is read_language and first.arguments[0] != second.arguments[0]
    if isinstance(first, Edge) and isinstance(second, Edge):
        return _edges_differ(first, second)
    return False


def _has_case(text: str) -> bool:
    return not text.isascii() or text.lower() != text.upper()


def _brings(first: Occurrences | Edge, second: Occurrences) -> bool:
    if isinstance(first, Occurrences) and first.as_read != second.as_read:
        # Markup may hide the phrase from the second, or the second may see a longer number.
        has_number = second.whole_word and any(map(str.isdigit, second.text))
        if first.as_read or has_number:
            return False
    padded = _in_context(first, second)
    return padded is not None and second.count(padded) > 0


def _in_context(first: Occurrences | Edge, second: Occurrences | Edge) -> str | None:
    """The first's phrase at its worst for the second: with more of a word wherever there could be more."""
    filler = next((digit for digit in "0123456789" if digit not in second.text), None)
    if filler is None:
        return None
    side = first.side if isinstance(first, Edge) else ""
    pad = f"{filler} " if first.whole_word else filler
    before, after = "" if side in ("start", "whole") else pad, "" if side in ("end", "whole") else pad[::-1]
    return before + first.text.strip() + after


def _edges_differ(first: Edge, second: Edge) -> bool:
    if first.within != second.within or first.side not in ("whole", second.side):
        return False
    exact = first.case_sensitive and second.case_sensitive
    one, other = (prose.comparable(edge.text, exact) for edge in (first, second))
    if second.side == "end":
        one, other = one[::-1], other[::-1]
    if first.side == "whole":
        return one != other if second.side == "whole" else not one.startswith(other)
    return not one.startswith(other) and not other.startswith(one)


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
    check: TextCheck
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
        if first.site == second.site and excludes(first.measure, second.measure):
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
            yield _Demand(condition, _Site(scope[:depth]), TextCheck((bound,)), True)
        elif step.unit == "json" and all(outer.unit in UNITS for outer in scope[:depth]):
            yield _Demand(condition, _Site(scope[:depth]), TextCheck((Bound(FENCED_JSON),)), True)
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
        if not in_any_whole(second.measure):
            return False
    return never_more(first.measure, second.measure)


class Reasons(NamedTuple):
    positions: tuple[int, ...]
    minimal: bool = True


class Logic:
    def __init__(self, items: Sequence[Constraint], formula: Formula) -> None:
        self._items, self._formula = items, formula
        self._uses = sorted(set(uses(formula)))
        self._hard = sorted({at for at, _ in self._uses})
        self._policy: Policy | None = None
        self._clash: Reasons | None = None

    def verdict(self, outcomes: Mapping[int, CheckOutcome], budget: Budget) -> Verdict:
        return _verdict(self._inquiry(_OBEYED, outcomes, budget))

    def broken(self, outcomes: Mapping[int, CheckOutcome], budget: Budget) -> Reasons:
        """The fewest outcomes that make the verdict `invalid`."""
        return _cited(self._inquiry(_OBEYED, outcomes, budget))

    def missing(self, outcomes: Mapping[int, CheckOutcome], budget: Budget) -> list[int]:
        """The constraints without an outcome that can still change an `open` verdict."""
        result = checked(engine_of(self._compiled(budget)), _OBEYED, self._facts(outcomes), None, budget)
        if result.verdict is Verdict.UNDECIDED:
            raise limit_reached(result.reason or "the formula is too hard")
        return sorted(int(entry.name[1:]) for entry in result.missing)

    def to_repair(self, outcomes: Mapping[int, CheckOutcome], budget: Budget) -> list[int]:
        """The reasons against each part of the formula that fails, where `broken` needs just one part."""
        found: set[int] = set()
        for number, part in enumerate(requirements(self._formula)):
            if isinstance(part, int):
                found.update([part] if part in outcomes and outcomes[part].holds is False else [])
            elif _verdict(inquiry := self._inquiry(f"part{number}", outcomes, budget)) is Verdict.INVALID:
                found.update(_cited(inquiry).positions)
        return sorted(found)

    def clash(self, budget: Budget) -> Reasons:
        """The fewest constraints that no text can satisfy together; none, if no clash is known."""
        if self._clash is None:
            domain = domain_rules(self._items, self._uses, budget)
            clash = Reasons(())
            if domain or len(self._uses) > len(self._hard):
                policy = _parse([*self._rules(can_waive=True), *domain], budget)
                in_force = {f"w{at}": False for at in self._hard}
                inquiry = Inquiry(
                    engine_of(policy),
                    engine_of(policy).claim(_OBEYED, None),
                    engine_of(policy).reader.read(in_force, budget),
                    budget,
                )
                with suppress(Undecidable):
                    clash = _cited(inquiry) if verdict_of(inquiry) is Verdict.INVALID else clash
            self._clash = clash
        return self._clash

    def _compiled(self, budget: Budget) -> Policy:
        if self._policy is None:
            self._policy = _parse(self._rules(can_waive=False), budget)
        return self._policy

    def _inquiry(self, claim: str, outcomes: Mapping[int, CheckOutcome], budget: Budget) -> Inquiry:
        policy = self._compiled(budget)
        return Inquiry(
            engine_of(policy),
            engine_of(policy).claim(claim, None),
            engine_of(policy).reader.read(self._facts(outcomes), budget),
            budget,
        )

    def _facts(self, outcomes: Mapping[int, CheckOutcome]) -> dict[str, str]:
        known = ((at, outcomes[at]) for at in self._hard if at in outcomes and outcomes[at].holds is not None)
        return {f"c{at}": "absent" if it.absent else "holds" if it.holds else "fails" for at, it in known}

    def _rules(self, can_waive: bool) -> list[str]:
        """Every `not` is pushed inward, so a constraint whose scope is absent fails, negated or not.

        With `can_waive`, the input w0 lets c0 count both ways, so a clash is the fewest left in force.
        """
        inputs, rules, numbers = [f"%@ output {_OBEYED}: bool"], ["%@ rule formula"], count()
        for at in self._hard:
            inputs.append(f"%@ input c{at}: enum(holds, fails{', absent' if self._items[at].scope else ''})")
            inputs += [f"%@ input w{at}: bool"] * can_waive
        atoms: dict[tuple[int, bool], str] = {}

        def gate(*bodies: Iterable[str], name: str | None = None) -> str:
            name = name or f"g{next(numbers)}"
            rules.extend(f"{name} :- {', '.join(body) or '#true'}." for body in bodies)
            return name

        def atom(formula: Formula, wanted: bool) -> str:
            if isinstance(formula, int):
                literal = f"c{formula}({'holds' if wanted else 'fails'})"
                return gate([literal], [f"w{formula}"]) if can_waive else literal
            if (id(formula), wanted) not in atoms:  # or nested `iff` would double at each level
                atoms[id(formula), wanted] = compound(*formula, wanted)
            return atoms[id(formula), wanted]

        def compound(operator: str, parts: Sequence[Formula], wanted: bool) -> str:
            if operator == "not":
                return atom(parts[0], not wanted)
            if operator == "iff":
                return gate(*([atom(parts[0], it), atom(parts[1], it == wanted)] for it in (True, False)))
            members = [atom(part, wanted) for part in parts]
            return gate(members) if (operator == "and") == wanted else gate(*([it] for it in members))

        needed = []
        for number, part in enumerate(requirements(self._formula)):
            needed.append(atom(part, True))
            if not isinstance(part, int):
                inputs.append(f"%@ output {gate(needed[-1:], name=f'part{number}')}: bool")
        gate(needed, name=_OBEYED)
        return inputs + rules


def _parse(lines: list[str], budget: Budget) -> Policy:
    return policy_of(parse_model("\n".join(lines), budget), budget)


def _verdict(inquiry: Inquiry) -> Verdict:
    try:
        return verdict_of(inquiry)
    except Undecidable as obstacle:
        raise limit_reached(inquiry.excuse(obstacle)[0]) from None


def _cited(inquiry: Inquiry) -> Reasons:
    facts, minimal = cited_facts(inquiry, Verdict.INVALID)
    return Reasons(tuple(sorted(int(name[1:]) for name in facts)), minimal)
