"""Parses statements with clingo, once for each shape.

A shape is a statement with a numbered placeholder for each name, number and string. clingo sees only
shapes, so no number wraps and no user's text reaches its parser.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from clingo import SymbolType
from clingo.ast import AST, ASTType, parse_string

from asp_policy._base.errors import PolicyError, Span, error, nearest
from asp_policy._base.limits import MAX_NESTING, Budget
from asp_policy._syntax.problems import short
from asp_policy._syntax.source import STRING, Code
from asp_policy._syntax.tree import (
    INFIMUM,
    SUPREMUM,
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Conditional,
    Constant,
    Cost,
    Disjunction,
    Element,
    Head,
    Literal,
    Operation,
    Simple,
    Term,
    Variable,
)

_TOKEN = re.compile(r"not\b|[#\w\"']+|\.\.|\*\*|:-|:~|\S")
_OPERATORS = frozenset({"+", "-", "*", "/", "\\", "**", "&", "?", "^", "~", ".."})
_OPENERS = frozenset("({[")
_CLOSERS = frozenset(")}]")
_SEPARATORS = frozenset({",", ";", ":", ":-", ":~", "<", ">", "=", "!", ".", "|", "not"})
_HUGE = 10**12

# Each in the order of clingo's enumeration.
_UNARY = ("neg", "~", "abs")
_BINARY = ("^", "?", "&", "+", "-", "*", "/", "\\", "**")
_COMPARISONS = (">", "<", "<=", ">=", "!=", "=")
_FUNCTIONS = ("count", "sum", "sum+", "min", "max")
_MIRRORED = {">": "<", "<": ">", "<=": ">=", ">=": "<=", "!=": "!=", "=": "="}
_FALSE = Comparison((), (), negated=True)

MAX_POOLED_TOKENS = 250_000  # in one statement, once its pools are expanded

_PLACEHOLDER_TOKEN = re.compile(
    rf"({STRING}|[_']*+[A-Za-z][\w']*|[_']+|#\w*"
    r"|\d+\.\d+|\d{4}-\d\d-\d\d\b|0x[\dA-Fa-f]+|0o[0-7]+|0b[01]+|\d+)",
    re.ASCII,
)
_NAME, _VARIABLE, _NUMBER, _TEXT, _MISTAKE = "n{}", "V{}", "{}", '"{}"', "$"
_THEORY_ATOM = re.compile(r"(?:^|:-|:~|[:,;]|\bnot)\s*(&)\s*n\d")
_COMPLAINT = re.compile(r":(\d+):(\d+)(?:-[\d:]+)?: error: [^\n]*?(?:, expecting (.*))?$", re.MULTILINE)
DIRECTIVES = (
    *("#const", "#defined", "#include", "#maximize", "#minimize", "#show"),
    *("#count", "#sum", "#min", "#max", "#inf", "#sup", "#true", "#false"),
)
_NO_THEORY = "write plain arithmetic and aggregates: they are exact for numbers of any size"
_REFUSED = {
    "#external": "declare an input instead: `%@ input name: bool`",
    "#edge": "derive what each node reaches, and forbid a node that reaches itself",
    "#theory": _NO_THEORY,
    "#script": "a policy never runs code; compute the value outside and pass it in as an input",
}
_HABITS = {
    "and": "join conditions with a comma",
    "or": "write one rule for each alternative",
    "if": "write `:-` for if",
    "!": "write `not` for negation, and `!=` for unequal",
    "/": "a comment starts with `%`",
    "#": "a comment starts with `%`",
    "@": "an annotation starts with `%@`",
}


@dataclass(slots=True)
class _Group:
    """What is known so far of the text in one pair of brackets."""

    opener: str
    operators: int = 0  # in the term being read
    inner: int = 0  # the depth of that term's deepest bracket
    depth: int = 0  # of the terms before it
    copies: int = 1  # of the pool alternative being read, once its own pools are expanded
    size: int = 0  # the tokens in all those copies
    earlier_copies: int = 0  # likewise for the alternatives before it
    earlier_size: int = 0

    def end_term(self) -> None:
        self.depth = max(self.depth, self.operators + self.inner)
        self.operators = self.inner = 0

    def end_alternative(self) -> None:
        self.earlier_copies += self.copies
        self.earlier_size += self.size
        self.copies, self.size = 1, 0

    def absorb(self, inner: _Group) -> None:
        inner.end_term()
        inner.end_alternative()
        self.inner = max(self.inner, inner.depth + 1)
        # A pool between braces adds elements; anywhere else it copies what is around it.
        copies = 1 if inner.opener == "{" else inner.earlier_copies
        self.size = min(_HUGE, self.size * copies + inner.earlier_size * self.copies)
        self.copies = min(_HUGE, self.copies * copies)


class Measure(NamedTuple):
    too_deep_at: int | None  # the offset at which a term passes the limit
    expanded_size: int  # roughly the tokens in the statement once its pools are expanded
    has_pool: bool


def measure(text: str) -> Measure:
    """`text` holds no comment, and no string with punctuation in it."""
    stack = [_Group("")]
    after_operand = has_pool = False
    for found in _TOKEN.finditer(text):
        token, group = found[0], stack[-1]
        closes_bar = token == "|" and after_operand and group.opener == "|"
        if token in _OPENERS or (token == "|" and not after_operand):
            stack.append(_Group(token))
            after_operand = False
        elif (token in _CLOSERS or closes_bar) and len(stack) > 1:
            stack.pop()
            stack[-1].absorb(group)
            after_operand = True
        else:
            group.size += group.copies
            after_operand = token not in _OPERATORS and token not in _SEPARATORS and token != "#show"
            if token in _OPERATORS:
                group.operators += 1
            elif token in _SEPARATORS:
                group.end_term()
                if token == ";" and group.opener:
                    group.end_alternative()
                    has_pool = has_pool or group.opener != "{"
        if len(stack) - 1 + stack[-1].operators + stack[-1].inner > MAX_NESTING:
            return Measure(found.start(), 0, has_pool)
    return Measure(None, stack[0].size, has_pool)


class RuleForm(NamedTuple):
    head: Head
    body: tuple[Literal, ...]


class Definition(NamedTuple):
    """`#const`, whose name is the statement's first placeholder."""

    value: Term
    overrides: bool


class Listing(NamedTuple):
    """`#show p/1` or `#defined p/1`, whose placeholders are the name and the arity. `#show.` has none."""

    shown: bool
    negated: bool


class ShownTerm(NamedTuple):
    term: Term
    body: tuple[Literal, ...]


Form: TypeAlias = RuleForm | Definition | Listing | ShownTerm


@cache
def slot(placeholder: str) -> int:
    """The index of the token that a placeholder such as `n3` or `-n3` stands for."""
    return int(placeholder.lstrip("-@nV"))


class Converter:
    """Reading a node's attribute is slow, so each is read once, and equal literals are converted once."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._literals: dict[str, Literal] = {}

    def statement(self, node: AST) -> Form | None:
        """None for a statement that only steers clingo's search."""
        match node.ast_type:
            case ASTType.Rule:
                return RuleForm(self._head(node.head), self._body(node))
            case ASTType.Minimize:
                cost = Cost(self._term(node.weight), self._term(node.priority), self._terms(node.terms))
                return RuleForm(cost, self._body(node))
            case ASTType.Definition:
                return Definition(self._term(node.value), not node.is_default)
            case ASTType.ShowSignature:
                return Listing(shown=True, negated=not node.positive)
            case ASTType.Defined:
                return Listing(shown=False, negated=not node.positive)
            case ASTType.ShowTerm:
                return ShownTerm(self._term(node.term), self._body(node))
        return None

    def _head(self, node: AST) -> Head:
        kind = node.ast_type
        if kind == ASTType.Literal:
            literal = self._simple(node)
            return None if literal == _FALSE else literal
        if kind == ASTType.Disjunction:
            return Disjunction(tuple(map(self._conditional, node.elements)))
        return self._aggregate(node, 0)

    def _body(self, node: AST) -> tuple[Literal, ...]:
        return tuple(map(self._literal, node.body))

    def _literal(self, node: AST) -> Literal:
        self._budget.check()
        key = str(node)
        if key not in self._literals:
            self._literals[key] = self._new_literal(node)
        return self._literals[key]

    def _new_literal(self, node: AST) -> Literal:
        if node.ast_type == ASTType.ConditionalLiteral:
            return self._conditional(node)
        atom, negations = node.atom, node.sign
        kind = atom.ast_type
        if kind == ASTType.SymbolicAtom:
            function, sign = atom.symbol, ""
            if function.ast_type == ASTType.UnaryOperation:
                function, sign = function.argument, "-"
            return Atom(sign + function.name, self._terms(function.arguments), negations)
        if kind == ASTType.BooleanConstant:
            return Comparison((), (), bool(atom.value) == (negations == 1))
        if kind == ASTType.Comparison:
            guards = list(atom.guards)
            terms = (self._term(atom.term), *(self._term(guard.term) for guard in guards))
            return Comparison(terms, tuple(_COMPARISONS[g.comparison] for g in guards), negations == 1)
        return self._aggregate(atom, negations)

    def _simple(self, node: AST) -> Simple:
        literal = self._literal(node)
        assert isinstance(literal, Atom | Comparison)
        return literal

    def _condition(self, node: AST) -> tuple[Simple, ...]:
        return tuple(map(self._simple, node.condition))

    def _conditional(self, node: AST) -> Conditional:
        return Conditional(self._simple(node.literal), self._condition(node))

    def _aggregate(self, node: AST, negations: int) -> Aggregate:
        kind = node.ast_type
        elements = []
        for element in node.elements:
            terms = None if kind == ASTType.Aggregate else self._terms(element.terms)
            if kind == ASTType.BodyAggregate:
                elements.append(Element(terms, None, self._condition(element)))
            else:
                inner = self._conditional(element if terms is None else element.condition)
                elements.append(Element(terms, inner.literal, inner.condition))
        guards = []
        if (left := node.left_guard) is not None:
            guards.append((_MIRRORED[_COMPARISONS[left.comparison]], self._term(left.term)))
        if (right := node.right_guard) is not None:
            guards.append((_COMPARISONS[right.comparison], self._term(right.term)))
        function = "count" if kind == ASTType.Aggregate else _FUNCTIONS[node.function]
        return Aggregate(function, tuple(elements), tuple(guards), negations)

    def _terms(self, nodes: list[AST]) -> tuple[Term, ...]:
        return tuple(map(self._term, nodes))

    def _term(self, node: AST) -> Term:
        self._budget.check()
        match node.ast_type:
            case ASTType.Variable:
                return Variable(node.name)
            case ASTType.SymbolicTerm:
                symbol = node.symbol
                if symbol.type == SymbolType.Infimum:
                    return Constant(INFIMUM)
                if symbol.type == SymbolType.Supremum:
                    return Constant(SUPREMUM)
                return Constant(slot(str(symbol).strip('"')))
            case ASTType.UnaryOperation:
                return Operation(_UNARY[node.operator_type], (self._term(node.argument),))
            case ASTType.BinaryOperation:
                return Operation(_BINARY[node.operator_type], (self._term(node.left), self._term(node.right)))
            case ASTType.Interval:
                return Operation("..", (self._term(node.left), self._term(node.right)))
        name, args = node.name, self._terms(node.arguments)
        if node.external:
            return Operation(f"@{name}", args)
        return Constant(slot(name)) if name and not args else Compound(name, args)


class Parsed(NamedTuple):
    """A statement as the forms of its shape, and the tokens that fill them in."""

    code: Code
    forms: tuple[Form, ...]
    size: int  # roughly the symbols in them
    tokens: list[str]  # by placeholder. clingo adds a 0 of its own for a priority, so slot 0 holds "0"

    def places(self) -> list[tuple[int, int]]:
        """Where each placeholder starts and ends in the code, from slot 1."""
        return [found.span() for found in _PLACEHOLDER_TOKEN.finditer(self.code.text)]

    def span(self, first: int, last: int | None = None) -> Span:
        """From one placeholder to another."""
        places = self.places()
        start, end = places[first - 1][0], places[(last or first) - 1][1]
        return self.code.span(start, end - start)


class _Kinds(dict[str, str]):
    """Maps a token to the pattern of its placeholder, or to itself if it is a keyword."""

    def __missing__(self, token: str) -> str:
        first = token.lstrip("_'")[:1]
        if first.isdigit():
            plain = token == "0" or token[1:2].isalpha() or (first != "0" and token.isdigit())
            plain = plain or "-" in token or ("." in token and (first != "0" or token[1] == "."))
            kind = _NUMBER if plain else _MISTAKE
        elif first == '"':
            kind = _TEXT
        elif token in ("not", "_") or first == "#":
            kind = token
        elif not first or token[0] == token[-1] == "'":
            kind = _MISTAKE
        else:
            kind = _NAME if first.islower() else _VARIABLE
        self[token] = kind
        return kind


Shapes: TypeAlias = dict[str, tuple[tuple[Form, ...], int]]


class Parser:
    def __init__(self, budget: Budget, shapes: Shapes | None = None) -> None:
        """`shapes` are those that earlier parsers have met. This one adds to them."""
        self._budget = budget
        self._converter = Converter(budget)
        self._kinds = _Kinds()
        self._shapes = {} if shapes is None else shapes

    def parse(self, code: Code) -> Parsed:
        parts = _PLACEHOLDER_TOKEN.split(code.text)
        tokens = parts[1::2]
        parts[1::2] = map(self._kinds.__getitem__, tokens)
        if code.text.endswith("]") and tokens[:1] == ["#const"] and tokens[-1] in ("default", "override"):
            parts[-2] = tokens[-1]
        key = "\0".join(parts)
        if key not in self._shapes:
            self._shapes[key] = self._parse_shape(_Shape(code, parts, tokens))
        return Parsed(code, *self._shapes[key], ["0", *tokens])

    def _parse_shape(self, shape: _Shape) -> tuple[tuple[Form, ...], int]:
        shape.refuse_unsupported()
        pooled_size = shape.measure()
        nodes: list[AST] = []
        complaints: list[str] = []
        # The logger only appends, because an exception inside it would end the process.
        with suppress(RuntimeError):
            parse_string(shape.text, nodes.append, logger=lambda _, text: complaints.append(text))
        if complaints or not nodes:
            raise shape.syntax_error("".join(complaints[:1]))
        del nodes[0]  # clingo's own `#program base.`
        if pooled_size:
            nodes = [plain for node in nodes for plain in self._unpool(node, shape)]
        return tuple(filter(None, map(self._converter.statement, nodes))), pooled_size or len(shape.tokens)

    def _unpool(self, node: AST, shape: _Shape) -> list[AST]:
        self._budget.check()
        parts = list(getattr(node, "body", ()))
        if node.ast_type == ASTType.Rule and node.head.ast_type == ASTType.Disjunction:
            parts += node.head.elements
        for part in parts:
            self._budget.check()
            if part.ast_type != ASTType.ConditionalLiteral or not part.condition:
                continue
            # Here clingo's grounder expands a pool for each instance, which its AST cannot express.
            literal = str(part.literal)
            if ";" in literal and ("V" in literal or any(";" in str(c) for c in part.condition)):
                span = shape.span(shape.text.index(";", part.location.begin.column - 1))
                message = "a pool before the `:` of a conditional literal is not supported"
                raise error("unsupported", message, span, "give the alternatives a predicate of their own")
        return node.unpool()


class _Shape:
    """The text that clingo is given, and the way back from it to the user's."""

    def __init__(self, code: Code, parts: list[str], tokens: list[str]) -> None:
        self.code = code
        self.tokens = tokens
        self.kinds = parts[1::2]
        self.written = parts.copy()
        self.written[1::2] = tokens
        self.parts = [part.replace("\n", " ") for part in parts]
        for index, kind in enumerate(self.kinds, 1):
            self.parts[2 * index - 1] = kind.format(index) + ("" if parts[2 * index] else " ")
        self.text = "".join(self.parts)

    def place(self, offset: int) -> tuple[int, str]:
        """The offset in the user's text, and the token there."""
        ends = list(accumulate(map(len, self.parts)))
        index = bisect_right(ends, min(offset, len(self.text) - 1))
        start = sum(map(len, self.written[:index]))
        if index % 2:
            return start, self.written[index]
        start += min(offset, len(self.text) - 1) - (ends[index] - len(self.parts[index]))
        pair = self.code.text[start : start + 2]
        return start, pair if pair in (":-", ":~", "<=", ">=", "!=", "==", "..", "**") else pair[:1]

    def span(self, offset: int) -> Span:
        start, token = self.place(offset)
        return self.code.span(start, len(token))

    def token_span(self, index: int) -> Span:
        return self.span(sum(map(len, self.parts[: 2 * index + 1])))

    def refuse_unsupported(self) -> None:
        for index, token in enumerate(self.tokens):
            if self.kinds[index] == _MISTAKE:
                from asp_policy._syntax.notations import foreign_notation

                start = sum(map(len, self.written[: 2 * index + 1]))
                raise foreign_notation(self.code, start) or _mistake(token, self.token_span(index))
            if token in _REFUSED:
                message = f"`{token}` is not supported"
                raise error("unsupported", message, self.token_span(index), _REFUSED[token])
            if token == "#include":  # clingo would read the file as it parses
                advice = 'write `#include "file.lp".`, for a file in or below the policy\'s folder'
                raise error("include", "this `#include` names no file", self.token_span(index), advice)
            if token == "#program":
                advice = "a policy is one program: remove this line, or write `#program base.`"
                raise error("unsupported", "program parts are not supported", self.token_span(index), advice)
        if "&" in self.text and (found := _THEORY_ATOM.search(self.text)):
            raise error(
                "unsupported", "theory atoms are not supported", self.span(found.start(1)), _NO_THEORY
            )

    def measure(self) -> int:
        """Refuses a statement that is too deep or too large. Gives its size if it has pools, or else 0."""
        if len(self.text) <= MAX_NESTING and ";" not in self.text:
            return 0
        measured = measure(self.text)
        if measured.too_deep_at is not None:
            message = f"this term is nested too deeply: the limit is {MAX_NESTING} brackets and operators"
            advice = "compute it in steps, in several rules"
            raise error("too-deep", message, self.span(measured.too_deep_at), advice)
        if measured.has_pool and measured.expanded_size > MAX_POOLED_TOKENS:
            message = f"the pools in this statement expand to more than {MAX_POOLED_TOKENS:,} symbols"
            advice = "list each pool's values as facts, and join them with variables"
            raise error("too-large", message, self.code.span(), advice)
        return measured.expanded_size if measured.has_pool else 0

    def syntax_error(self, complaint: str) -> PolicyError:
        from asp_policy._syntax.notations import foreign_notation

        found = _COMPLAINT.search(complaint)
        at_end = not found or found[1] != "1"
        start, token = self.place(len(self.text) if at_end or not found else int(found[2]) - 1)
        if foreign := foreign_notation(self.code, start):
            return foreign
        if at_end:
            advice = "write it as `:~ body. [1@0]`" if self.text.startswith(":~") else None
            return error("syntax", "this statement ends too soon", self.code.span(start, len(token)), advice)
        advice = self._advice(start, token, found[3] if found else None)
        return error("syntax", f"unexpected `{short(token)}`", self.code.span(start, len(token)), advice)

    def _advice(self, start: int, token: str, expected: str | None) -> str | None:
        text = self.code.text
        before = text[:start].rstrip()
        if token.startswith("#") and len(token) > 1 and token not in DIRECTIVES:
            return nearest(token, DIRECTIVES)
        if text.count("(") != text.count(")") or text.count("{") != text.count("}"):
            return "the brackets in this statement do not match"
        if token.lower() in _HABITS and (token != "/" or not before):
            return _HABITS[token.lower()]
        if before.endswith("=") and token in "<>":
            return f"write `{token}=`"
        if re.search(r"\d[,_]$", before[-2:]) or (before[-1:].isdigit() and re.match(r"_$|\d", token)):
            return "write a number with nothing between its digits"
        if re.search(r"\b[A-Z]\w*$", before[-100:]) and token in ("(", ":-", "."):
            return "a predicate's name starts with a small letter; a capital starts a variable"
        if re.search(r"[\w)}\"]$", before[-1:]) and re.match(r"[\w#{]|:-", token):
            if "\n" in self.code.written[len(before) : start]:
                return "is a full stop or a comma missing at the end of the line before?"
            return "is a comma or a full stop missing before it?"
        if expected and "<" not in expected:
            return "expected " + " or ".join(f"`{one.strip(chr(34))}`" for one in expected.split(" or "))
        return None


def _mistake(token: str, span: Span) -> PolicyError:
    """For a token that clingo would refuse obscurely, or read as something that nobody means."""
    written = short(token)
    if token[0] == "'":
        return error("syntax", "single quotes do not make a string", span, "a string goes in double quotes")
    if token[0] == "_":
        return error("syntax", f"`{written}` is not a name", span, "an anonymous variable is a single `_`")
    advice = "leave out leading zeros, and write a number with nothing between its digits"
    return error("syntax", f"a number cannot start with 0, as `{written}` does", span, advice)
