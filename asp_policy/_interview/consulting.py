"""Puts one question to a chain of oracles, until one of them knows."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar, TypeAlias

from asp_policy._base.errors import PolicyError, error
from asp_policy._interview.questions import Answer, Question
from asp_policy._interview.trace import Entry
from asp_policy._model.model import Model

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
        return read(consult([self], question).value) == read(entry.value)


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
