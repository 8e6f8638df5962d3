"""The policy model: what every reader produces and the engine consumes."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from enum import Enum
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Final, Literal, TypeAlias

from asp_policy._base.errors import Diagnostic, PolicyError, Span
from asp_policy._base.limits import MAX_DIGITS, Budget, Exact
from asp_policy._model.load_options import PLAIN, LoadOptions
from asp_policy._model.tables import Table, data_version
from asp_policy._syntax.tree import Atom, Compound, Constant, Operation, Signature, Statement, Symbol, Term

if TYPE_CHECKING:
    from asp_policy._syntax.srg_tree import Graph


# A `decimal` is `money` or `number(N)`, and a `rational` a plain `number`.
# `atoms` is the type of a shown predicate with arguments, in a file with no annotations.
Kind: TypeAlias = Literal[
    "bool", "int", "decimal", "rational", "date", "datetime", "enum", "string", "set", "table", "atoms"
]
AMOUNTS = frozenset({"int", "decimal", "rational"})
NUMERIC = AMOUNTS | {"date", "datetime"}
INSTANT_PLACES = 9  # of a second
SECOND: int = 10**INSTANT_PLACES  # as a `Cell`
NULL: Symbol = ("null",)  # what a row holds where an optional cell has no value


class Absent(Enum):
    """The value of an optional fact that is known to have none. Python's None is unknown."""

    NONE = None


NONE: Final = Absent.NONE

# Values after reading: a number counts its type's last place, so 19.99 euros are 1999. Only a `rational` may
# be a fraction. A member is its bare name.
Cell: TypeAlias = bool | int | Fraction | str | Absent
Row: TypeAlias = tuple[Cell | None, ...]  # in the order of the columns; None is unknown
Value: TypeAlias = Cell | frozenset[Any] | tuple[Row, ...]  # a set holds names, or an open set's values
KeyPath: TypeAlias = tuple[str, ...]  # the keys that lead to a value in the caller's own object
Facts: TypeAlias = dict[str, Value]  # an unknown input has no entry


@dataclass(frozen=True, slots=True)
class Type:
    kind: Kind
    low: Any = None  # inclusive, as a `Cell`; dates and datetimes always have both bounds
    high: Any = None
    scale: int = 0  # the places of a decimal or of a datetime's seconds
    members: tuple[str, ...] = ()  # of an enum or a set
    columns: tuple[tuple[str, Type], ...] = ()  # of a table; each a bool, number, date, enum or string
    currency: str | None = None
    optional: bool = False  # of a scalar: there may be none
    quoted: tuple[str, ...] = ()  # the members that rules see as strings
    element: Literal["string", "int"] | None = None  # of an open set, which lists no members

    @property
    def member_type(self) -> Type:
        """What a set holds. Any other type stands for itself."""
        if self.kind != "set":
            return self
        return Type(self.element) if self.element else replace(self, kind="enum")

    def symbol(self, member: str | int) -> Symbol:
        """A member as rules see it."""
        return member if self.element or member in self.quoted else (member,)

    @property
    def places(self) -> int:
        """The most decimal places that a fact may have."""
        return MAX_DIGITS if self.kind == "rational" else self.scale

    @property
    def grain(self) -> Exact:
        """The least step between two cells that an example should use, so that people can read it."""
        return Fraction(1, 1000) if self.kind == "rational" else SECOND if self.kind == "datetime" else 1

    @property
    def has_optional(self) -> bool:
        return self.optional or any(column.optional for _, column in self.columns)

    def as_number(self, cell: Any) -> Exact:
        """A numeric cell as rules see it."""
        whole, rest = divmod(cell, 10**self.scale)
        return Fraction(cell, 10**self.scale) if rest else int(whole)

    def as_cell(self, number: Exact) -> Exact:
        """It is a fraction if the type has too few places for it."""
        cell: Exact = number * 10**self.scale
        return cell.numerator if cell.denominator == 1 else cell


@dataclass(frozen=True, slots=True)
class Declaration:
    """An input, an output or a data table."""

    name: str
    type: Type
    predicates: tuple[Signature, ...]  # one, unless a file with no annotations shows several arities
    text: str | None = None  # an input's question, or an output's meaning
    context: str | None = None
    source: str | None = None
    span: Span | None = None
    path: KeyPath = ()  # of an input with `from`
    column_paths: tuple[tuple[str, KeyPath], ...] = ()  # of its columns with `from`, each within a row
    named: tuple[str | int, ...] = ()  # of an open set: the members that rules test for, once it is a program
    is_data: bool = False
    file: str | None = None  # that fills a data table, relative to the file that declares it
    is_counted: bool = False  # a sum or a count tells this data table's rows apart
    enums: tuple[
        tuple[str, str, Type], ...
    ] = ()  # a column of strings, and the label and type of one it meets
    section: str | None = None  # the heading of a part of the form that starts with this input


@dataclass(frozen=True, slots=True)
class Column:
    """What a column predicate reads. `items_price(R, V)` is `items(R, ...)` with V at `position`."""

    table: str
    name: str | None  # None for `items_row(R)`, whose position is 0
    position: int


@dataclass(frozen=True, slots=True)
class Rule:
    """A name for one or more statements, which an explanation cites or sets aside together."""

    name: str
    kind: Literal["rule", "assume", "domain"]
    text: str | None
    span: Span  # of its annotation, or of the statement if it has none
    code: str  # its statements, as they are written
    context: str | None = None
    source: str | None = None


@dataclass(frozen=True, slots=True)
class Helper:
    """The sentence of a predicate that is neither an input nor an output."""

    name: str
    parameters: tuple[str, ...]
    words: tuple[str, ...]  # before, between and after the gaps
    gaps: tuple[int, ...]  # the position of the argument that fills each
    span: Span

    @property
    def signature(self) -> Signature:
        return self.name, len(self.parameters)

    def sentence(self, args: Sequence[str] | None = None) -> str:
        """With no `args`, it shows the placeholders."""
        args = [f"{{{name}}}" for name in self.parameters] if args is None else args
        fillings = [*(args[position] for position in self.gaps), ""]
        return "".join(words + filling for words, filling in zip(self.words, fillings, strict=True))


@dataclass(frozen=True, slots=True, eq=False)
class Model:
    name: str
    file: str  # as diagnostics name the main file
    digest: str
    inputs: Mapping[str, Declaration]  # in the order of declaration, as are the outputs and rules
    outputs: Mapping[str, Declaration]
    rules: tuple[Rule, ...]
    statements: tuple[Statement, ...]
    title: str | None = None
    context: str | None = None
    source: str | None = None
    timezone: str | None = None
    warnings: tuple[Diagnostic, ...] = ()
    annotated: bool = True
    options: LoadOptions = PLAIN
    srg: Graph | None = None  # the policy as it is written, if that is in srg-lang
    helpers: Mapping[Signature, Helper] = field(default_factory=dict)  # those that have a sentence
    columns: Mapping[Signature, Column] = field(default_factory=dict)  # the column predicates that are read
    data: Mapping[str, Declaration] = field(default_factory=dict)  # the data tables
    filled: Mapping[str, Table] = field(default_factory=dict)  # one state of those that have been filled

    @property
    def supplied(self) -> Mapping[str, Declaration]:
        """What comes from outside the policy: the inputs and the data tables."""
        return {**self.inputs, **self.data}

    @property
    def written_statements(self) -> tuple[Statement, ...]:
        """The statements, without those that define column predicates."""
        return tuple(
            statement
            for statement in self.statements
            if not (isinstance(statement.head, Atom) and statement.head.signature in self.columns)
        )

    def name_read_by(self, atom: Atom) -> str:
        """The atom's own name, or for a column predicate its table's."""
        column = self.columns.get(atom.signature)
        return column.table if column else atom.name


def presence(name: str) -> Atom:
    """The private atom that says that an optional input has a value. For a bool, no other atom does."""
    return Atom(f"#has {name}")


def shown_atom(term: Term) -> Atom | None:
    """The private atom that stands for a shown term, if the term is shaped like an atom."""
    sign = ""
    if isinstance(term, Operation) and term.op == "neg":
        term, sign = term.args[0], "-"
    if isinstance(term, Compound) and term.name:
        return Atom(f"#{sign}{term.name}", term.args)
    if isinstance(term, Constant) and isinstance(term.value, tuple) and not term.value[0].startswith("#"):
        return Atom(f"#{sign}{term.value[0]}")
    return None


def shown_outputs(shown: dict[Signature, Span]) -> dict[str, Declaration]:
    by_name: dict[str, list[Signature]] = {}
    for signature in shown:
        by_name.setdefault(signature[0].removeprefix("#"), []).append(signature)
    flag, atoms = Type("bool"), Type("atoms")
    return {
        name: Declaration(
            name,
            atoms if any(arity for _, arity in signatures) else flag,
            tuple(signatures),
            span=shown[signatures[0]],
        )
        for name, signatures in by_name.items()
    }


def with_constant(model: Model, name: str, value: int, budget: Budget) -> Model | None:
    """None if no rule mentions the constant."""
    target = Constant((name,))

    def substituted(part: Any) -> Any:
        if isinstance(part, Constant):
            return Constant(value) if part == target else part
        if isinstance(part, tuple):
            items = [substituted(item) for item in part]
            return part if all(new is old for new, old in zip(items, part, strict=True)) else tuple(items)
        if not is_dataclass(part) or isinstance(part, Span | type):
            return part
        budget.check()
        parts = {each.name: substituted(getattr(part, each.name)) for each in fields(part)}
        return (
            part if all(new is getattr(part, key) for key, new in parts.items()) else replace(part, **parts)
        )

    statements = substituted(model.statements)
    return None if statements is model.statements else replace(model, statements=statements)


def describe_rule(model: Model, rule: int | None) -> str:
    return "the policy" if rule is None else f"rule `{model.rules[rule].name}`"


def require_filled(model: Model, needed: Container[Signature] | None) -> None:
    """To read a table that was never filled as empty would, say, block nobody. None is every predicate."""
    unfilled = [
        Diagnostic(
            "no-data",
            f"the data table `{name}` was never filled",
            declared.span,
            f'fill it with `--data {name}=FILE` or `policy.data.replace("{name}", rows)`',
        )
        for name, declared in model.data.items()
        if name not in model.filled and (needed is None or declared.predicates[0] in needed)
    ]
    if unfilled:
        raise PolicyError(*unfilled)


def identity(model: Model) -> dict[str, str | None]:
    if model.data:
        return {"name": model.name, "digest": model.digest, "data_version": data_version(model.filled)}
    return {"name": model.name, "digest": model.digest}
