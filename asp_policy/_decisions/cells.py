"""Spells a spreadsheet's cells in FEEL, and tells a column's type from them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from itertools import combinations

from asp_policy._base.errors import shorten
from asp_policy._decisions.definitions import Untranslatable, located
from asp_policy._decisions.prose import refuse_prose
from asp_policy._model.amounts import plain_characters
from asp_policy._model.dates import day_number
from asp_policy._model.fact_text import NO_VALUE, unpadded
from asp_policy._model.values import EPOCH, BadValue
from asp_policy._rows.workbook import SheetCell, Uncomputed, cell_text
from asp_policy._syntax.spelling import show
from asp_policy._syntax.writing import snake_case

ANYTHING = ("", "-", "–", "—", "*", "any")
_TRUTHS = {"true": "true", "false": "false", "yes": "true", "no": "false", "y": "true", "n": "false"}
_SIGNS = {"≤": "<=", "≥": ">=", "≠": "!=", "<>": "!=", "=<": "<=", "=>": ">=", "==": "="}
_QUOTES = str.maketrans("“”„−", '"""-')
_AMOUNT = r"([-+]?)[€$£]? ?(\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|\d[\d.,]*|\.\d+)(?:(E[-+]\d\d)| ?([€$£%]))?"
_END = r"-?[€$£]?\d[\d.,]*[€$£%]?|\d{4}-\d\d-\d\d"
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_PADDED = r"0\d+"
_DATE_NAME = (
    r"(?:.*_)?(?:dat(?:e[ds]?|um)|dob|born|birthday|deadline|expir[a-z]+|effective)(?:_.*)?"
    r"|(?:.*_)?(?:(?<!per_)day|on|at|from|to|since|until|as_of|start|end)|due|when"
)
_SERIAL_DATE = r"[1-6]\d{4}(?:\.\d+)?"  # 1927 to 2091, as a spreadsheet counts days
_TESTS = "a test is a value, a list, a comparison such as >= 18, or a range such as [18..65)"
_IN_FULL = "write a number in full, as 100000 for 100k, and its unit in the header"


def _is_ordered(form: str) -> bool:
    return form.strip("!= ") != "{}"


def _unit(atom: str) -> str:
    return "".join(re.findall("[€$£%]", plain_characters(atom)))


def _refuse_conjunction(text: str, tests: list[tuple[str, list[str]]]) -> None:
    """A comma means `or`. Between comparisons that can hold together, `and` may be meant."""

    def overlap(one: tuple[str, str], other: tuple[str, str]) -> bool:
        (below, high), (above, low) = sorted([one, other])
        if below[0] == above[0]:
            return True
        if all(re.fullmatch(r"-?[\d.]+", end) for end in (low, high)):
            is_less, is_equal = Decimal(low) < Decimal(high), Decimal(low) == Decimal(high)
        elif all(end.startswith('date("') for end in (low, high)):
            is_less, is_equal = low < high, low == high
        else:
            return True
        return is_less or (is_equal and "=" in below and "=" in above)

    bounds = [(form, ends[0]) for form, ends in tests if form[0] in "<>"]
    if (tests[1:] and any(form[0] == "!" for form, _ in tests)) or any(
        overlap(*pair) for pair in combinations(bounds, 2)
    ):
        advice = "write one range, as [18..65); not(A, B); or a row for each alternative"
        raise Untranslatable(f"`{shorten(text)}` could mean all of its tests, or any of them", advice)


def _day(text: str) -> str:
    """In ISO's spelling, if the text is a date that has one reading."""
    if re.search(r"\d{4}", text) and len(re.findall(r"\w+", text)) > 2:
        with suppress(BadValue):
            return (EPOCH + timedelta(day_number(text, None))).date().isoformat()
    return ""


@dataclass
class Cells:
    """In a spreadsheet, text needs no quotes, and numbers have signs and marks."""

    names: list[str]  # of the columns, which a cell may compute with
    separator: str
    _formula: re.Pattern[str] = field(init=False)

    def __post_init__(self) -> None:
        names = "|".join(map(re.escape, sorted(self.names, key=len, reverse=True)))
        self._formula = re.compile(rf"(?=.*?(?:{names}))(?:(?:{names})(?!\w)|\d+(?:\.\d+)?|[-+*/() ])++")

    @property
    def quoting(self) -> str:
        """The advice for keeping text as it is."""
        return "put text in quotes" + ', which in the CSV file itself are three: """text"""' * bool(
            self.separator
        )

    def kind_of(self, cells: list[SheetCell], is_test: bool) -> str:
        """The kind that all of a column's values can have. One that is ordered is no text."""
        found = [pair for cell in cells for pair in self._atoms(cell, is_test) if pair[0] != "null"]
        kinds = {self._kind(atom) for atom, _ in found}
        if ordered := {self._kind(atom) for atom, is_ordered in found if is_ordered} - {"string"}:
            return "date" if "date" in ordered else "number"
        if kinds == {"formula"}:
            return "" if all(atom in self.names for atom, _ in found) else "number"
        kinds.discard("formula")
        if (
            kinds == {"number", "string"}
            and sum(self._kind(a) == "number" for a, _ in found) > len(found) / 2
        ):
            has_words = any(" " in atom or not re.search(r"\d", atom) for atom, _ in found)
            return "number" if has_words else "string"  # `n/a` among amounts is refused; `10A` is a code
        return kinds.pop() if len(kinds) == 1 else "string"

    def check_column(
        self, name: str, cells: list[tuple[str, SheetCell]], kind: str, is_test: bool, is_stated: bool
    ) -> None:
        """Refuses what has two readings in the light of its column. Each cell comes with its place."""
        found = []
        for place, cell in cells:
            with located(place):
                found += [(place, cell, atom) for atom, _ in self._atoms(cell, is_test) if atom != "null"]
        if kind in ("number", "int"):
            self._check_units(name, found, is_test)
        if is_stated:
            return
        atoms = {atom for _, _, atom in found}
        has_dates = any(self._kind(atom) == "date" for atom in atoms)
        expects_dates = has_dates or (kind == "number" and re.fullmatch(_DATE_NAME, snake_case(name)))
        for place, cell, atom in found:
            if kind == "number" and re.fullmatch(_PADDED, atom):
                other, advice = "a code, or a number", f"list codes in quotes, or write `{name} (number)`"
            elif expects_dates and re.fullmatch(_SERIAL_DATE, atom):
                other = "a number, or a date that lost its format"
                advice = f"write a date as 2026-01-31, or `{name} (number)`"
            elif (
                kind == "bool"
                and is_test
                and (atoms == {"NO"} or (atom in ("NO", "N", "Y") and self._text(cell) != atom))
            ):
                other, advice = "a boolean, or a code", f"write `{name} (text)` or `{name} (boolean)`"
            else:
                continue
            raise Untranslatable(f"`{atom}` could be {other}", f"{advice} in the header", place)

    def _check_units(self, name: str, found: list[tuple[str, SheetCell, str]], is_test: bool) -> None:
        """A bare number may share a column with one currency. Beside percentages it has two readings."""
        amounts = [one for one in found if self._kind(one[2]) == "number"]
        if not (first := next((atom for _, _, atom in amounts if _unit(atom)), "")):
            return
        for place, cell, atom in amounts:
            if is_test and _unit(atom) == "%" and re.search(r"(?i)%|percent|\bpct\b", name):
                reason = f"for `{atom}`, `{name}` could be given in hundredths, or as a fraction"
                raise Untranslatable(reason, "write % in the header or in the cells, and not in both", place)
            is_share = not is_test and isinstance(cell, Decimal) and abs(cell) <= 1
            is_neutral = _unit(first) != "%" or is_share or not re.search("[1-9]", atom)
            if _unit(atom) != _unit(first) and (_unit(atom) or not is_neutral):
                advice = "write the whole column in one unit, and give the other a column of its own"
                raise Untranslatable(f"`{atom}` and `{first}` are not in the same unit", advice, place)

    def _atoms(self, cell: SheetCell, is_test: bool) -> Iterator[tuple[str, bool]]:
        text = self._text(cell)
        if text.lower() not in ANYTHING:
            for form, atoms in self._tests(text)[1] if is_test else [("{}", [text])]:
                yield from ((atom, _is_ordered(form)) for atom in atoms)

    def _kind(self, atom: str) -> str:
        if _day(atom):
            return "date"
        if re.fullmatch(_AMOUNT, plain_characters(atom)) and not re.fullmatch(_PADDED, atom):
            return "number"
        if re.fullmatch(r'\d{4}-\d\d-\d\d|date\(".*"\)|\d\d?[./]\d\d?[./]\d{4}', atom):
            return "date"
        return "bool" if atom.lower() in _TRUTHS else "formula" if self._formula.fullmatch(atom) else "string"

    def _text(self, cell: SheetCell) -> str:
        return (
            unpadded(cell_text(cell)).translate(_QUOTES)
            if '"' not in cell_text(cell)
            else unpadded(cell_text(cell))
        )

    def _tests(self, text: str) -> tuple[bool, list[tuple[str, list[str]]]]:
        """Whether the tests are negated, and each as a form with the values that go into it."""
        negation = re.fullmatch(r"(?is)not ?\((.*)\)", text)
        text = negation[1] if negation else text
        text = re.sub(r"[A-Z]\w+\.? \d\d?, \d{4}", lambda found: _day(found[0]) or found[0], text)
        # A comma between digits stays in its number, which is refused later if it has two readings.
        is_list = re.fullmatch(r"\d{1,2}(?:,\d{1,2}){2,}", text)
        items = (
            text.split(",") if is_list else re.findall(r'(?:"(?:[^"\\]|\\.)*"|(?<=\d),(?=\d)|[^,\n])+', text)
        )
        tests = []
        for item in filter(None, map(str.strip, items)):
            if found := re.fullmatch(r"([\[\](])(.+?)\.\.(.+)([\[\])])", item):
                tests.append((f"{found[1]}{{}}..{{}}{found[4]}", self._ends(found[2], found[3])))
            elif (found := re.fullmatch(rf"({_END}) ?(?:\.\.|-|–|to) ?({_END})", item)) and self._is_range(
                item, found
            ):
                tests.append(("[{}..{}]", self._ends(found[1], found[2])))
            elif found := re.fullmatch(rf"({_END})\+", item):
                tests.append((">= {}", [found[1]]))
            elif found := re.fullmatch(r"(<>|=<|=>|==|<=|>=|!=|[<>=≤≥≠])(.+)", item):
                tests.append((f"{_SIGNS.get(found[1], found[1])} {{}}", [found[2].strip()]))
            else:
                tests.append(("{}", [item]))
        return bool(negation), tests

    def _is_range(self, item: str, ends: re.Match[str]) -> bool:
        low, high = ("number" if end.isdecimal() else self._kind(end) for end in ends.groups())
        return self._kind(item) != "date" and low == high != "string"

    def _ends(self, low: str, high: str) -> list[str]:
        """In `81-95%` the sign counts for both ends, where the range would otherwise be empty."""
        low, high = low.strip(), high.strip()
        if re.fullmatch(r"\d*\.?\d+ \d*\.?\d+ ?%", f"{low} {high}") and (
            Decimal(low) * 100 > Decimal(high[:-1].strip())
        ):
            low += "%"
        return [low, high]

    def feel(self, cell: SheetCell, kind: str, is_test: bool) -> str:
        if isinstance(cell, Uncomputed):
            raise Untranslatable(str(cell))
        text = self._text(cell)
        if (
            text != "null"
            and re.fullmatch(NO_VALUE, text)
            and text.startswith(("#", "Err:"))
            and (text[-1] in "!?" or text == "#N/A")
        ):
            raise Untranslatable(f"it holds the error {text}")
        if text.lower() in (ANYTHING if is_test else ANYTHING[:4]):
            return ""
        if isinstance(cell, Decimal) and kind in ("number", "int"):
            return f"{cell:f}"
        if not is_test:
            return self._value(text, kind)
        is_negated, tests = self._tests(text)
        if not tests:
            raise Untranslatable(f"`{shorten(text)}` tests nothing", "write - for any value")
        if kind == "string":
            self._check_text(text, tests)
        tests = [(form, [self._value(atom, kind) for atom in atoms]) for form, atoms in tests]
        _refuse_conjunction(text, tests)
        spelt = ", ".join(form.format(*atoms) for form, atoms in tests)
        return f"not({spelt})" if is_negated else spelt

    def _check_text(self, text: str, tests: list[tuple[str, list[str]]]) -> None:
        if re.search(r'[^\s,"(][^\S\n]*\n\s*[^\s,)]', re.sub(_QUOTED, '""', text)):
            reason = (
                f"the line break in `{shorten(' '.join(text.split()))}` could part two values, or wrap one"
            )
            raise Untranslatable(reason, "put a comma between values, and each value on one line")
        for form, atoms in tests:
            if _is_ordered(form):
                is_code = all(atom.isdecimal() for atom in atoms)
                codes = "list the codes, put one code in quotes, or add `(number)` to the header"
                raise Untranslatable(
                    f"`{shorten(text)}` compares text, which has no order",
                    codes if is_code else f"{_TESTS}; {_IN_FULL}",
                )
            if not re.fullmatch(_QUOTED, atoms[0], re.S):
                refuse_prose(atoms[0], self.quoting)

    def _value(self, atom: str, kind: str) -> str:
        own = self._kind(atom)
        if atom == "null" or re.fullmatch(r'(?s)"(?:[^"\\]|\\.)*"|date(?: and time)?\(".*"\)', atom):
            return atom
        if kind == "string":
            return show(atom)
        if own == "formula":
            return f"`{atom}`" if atom in self.names else atom
        if kind == "bool" and own == "bool":
            return _TRUTHS[atom.lower()]
        if kind in ("date", "datetime"):
            return f"{'date' if kind == 'date' else 'date and time'}({show(_day(atom) or atom)})"
        if kind in ("number", "int") and (found := re.fullmatch(_AMOUNT, plain_characters(atom))):
            digits = self._digits(found[2], has_currency=bool(re.search("[€$£]", atom)))
            return f"{Decimal(found[1] + digits + (found[3] or 'E-2' * (found[4] == '%'))):f}"
        advice = _TESTS if kind == "bool" else f"{_TESTS}; {_IN_FULL}"
        raise Untranslatable(
            f"`{shorten(atom)}` is not a {'boolean' if kind == 'bool' else 'number'}", advice
        )

    def _digits(self, text: str, has_currency: bool) -> str:
        """With a decimal point, and no other mark."""
        if re.search("[ ']", text):  # these mark the thousands, so any other mark is the decimal one
            return re.sub("[ ']", "", text).replace(",", ".")
        is_continental = self.separator == ";"  # as CSV is saved where a comma marks decimals
        thousands = r"[1-9]\d{0,2}(?:%s\d{3})+"
        if re.fullmatch(r"\d*\.?\d+", text) and not (
            is_continental and re.fullmatch(thousands % r"\.", text)
        ):
            return text
        for group, point in (",.", ".,"):
            whole, _, fraction = text.partition(point)
            is_plain = (
                fraction.isdecimal()
                or whole.count(group) > 1
                or (group == "," and has_currency and not is_continental)
            )
            if (
                re.fullmatch(thousands % re.escape(group), whole)
                and is_plain
                and (fraction.isdecimal() or not fraction)
            ):
                return f"{whole.replace(group, '')}.{fraction}".rstrip(".")
        if (
            re.fullmatch(r"\d+,\d+", text)
            and (is_continental or text.startswith("0,"))
            and not re.fullmatch(thousands % ",", text)
        ):
            return text.replace(",", ".")
        advice = (
            "write a number with a decimal point and no other mark, and a list with a space after each comma"
        )
        raise Untranslatable(f"`{shorten(text)}` is ambiguous", advice)
