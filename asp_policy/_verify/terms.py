"""Terms in braces: arithmetic, a table's cell or a helper's atom, none of which a claim can name.

Each becomes an output of a copy of the policy, so that the solver judges it like any other name.
"""

from __future__ import annotations

import ast
import hashlib
import math
import operator
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from asp_policy._base.errors import PolicyError, error, shorten
from asp_policy._base.limits import Budget
from asp_policy._english.words import spaced
from asp_policy._model.loading import parse_model
from asp_policy._model.model import AMOUNTS, NUMERIC, Declaration, Model, Type
from asp_policy._syntax.spelling import show_exactly
from asp_policy._syntax.tree import Atom
from asp_policy._verify.cases import cell_of

_LONGEST = 300  # characters
_BRACES = re.compile(r'"(?:[^"\\]|\\.)*"|([<=>]\s*)?\{([^{}]*)\}')
_NUMBER = re.compile(r"[0-9]{1,30}(\.[0-9]{1,30})?")
_ARGUMENT = re.compile(rf'_|[a-z]\w*|-?{_NUMBER.pattern}|"[^"\\\n]*"', re.ASCII)
_OPERATORS: dict[type, tuple[str, Any]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.Div: ("/", operator.truediv),
}
_ROUNDINGS = {"ceil": math.ceil, "floor": math.floor}
_FUNCTIONS = (*_ROUNDINGS, "round", "min", "max", "years_between", "months_between")


@dataclass(frozen=True, slots=True)
class Term:
    output: Declaration  # its text is the term in words
    rule: str  # which derives it
    reads: tuple[str, ...]  # inputs, cells, outputs and helpers


def evaluated(text: str) -> Fraction:
    """Arithmetic on numbers alone, exactly."""

    def value(node: ast.expr) -> Fraction:
        match node:
            case ast.Constant() if _NUMBER.fullmatch(written := ast.get_source_segment(text, node) or ""):
                return Fraction(written)
            case ast.UnaryOp(ast.USub(), inner):
                return -value(inner)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                if (second := value(right)) or not isinstance(op, ast.Div):
                    return Fraction(_OPERATORS[type(op)][1](value(left), second))
            case ast.Call(ast.Name(name), [inner], []) if name in _ROUNDINGS:
                return Fraction(_ROUNDINGS[name](value(inner)))
        raise _unusable(text, "it may hold only numbers, + - * /, ceil and floor")

    return value(_parsed(text := text.strip()))


def without_braces(text: str, model: Model, terms: dict[str, Term]) -> str:
    """A claim in which each term has its output's name. New terms are added to `terms`."""

    def named(match: re.Match[str]) -> str:
        if match[2] is None:
            return match[0]
        if match[1] and not re.search(r"[A-Za-z_]", re.sub("|".join(_ROUNDINGS), "", match[2])):
            return f"{match[1]}{show_exactly(evaluated(match[2]))}"
        term = _Builder(match[2].strip(), model).term()
        terms[term.output.name] = term
        return f"{match[1] or ''} {term.output.name} "

    return _BRACES.sub(named, text)


def declaring(model: Model, terms: Mapping[str, Term]) -> Model:
    return replace(model, outputs={**model.outputs, **{name: term.output for name, term in terms.items()}})


def extended(model: Model, terms: Mapping[str, Term], budget: Budget) -> Model:
    """The policy, with the rules that derive these terms."""
    added = [_statements(term, budget) for _, term in sorted(terms.items())]
    statements = (*model.statements, *(each for group in added for each in group))
    return replace(declaring(model, terms), statements=statements)


def _statements(term: Term, budget: Budget) -> Iterable[Any]:
    return [replace(each, rule=None) for each in parse_model(term.rule, budget).statements]


class _Builder:
    def __init__(self, text: str, model: Model) -> None:
        self._text, self._model = text, model
        self._body: list[str] = []
        self._reads: list[str] = []
        self._defined: set[str] = set()
        self._is_whole = True

    def term(self) -> Term:
        node = _parsed(self._text)
        name = f"term_{hashlib.sha256(ast.unparse(node).encode()).hexdigest()[:8]}"
        words, head = spaced(self._text), f"{name}(V)"
        if (atom := self._atom(node)) is not None:
            declared, words, head = Type("bool"), atom, name
        elif isinstance(node, ast.Attribute):
            declared = replace(self._cell(node, "V"), low=None, high=None, optional=False)
            self._body.append("V = true" if declared.kind == "bool" else "V != null")
            head = name if declared.kind == "bool" else head
        else:
            self._body.append(f"V = {self._number(node)}")
            declared = Type("int" if self._is_whole else "rational")
        arity = int(head != name)
        rule = f"%@ output {name}: {'number' if arity else 'bool'}\n{head} :- {', '.join(self._body)}.\n"
        rule += "".join(f"#defined {signature}.\n" for signature in sorted(self._defined))
        term = Term(Declaration(name, declared, ((name, arity),), words), rule, tuple(self._reads))
        _statements(term, Budget())  # so that a mistake goes back with the reading
        return term

    def _use(self, name: str, args: list[str], reads: str | None = None) -> None:
        self._body.append(f"{name}({', '.join(args)})" if args else name)
        self._defined.add(f"{name}/{len(args)}")
        self._reads.append(reads or name)

    def _atom(self, node: ast.expr) -> str | None:
        """A derived atom in words; None if the node is not one."""
        call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
        if not isinstance(call.func, ast.Name) or call.keywords:
            return None
        name, args = call.func.id, [ast.get_source_segment(self._text, arg) or "" for arg in call.args]
        heads = (each.head for each in self._model.statements)
        if not any(isinstance(head, Atom) and head.signature == (name, len(args)) for head in heads):
            return None
        if not all(map(_ARGUMENT.fullmatch, args)):
            raise _unusable(self._text, "an argument is a number, a constant, or _ for any")
        self._use(name, args)
        shown = ["(any)" if arg == "_" else spaced(arg) for arg in args]
        if helper := self._model.helpers.get((name, len(args))):
            return helper.sentence(shown)
        return f"{spaced(name)}: {', '.join(shown)}" if args else spaced(name)

    def _cell(self, node: ast.Attribute, variable: str) -> Type:
        slot, declared = cell_of(self._model, name := ast.unparse(node))
        assert isinstance(slot.part, tuple)
        width = len(self._model.inputs[slot.name].type.columns)
        cells = [variable if at == slot.part[1] else "_" for at in range(width)]
        self._use(slot.name, [str(slot.part[0] + 1), *cells], name)
        return declared

    def _number(self, node: ast.expr) -> str:
        variable, model = f"V{len(self._body)}", self._model
        declared = None
        match node:
            case ast.Constant() if _NUMBER.fullmatch(text := ast.get_source_segment(self._text, node) or ""):
                self._is_whole &= text.isdigit()
                return text
            case ast.UnaryOp(ast.USub(), inner):
                return f"(0 - {self._number(inner)})"
            case ast.BinOp(left, ast.Div(), right):
                self._is_whole, top, bottom = False, self._number(left), self._number(right)
                self._body.append(f"{bottom} != 0")
                return f"(1.0 * {top} / {bottom})"
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return f"({self._number(left)} {_OPERATORS[type(op)][0]} {self._number(right)})"
            case ast.Call(ast.Name(name), args, []) if name in _FUNCTIONS:
                return f"@{name}({', '.join(map(self._number, args))})"
            case ast.Attribute():
                declared = self._cell(node, variable)
                self._body += [f"{variable} != null"] * declared.optional
            case ast.Name(name) if found := model.inputs.get(name) or model.outputs.get(name):
                declared = found.type
                self._use(name, [variable])
        if declared is None or declared.kind not in NUMERIC:
            raise _unusable(self._text, f"`{shorten(ast.unparse(node))}` is no number, nor a helper's atom")
        self._is_whole &= declared.kind == "int" or declared.kind not in {*AMOUNTS, "datetime"}
        return variable


def _parsed(text: str) -> ast.expr:
    try:
        if len(text) <= _LONGEST:
            return ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError):
        pass
    raise _unusable(text, f"it must be one expression of up to {_LONGEST} characters")


def _unusable(text: str, cause: str) -> PolicyError:
    return error("bad-claim", f"`{shorten(text)}` cannot be worked out: {cause}")
