"""Writes a term anew, as its old value times a factor, in terms of variables that have been rescaled."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from math import prod
from typing import NamedTuple

from asp_policy._upgrade.outline import ATOMIC, BINDING, PRODUCT, UNARY, Outline, Term, argument_lists
from asp_policy._upgrade.scales import LINEAR, Scales, factors, places
from asp_policy._upgrade.signs import Signs

_ONE = Fraction(1)


class Written(NamedTuple):
    text: str
    binding: int = ATOMIC
    may_be_fractional: bool = False
    is_fractional: bool = False  # for certain, so that `/` on it is exact

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


_DECIMAL_ONE = Written("1.0", ATOMIC, True, True)


def shrinking(scale: int) -> Fraction:
    return Fraction(1, 10**scale)


class TermWriter:
    """For the terms of one statement."""

    def __init__(self, outline: Outline, scales: Scales, signs: Signs) -> None:
        self._outline, self._scales, self._signs = outline, scales, signs
        self._text = outline.code.written
        self._amounts = {  # the variables that an input or an output gives a fractional value
            scales.key(outline, term)
            for use in outline.uses
            if use.role == "matches" and len(lists := argument_lists(use)) == 1
            for term, declared in zip(lists[0], scales.types(use, len(lists[0])), strict=False)
            if term.kind == "variable" and term.scope == use.scope
            if 0 < places(declared) == scales.of(outline, term)
        }

    def at_scale(self, term: Term, scale: int, *, whole: bool = True) -> str:
        """At scale 0 it is a whole term, unless that is waived, so that a `/` further on still truncates."""
        if not scale and not self.is_scaled(term):
            return self.source(term)
        written = self._times(term.inner, shrinking(scale))
        text = (
            f"@trunc({written.text})" if whole and not scale and written.may_be_fractional else written.text
        )
        is_same = text == self.source(term.inner)
        return self.source(term) if is_same else text

    def on_one_line(self, term: Term) -> str:
        """At scale 0, without comments."""
        return re.sub(r"\s*(?:%\*.*?\*%|%[^\n]*|\n)\s*", " ", self.at_scale(term, 0), flags=re.DOTALL)

    def is_scaled(self, term: Term) -> bool:
        return any(self._scales.of(self._outline, inner) for inner in term.descend() if not inner.args)

    def source(self, term: Term) -> str:
        return self._text[term.start : term.end]

    def with_layout(self, start: int, end: int, text: str) -> str:
        """Adds the line breaks and comments that a stretch had and its new text lacks."""
        tokens = [token for token in self._outline.tokens if start <= token.start < end]
        gaps = [self._text[before.end : after.start] for before, after in pairwise(tokens)]
        rest, lost = text, []
        for at, gap in sorted(enumerate(gaps), key=lambda item: -len(item[1])):
            if re.search("[\n%]", gap):
                lost += [at] * (gap not in rest)
                rest = rest.replace(gap, "\0", 1)
        return text + "".join(gaps[at] for at in sorted(lost))

    def _times(self, term: Term, factor: Fraction) -> Written:
        if term.kind == "number":
            return _literal(int(term.name, 0) * factor, _places(factor) or 0)
        if key := self._scales.key(self._outline, term):
            scale = self._scales.of_group(key)
            return _multiplied(
                Written(term.name, ATOMIC, scale > 0, key in self._amounts), factor * 10**scale
            )
        if term.kind in LINEAR:
            return self._rebuilt(term, [self._times(arg, factor) for arg in term.args])
        if term.kind == "*":
            return self._product(term, factor)
        if term.kind == "/":
            return self._quotient(term, factor)
        unchanged = Written(self.source(term), BINDING.get(term.kind, UNARY if term.kind == "~" else ATOMIC))
        return unchanged if term.kind in ("symbol", "compound", "_") else _multiplied(unchanged, factor)

    def _own(self, term: Term) -> Written:
        return self._times(term, shrinking(self._scales.of(self._outline, term)))

    def _rebuilt(self, term: Term, args: Sequence[Written]) -> Written:
        """The same operation, laid out as it was."""
        binding = BINDING.get(term.kind, UNARY if term.kind == "neg" else ATOMIC)
        text, at = "", term.start
        for index, (old, new) in enumerate(zip(term.args, args, strict=True)):
            needed = binding + index if term.kind in BINDING else PRODUCT * (term.kind == "neg")
            text += self._text[at : old.start] + new.within(needed)
            at = old.end
        certain = (all if term.kind in ("brackets", "abs") else any)(arg.is_fractional for arg in args)
        binding = min(binding, max(PRODUCT, args[0].binding)) if term.kind == "neg" else binding
        return Written(
            text + self._text[at : term.end], binding, any(a.may_be_fractional for a in args), certain
        )

    def _product(self, term: Term, factor: Fraction, divisor: int = 1) -> Written:
        """The factor goes into a literal. A divisor, as in `N * 19 / 100`, makes one of them all."""
        parts = factors(term)
        numbers = {at: Fraction(int(part.name, 0)) for at, part in enumerate(parts) if part.kind == "number"}
        written = {at: self._own(part) for at, part in enumerate(parts)}
        factor *= Fraction(10 ** self._scales.of(self._outline, term), divisor)
        if parts[0].inner.kind == "/" and (step := parts[0].inner.args[1]).kind == "number":
            unit = 10 ** self._scales.of(self._outline, parts[0])
            if int(step.name, 0) % unit == 0 and int(step.name, 0) in numbers.values():
                written[0], factor = self._times(parts[0].inner, _ONE), factor / unit  # as in `X / 500 * 500`
        if factor != 1 and numbers:
            if divisor != 1:
                chosen = max(numbers)
                factor *= prod(numbers.values())
                written = {at: part for at, part in written.items() if at == chosen or at not in numbers}
            else:
                chosen = max(numbers, key=lambda at: (numbers[at] * factor == 1, numbers[at] % 10 == 0, at))
                factor *= numbers[chosen]
            written[chosen] = _literal(factor)
            others = [parts[at] for at in written if at != chosen]
            # Alone, a constant or `#inf` would no longer be a fault.
            is_needed = len(others) == 1 and self._scales.may_be_no_number(self._outline, others[0])
            if factor == 1 and others and not is_needed:
                del written[chosen]
                if len(others) == 1:
                    only = others[0].inner
                    return written.popitem()[1] if only.kind == "/" else self._own(only)
            factor = _ONE
        text = ""
        for at, part in written.items():
            text += self._text[parts[at - 1].end : parts[at].start] * bool(text) + part.within(
                PRODUCT + bool(text)
            )
        return _multiplied(_joined(text, PRODUCT if len(written) > 1 else ATOMIC, *written.values()), factor)

    def _quotient(self, term: Term, factor: Fraction) -> Written:
        """Truncating the old quotient to a whole number is truncating the new one to the scale's places."""
        scale = _places(factor)
        if scale is None or factor != shrinking(scale) or not self.is_scaled(term):
            scale = self._scales.of(self._outline, term)
        function, above, below = self._rounding(term)
        ratio = self._ratio(above, below, scale, must_be_exact=scale > 0 or function != "@trunc")
        call = f"{function}({ratio.text}, {scale})" if scale else f"{function}({ratio.text})"
        return _multiplied(
            Written(call, ATOMIC, scale > 0, scale > 0 and ratio.is_fractional), factor * 10**scale
        )

    def _ratio(self, above: Term, below: Term, scale: int, *, must_be_exact: bool) -> Written:
        """The old quotient before it is truncated, at a scale."""
        unit = shrinking(self._scales.of(self._outline, below))
        divisor = int(below.name, 0) if below.kind == "number" else 0
        surplus = 10 ** max(0, self._scales.of(self._outline, above) - scale)
        has_rate = above.kind == "*" and any(part.kind == "number" for part in factors(above))
        if has_rate and divisor and divisor % 10 == 0 and _places(Fraction(1, divisor)) is not None:
            return self._product(above, shrinking(scale), divisor)
        if divisor and divisor % surplus == 0:
            unit, divisor = unit / surplus, divisor // surplus
        top, bottom = self._times(above, shrinking(scale) * unit), self._times(below, unit)
        if divisor == 1:
            return top
        if must_be_exact and not (top.is_fractional or bottom.is_fractional):
            if divisor:
                bottom = _DECIMAL_ONE._replace(text=f"{divisor}.0")
            else:
                top = _joined(f"1.0 * {top.within(PRODUCT + (above.kind != '*'))}", PRODUCT, _DECIMAL_ONE)
        return _joined(f"{top.within(PRODUCT)} / {bottom.within(PRODUCT + 1)}", PRODUCT, top, bottom)

    def _rounding(self, quotient: Term) -> tuple[str, Term, Term]:
        """The function that a quotient spells out, and the two sides of the ratio that it rounds."""
        above, below = (arg.inner for arg in quotient.args)
        if above.kind not in ("+", "-") or self._signs.of(self._outline, below) != {1}:
            return "@trunc", above, below
        amount, offset = (arg.inner for arg in above.args)
        away = 1 if above.kind == "+" else -1
        divisor = int(below.name, 0) if below.kind == "number" else None
        added = int(offset.name, 0) if offset.kind == "number" else None
        function = None
        if added == 1 and away < 0 and amount.kind == "+" and self._is(amount.args[1], below):
            function, amount, away = "@ceil", amount.args[0].inner, 1  # (N + D - 1) / D
        elif divisor and added == divisor // 2:
            function = "@round"  # (N + 50) / 100
        elif divisor and added == divisor - 1:
            function = "@ceil" if away > 0 else "@floor"  # (N + 99) / 100
        elif offset.kind == "/" and self._is(offset.args[0], below) and offset.args[1].name == "2":
            function = "@round"  # (N + D / 2) / D
        elif below.kind == "*" and below.args[0].name == "2" and self._is(below.args[1], offset):
            function = "@round"  # (2 * N + D) / (2 * D)
        if function and -away not in self._signs.of(self._outline, amount):
            return function, amount, below
        return "@trunc", above, below

    def _is(self, one: Term, other: Term) -> bool:
        """Whether both are the same variable, constant or number."""
        return not (one.inner.args or other.inner.args) and one.inner.name == other.inner.name


def _joined(text: str, binding: int, *parts: Written) -> Written:
    return Written(
        text, binding, any(p.may_be_fractional for p in parts), any(p.is_fractional for p in parts)
    )


def _multiplied(written: Written, factor: Fraction) -> Written:
    if factor == 1:
        return written
    literal = _literal(factor)
    return _joined(f"{written.within(PRODUCT)} * {literal.text}", PRODUCT, written, literal)


def _places(value: Fraction) -> int | None:
    """None if no decimal is exact."""
    candidates = range(value.denominator.bit_length())
    return next((count for count in candidates if 10**count % value.denominator == 0), None)


def _literal(value: Fraction, least_places: int = 0) -> Written:
    if value.denominator == 1:
        return Written(str(value))
    count = max(_places(value) or 0, least_places)
    whole, rest = divmod(int(value * 10**count), 10**count)
    return Written(f"{whole}.{rest:0{count}}", ATOMIC, True, True)
