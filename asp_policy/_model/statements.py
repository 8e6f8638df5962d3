"""Makes statements from parsed shapes: fills in their names and values, and resolves `#const` names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from asp_policy._base.errors import PolicyError, Span, error, nearest
from asp_policy._base.limits import MAX_DIGITS, MAX_NESTING, MAX_TERM_SIZE, Budget, within_limit
from asp_policy._model.builtins import BUILTINS, Builtin, fits
from asp_policy._model.calendar import day_number
from asp_policy._model.model import Column, Declaration, Rule
from asp_policy._syntax.problems import Problems, short
from asp_policy._syntax.source import unquote
from asp_policy._syntax.spelling import show
from asp_policy._syntax.statements import MAX_POOLED_TOKENS, Definition, Parsed, RuleForm, slot
from asp_policy._syntax.tree import (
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
    Node,
    Operation,
    Signature,
    Simple,
    Statement,
    Term,
    Variable,
    children,
    descend,
    parts,
)

_TOO_LARGE = 10**MAX_DIGITS

_NAME = 2  # the slot of the name, after `#const` itself


class Defined(NamedTuple):
    """The value of a `#const`."""

    term: Term
    depth: int
    size: int
    entry: Entry | None = None  # the definition, as a fact with the value as its argument


class Filler:
    __slots__ = ("_added", "_constants", "_parsed", "_tokens")

    def __init__(self, parsed: Parsed, constants: Mapping[str, Defined]) -> None:
        self._parsed = parsed
        self._tokens = parsed.tokens
        self._constants = constants
        self._added = 0  # symbols that `#const` values have brought in

    def head(self, head: Head) -> Head:
        if head is None:
            return None
        if isinstance(head, Atom | Comparison):
            return self._simple(head)
        if isinstance(head, Aggregate):
            return self._aggregate(head)
        if isinstance(head, Disjunction):
            return Disjunction(tuple(map(self._conditional, head.elements)))
        return Cost(self.term(head.weight), self.term(head.priority), self._terms(head.terms))

    def body(self, body: tuple[Literal, ...]) -> tuple[Literal, ...]:
        return tuple(map(self._literal, body)) if body else ()

    def _literal(self, literal: Literal) -> Literal:
        if isinstance(literal, Aggregate):
            return self._aggregate(literal)
        return self._conditional(literal) if isinstance(literal, Conditional) else self._simple(literal)

    def _simple(self, literal: Simple) -> Simple:
        if isinstance(literal, Comparison):
            return Comparison(self._terms(literal.terms), literal.ops, literal.negated)
        name = self._tokens[slot(literal.name)]
        return Atom(
            "-" + name if literal.name[0] == "-" else name, self._terms(literal.args), literal.negations
        )

    def _conditional(self, literal: Conditional) -> Conditional:
        return Conditional(self._simple(literal.literal), tuple(map(self._simple, literal.condition)))

    def _aggregate(self, aggregate: Aggregate) -> Aggregate:
        elements = tuple(
            Element(
                element.terms and self._terms(element.terms),
                element.literal and self._simple(element.literal),
                tuple(map(self._simple, element.condition)),
            )
            for element in aggregate.elements
        )
        guards = tuple((op, self.term(term)) for op, term in aggregate.guards)
        return Aggregate(aggregate.function, elements, guards, aggregate.negations)

    def _terms(self, terms: tuple[Term, ...]) -> tuple[Term, ...]:
        return tuple(map(self.term, terms))

    def term(self, term: Term, depth: int = 1) -> Term:
        if isinstance(term, Constant):
            return self._constant(term.value, depth) if isinstance(term.value, int) else term
        if isinstance(term, Variable):
            return Variable("_" if term.name == "_" else self._tokens[slot(term.name)])
        args = tuple([self.term(arg, depth + 1) for arg in term.args])
        if isinstance(term, Compound):
            return Compound(term.name and self._tokens[slot(term.name)], args)
        if term.op[0] == "@":
            return self._call(slot(term.op), args)
        if term.op == "neg" and isinstance(args[0], Constant) and isinstance(args[0].value, int | Fraction):
            return Constant(-args[0].value, args[0].written)
        return Operation(term.op, args)

    def _constant(self, index: int, depth: int) -> Term:
        token = self._tokens[index]
        if token[0].isdigit() and "-" in token:
            return self._day(token, index)
        if token[0].isdigit() and "." in token:
            if len(token) > MAX_DIGITS + 1:
                raise self._error("too-large", f"this number has more than {MAX_DIGITS} digits", index)
            return Constant(within_limit(Fraction(token)), "decimal")
        if token[0].isdigit():
            # Binary takes under four digits for each decimal one.
            if len(token) > 4 * MAX_DIGITS or (number := int(token, 0)) >= _TOO_LARGE:
                raise self._error("too-large", f"this number has more than {MAX_DIGITS} digits", index)
            return Constant(number)
        if token[0] == '"':
            return Constant(unquote(token))
        defined = self._constants.get(token)
        if defined is None:
            return Constant((token,))
        self._added += defined.size - 1
        if depth - 1 + defined.depth > MAX_NESTING:
            message = f"with the value of `{token}`, this term is nested more than {MAX_NESTING} deep"
            raise self._error("too-deep", message, index, "compute it in steps, in several rules")
        if self._added > MAX_POOLED_TOKENS:
            message = f"with the value of `{token}`, this statement has over {MAX_POOLED_TOKENS:,} symbols"
            raise self._error("too-large", message, index, "compute the value once, in a rule")
        return defined.term

    def _call(self, index: int, args: tuple[Term, ...]) -> Term:
        name = "@" + self._tokens[index]
        builtin = self._builtin(name, len(args), index)
        sorts = [*builtin.arguments.values(), *[builtin.result] * builtin.repeats * len(args)]
        for arg, sort in zip(args, sorts, strict=False):
            if isinstance(arg, Constant) and not fits(arg.value, sort):
                wanted = {"string": "a string", "number": "numbers", "datetime": "an instant"}.get(sort)
                advice = "write a date as 2026-01-31, without quotes" if sort == "date" else _usage(builtin)
                message = f"`{name}` takes {wanted or 'whole numbers'}, not `{short(show(arg.value))}`"
                raise self._error("bad-date" if name == "@date" else "type", message, index, advice)
        if builtin.name == "@date" and isinstance(args[0], Constant):
            return self._day(str(args[0].value), index + 1)
        if builtin.repeats:
            return reduce(lambda rest, arg: Operation(name, (arg, rest)), reversed(args))
        return Operation(builtin.name, args)

    def _builtin(self, name: str, count: int, index: int) -> Builtin:
        named = [entry for entry in BUILTINS.values() if entry.written == name]
        if not named:
            functions = dict.fromkeys(entry.written for entry in BUILTINS.values() if entry.is_function)
            known = "the functions are " + ", ".join(f"`{function}`" for function in functions)
            message = f"there is no function `{short(name)}`"
            raise self._error("unknown-function", message, index, nearest(name, functions) or known)
        for entry in named:
            if count == len(entry.arguments) or (entry.repeats and 2 < count <= MAX_NESTING // 2):
                return entry
        counts = [len(entry.arguments) for entry in named]
        takes = " or ".join([*map(str, counts[:-1]), arguments(counts[-1])])
        takes = f"from 2 to {MAX_NESTING // 2} arguments" if named[0].repeats else takes
        raise self._error(
            "arity", f"`{name}` takes {takes}, not {count}", index, _usage(named[-1 if count > 2 else 0])
        )

    def _day(self, text: str, index: int) -> Constant:
        if (days := day_number(text)) is None:
            advice = "write a day of the calendar as YYYY-MM-DD; to subtract, put spaces around each `-`"
            raise self._error("bad-date", f'"{short(text)}" is not a date', index, advice)
        return Constant(days, "date")

    def _error(self, code: str, message: str, index: int, advice: str | None = None) -> PolicyError:
        return error(code, message, self._parsed.span(index), advice)


def _usage(builtin: Builtin) -> str:
    return f"write `{builtin.written}({', '.join(builtin.arguments)})`"


def arguments(count: int) -> str:
    return {0: "no arguments", 1: "1 argument"}.get(count, f"{count} arguments")


class Entry(NamedTuple):
    statement: Statement
    parsed: Parsed
    shape: RuleForm

    def span(self, target: Node) -> Span:
        """Of an atom's name or of a term, found by walking the statement and its shape side by side."""
        statement = self.statement
        pairs = zip(
            parts(self.shape.head, self.shape.body), parts(statement.head, statement.body), strict=True
        )
        stack = list(pairs)[::-1]
        while stack:
            shape, node = stack.pop()
            # A `#const`, a folded literal or a shown term differs from its shape.
            replaced = type(shape) is not type(node) or len(children(shape)) != len(children(node))
            if node is target or (replaced and any(inner is target for inner in descend([node]))):
                slots = slots_of([shape] if isinstance(shape, Atom) else list(descend([shape])))
                return self.parsed.span(min(slots), max(slots)) if slots else statement.span
            if not replaced:
                stack += list(zip(children(shape), children(node), strict=True))[::-1]
        return statement.span

    def variable_span(self, name: str) -> Span:
        tokens = self.parsed.tokens
        return self.parsed.span(tokens.index(name)) if name in tokens else self.statement.span


class PlainFacts:
    """Fills in facts of plain constants, of which a file may hold masses, reading each value once."""

    def __init__(self, constants: Mapping[str, Defined], budget: Budget) -> None:
        self._constants = constants
        self._budget = budget
        self._is_plain: dict[int, bool] = {}  # by the id of a shape's forms
        # By position too, as an error finds its place in a statement by a term's identity.
        self._terms: dict[tuple[int, str], Term] = {}

    def entry(self, parsed: Parsed) -> Entry | None:
        """None for any other statement, and for one with a mistake."""
        code, forms, _, tokens = parsed
        form: Any = forms[0]
        if id(forms) not in self._is_plain:
            head = form.head if len(forms) == 1 and type(form) is RuleForm and not form.body else None
            slots = tuple(map(Constant, range(2, len(tokens))))
            self._is_plain[id(forms)] = head == Atom("n1", slots)
        if not self._is_plain[id(forms)]:
            return None
        self._budget.check()
        try:
            args = tuple(map(self._terms.__getitem__, enumerate(tokens[2:])))
        except KeyError:
            if not self._constants.keys().isdisjoint(tokens):
                return None
            try:
                args = tuple(map(Filler(parsed, {}).term, form.head.args))
            except PolicyError:
                return None
            self._terms.update(zip(enumerate(tokens[2:]), args, strict=True))
        span = code.source.span(code.start, len(code.text))
        return Entry(Statement(Atom(tokens[1], args), (), None, span), parsed, form)


@dataclass(slots=True)
class Unchecked:
    inputs: dict[str, Declaration] = field(default_factory=dict)  # with the data tables
    outputs: dict[str, Declaration] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    defined: set[Signature] = field(default_factory=set)  # by `#defined`
    derived: dict[Signature, list[Entry]] = field(default_factory=dict)
    incomplete: set[str] = field(default_factory=set)  # rules that lost a statement to an error
    annotated: bool = False
    definitions: list[Entry] = field(default_factory=list)  # of `#const` names, each after those that it uses
    shown: set[Signature] = field(default_factory=set)  # named or read by a `#show`
    columns: dict[Signature, Column] = field(default_factory=dict)  # the column predicates that are read
    column_statements: list[Statement] = field(default_factory=list)  # which define them

    def constant_names(self) -> list[str]:
        return [defined_name(entry.parsed) for entry in self.definitions]

    def statements(self) -> list[Statement]:
        """Those of the entries, in their order, and then those of the column predicates."""
        return [*(entry.statement for entry in self.entries), *self.column_statements]


def slots_of(nodes: list[Node]) -> list[int]:
    slots = []
    for node in nodes:
        if isinstance(node, Constant) and isinstance(node.value, int):
            slots.append(node.value)
        elif isinstance(node, Operation) and node.op[0] == "@":
            slots.append(slot(node.op))
        elif isinstance(node, Atom | Compound | Variable) and node.name[-1:].isdigit():
            slots.append(slot(node.name))
    return [index for index in slots if index]


def resolve_constants(
    definitions: list[tuple[Parsed, Definition]], declarations: Iterable[Declaration], problems: Problems
) -> dict[str, Defined]:
    chosen = _choose(definitions, problems)
    _check_names(chosen, declarations, problems)
    uses = {}
    for name, (parsed, definition) in chosen.items():
        problems.budget.check()
        slots = [node.value for node in descend([definition.value]) if isinstance(node, Constant)]
        words = [parsed.tokens[slot] for slot in slots if isinstance(slot, int)]
        uses[name] = [word for word in words if word in chosen]
    constants: dict[str, Defined] = {}
    try:
        for name in TopologicalSorter(uses).static_order():
            problems.budget.check()
            parsed, definition = chosen[name]
            try:
                term = Filler(parsed, constants).term(definition.value)
                statement = Statement(Atom("", (term,)), (), None, parsed.code.span())
                entry = Entry(statement, parsed, RuleForm(Atom("", (definition.value,)), ()))
                constants[name] = _measure(term)._replace(entry=entry)
            except PolicyError as problem:
                problems.add(*problem.diagnostics)
                break
            if constants[name].size > MAX_TERM_SIZE:
                message = f"the value of `{name}` has more than {MAX_TERM_SIZE:,} symbols"
                problems.error("too-large", message, parsed.span(_NAME), "compute it in a rule")
                break
        else:
            return constants
    except CycleError as cycle:
        names = cycle.args[1][::-1]
        advice = short(" needs ".join(f"`{name}`" for name in names))
        message = f"`{names[0]}` is defined in terms of itself"
        problems.error("const-cycle", message, chosen[names[0]][0].span(_NAME), advice)
    # Without the values, every later check would blame the rules that use them.
    problems.raise_errors()
    return constants


def defined_name(definition: Parsed) -> str:
    return definition.tokens[_NAME]


def _choose(
    definitions: list[tuple[Parsed, Definition]], problems: Problems
) -> dict[str, tuple[Parsed, Definition]]:
    chosen: dict[str, tuple[Parsed, Definition]] = {}
    for parsed, definition in definitions:
        name = defined_name(parsed)
        earlier = chosen.get(name)
        if earlier and earlier[1].overrides == definition.overrides:
            first = earlier[0].span(_NAME)
            advice = f"it is first defined at {first.file}:{first.line}"
            problems.error("duplicate", f"the constant `{name}` is defined twice", parsed.span(_NAME), advice)
        elif not earlier or definition.overrides:
            chosen[name] = parsed, definition
    return chosen


def _check_names(
    chosen: dict[str, tuple[Parsed, Definition]], declarations: Iterable[Declaration], problems: Problems
) -> None:
    for declaration in declarations if chosen else ():
        problems.budget.check()
        name, columns = declaration.name, [type_ for _, type_ in declaration.type.columns]
        members = [
            member
            for type_ in (declaration.type, *columns)
            for member in type_.members
            if member not in type_.quoted
        ]
        members += ["true", "false"] * any(type_.kind == "bool" for type_ in columns)
        for member in filter(chosen.__contains__, members):
            message = f"`#const {member}` would replace a value of `{name}` in every rule"
            problems.error("const-clash", message, chosen[member][0].span(_NAME), "rename the constant")
        if name in chosen:
            message = f"`{name}` is both a constant and a declared name; the constant does not set its value"
            problems.warn("const-clash", message, chosen[name][0].span(_NAME), "rename the constant")


def _measure(term: Term) -> Defined:
    level: list[Node] = [term]
    depth = size = 0
    while level and size <= MAX_TERM_SIZE:
        depth += 1
        size += len(level)
        level = [child for node in level for child in children(node)]
    return Defined(term, depth, size)
