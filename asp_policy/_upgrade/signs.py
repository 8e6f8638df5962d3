"""Proves the sign of a term. `(N + 50) / 100` rounds to the nearest only where N is not negative."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from asp_policy._base.limits import Budget
from asp_policy._upgrade.outline import Outline, Term, argument_lists
from asp_policy._upgrade.scales import Key, Scales

Possible = frozenset[int]  # of -1, 0 and 1
_ANY: Possible = frozenset({-1, 0, 1})
_DIFFERENCES = {"<": {-1}, "<=": {-1, 0}, "=": {0}, ">=": {0, 1}, ">": {1}, "!=": {-1, 1}}


class Signs:
    """An argument has only the signs that its rules can give it. Only an input's range is trusted."""

    def __init__(self, outlines: Sequence[Outline], scales: Scales, budget: Budget) -> None:
        self._scales = scales
        self._derived = {use.name for outline in outlines for use in outline.uses if use.role == "derives"}
        self._arguments: dict[Key, Possible] = defaultdict(frozenset)
        self._variables: dict[Key, Possible] = {}
        self._changed = True
        while self._changed:
            self._changed = False
            for outline in outlines:
                budget.check()
                self._visit(outline)

    def of(self, outline: Outline, term: Term) -> Possible:
        """The signs that it can have, where it is a number."""
        if key := self._scales.key(outline, term):
            return self._variables.get(key, _ANY) if term.kind == "variable" else self._arguments[key]
        if term.kind == "number":
            return frozenset({min(1, int(term.name, 0))})
        args = [self.of(outline, arg) for arg in term.args]
        match term.kind:
            case "brackets":
                return frozenset().union(*args)
            case "neg":
                return _negated(args[0])
            case "abs":
                return frozenset({0, 1})
            case "+" | "-":
                return _added(args[0], args[1] if term.kind == "+" else _negated(args[1]))
            case "*" | "/":
                return frozenset(
                    {a * b for a in args[0] for b in args[1]} | ({0} if term.kind == "/" else set())
                )
        return _ANY

    def _visit(self, outline: Outline) -> None:
        for variable in outline.variables:
            self._variables[self._scales.key(outline, variable)] = _ANY
        for use in outline.uses:
            if use.role == "matches" and len(lists := argument_lists(use)) == 1:
                types = () if use.name in self._derived else self._scales.types(use, len(lists[0]))
                for at, term in enumerate(lists[0]):
                    held = self._arguments[use.name, len(lists[0]), at]
                    self._narrow(
                        outline, term, use.scope, _within(types[at].low, types[at].high) if types else held
                    )
        for _ in range(2):  # a sum needs the signs of its weights, and an equation those of a sum
            self._compare(outline)
        for use in outline.uses:
            for terms in argument_lists(use) if use.role == "derives" else ():
                for at, term in enumerate(terms):
                    self._widen((use.name, len(terms), at), self.of(outline, term))
        if outline.constant:
            self._widen(("#const", outline.constant[0]), self.of(outline, outline.constant[1]))

    def _compare(self, outline: Outline) -> None:
        for chain in outline.chains:
            for left, op, right in zip(chain.terms, chain.ops * chain.holds, chain.terms[1:], strict=False):
                excess = frozenset(_DIFFERENCES[op])
                for term, other, more in (left, right, excess), (right, left, _negated(excess)):
                    if op == "=" or not self._scales.may_be_no_number(outline, other):
                        self._narrow(outline, term, chain.scope, _added(self.of(outline, other), more))
        for total in outline.totals:
            weights = [self.of(outline, terms[0]) if terms else _ANY for terms in total.tuples]
            value = frozenset({0}).union(*weights)
            if total.function in ("#count", "#sum+") or (
                total.function == "#max"
                and any(
                    terms and terms[0].kind == "number" and not has_condition
                    for terms, has_condition in zip(total.tuples, total.conditions, strict=True)
                )
            ):
                value = frozenset({0, 1})
            for op, term in total.guards:
                if op == "=" and total.holds:
                    self._narrow(outline, term, 0, value)

    def _narrow(self, outline: Outline, term: Term, scope: int, signs: Possible) -> None:
        if term.kind == "variable" and term.scope == scope:
            self._variables[self._scales.key(outline, term)] &= signs

    def _widen(self, key: Key, signs: Possible) -> None:
        if not signs <= self._arguments[key]:
            self._arguments[key] |= signs
            self._changed = True


def _negated(signs: Possible) -> Possible:
    return frozenset(-sign for sign in signs)


def _added(left: Possible, right: Possible) -> Possible:
    return frozenset().union(*(_ANY if a * b < 0 else {a or b} for a in left for b in right))


def _within(low: int | None, high: int | None) -> Possible:
    least, most = -1 if low is None else low, 1 if high is None else high
    return frozenset(range((least > 0) - (least < 0), (most > 0) - (most < 0) + 1))
