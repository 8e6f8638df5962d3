"""Whether values of two types can be compared, and what to say and to mend if they cannot."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from asp_policy._base.errors import Fix
from asp_policy._model.builtins import BUILTINS
from asp_policy._model.calendar import day_number
from asp_policy._model.corrections import Extent, corrected, fix_of, with_line
from asp_policy._model.model import NULL
from asp_policy._model.slips import folded, is_slip
from asp_policy._model.types import DATE, DATETIME, NUMBER, STRING, TIMES, Kinds, Place, ValueType
from asp_policy._syntax.problems import short
from asp_policy._syntax.spelling import show
from asp_policy._syntax.tree import Compound, Symbol, Term

UNLIKE = "values of different types are never equal, and their order means nothing"

_NOUNS = {
    "number": "a number",
    "date": "a date",
    "datetime": "an instant",
    "constant": "a constant",
    "string": "a string",
    "compound": "a compound term",
}
_FUNCTIONS = {builtin.written for builtin in BUILTINS.values() if builtin.is_function}
_YEARS = range(1000, 10_000)


def comparable(a: ValueType, b: ValueType) -> bool:
    return not _passes_for(a).isdisjoint(_passes_for(b))


def _passes_for(held: ValueType) -> Kinds:
    return held.kinds | TIMES if held.from_time and "number" in held.kinds else held.kinds


def looks_like_call(term: Term) -> bool:
    """As `min(A, B)` does, which computes nothing without its `@`."""
    return isinstance(term, Compound) and (f"@{term.name}" in _FUNCTIONS or term.name == "abs")


def requoted(value: Symbol) -> Symbol | None:
    """The value with its quotes taken off, or put on."""
    if not isinstance(value, str):
        return show(value)
    if re.fullmatch(r"-?(0|[1-9][0-9]{0,59})", value):
        return int(value)
    return (value,) if re.fullmatch(r"_*[a-z]\w*", value, re.ASCII) else None


def noun(held: ValueType) -> str:
    return " or ".join(noun for kind, noun in _NOUNS.items() if kind in held.kinds)


def subject(held: ValueType) -> str:
    if not held.place:
        return "this value"
    return held.place.label if held.copied else f"a value from {held.place.label}"


def described(held: ValueType) -> str:
    if held.literal and not held.kinds & TIMES:
        return f"the {next(iter(held.kinds))} `{short(show(held.literal.value))}`"
    return f"{subject(held)}, which is {noun(held)}" if held.place else noun(held)


def listed_members(origin: Place) -> str:
    listed = ", ".join(f"`{show(member)}`" for member in origin.symbols[:12])
    return f"its values are {listed}" + (", and others" if len(origin.members) > 12 else "")


def mend(
    wanted: ValueType, given: ValueType, term: Term, at: Extent | None, constants: Iterable[str] = ()
) -> tuple[str, Fix | None]:
    """The advice and the fix for a term, written at `at`, that should be of the wanted type."""
    value = given.literal.value if given.literal else None
    if isinstance(term, Compound) and looks_like_call(term):
        if term.name == "abs":
            return "write `|X|` for the absolute value of X", None
        fix = fix_of(at and (at.before("@"),))
        return with_line(f"a function starts with `@`, as `@{term.name}` does", fix), fix
    if wanted.kinds in (DATE, DATETIME) and given.kinds == NUMBER and isinstance(value, int):
        return _mend_time(wanted.kinds, value, at)
    advice, text = _rewritten(wanted, value)
    for name in constants if isinstance(value, tuple) and not text else ():
        if is_slip(name, word := show(value or ""), shortest=3) or folded(name) == folded(word):
            advice, text = f"did you mean `{name}`?", name
            break
    fix = fix_of(at.replaced(text)) if at and text else None
    return with_line(advice, fix), fix


def _rewritten(wanted: ValueType, value: Symbol | None) -> tuple[str, str | None]:
    origin, kinds = wanted.place, wanted.seen_kinds
    if value is None:
        return UNLIKE, None
    if origin and origin.members and wanted.copied:
        if (meant := requoted(value)) is not None and meant in origin.symbols:
            return _requoting(show(meant))
        return listed_members(origin), None
    if origin and (word := origin.type.element) and value == (word,):
        return (
            f"`set({word})` holds any {word}; for a set with one member, give that member another name",
            None,
        )
    if value == NULL and (place := wanted.place) and place.type.optional:
        atom = f"{place.name}_{place.column}(Row, _)" if place.column else f"{place.name}(_)"
        return f"where there is none, there is no atom: write `not {atom}`", None
    if value == NULL:
        return (
            "a fact that is left out is unknown, not `null`; if there may be none, declare it `optional`",
            None,
        )
    if kinds == STRING and not isinstance(value, str):
        return _requoting(f'"{show(value)}"')
    if kinds == NUMBER and isinstance(value, str):
        if wanted.kinds == DATETIME:
            function = "@datetime({})" if day_number(value) is None else "@start_of(@date({}))"
            return "write it as an instant", function.format(show(value))
        if day_number(value) is not None or re.fullmatch(r"-?(0|[1-9][0-9]{0,59})(\.[0-9]{1,60})?", value):
            return _requoting(value)
        return f"write {noun(wanted)}", None
    if kinds == NUMBER and isinstance(value, tuple):
        return f"define it with `#const {short(value[0])} = ...`, or read its value into a variable", None
    return UNLIKE, None


def _requoting(text: str) -> tuple[str, str]:
    return f"write `{short(text)}`" + (", in quotes" if text[0] == '"' else " without quotes"), text


def _mend_time(kinds: Kinds, number: int, at: Extent | None) -> tuple[str, Fix | None]:
    """A date counts days, and an instant seconds, from the start of 1970."""
    try:
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(
            seconds=number * (86400 if kinds == DATE else 1)
        )
    except OverflowError:
        return "write a date as 2026-01-31", None
    text = moment.date().isoformat()
    if kinds == DATETIME:
        text = f'@datetime("{text}T{moment.time().isoformat()}Z")'
    if number not in _YEARS:
        fix = fix_of(at and at.replaced(text), is_safe=True)
        return with_line(f"this number stands for {text}, so write that", fix), fix
    start = f"{number}-01-01" if kinds == DATE else f'@datetime("{number}-01-01T00:00:00Z")'
    fix = fix_of(at and at.replaced(start))
    advice = f"compare `@year(...)` with a year, or write the day: {corrected(fix) if fix else start}"
    return f"{advice}; as a count from 1970, the number stands for {text}", fix
