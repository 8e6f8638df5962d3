"""What an oracle is asked and what it answers, and how a question goes along a chain of oracles."""

from __future__ import annotations

import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, TypeAlias

from asp_policy._base.errors import PolicyError, error, nearest, shorten
from asp_policy._base.limits import Budget
from asp_policy._interview.trace import Entry
from asp_policy._model.fact_text import parse_typed
from asp_policy._model.facts import UNKNOWN, FactReader, undeclared
from asp_policy._model.model import NONE, Facts, Model, Type, Value

_CELL = re.compile(r"(.+)\[([1-9][0-9]{0,8})\]\.(.+)")


class AskedFact(NamedTuple):
    """The fact that a question asks for: an input, or one cell of a table."""

    input: str
    type: Type
    cell: tuple[int, int] | None = None  # its row and column, from 0

    def read(self, reader: FactReader, model: Model, value: object) -> Value | None:
        """The value is an answer, so None is unknown for every type."""
        if value is None:
            return None
        if self.cell is None:
            return reader.read({self.input: value}, Budget()).get(self.input)
        row, column = self.cell
        cells = {model.inputs[self.input].type.columns[column][0]: value}
        rows = reader.read({self.input: [*[{}] * row, cells]}, Budget())[self.input]
        assert isinstance(rows, tuple)
        return rows[row][column]

    def value_in(self, facts: Facts) -> Value | None:
        value = facts.get(self.input)
        return value[self.cell[0]][self.cell[1]] if self.cell and isinstance(value, tuple) else value


def place_of(model: Model, name: object) -> AskedFact:
    if isinstance(name, str) and name in model.inputs:
        return AskedFact(name, model.inputs[name].type)
    cell = _CELL.fullmatch(name) if isinstance(name, str) else None
    if cell is None or cell[1] not in model.inputs:
        raise PolicyError(undeclared(cell[1] if cell else name, model))
    columns = model.inputs[cell[1]].type.columns
    for at, (column, declared) in enumerate(columns):
        if column == cell[3]:
            return AskedFact(cell[1], declared, (int(cell[2]) - 1, at))
    message = f"`{shorten(cell[3])}` is not a column of `{cell[1]}`"
    raise error("unknown-fact", message, advice=nearest(cell[3], dict(columns)))


def typed_value(model: Model, name: str, text: str) -> object:
    """A value as a person types it, which is as `--set` takes it."""
    declared = place_of(model, name).type
    return as_answer(parse_typed(text, name, declared), declared)


def as_answer(fact: object, declared: Type) -> object:
    """Among facts, None says of an optional type that there is none. In an answer it is always unknown."""
    return None if fact is UNKNOWN else NONE if fact is None and declared.optional else fact


@dataclass(frozen=True, slots=True)
class Question:
    """One narrow question. Its public fields say nothing of the rules or the outcomes."""

    name: str  # of an input, or of a cell such as `expenses[2].amount`
    text: str
    kind: str  # of its type: bool, int, decimal, date, datetime, enum, string, set or table
    expects: str  # the type, in words
    options: tuple[str, ...]  # the members of an enum or a set, or the columns of a table
    context: str | None
    policy_context: str | None
    row: dict[str, Any] | None = field(hash=False)  # for a cell: what is known of its row
    _inside: Inside = field(repr=False, compare=False)

    @property
    def optional(self) -> bool:
        """Whether the answer may be NONE."""
        return self._inside.place.type.optional

    def __str__(self) -> str:
        return self.text


class Inside(NamedTuple):
    """What the built-in oracles need beyond the question."""

    model: Model
    place: AskedFact
    facts: Facts
    earlier: tuple[Entry, ...]
    standing: Entry | None  # its answer, if it is being asked again
    read: Callable[[object], Value | None]  # raises if the value does not fit
    why: Callable[[], str]


@dataclass(frozen=True, slots=True)
class Answer:
    """A value with what backs it. None is unknown, and `note` may say why. NONE says that there is none."""

    value: Any
    evidence: str | None = field(default=None, kw_only=True)
    source: str | None = field(default=None, kw_only=True)
    note: str | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        for name in "evidence", "source", "note":
            if not isinstance(text := getattr(self, name), str | None):
                raise error("usage", f"an answer's {name} must be a string, not {type(text).__name__}")


Oracle: TypeAlias = Callable[[Question], Any]
Oracles: TypeAlias = Oracle | Sequence[Oracle]


class BuiltIn:
    """The base of the oracles that come with the package."""

    _source: str  # its name in a trace
    _waits: bool = True  # so `arun` calls it in a thread
    _personal: ClassVar[bool] = False  # it takes one question at a time

    def _prepare(self, model: Model) -> None:
        """Refuses what cannot work with this policy, before any question is asked."""

    def _backs(self, question: Question, entry: Entry) -> bool | None:
        """Whether it still bears out a recorded answer; None if that is not its own, or it cannot tell."""
        return None


class Lookup(BuiltIn, ABC):
    """An oracle that costs next to nothing to ask again."""

    @abstractmethod
    def __call__(self, question: Question) -> Answer: ...

    def _backs(self, question: Question, entry: Entry) -> bool | None:
        if entry.source != self._source:
            return None
        read = question._inside.read
        return read(consult([self], question).value) == read(entry.answer)


class GoBack(Exception):
    """A person wants to answer their last question anew."""

    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle


class Pause(Exception):
    """A person has left. The interview stays as it is."""


def chain_of(oracles: Oracles, model: Model) -> list[Oracle]:
    chain: list[Any] = list(oracles) if isinstance(oracles, list | tuple) else [oracles]
    if not chain or not all(map(callable, chain)):
        advice = "for facts in a mapping or a file, use `asp_policy.oracles.Answers`"
        raise error(
            "usage", "an oracle is a callable that takes a question; give one, or a list", advice=advice
        )
    for oracle in chain:
        if isinstance(oracle, BuiltIn):
            oracle._prepare(model)
    return chain


def source_of(oracle: Oracle) -> str:
    if isinstance(oracle, BuiltIn):
        return oracle._source
    name = getattr(oracle, "__name__", type(oracle).__name__)
    return "function" if name == "<lambda>" else str(name)


def consult(chain: Sequence[Oracle], question: Question) -> Answer:
    answers: list[Answer] = []
    for oracle in chain:
        with _blaming(oracle, question):
            reply = oracle(question)
        if inspect.isawaitable(reply):
            getattr(reply, "close", lambda: None)()
            raise error("usage", f"the oracle `{source_of(oracle)}` is asynchronous", advice="use `arun`")
        answers.append(_checked(reply, oracle, question))
        if answers[-1].value is not None:
            break
    return _merged(answers)


async def consult_async(chain: Sequence[Oracle], question: Question) -> Answer:
    from asyncio import to_thread

    answers: list[Answer] = []
    for oracle in chain:
        at_once = inspect.iscoroutinefunction(oracle) or (isinstance(oracle, BuiltIn) and not oracle._waits)
        with _blaming(oracle, question):
            reply = oracle(question) if at_once else await to_thread(_in_thread, oracle, question)
            reply = await reply if inspect.isawaitable(reply) else reply
        answers.append(_checked(reply, oracle, question))
        if answers[-1].value is not None:
            break
    return _merged(answers)


def _in_thread(oracle: Oracle, question: Question) -> Any:
    with _blaming(oracle, question):  # a future cannot carry a StopIteration, and would never finish
        return oracle(question)


@contextmanager
def _blaming(oracle: Oracle, question: Question) -> Iterator[None]:
    """A failure is never taken for "unknown", which would be recorded, and not asked again."""
    try:
        yield
    except (PolicyError, GoBack, Pause):
        raise
    except Exception as failure:
        cause = f"{type(failure).__name__}: {failure}"
        raise error(
            "oracle", f"the oracle `{source_of(oracle)}` failed on `{question.name}`: {cause}"
        ) from failure


def _checked(reply: object, oracle: Oracle, question: Question) -> Answer:
    answer = reply if isinstance(reply, Answer) else Answer(reply)
    answer = replace(answer, source=answer.source or source_of(oracle))
    try:
        question._inside.read(answer.value)
    except PolicyError as problem:
        blamed = (
            replace(d, message=f"in the answer from `{answer.source}`, {d.message}")
            for d in problem.diagnostics
        )
        raise PolicyError(*blamed) from None
    return answer


def _merged(answers: list[Answer]) -> Answer:
    """The last answer, with whatever the earlier oracles said of why they did not know."""
    notes = [f"{answer.source}: {answer.note}" for answer in answers[:-1] if answer.note]
    return replace(answers[-1], note="; ".join(filter(None, [*notes, answers[-1].note])) or None)
