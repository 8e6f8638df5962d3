"""Finds comparisons between values of one type that do not test what they seem to."""

from __future__ import annotations

from collections.abc import Sequence

from asp_policy._model.clashes import looks_like_call
from asp_policy._model.corrections import extent, fix_of, with_line
from asp_policy._model.slips import folded
from asp_policy._model.statements import Entry, Unchecked
from asp_policy._model.supplies import Written
from asp_policy._model.types import Fractions, Place, ValueType, written_number
from asp_policy._syntax.problems import Problems, short
from asp_policy._syntax.spelling import show
from asp_policy._syntax.tree import Comparison, Compound, Operation, Term, Variable, variables_in

_NO_LABELS = ("min", "max", "abs", "round", "floor", "ceil", "trunc")  # as `day(3)` may well be one


class ComparisonChecker:
    def __init__(self, program: Unchecked, problems: Problems) -> None:
        self._program = program
        self._problems = problems

    def refuse_calls(self, entry: Entry, terms: Sequence[Term], op: str) -> bool:
        """True if both sides lack an `@`, or one does and they are ordered. Other terms may be patterns."""
        calls = [term for term in terms if isinstance(term, Compound) and looks_like_call(term)]
        if len(calls) < (2 if op in ("=", "!=") else 1) or all(call.name == "date" for call in calls):
            return False  # `date(Y, M, D)` sorts as the day does
        if len(calls) == 1 and calls[0].name not in _NO_LABELS:
            return False
        places = [call.name != "abs" and extent(self._program, entry, call) for call in calls]
        fix = fix_of(tuple(at.before("@") for at in places if at)) if all(places) else None
        advice = with_line(_call_advice(calls[0]), fix) + "; if a term is meant, give it another name"
        self._problems.error("type", _call_message(calls[0]), entry.span(calls[0]), advice, fix)
        return True

    def calls_behind(self, entry: Entry, written: Sequence[Written]) -> None:
        """The compound terms that a compared variable takes."""
        for there, term, _ in written:
            if not (isinstance(term, Compound) and looks_like_call(term) and variables_in([term])):
                continue
            if term.name in _NO_LABELS or (there is entry and term.name != "date"):
                self._problems.warn("type", _call_message(term), there.span(term), _call_advice(term))

    def capitalised(self, entry: Entry, origin: Place | None, term: Term) -> None:
        """`tier(Gold)` and `country(DE)` hold for every value."""
        if not (origin and origin.members and isinstance(term, Variable)) or term.name[0] == "_":
            return
        name = term.name
        members = [member for member in origin.members if folded(member) == folded(name)]
        if not members or entry.parsed.tokens.count(name) != 1:
            return
        meant = show(origin.type.symbol(name if name in members else members[0]))
        message = f"`{name}` is a variable, so it matches every value of {origin.label}"
        if len(name) == 1 and name not in members:  # most variables are one letter
            self._problems.warn("capitalised", message, entry.span(term), f"did you mean `{meant}`?")
            return
        at = extent(self._program, entry, term)
        fix = fix_of(at and at.replaced(meant))
        advice = with_line(f"did you mean `{meant}`?", fix) + "; for any value, write `_`"
        self._problems.error("capitalised", message, entry.span(term), advice, fix)

    def range(self, entry: Entry, held: ValueType, span: Term, test: Comparison | None = None) -> None:
        """A range stands for each of its whole numbers in turn, and not for all that lies between two."""
        if not (isinstance(span, Operation) and span.op == ".."):
            return
        if test and test.ops not in (("=",), ("!=",)):
            return
        is_outside = test is not None and (test.ops == ("!=",)) != test.negated
        is_sure = held.copied and held.from_input
        if is_outside:
            low, high = map(written_number, span.args)
            if low is not None and low == high:
                return
            is_sure = is_sure and low is not None and high is not None and low < high
            message = "this holds for every value, as each differs from some number of the range"
        elif held.fractions is Fractions.ANY:
            message = "a range holds only whole numbers, but this value may have a fraction"
        else:
            return
        advice = f"compare it with both ends, as in `{'not ' * is_outside}Low <= X <= High`"
        fix = None
        if test and not test.negated:
            value = test.terms[test.terms[0] is span]
            left, right, x, a, b = (extent(self._program, entry, t) for t in (*test.terms, value, *span.args))
            if left and right and x and a and b and left.parsed is right.parsed is entry.parsed:
                whole = left._replace(end=right.end)
                if whole.text.count("(") == whole.text.count(")") and a.parsed is b.parsed is entry.parsed:
                    fix = fix_of(whole.replaced(f"{'not ' * is_outside}{a.text} <= {x.text} <= {b.text}"))
        advice = with_line(advice, fix) + "; for whole values only, add `X = @trunc(X)`" * (not is_outside)
        if is_sure:
            self._problems.error("range", message, entry.span(span), advice, fix)
        else:
            self._problems.warn("range", message, entry.span(span), advice)

    def order(self, entry: Entry, held: ValueType, other: ValueType, place: Term) -> None:
        """Members sort by their spelling. Two of one set or column are often sorted just to be told apart."""
        origin = held.place
        if not (held.copied and origin and origin.type.members) or other.place is origin:
            return
        members = list(origin.type.members)
        if members == sorted(members) or not self._problems.wants_warnings or other.kinds != held.kinds:
            return
        listed = short(" < ".join(sorted(members)))
        message = f"the values of {origin.label} are ordered by the alphabet, not as declared: {listed}"
        advice = "name the values that are meant, or give each a number in a list of facts and compare those"
        self._problems.warn("member-order", message, entry.span(place), advice)


def _call_message(call: Compound) -> str:
    return f"`{call.name}(...)` is a compound term, which computes nothing"


def _call_advice(call: Compound) -> str:
    if call.name == "abs":
        return "write `|X|` for the absolute value of X"
    return f"a function starts with `@`, as `@{call.name}` does"
