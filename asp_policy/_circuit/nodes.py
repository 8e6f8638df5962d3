"""The parts of a ground program: a circuit of boolean and numeric nodes, each after those that it reads.

Nodes refer to each other by their place in the circuit. A *literal* is a boolean node's place, or the
negative of it. A boolean node counts as 0 or 1 where a number is wanted.

Numbers are exact. Where their places are bounded, as those of money are, the nodes hold whole numbers, and
only the `Linear` that reads them has fractions. A node that may hold any other fraction is called *real*.

Nodes are named tuples, which hash quickly, so that equal ones can be shared. Their last field keeps two kinds
with equal parts from being equal. Whatever gives every kind of node a meaning is a `Fold`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar, final

from asp_policy._model.slots import Slot

TRUE, FALSE = 1, -1
LOCAL = 1 << 40  # atoms from here up belong to rules that are not yet, or cannot be, gates

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Linear:
    """A number that depends on nodes: (coefficient, node) pairs, sorted by node. There is at least one."""

    terms: tuple[tuple[Any, int], ...]  # each coefficient is `Exact`, as the constant is
    constant: Any = 0


Number: TypeAlias = int | Fraction | Linear
NUMBERS = frozenset({int, Fraction, Linear})


class GroundRule(NamedTuple):
    head: tuple[int, ...]
    body: tuple[int, ...]
    choice: bool = False
    weights: tuple[int, ...] | None = None  # if given, the body holds once they add up to `bound`
    bound: int = 0


@final
class And(NamedTuple):
    literals: tuple[int, ...]
    kind: str = "and"

    def children(self) -> Sequence[int]:
        return [*map(abs, self.literals)]

    def fold(self, by: Fold[_T], at: int) -> _T:
        return by.on_and(at, self)


@final
class AtMost(NamedTuple):
    operand: int  # never real
    bound: int
    kind: str = "at most"

    def children(self) -> Sequence[int]:
        return (self.operand,)

    def fold(self, by: Fold[_T], at: int) -> _T:
        return by.on_at_most(at, self)


@final
class BoolVar(NamedTuple):
    slot: Slot
    kind: str = "bool"

    def children(self) -> Sequence[int]:
        return ()

    def fold(self, by: Fold[_T], at: int) -> _T:
        return by.on_bool_var(at, self)


@final
class Choice(NamedTuple):
    """May hold or not where its body holds."""

    body: int
    kind: str = "choice"

    def children(self) -> Sequence[int]:
        return (abs(self.body),)

    def fold(self, by: Fold[_T], at: int) -> _T:
        return by.on_choice(at, self)


@final
@dataclass(frozen=True, slots=True, eq=False)
class Block:
    """Rules that depend on each other in a cycle, over the atoms LOCAL to LOCAL + size - 1.

    A `Member` for each of those atoms follows it in the circuit.
    """

    size: int
    rules: tuple[GroundRule, ...]
    inputs: tuple[int, ...]
    branches: bool  # it may have several answer sets
    risky: bool  # it may have none
    origins: tuple[int, ...]  # the policy's rules that it may come from

    def is_positive(self) -> bool:
        """Whether it has no choice and no negation in it, so that its one answer set is its least model."""
        return all(
            len(rule.head) == 1
            and not rule.choice
            and min(rule.body, default=0) > -LOCAL
            and min(rule.weights or (1,)) > 0
            for rule in self.rules
        )

    def children(self) -> Sequence[int]:
        return self.inputs

    def fold(self, by: Fold[_T], at: int) -> _T:
        return by.on_block(at, self)


@final
class Member(NamedTuple):
    block: int
    offset: int
    kind: str = "member"

    def children(self) -> Sequence[int]:
        return (self.block,)

    def fold(self, by: Fold[_T], at: int) -> _T:
        return by.on_member(at, self)


@final
class IntVar(NamedTuple):
    """Enums and strings are numbered too."""

    slot: Slot
    kind: str = "int"

    def children(self) -> Sequence[int]:
        return ()

    def fold(self, by: Fold[_T], at: int) -> _T:
        return by.on_int_var(at, self)


@final
class RealVar(NamedTuple):
    """Any rational number. Between two values there is always another, so no search may run through them."""

    slot: Slot
    kind: str = "real"

    def children(self) -> Sequence[int]:
        return ()

    def fold(self, by: Fold[_T], at: int) -> _T:
        return by.on_real_var(at, self)


@final
class Sum(NamedTuple):
    terms: tuple[tuple[Any, int], ...]  # as in a `Linear`
    constant: Any
    kind: str = "sum"

    def children(self) -> Sequence[int]:
        return [node for _, node in self.terms]

    def fold(self, by: Fold[_T], at: int) -> _T:
        return by.on_sum(at, self)


@final
class When(NamedTuple):
    """The operand's value where the literal holds, and else 0."""

    literal: int
    operand: int
    kind: str = "when"

    def children(self) -> Sequence[int]:
        return abs(self.literal), self.operand

    def fold(self, by: Fold[_T], at: int) -> _T:
        return by.on_when(at, self)


@final
class Max(NamedTuple):
    """The greatest operand whose literal holds, or the first if none does."""

    cases: tuple[tuple[int, int], ...]  # each a literal and an operand
    kind: str = "max"

    def children(self) -> Sequence[int]:
        return [abs(child) for case in self.cases for child in case]

    def fold(self, by: Fold[_T], at: int) -> _T:
        return by.on_max(at, self)


@final
class Call(NamedTuple):
    """One of the built-ins. It is 0 where that is undefined: another node observes the fault."""

    name: str
    operands: tuple[int, ...]
    kind: str = "call"

    def children(self) -> Sequence[int]:
        return self.operands

    def fold(self, by: Fold[_T], at: int) -> _T:
        return by.on_call(at, self)


Node: TypeAlias = (
    And | AtMost | BoolVar | Choice | Block | Member | IntVar | RealVar | Sum | When | Max | Call
)

VARIABLES = (BoolVar, IntVar, RealVar)
LEAVES = (BoolVar, IntVar, RealVar, Choice, Member)  # what an answer set gives a value; the rest follows
COMPUTED = (Sum, When, Max, Call)
NUMERIC_NODES = frozenset({IntVar, RealVar, *COMPUTED})


class Fold(ABC, Generic[_T]):
    """An interpreter of nodes: `node.fold(interpreter, at)` calls the method for the node's kind.

    The caller goes through the nodes in order, so that each method finds the results for the node's children.
    There are no defaults: the type checker refuses an interpreter that lacks a kind.
    """

    @abstractmethod
    def on_and(self, at: int, node: And) -> _T: ...

    @abstractmethod
    def on_at_most(self, at: int, node: AtMost) -> _T: ...

    @abstractmethod
    def on_bool_var(self, at: int, node: BoolVar) -> _T: ...

    @abstractmethod
    def on_choice(self, at: int, node: Choice) -> _T: ...

    @abstractmethod
    def on_block(self, at: int, node: Block) -> _T: ...

    @abstractmethod
    def on_member(self, at: int, node: Member) -> _T: ...

    @abstractmethod
    def on_int_var(self, at: int, node: IntVar) -> _T: ...

    @abstractmethod
    def on_real_var(self, at: int, node: RealVar) -> _T: ...

    @abstractmethod
    def on_sum(self, at: int, node: Sum) -> _T: ...

    @abstractmethod
    def on_when(self, at: int, node: When) -> _T: ...

    @abstractmethod
    def on_max(self, at: int, node: Max) -> _T: ...

    @abstractmethod
    def on_call(self, at: int, node: Call) -> _T: ...


def cone(nodes: Sequence[Node], roots: Iterable[int], skip: Container[int] = ()) -> list[int]:
    """The nodes that the roots depend on, in order, short of those in `skip`."""
    stack = list({abs(root) for root in roots if abs(root) not in skip})
    seen = set(stack)
    while stack:
        for child in nodes[stack.pop()].children():
            if child not in seen and child not in skip:
                seen.add(child)
                stack.append(child)
    return sorted(seen)


def nodes_of(number: Number) -> list[int]:
    return [node for _, node in number.terms] if isinstance(number, Linear) else []
