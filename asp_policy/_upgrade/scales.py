"""Chooses the scale of every variable, constant and argument: by how many places its values are to shrink.

Whatever is copied unchanged, such as a variable and the arguments that it fills, forms one group with one
scale. Any choice of scales keeps the policy's meaning, as terms are converted wherever two scales meet. So a
group takes the scale of the amounts that it touches, and stays whole (0) if there is a reason to doubt that.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from asp_policy._base.limits import Budget
from asp_policy._model.model import AMOUNTS, Type
from asp_policy._syntax.tree import Signature
from asp_policy._upgrade.outline import Outline, Term, Total, Use, argument_lists

# With these, scaling the operands scales the result alike.
LINEAR = ("+", "-", "\\", "neg", "abs", "brackets")

Key = Hashable  # of a variable, a `#const`, a helper's argument, or the terms that one literal compares


class Tie(NamedTuple):
    """A term, and the group at whose scale it must be written."""

    outline: Outline
    term: Term
    group: Key


class Scales:
    """`whole` holds the statements whose variables and helpers must keep their values."""

    def __init__(
        self,
        outlines: Sequence[Outline],
        declared: Mapping[Signature, Sequence[Type]],
        whole: Collection[Outline],
        budget: Budget,
    ) -> None:
        self._declared = declared
        self._constants = {outline.constant[0] for outline in outlines if outline.constant}
        self._parents: dict[Key, Key] = {}
        self._wishes: list[tuple[Key, int]] = []
        self._doubted: list[Key] = []
        self.ties: list[Tie] = []
        self._at_boundary: list[tuple[Outline, Term, int]] = []
        for outline in outlines:
            budget.check()
            first = len(self.ties)
            self._read(outline)
            if outline in whole or not _binds_plainly(outline):
                self._wishes += [(self.key(outline, variable), 0) for variable in outline.variables]
                self._wishes += [(tie.group, 0) for tie in self.ties[first:]]
                terms = [tie.term for tie in self.ties[first:]] + [
                    t for u in outline.uses for t in u.term.args
                ]
                for term in terms:
                    self._keep_whole(outline, term)
        self._not_numbers = set(map(self._root, self._doubted))
        for outline in outlines:
            for weight, _, _ in outline.costs:  # a cost keeps its value, so it would have to be converted
                for leaf in copied(weight):
                    if self.may_be_no_number(outline, leaf):
                        self._keep_whole(outline, leaf)
        wishes: dict[Key, set[int]] = defaultdict(set)
        for key, scale in self._wishes:
            wishes[self._root(key)].add(scale)
        self._scales = {root: min(scales) if len(scales) == 1 else 0 for root, scales in wishes.items()}
        self._spread(budget)

    def key(self, outline: Outline, term: Term) -> Key:
        """None for a term that is neither a variable nor a `#const`."""
        if term.kind == "variable":
            return outline, term.scope, term.name
        return ("#const", term.name) if term.kind == "symbol" and term.name in self._constants else None

    def of_group(self, key: Key) -> int:
        return self._scales.get(self._root(key), 0)

    def of(self, outline: Outline, term: Term) -> int:
        """The scale that a term has of itself."""
        if key := self.key(outline, term):
            return self.of_group(key)
        scales = [self.of(outline, arg) for arg in term.args]
        if term.kind in LINEAR:
            return max(scales)
        if term.kind == "/":
            return max(0, scales[0] - scales[1])
        return sum(scales) if term.kind == "*" else 0

    def may_be_no_number(self, outline: Outline, term: Term) -> bool:
        """Whether arithmetic on it might be a fault, or give a date."""
        for leaf in copied(term):
            key = self.key(outline, leaf)
            if self._root(key) in self._not_numbers if key else leaf.kind in ("symbol", "compound", "@"):
                return True
        return False

    def types(self, use: Use, arity: int) -> Sequence[Type]:
        """Empty for a helper."""
        return self._declared.get((use.name.removeprefix("-"), arity), ())

    def _root(self, key: Key) -> Key:
        while (parent := self._parents.get(key, key)) != key:
            self._parents[key] = self._parents.get(parent, parent)
            key = parent
        return key

    def _read(self, outline: Outline) -> None:
        for use in outline.uses:
            for terms in argument_lists(use):
                types = self.types(use, len(terms))
                for at, term in enumerate(terms):
                    if types:
                        self._meet_declared(outline, term, types[at])
                    else:
                        self._tie(outline, term, (use.name, len(terms), at))
        for chain in outline.chains:
            for term in chain.terms:
                self._tie(outline, term, chain)
        for total in outline.totals:
            self._read_total(outline, total)
        for weight, priority, key in outline.costs:
            self._inspect(outline, weight)
            if priority:
                self._keep_whole(outline, priority)
            for at, term in enumerate(key):
                self._tie(outline, term, ("#minimize", at))
        if outline.constant:
            self._tie(outline, outline.constant[1], ("#const", outline.constant[0]))

    def _read_total(self, outline: Outline, total: Total) -> None:
        is_count = total.function == "#count"
        for terms in total.tuples:
            for at, term in enumerate(terms):
                self._tie(outline, term, (total, at) if at or is_count else total)
        for _, term in total.guards:
            self._tie(outline, term, total)
        if is_count:
            self._wishes.append((total, 0))
        elif total.function in ("#min", "#max") and (all(total.conditions) or not all(total.tuples)):
            self._doubted.append(total)  # it may be `#inf` or `#sup`
        elif any(inner.kind == ".." for terms in total.tuples for term in terms for inner in term.descend()):
            self._doubted.append(total)  # so may that of an empty range

    def _tie(self, outline: Outline, term: Term, group: Key) -> None:
        self.ties.append(Tie(outline, term, group))
        self._inspect(outline, term)
        if solves_for_blank(term):
            self._wishes.append((group, 0))
            self._keep_whole(outline, term)
        for leaf in copied(term):
            if key := self.key(outline, leaf):
                self._parents[self._root(key)] = self._root(group)
            elif leaf.kind in ("symbol", "compound", "@"):
                self._doubted.append(group)

    def _meet_declared(self, outline: Outline, term: Term, declared: Type) -> None:
        scale = places(declared)
        self._inspect(outline, term)
        self._at_boundary.append((outline, term, scale))
        for leaf in copied(term):
            if key := self.key(outline, leaf):
                self._wishes.append((key, scale))
                if declared.kind not in AMOUNTS:
                    self._doubted.append(key)

    def _inspect(self, outline: Outline, term: Term) -> None:
        """Ranges, powers, bits, dates and compound terms go on seeing whole numbers."""
        if term.kind in (*LINEAR, "*", "/"):
            for arg in term.args:
                self._inspect(outline, arg)
        elif term.args:
            self._keep_whole(outline, term)
            if term.kind == "compound":
                self._doubted += filter(None, (self.key(outline, inner) for inner in term.descend()))

    def _keep_whole(self, outline: Outline, term: Term) -> None:
        self._wishes += [(key, 0) for inner in term.descend() if (key := self.key(outline, inner))]

    def _spread(self, budget: Budget) -> None:
        """Each way of guessing a scale is tried only when the surer ones have nothing more to give."""
        ties = [tie for tie in self.ties if tie.term.args]
        steps = ((self._inward, False), (self._outward, False), (self._outward, True), (self._inward, True))
        known = None
        while known != len(self._scales):
            known = len(self._scales)
            for step, is_bold in steps:
                budget.check()
                if known == len(self._scales):
                    step(ties, is_bold)

    def _outward(self, ties: list[Tie], is_bold: bool) -> None:
        """From terms to their groups. It is bold while a part of the term has no scale yet."""
        for outline, term, group in ties:
            is_open = self._root(group) not in self._scales and (is_bold or not self._is_free(outline, term))
            if is_open and (scale := self.of(outline, term)):
                self._scales[self._root(group)] = scale

    def _inward(self, ties: list[Tie], is_bold: bool) -> None:
        """From groups into their terms. It is bold to go into a product."""
        wanted = [(outline, term, self.of_group(group)) for outline, term, group in ties]
        for outline, term, scale in (*self._at_boundary, *wanted):
            if scale:
                self._push(outline, term, scale, is_bold)

    def _push(self, outline: Outline, term: Term, scale: int, is_bold: bool) -> None:
        """The parts of an amount are amounts. So is one factor of `Count * Price`, but not `Euros * 100`."""
        if key := self.key(outline, term):
            self._scales.setdefault(self._root(key), scale)
        elif term.kind in LINEAR:
            for arg in term.args:
                self._push(outline, arg, scale, is_bold)
        elif is_bold and term.kind in ("*", "/") and not self.of(outline, term):
            parts = factors(term) if term.kind == "*" else term.args[:1]
            free = [part for part in parts if self._is_free(outline, part)]
            if len(free) == 1 and not any(p.kind == "number" and int(p.name, 0) % 10 == 0 for p in parts):
                self._push(outline, free[0], scale, is_bold)

    def _is_free(self, outline: Outline, term: Term) -> bool:
        keys = (self.key(outline, inner) for inner in term.descend())
        return any(key and self._root(key) not in self._scales for key in keys)


def places(declared: Type) -> int:
    return declared.scale if declared.kind == "decimal" else 0


def copied(term: Term) -> Iterator[Term]:
    """The terms whose values it takes with no arithmetic. `-X` needs none: `-gold` is a constant."""
    if term.kind in ("brackets", "neg"):
        for arg in term.args:
            yield from copied(arg)
    else:
        yield term


def solves_for_blank(term: Term) -> bool:
    """Whether it is like `2 * _`, which fits only even numbers."""
    return any(leaf.args and any(inner.kind == "_" for inner in leaf.descend()) for leaf in copied(term))


def factors(term: Term) -> list[Term]:
    return [*factors(term.args[0]), term.args[1]] if term.kind == "*" else [term]


def _binds_plainly(outline: Outline) -> bool:
    """False if some variable is found by solving for it: `p(2 * X)` fits only even numbers if X is whole."""

    def names(term: Term) -> set[tuple[int, str]]:
        return {(inner.scope, inner.name) for inner in term.descend() if inner.kind in ("variable", "_")}

    def plain(term: Term, scope: int) -> set[tuple[int, str]]:
        if term.kind == "compound" and len(term.pool) == 1:
            return set().union(*(plain(arg, scope) for arg in term.args))
        return names(term) if term.inner.kind == "variable" and term.inner.scope == scope else set()

    bound: set[tuple[int, str]] = set()
    for use in outline.uses:
        if use.role == "matches" and (lists := argument_lists(use)):
            found = [set().union(*(plain(term, use.scope) for term in terms)) for terms in lists]
            bound |= found[0].intersection(*found)
    for total in outline.totals:
        bound.update(*(plain(term, 0) for op, term in total.guards if op == "=" and total.holds))
    equations = [
        (plain(one, chain.scope), names(other))
        for chain in outline.chains
        for left, op, right in zip(chain.terms, chain.ops, chain.terms[1:], strict=False)
        for one, other in ((left, right), (right, left))
        if op == "=" and chain.holds
    ]
    while more := [found for found, needed in equations if needed <= bound and not found <= bound]:
        bound.update(*more)
    return all((variable.scope, variable.name) in bound for variable in outline.variables)
