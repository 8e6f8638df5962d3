"""Reads a claim or a `given` into a formula: checks its names and types, and pushes every `not` inward."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from lark import Token, Tree

from asp_policy._base.errors import PolicyError, Span, error, nearest, shorten
from asp_policy._base.files import span_at
from asp_policy._base.limits import MAX_CLAIM_CHARS, MAX_NESTING, within_limit
from asp_policy._model import amounts, dates
from asp_policy._model.facts import member_reader, read_string
from asp_policy._model.formula import All, Compare, Formula, HasValue, Holds, Reference, Some
from asp_policy._model.model import NULL, NUMERIC, Declaration, Model, Type
from asp_policy._model.symbols import OPPOSITE
from asp_policy._model.values import BadValue, describe_type, show_members
from asp_policy._syntax.tree import Symbol

_MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_NOUNS = {
    "bool": "true or false",
    "int": "a number",
    "decimal": "a number",
    "rational": "a number",
    "date": "a date",
    "datetime": "a date and time",
    "enum": "an enum",
    "string": "text",
    "set": "a set",
    "table": "a table",
    "atoms": "a predicate with arguments",
}
_ROW_NUMBER = Type("int", low=1)

_CONNECTIVES = ("implication", "disjunction", "conjunction")


class Conditions:
    """The smallest parts of one claim, each resolved as it stands or negated."""

    def __init__(self, text: str, file: str, model: Model, inputs_only: bool) -> None:
        self._text, self._file, self._model, self._inputs_only = text, file, model, inputs_only

    def resolve(self, node: Tree[Any], negated: bool) -> Formula:
        first, *rest = node.children
        if node.data == "atom":
            return self._atom(first, rest, negated)
        if node.data == "comparison":
            return self._comparison(first, rest[0], rest[1], negated)
        return self._membership(first, rest, negated)

    def _atom(self, name: Any, args: list[Any], negated: bool) -> Formula:
        declaration = self._declaration(name)
        declared = declaration.type
        if declared.kind == "atoms":
            arities = sorted({arity for _, arity in declaration.predicates})
            if len(args) not in arities:
                raise self._wrong_arity(name, arities, len(args), None)
            return Holds(declaration.name, tuple(map(self._term, args)), negated)
        places = self._places(declaration)
        if places and not args:
            message = f"`{name}` is {_NOUNS[declared.kind]}, so it is not true or false by itself"
            raise self._error("claim-type", message, name, _usage(declaration))
        if len(args) != len(places):
            raise self._wrong_arity(name, [len(places)], len(args), _usage(declaration))
        values = (self._argument(arg, *place) for arg, place in zip(args, places, strict=True))
        return Holds(declaration.name, tuple(values), negated)

    def _places(self, declaration: Declaration) -> list[tuple[str, Type]]:
        """What each argument of an atom is called in messages, and its type."""
        name, declared = declaration.name, declaration.type
        if declared.kind == "bool":
            return []
        if declared.kind == "set":
            return [(f"a member of `{name}`", declared.member_type)]
        if declared.kind != "table":
            return [(f"`{name}`", replace(declared, optional=False))]  # none has no atom
        cells = [(f"`{column}` in `{name}`", cell) for column, cell in declared.columns]
        return [(f"a row number of `{name}`", _ROW_NUMBER), *cells] if name in self._model.inputs else cells

    def _argument(self, arg: Any, place: str, declared: Type) -> Symbol:
        if isinstance(arg, Tree):
            token = next(arg.scan_values(lambda value: isinstance(value, Token)), None)
            raise self._error("claim-type", f"{place} is {_NOUNS[declared.kind]}, not a compound term", token)
        if arg == "null" and declared.optional:
            return NULL
        value = self._value(arg, place, declared)
        is_too_fine = (
            isinstance(value, Fraction) and declared.kind != "rational" and declared.as_cell(value) % 1
        )
        if is_too_fine or (declared is _ROW_NUMBER and isinstance(value, int) and value < 1):
            raise self._error("claim-type", f"{place} is {describe_type(declared)}, never {arg}", arg)
        return value

    def _term(self, term: Any) -> Symbol:
        """Any ground term, in the rules' own units."""
        if isinstance(term, Tree):
            children = list(term.children)
            name = self._constant(children.pop(0)) if term.data == "function" else ""
            return (name, *map(self._term, children))
        if term.type in ("WORD", "EXTREME"):
            return (self._constant(term),)
        return self._argument(term, "an argument", Type("string" if term.type == "STRING" else "int"))

    def _constant(self, word: Any) -> str:
        if word.type == "WORD" and not re.fullmatch(r"-?_*[a-z][A-Za-z0-9_']*", word):
            message = f"`{shorten(word)}` is not a constant, and a claim has no variables"
            raise self._error("claim-type", message, word, "start it in lower case, or put text in quotes")
        return str(word)

    def _membership(self, name: Any, options: list[Any], negated: bool) -> Formula:
        declaration = self._scalar(name)
        parts = []
        for option in options:
            if option == "null":
                raise self._error(
                    "claim-type", "`in` cannot test for null", option, f"add `or {name} = null`"
                )
            parts.append(self._against_value(declaration, "!=" if negated else "=", option))
        return parts[0] if len(parts) == 1 else (All if negated else Some)(tuple(parts))

    def _comparison(self, left: Any, operator: Any, right: Any, negated: bool) -> Formula:
        op = OPPOSITE[operator] if negated else str(operator)
        value_first = self._is_value(left, right) and not self._is_value(right, left)
        if value_first or (self._find(right) and not self._find(left)):
            left, op, right = right, _MIRRORED[op], left
        declaration = self._scalar(left)
        kind = declaration.type.kind
        if op not in ("=", "!=") and (kind not in NUMERIC or right == "null"):
            what = "null" if right == "null" else f"`{left}` is {_NOUNS[kind]}, which"
            raise self._error("claim-type", f"{what} has no order", operator, "use `=`, `!=` or `in`")
        other = self._find(right)
        if other and not self._is_value(right, left):
            return self._against_name(declaration, op, right)
        if (other and _NOUNS[other.type.kind] == _NOUNS[kind]) or (
            right == "null" and "null" in declaration.type.members and "null" not in declaration.type.quoted
        ):
            second = "a name in the policy" if other else "the word for no value"
            message = f"`{right}` is ambiguous: it is both a value of `{left}` and {second}"
            advice = f'write "{right}" in quotes for the value' if kind == "enum" else None
            raise self._error("claim-type", message, right, advice)
        if right == "null" and (kind != "bool" or declaration.type.optional):
            return HasValue(declaration.name, negated=op == "=")
        return self._against_value(declaration, op, right)

    def _is_value(self, token: Any, beside: Any) -> bool:
        """Whether `token` can be read as a value of what it is compared with."""
        if token.type != "WORD" or token == "null":
            return True
        other = self._find(beside)
        if other is None:
            return False
        return token in (("true", "false") if other.type.kind == "bool" else other.type.members)

    def _against_name(self, left: Declaration, op: str, name: Any) -> Formula:
        right = self._scalar(name)
        ours, theirs = _NOUNS[left.type.kind], _NOUNS[right.type.kind]
        if ours != theirs and not all(
            side.type.kind == "string" or side.type.quoted for side in (left, right)
        ):
            message = f"`{left.name}` is {ours} and `{name}` is {theirs}, so they cannot be compared"
            raise self._error("claim-type", message, name)
        members = [set(map(side.type.symbol, side.type.members)) for side in (left, right)]
        if all(members) and members[0].isdisjoint(members[1]):
            raise self._error("claim-type", f"`{left.name}` and `{name}` have no member in common", name)
        if left.type.kind == "bool":
            differ = op == "!="
            holds = All((Holds(left.name), Holds(right.name, negated=differ)))
            fails = All((Holds(left.name, negated=True), Holds(right.name, negated=not differ)))
            return _with_values(Some((holds, fails)), left, right)
        return Compare(Reference(left.name), op, Reference(right.name))

    def _against_value(self, declaration: Declaration, op: str, token: Any) -> Formula:
        value = self._value(token, f"`{declaration.name}`", declaration.type)
        if declaration.type.kind == "bool":
            holds = Holds(declaration.name, negated=(value == ("true",)) != (op == "="))
            return _with_values(holds, declaration) if holds.negated else holds
        return Compare(Reference(declaration.name), op, value)

    def _value(self, token: Any, place: str, declared: Type) -> Symbol:
        """A value as rules see it. It may have more decimal places than its type."""
        try:
            return _convert(token, declared, self._model.timezone, self._inputs_only)
        except BadValue as bad:
            expected = describe_type(declared) if declared.kind == "enum" else _NOUNS[declared.kind]
            message = f"{place} is {expected}, so it cannot be `{shorten(token)}`"
            advice = bad.advice
            if token.type == "WORD":
                advice = nearest(token, [*show_members(declared), *self._names(declared)]) or advice
            message = f"{message}: {bad.cause}" if bad.cause else message
            raise self._error("claim-type", message, token, advice) from None

    def _names(self, like: Type | None = None) -> list[str]:
        outputs = () if self._inputs_only else self._model.outputs.values()
        return [
            declaration.name
            for declaration in (*self._model.inputs.values(), *outputs)
            if like is None or _NOUNS[declaration.type.kind] == _NOUNS[like.kind]
        ]

    def _find(self, token: Any) -> Declaration | None:
        name = str(token)
        return self._model.inputs.get(name) or self._model.outputs.get(name)

    def _declaration(self, token: Any) -> Declaration:
        declaration = self._find(token)
        if token.type != "WORD":
            message = f"`{shorten(token)}` is a value, where the name of an input or an output is needed"
            raise self._error("claim-type", message, token)
        if declaration is None:
            what = "an input" if self._inputs_only else "an input or an output"
            message = f"`{shorten(token)}` is not {what} of this policy"
            raise self._error("unknown-name", message, token, nearest(token, self._names()))
        if self._inputs_only and declaration.name not in self._model.inputs:
            message = f"`{token}` is an output, and `given` may speak only of inputs"
            advice = "to suppose something of an output, put it in the claim, before `implies`"
            raise self._error("output-in-given", message, token, advice)
        return declaration

    def _scalar(self, token: Any) -> Declaration:
        declaration = self._declaration(token)
        if declaration.type.kind in ("set", "table", "atoms"):
            message = f"`{token}` is {_NOUNS[declaration.type.kind]}, so it cannot be compared"
            raise self._error("claim-type", message, token, _usage(declaration))
        return declaration

    def _wrong_arity(self, name: Any, arities: list[int], given: int, advice: str | None) -> PolicyError:
        takes = f"{' or '.join(map(str, arities))} argument{'s' * (arities != [1])}"
        if name in self._model.inputs and self._model.inputs[name].type.kind == "table":
            advice = f"{advice}, after the row number"
        return self._error("arity", f"`{name}` takes {takes}, not {given}", name, advice)

    def _error(self, code: str, message: str, token: Any, advice: str | None = None) -> PolicyError:
        start, length = (0, len(self._text)) if token is None else (token.start_pos, len(token))
        return error(code, message, span_at(self._text, start, self._file, length), advice)


def _with_values(comparison: Formula, *bools: Declaration) -> Formula:
    """A comparison fails if an optional bool has no value, though its atom is then as if it were false."""
    present = [HasValue(item.name) for item in bools if item.type.optional]
    return All((*present, comparison)) if present else comparison


def _convert(token: Any, declared: Type, zone: str | None, is_given: bool) -> Symbol:
    quoted = token.type == "STRING"
    text = _unquote(token) if quoted else str(token)
    match declared.kind:
        case "bool" if token in ("true", "false"):
            return (text,)
        case "enum" if quoted or (
            text in declared.members and (text != "null" or text not in declared.quoted)
        ):
            return declared.symbol(member_reader(declared)(text))
        case "string":
            if not quoted:
                raise BadValue(advice=f'put text in double quotes: "{shorten(text)}"')
            return text
        case "date":
            return dates.day_number(text, zone)
        case "datetime":
            return declared.as_number(dates.instant_number(text, zone))
        case "int" | "decimal" | "rational":
            if re.fullmatch(r"-?[0-9]{1,100}/0*[1-9][0-9]{0,99}", token):
                return within_limit(Fraction(text))  # type: ignore[no-any-return]
            # `in (1,000)` would otherwise pass for the two values 1 and 0.
            if re.match(r"0[0-9]+(?![0-9/-])", token):
                raise BadValue("it starts with a zero", "write a number like 1234.56, with no grouping")
            amount = None if quoted else amounts.plain_amount(text.replace("−", "-"))
            if amount is None:
                raise BadValue(advice="write a number like 1234.56, with no quotes")
            # A claim may draw a line between two cents, as `fee > 10.005` does, but `2.500` is no such line.
            if declared.kind != "rational" and declared.scale < 3 and (is_given or amount[1] < 3):
                amounts.refuse_two_readings(text.replace("−", "-"), 3)
            return within_limit(Fraction(amount[0], 10 ** amount[1]))  # type: ignore[no-any-return]
    raise BadValue


def _unquote(token: str) -> str:
    try:
        return read_string(json.loads(token, strict=False))
    except ValueError:
        raise BadValue("it has an unknown escape", "write a backslash twice") from None


def _usage(declaration: Declaration) -> str:
    name, declared = declaration.name, declaration.type
    match declared.kind:
        case "bool":
            return f"write `{name}` alone"
        case "set":
            return f"test for a member, as in `{name}({next(iter(show_members(declared)), '...')})`"
        case "table":
            return f"test for a row by all of its cells: {', '.join(name for name, _ in declared.columns)}"
        case "atoms":
            return f"test for one atom, as in `{name}(...)`"
    return f"compare it with a value, as in `{name} = {next(iter(show_members(declared)), '...')}`"


class _Part(NamedTuple):
    formula: Formula
    depth: int  # of `All` and `Some`


def parse_claim(text: str, model: Model, *, inputs_only: bool = False) -> Formula:
    """Resolves a claim against a policy. `inputs_only` is for `given`."""
    file, what = ("given", "`given`") if inputs_only else ("claim", "the claim")
    if not isinstance(text, str):
        raise error("bad-claim", f"{what} must be text, not a value of the type `{type(text).__name__}`")
    if len(text) > MAX_CLAIM_CHARS:
        raise error("too-large", f"{what} is too long: the limit is {MAX_CLAIM_CHARS:,} characters")
    words = text.split(maxsplit=2)
    if not words:
        raise error("bad-claim", f"{what} is empty")

    # Most claims are one name, and loading the grammar would be a large part of a short run.
    if words[:-1] in ([], ["not"]):
        declaration = model.inputs.get(words[-1]) or (None if inputs_only else model.outputs.get(words[-1]))
        if declaration and declaration.type.kind == "bool":
            return Holds(declaration.name, negated=len(words) == 2)

    from asp_policy._syntax.claims import parse_tree

    whole = _resolve(parse_tree(text, file), Conditions(text, file, model, inputs_only))
    if whole.depth > MAX_NESTING:
        message = f"`and`, `or` and `implies` are nested more than {MAX_NESTING} deep"
        raise error("too-deep", message, Span(file, 1))
    return whole.formula


def _resolve(tree: Any, conditions: Conditions) -> _Part:
    """Walks the tree with a stack of its own, since each pair of brackets can add four levels to it."""
    done: list[_Part] = []
    pending = [(tree, False, False)]
    while pending:
        node, negated, parts_done = pending.pop()
        count = len(node.children)
        if node.data == "negation":
            pending.append((node.children[-1], negated ^ (count % 2 == 0), False))
        elif node.data not in _CONNECTIVES:
            formula = conditions.resolve(node, negated)
            done.append(_Part(formula, _depth(formula)))
        elif parts_done:
            done[-count:] = [_join(All if (node.data == "conjunction") != negated else Some, done[-count:])]
        else:
            pending.append((node, negated, True))
            # `a implies b implies c` groups to the right, so it is `not a or not b or c`.
            for position in reversed(range(count)):
                premise = node.data == "implication" and position < count - 1
                pending.append((node.children[position], negated ^ premise, False))
    return done[0]


def _join(kind: type[All] | type[Some], parts: list[_Part]) -> _Part:
    formulas: list[Formula] = []
    depth = 0
    for part in parts:
        if isinstance(part.formula, kind):
            formulas += part.formula.parts
            depth = max(depth, part.depth)
        else:
            formulas.append(part.formula)
            depth = max(depth, part.depth + 1)
    return _Part(kind(tuple(formulas)), depth)


def _depth(formula: Formula) -> int:
    return 1 + max(map(_depth, formula.parts)) if isinstance(formula, All | Some) else 0
