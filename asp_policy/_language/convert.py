"""Turns clingo's AST of a statement's shape into plain data. Names and values are still placeholders."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from clingo import SymbolType
from clingo.ast import AST, ASTType

from asp_policy._language.syntax import (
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
from asp_policy._limits import Budget

# Each in the order of clingo's enumeration.
_UNARY = ("neg", "~", "abs")
_BINARY = ("^", "?", "&", "+", "-", "*", "/", "\\", "**")
_COMPARISONS = (">", "<", "<=", ">=", "!=", "=")
_FUNCTIONS = ("count", "sum", "sum+", "min", "max")
_MIRRORED = {">": "<", "<": ">", "<=": ">=", ">=": "<=", "!=": "!=", "=": "="}
_FALSE = Comparison((), (), negated=True)


class Clause(NamedTuple):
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


Form: TypeAlias = Clause | Definition | Listing | ShownTerm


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
                return Clause(self._head(node.head), self._body(node))
            case ASTType.Minimize:
                cost = Cost(self._term(node.weight), self._term(node.priority), self._terms(node.terms))
                return Clause(cost, self._body(node))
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
