"""Spells a spreadsheet's cells in FEEL, and tells a column's type from them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal

from asp_policy._base.errors import shorten
from asp_policy._decisions.definitions import Untranslatable
from asp_policy._model.amounts import plain_characters
from asp_policy._model.dates import day_number
from asp_policy._model.fact_text import NO_VALUE, unpadded
from asp_policy._model.values import EPOCH, BadValue
from asp_policy._rows.workbook import SheetCell, Uncomputed, cell_text
from asp_policy._syntax.spelling import show

ANYTHING = ("", "-", "–", "—", "*", "any")
_TRUTHS = {"true": "true", "false": "false", "yes": "true", "no": "false", "y": "true", "n": "false"}
_SIGNS = {"≤": "<=", "≥": ">=", "≠": "!=", "<>": "!=", "=<": "<=", "=>": ">=", "==": "="}
_QUOTES = str.maketrans("“”„−", '"""-')
_AMOUNT = r"([-+]?)[€$£]? ?(\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|\d[\d.,]*|\.\d+)(?:(E[-+]\d\d)| ?([€$£%]))?"
_END = r"-?[€$£]?\d[\d.,]*[€$£%]?|\d{4}-\d\d-\d\d"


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

    def _atoms(self, cell: SheetCell, is_test: bool) -> Iterator[tuple[str, bool]]:
        text = self._text(cell)
        if text.lower() not in ANYTHING:
            for form, atoms in self._tests(text)[1] if is_test else [("{}", [text])]:
                yield from ((atom, form.strip("!= ") != "{}") for atom in atoms)

    def _kind(self, atom: str) -> str:
        if _day(atom):
            return "date"
        if re.fullmatch(_AMOUNT, plain_characters(atom)) and not re.fullmatch(r"0\d+", atom):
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
                tests.append((f"{found[1]}{{}}..{{}}{found[4]}", [found[2].strip(), found[3].strip()]))
            elif (found := re.fullmatch(rf"({_END}) ?(?:\.\.|-|–|to) ?({_END})", item)) and self._is_range(
                item, found
            ):
                tests.append(("[{}..{}]", [found[1], found[2]]))
            elif found := re.fullmatch(rf"({_END})\+", item):
                tests.append((">= {}", [found[1]]))
            elif found := re.fullmatch(r"(<>|=<|=>|==|<=|>=|!=|[<>=≤≥≠])(.+)", item):
                tests.append((f"{_SIGNS.get(found[1], found[1])} {{}}", [found[2].strip()]))
            else:
                tests.append(("{}", [item]))
        return bool(negation), tests

    def _is_range(self, item: str, ends: re.Match[str]) -> bool:
        return self._kind(item) != "date" and self._kind(ends[1]) == self._kind(ends[2]) != "string"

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
        if kind == "string" and not is_negated and re.match(r"(?i)not |any |all |other|else$|default$", text):
            raise Untranslatable(
                f"`{shorten(text)}` could be text, or a test", 'write not(…), - or "text" in quotes'
            )
        spelt = ", ".join(form.format(*(self._value(a, kind) for a in atoms)) for form, atoms in tests)
        return f"not({spelt})" if is_negated else spelt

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
        advice = "a test is a value, a list, a comparison such as >= 18, or a range such as [18..65)"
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
