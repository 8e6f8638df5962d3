"""Compares a rule's numbers, units and bounds with its text, in code.

It reports only what the text cannot account for: a number that is not there, a time in another unit than
the fact's, or a limit that falls on the other side. It knows bounds and units in English alone.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from asp_policy._model.model import Model, Type
from asp_policy._syntax.spelling import show_exactly
from asp_policy._syntax.tree import (
    Atom,
    Comparison,
    Constant,
    Node,
    Operation,
    Statement,
    Variable,
    children,
    descend,
    parts,
)

# Where a bound cuts: `at least 5` and `less than 5` both cut below 5. A rule may test either side of a cut.
Cut = Literal["below", "above"]

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_MONTHS = {"month": 1, "year": 12}
_FACTORS = {0, 1, 7, 12, 24, 52, 60, 100, 365, 1000, 3600, 86_400}  # of one unit to another
_ROUNDINGS = ("@round", "@round_even", "@floor", "@ceil", "@trunc")
_CUTS: dict[str, Cut] = {">=": "below", "<": "below", ">": "above", "<=": "above"}
_MIRRORED = {">=": "<=", "<=": ">=", "<": ">", ">": "<"}

_CARDINALS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS: dict[str, int | Fraction] = {
    **{word: n for n, word in enumerate(f"{_CARDINALS} sixteen seventeen eighteen nineteen".split())},
    **{word: n for n, word in enumerate(_ORDINALS.split())},
    **{word: 20 + 10 * n for n, word in enumerate(_TENS.split())},
    **{"twice": 2, "double": 2, "both": 2, "triple": 3, "dozen": 12, "hundred": 100, "fortnight": 14},
    **{"half": Fraction(1, 2), "quarter": Fraction(1, 4), "a": 1, "an": 1},
}
_SCALES = {"hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6, "billion": 10**9}
_IN_WORDS = rf"\b(?:(?:{_TENS.replace(' ', '|')})[- ])?(?:{'|'.join(_WORDS)})\b"
_UNIT = rf"%|per ?cent|{'|'.join(_SECONDS | _MONTHS)}"
_QUANTITY = re.compile(
    rf"(?P<number>\d+(?:[.,]\d+| \d{{3}}\b)*|{_IN_WORDS})(?: ?(?P<scale>{'|'.join(_SCALES)})\b)?(?: \(\d+\))?"
    rf"(?:[ -]?(?:(?:full|whole|calendar|consecutive) )?(?P<unit>{_UNIT})s?(?!\w))?"
)
_CURRENCY = r"[$€£¥]|\b(?:eur|usd|gbp|chf|cad|aud|jpy|euros?|dollars?|pounds?)\b"
_SIGN = r" ?(?:[$€£]|[a-z]{3} )?$"
_BEFORE: dict[Cut, re.Pattern[str]] = {
    "below": re.compile(rf"\b(?:at least|(?:less|fewer|younger) than|under|below|minimum of){_SIGN}"),
    "above": re.compile(
        r"\b(?:at most|(?:more|greater|older|longer|later) than|over|above|exceed(?:s|ing)?|up to|within"
        rf"|maximum of){_SIGN}"
    ),
}
_AFTER: dict[Cut, re.Pattern[str]] = {
    "below": re.compile(r"(?: \w+)? (?:or|and) (?:more|over|above|older|longer)\b"),
    "above": re.compile(r"(?: \w+)? (?:or|and) (?:less|fewer|under|below|younger)\b"),
}


@dataclass(frozen=True, slots=True)
class Quantity:
    value: Fraction
    unit: str | None
    cut: Cut | None
    words: str
    is_money: bool = False

    def in_unit(self, unit: str | None) -> Fraction | None:
        for scale in _SECONDS, _MONTHS:
            if self.unit in scale and unit in scale:
                return self.value * scale[str(self.unit)] / scale[str(unit)]
        return None

    @property
    def forms(self) -> set[Fraction]:
        """The numbers that a rule may write for it."""
        value = self.value
        found = {value, value * 100, *filter(None, map(self.in_unit, _SECONDS | _MONTHS))}
        if self.unit == "%":
            return {
                value,
                100 - value,
                100 + value,
                *(share / 100 for share in (value, 100 - value, 100 + value)),
            }
        return found | ({1 / value} if 0 < value < 1 else set())


def quantities(text: str) -> list[Quantity]:
    text, found = text.casefold(), []
    for match in _QUANTITY.finditer(text):
        before, after = text[max(0, match.start() - 30) : match.start()], text[match.end() : match.end() + 30]
        marks = [(cut, _BEFORE[cut].search(before), _AFTER[cut].match(after)) for cut in _BEFORE]
        cut, left, right = next((mark for mark in marks if mark[1] or mark[2]), (None, None, None))
        words = f"{left[0] if left else ''}{match[0]}{right[0] if right else ''}"
        unit = "%" if (match["unit"] or "").startswith("per") else match["unit"]
        if unit or match["number"] not in ("a", "an"):
            scale = _SCALES.get(match["scale"], 1)
            is_money = bool(
                re.search(rf"(?:{_CURRENCY}) ?$", before) or re.match(rf" ?(?:{_CURRENCY})", after)
            )
            found += [Quantity(n * scale, unit, cut, words, is_money) for n in _readings(match["number"])]
    return found


def _readings(number: str) -> set[Fraction]:
    if number[0].isalpha():
        return {Fraction(sum(_WORDS[word] for word in re.split("[- ]", number)))}
    if len(number) > 40:
        return set()
    english, continental = re.sub("[, ]", "", number), re.sub("[. ]", "", number).replace(",", ".")
    is_grouped = re.fullmatch(r"\d{1,3}(\.\d{3})+(,\d+)?|[\d ]+,\d{1,2}", number)
    texts = [english, *[continental] * bool(is_grouped), *number.split()]
    return {Fraction(text) for text in texts if re.fullmatch(r"\d+(\.\d+)?", text)}


def discrepancies(
    model: Model, statements: Iterable[Statement], text: str, around: str, rows: int
) -> list[str]:
    """`around` is what else the rule may take a number from; `rows` is how many its tables have."""
    own, found = quantities(text), []
    known = {form for quantity in (*own, *quantities(around)) for form in quantity.forms}
    known |= {*map(Fraction, _FACTORS), *map(Fraction, range(rows + 1))}
    for statement in statements:
        nodes = parts(statement.head, statement.body)
        kinds, bounds = _kinds(model, nodes), set()
        for left, op, right in _comparisons(nodes):
            if (limit := _value(right)) is not None and _value(left) is None:
                unit, is_whole = _measure(left, kinds)
                found += _misplaced(own, limit, _CUTS[op], unit, is_whole)
                # Between whole numbers, `more than 15` is `at least 16`.
                if is_whole and limit + (1 if _CUTS[op] == "above" else -1) in known:
                    bounds.add(limit)
        for number in _numbers(nodes, known | bounds):
            found.append(f"it uses {show_exactly(number)}, which its text does not have")
    return list(dict.fromkeys(found))


def _misplaced(
    own: Sequence[Quantity], limit: Fraction, cut: Cut, unit: str | None, is_whole: bool
) -> list[str]:
    same = [q for q in own if limit == (q.in_unit(unit) or q.value)]
    if not same and (other := next((q for q in own if q.value == limit and q.in_unit(unit)), None)):
        return [f'it counts {show_exactly(limit)} {unit}s, where its text says "{other.words}"']
    if same and all(quantity.cut not in (None, cut) for quantity in same):
        step = 1 if cut == "above" else -1
        if not (is_whole and any(limit + step == (q.in_unit(unit) or q.value) for q in own)):
            return [f'it puts exactly {show_exactly(limit)} on the other side from "{same[0].words}"']
    return []


def _comparisons(nodes: Iterable[Node]) -> Iterator[tuple[Node, str, Node]]:
    for node in descend(nodes):
        if isinstance(node, Comparison):
            for left, op, right in zip(node.terms, node.ops, node.terms[1:], strict=False):
                yield from _both_ways(left, op, right)
        for op, guard in getattr(node, "guards", ()):
            yield from _both_ways(Variable("#total"), op, guard)


def _both_ways(left: Node, op: str, right: Node) -> Iterator[tuple[Node, str, Node]]:
    """Each order, and `A > B + 30` as `A - B > 30`."""
    for one, way, other in ((left, op, right), (right, _MIRRORED[op], left)) if op in _CUTS else ():
        yield one, way, other
        if isinstance(other, Operation) and other.op == "+" and _value(other) is None:
            yield Operation("-", (one, other.args[0])), way, other.args[1]  # type: ignore[arg-type]


def _value(node: Node) -> Fraction | None:
    if isinstance(node, Constant) and node.written in (None, "decimal"):
        return Fraction(node.value) if isinstance(node.value, int | Fraction) else None
    if isinstance(node, Operation) and node.op == "*":
        left, right = map(_value, node.args)
        return None if left is None or right is None else left * right
    return None


def numbers_in(statements: Iterable[Statement]) -> set[Fraction]:
    """Without their signs. A product counts too, as in `48 * 3600`."""
    nodes = descend(node for statement in statements for node in parts(statement.head, statement.body))
    return {abs(value) for node in nodes if (value := _value(node)) is not None}


def _numbers(nodes: Iterable[Node], known: set[Fraction]) -> Iterator[Fraction]:
    for node in nodes:
        if (value := _value(node)) is not None and abs(value) in known:
            continue
        if isinstance(node, Constant) and value is not None:
            yield value
        function = node.op.partition("'")[0] if isinstance(node, Operation) else None
        if function != "@date":  # whose month the text names in words
            yield from _numbers(children(node)[: 1 if function in _ROUNDINGS else None], known)


def _kinds(model: Model, nodes: Iterable[Node]) -> dict[str, tuple[str, Type]]:
    """For each variable that holds a fact, its name and its type."""
    found = {}
    for atom in descend(nodes):
        if isinstance(atom, Atom) and atom.args and isinstance(variable := atom.args[-1], Variable):
            if (column := model.columns.get(atom.signature)) and column.name:
                found[variable.name] = column.name, dict(model.inputs[column.table].type.columns)[column.name]
            elif atom.name in model.inputs and len(atom.args) == 1:
                found[variable.name] = atom.name, model.inputs[atom.name].type
    return found


def _measure(term: Node, kinds: dict[str, tuple[str, Type]]) -> tuple[str | None, bool]:
    """The unit of time that a term is in, if that is known, and whether it may be whole."""
    if isinstance(term, Variable) and term.name in kinds:
        name, kind = kinds[term.name]
        units = [word for word in _SECONDS | _MONTHS if f"{word}s" in name.split("_")]
        unit = {"date": "day", "datetime": "second"}.get(kind.kind, units[0] if len(units) == 1 else None)
        return unit, kind.kind in ("int", "date")
    if isinstance(term, Operation) and term.op in ("+", "-"):
        left, right = (_measure(side, kinds) for side in term.args)
        return left[0] if left[0] == right[0] else None, left[1] and right[1]
    if isinstance(term, Operation) and term.op in ("@months_between", "@years_between"):
        return term.op[1:].partition("s_")[0], True
    return None, True
