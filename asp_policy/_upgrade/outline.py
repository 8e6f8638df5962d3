"""Where each term of a statement stands in the text, and which other terms it meets.

The model's own tree cannot serve to edit a file: it has no places, and its pools and constants are expanded.
A statement is outlined only after the policy has loaded, so its syntax is known to be sound.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from asp_policy._syntax.source import STRING, Code

_DATE = r"\d{4}-\d\d-\d\d\b"  # a mend may have written one
_TOKEN = re.compile(rf"{STRING}|{_DATE}|#sum\+|#?[\w']+|:-|:~|\.\.|\*\*|[<>!=]=|<>|\S")

# How tightly each operator binds, as in clingo.
SUM, PRODUCT, UNARY, ATOMIC = 5, 6, 8, 9
BINDING = {"..": 1, "^": 2, "?": 3, "&": 4, "+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT, "\\": PRODUCT}
BINDING["**"] = 7

_COMPARISONS = {"==": "=", "<>": "!="} | {op: op for op in ("=", "!=", "<", "<=", ">", ">=")}
_FUNCTIONS = ("#count", "#sum", "#sum+", "#min", "#max")
_ENDS = (".", ",", ";", ":", ":-", "}", "|", "")
_OPTIMISING = ("#minimize", "#minimise", "#maximize", "#maximise")


@dataclass(eq=False, slots=True)
class Term:
    """`kind` is an operator (the unary ones are `neg`, `~` and `abs`), or else one of these:

    `number`, `variable`, `_`, `symbol` (a name, a string, `#inf`), `compound`, `@`, and `brackets`, which
    hold one term or a pool of them.
    """

    kind: str
    start: int
    end: int
    args: list[Term] = field(default_factory=list)
    name: str = ""  # its one token, or the name of its function
    pool: list[list[Term]] = field(default_factory=list)  # a compound's lists of arguments
    scope: int = 0  # of a variable: 0 if it is global, or else the number of its element

    def descend(self) -> Iterator[Term]:
        yield self
        for arg in self.args:
            yield from arg.descend()

    @property
    def inner(self) -> Term:
        """Without its brackets."""
        return self.args[0].inner if self.kind == "brackets" and len(self.args) == 1 else self


@dataclass(eq=False, slots=True)
class Use:
    """An atom. A positive one in a body or a condition `matches`, and so may bind variables."""

    name: str
    term: Term
    role: Literal["derives", "matches", "tests"]
    scope: int = 0
    joint: tuple[int, str] = (0, ", ")  # where a condition on its variables goes, and what precedes it


@dataclass(eq=False, slots=True)
class Chain:
    """A comparison."""

    terms: list[Term]
    ops: list[str]
    holds: bool  # wherever its scope does
    scope: int = 0


@dataclass(eq=False, slots=True)
class Total:
    """An aggregate. Plain braces are a `#count` with no tuples."""

    function: str
    start: int
    end: int = 0
    tuples: list[list[Term]] = field(default_factory=list)
    guards: list[tuple[str, Term]] = field(default_factory=list)
    conditions: list[bool] = field(default_factory=list)  # whether each element has one
    holds: bool = False


class Token(NamedTuple):
    text: str
    start: int
    end: int


class Outline:
    def __init__(self, code: Code) -> None:
        self.code = code
        self.uses: list[Use] = []
        self.chains: list[Chain] = []
        self.totals: list[Total] = []
        self.costs: list[tuple[Term, Term | None, list[Term]]] = []  # a weight, its priority, and its key
        self.constant: tuple[str, Term] | None = None
        self.variables: list[Term] = []
        self.tokens = [Token(found[0], *found.span()) for found in _TOKEN.finditer(code.text)]
        self._at = self._scopes = 0
        self._statement()
        shared = {variable.name for variable in self.variables if not variable.scope}
        for variable in self.variables:
            variable.scope *= variable.name not in shared

    @property
    def _next(self) -> str:
        return self.tokens[self._at].text if self._at < len(self.tokens) else ""

    @property
    def _end(self) -> int:
        return self.tokens[self._at - 1].end

    def _take(self) -> Token:
        self._at += 1
        return self.tokens[self._at - 1]

    def _skip(self, *texts: str) -> bool:
        found = self._next in texts
        self._at += found
        return found

    def _statement(self) -> None:
        if self._skip("#const"):
            name = self._take().text
            self._take()
            self.constant = name, self._term()
        elif self._skip(*_OPTIMISING):
            self._take()
            while not self._skip("}"):
                mark = self._mark()
                self._cost()
                self._condition()
                self._localise(mark)
                self._skip(";")
        elif self._skip(":~"):
            self._body()
            self._take()
            self._cost()
        elif self._next[0] != "#" or self._next in (*_FUNCTIONS, "#true", "#false", "#inf", "#sup"):
            while not self._skip(":-") and self._next != ".":
                self._literal(in_head=True)
                self._skip(";", "|", ",")
            self._body()

    def _body(self) -> None:
        while not self._skip("."):
            self._literal(in_head=False)
            self._skip(",", ";")

    def _cost(self) -> None:
        weight = self._term()
        priority = self._term() if self._skip("@") else None
        self.costs.append((weight, priority, self._terms() if self._skip(",") else []))

    def _literal(self, *, in_head: bool) -> None:
        mark, start = self._mark(), self._at
        while self._skip("not"):
            pass
        holds, guards = self._at == start and not in_head, []
        if not self._at_aggregate() and self._next not in ("#true", "#false"):
            bound = self._term()
            op = _COMPARISONS[self._take().text] if self._next in _COMPARISONS else "<="
            guards.append((op, bound))
        if self._at_aggregate():
            self._aggregate(guards, holds, in_head)
            return
        self._at = start
        del self.variables[mark[0] :]
        simple = self._simple(in_head)
        if self._next == ":":
            if isinstance(simple, Chain):
                simple.holds = False
            elif simple and simple.role == "matches":
                simple.role = "tests"
            self._condition()
            self._localise(mark)

    def _at_aggregate(self) -> bool:
        return self._next in ("{", *_FUNCTIONS)

    def _aggregate(self, guards: list[tuple[str, Term]], holds: bool, in_head: bool) -> None:
        opening = self._take()
        is_plain = opening.text == "{"
        total = Total("#count" if is_plain else opening.text, opening.start, guards=guards, holds=holds)
        self._at += not is_plain
        while not self._skip("}"):
            mark, counted = self._mark(), None
            if not is_plain:
                total.tuples.append([] if self._next == ":" else self._terms())
            if is_plain or (in_head and self._skip(":")):
                counted = self._simple(in_head)
            has_colon = self._next == ":"
            has_condition = self._condition()
            total.conditions.append(has_condition or counted is not None)
            if isinstance(counted, Use):
                counted.joint = self._end, ", " if has_condition else " " if has_colon else " : "
            elif counted:
                counted.holds = False
            self._localise(mark)
            self._skip(";")
        total.end = self._end
        if self._next not in _ENDS:
            op = _COMPARISONS[self._take().text] if self._next in _COMPARISONS else "<="
            total.guards.append((op, self._term()))
        self.totals.append(total)

    def _condition(self) -> bool:
        """Whether there is one."""
        if not self._skip(":") or self._next in _ENDS:
            return False
        self._simple(in_head=False)
        while self._skip(","):
            self._simple(in_head=False)
        return True

    def _simple(self, in_head: bool) -> Use | Chain | None:
        start = self._at
        while self._skip("not"):
            pass
        is_positive = self._at == start
        if self._skip("#true", "#false"):
            return None
        term = self._term()
        if self._next in _COMPARISONS:
            chain = Chain([term], [], is_positive and not in_head)
            while self._next in _COMPARISONS:
                chain.ops.append(_COMPARISONS[self._take().text])
                chain.terms.append(self._term())
            self.chains.append(chain)
            return chain
        name = "-" + term.args[0].name if term.kind == "neg" else term.name
        use = Use(name, term, "tests", joint=(term.end, ", "))
        if is_positive:
            use.role = "derives" if in_head else "matches"
        self.uses.append(use)
        return use

    def _mark(self) -> tuple[int, int, int]:
        return len(self.variables), len(self.uses), len(self.chains)

    def _localise(self, mark: tuple[int, int, int]) -> None:
        """Puts all that was read since the mark in a scope of its own."""
        self._scopes += 1
        for variable in self.variables[mark[0] :]:
            variable.scope = self._scopes
        for use in self.uses[mark[1] :]:
            use.scope = self._scopes
        for chain in self.chains[mark[2] :]:
            chain.scope = self._scopes

    def _terms(self) -> list[Term]:
        terms = [self._term()]
        while self._skip(",") and self._next not in (")", ";"):
            terms.append(self._term())
        return terms

    def _term(self, least: int = 1) -> Term:
        left = self._operand()
        while (binding := BINDING.get(self._next, 0)) >= least:
            op = self._take().text
            right = self._term(binding + (op != "**"))
            left = Term(op, left.start, right.end, [left, right])
        return left

    def _operand(self) -> Term:
        text, start, end = self._take()
        if text in ("-", "~"):
            operand = self._operand()
            return Term("neg" if text == "-" else text, start, operand.end, [operand])
        if text == "|":
            args = [self._term()]
            while self._skip(";"):
                args.append(self._term())
            return Term("abs", start, self._take().end, args)
        if text == "(":
            return self._arguments("compound", "", start)
        if text == "@":
            name = self._take().text
            self._take()
            return self._arguments("@", name, start)
        if re.fullmatch(_DATE, text):
            return Term("@", start, end, name="date")
        if text[0].isdigit() or text == "_":
            return Term("_" if text == "_" else "number", start, end, name=text)
        if text.lstrip("_'")[0].isupper():
            self.variables.append(Term("variable", start, end, name=text))
            return self.variables[-1]
        if text[0] not in '"#' and self._skip("("):
            return self._arguments("compound", text, start)
        return Term("symbol", start, end, name=text)

    def _arguments(self, kind: str, name: str, start: int) -> Term:
        """From just after the opening bracket."""
        pool, is_tuple = [], False
        while True:
            pool.append([] if self._next in (")", ";") else self._terms())
            is_tuple = is_tuple or len(pool[-1]) != 1 or self.tokens[self._at - 1].text == ","
            if self._take().text == ")":
                break
        args = [term for terms in pool for term in terms]
        return Term(kind if name or is_tuple else "brackets", start, self._end, args, name, pool)


def argument_lists(use: Use) -> list[list[Term]]:
    return (use.term.args[0] if use.term.kind == "neg" else use.term).pool
