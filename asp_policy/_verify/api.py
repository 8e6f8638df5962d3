"""`verify` and `answer`. They check their arguments before any model is called."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from asp_policy._base.errors import error, guarded
from asp_policy._llm.client import ModelClient, check_client
from asp_policy._model.claims import parse_claim
from asp_policy._policy import Policy, engine_of
from asp_policy._verify.results import AnswerResult, VerifyResult

if TYPE_CHECKING:
    from asp_policy._verify.judging import Verifier

__all__ = ["AnswerResult", "VerifyResult", "answer", "verify"]

_MOST_ATTEMPTS = 10
_MOST_READINGS = 5  # there is an approach for each


@guarded
def verify(
    policy: Policy,
    question: str,
    answer: str,
    facts: object = None,
    *,
    history: Sequence[object] | None = None,
    given: str | None = None,
    client: ModelClient | None = None,
    readings: int = 3,
    trim: bool = True,
    timeout: float | None = None,
) -> VerifyResult:
    """Judges an answer in prose. `facts` and `given` are trusted, and win over what the user says.

    `history` is the messages before the question. A model restates the texts `readings` times. With `trim`,
    what is verified of a failed answer is judged again, to be offered. `timeout` is for each solver step.
    """
    from asp_policy._verify.conversation import Conversation, checked_text, read_turns

    _check_count("readings", readings, 1, _MOST_READINGS)
    verifier = verifier_of(policy, facts, given, timeout)
    conversation = Conversation(read_turns(history, question), checked_text("answer", answer))
    if not conversation.sentences:
        raise error("usage", "the answer is empty")
    return verifier.verify(_client(client), conversation, readings, trim)


@guarded
def answer(
    policy: Policy,
    question: str,
    facts: object = None,
    *,
    history: Sequence[object] | None = None,
    given: str | None = None,
    client: ModelClient | None = None,
    attempts: int = 3,
    readings: int = 2,
    ask: Callable[[str, str | None], object] | None = None,
    timeout: float | None = None,
) -> AnswerResult:
    """Decides the case in a question, has a model word the result, and returns that only if it verifies.

    `ask(name, question)` is called for a missing fact, and returns its value, or None if it is not known.
    """
    from asp_policy._verify.answering import Answerer
    from asp_policy._verify.conversation import Conversation, read_turns

    _check_count("attempts", attempts, 1, _MOST_ATTEMPTS)
    _check_count("readings", readings, 0, _MOST_READINGS)
    if ask is not None and not callable(ask):
        raise error("usage", f"`ask` must be a function, not {type(ask).__name__}")
    verifier = verifier_of(policy, facts, given, timeout)
    conversation = Conversation(read_turns(history, question))
    if not conversation.question.strip():
        raise error("usage", "the question is empty")
    return Answerer(verifier, _client(client), conversation, ask).run(attempts, max(readings, 1))


def verifier_of(policy: Policy, facts: object, given: str | None, timeout: float | None) -> Verifier:
    from asp_policy._verify.cases import Case
    from asp_policy._verify.judging import Verifier

    engine = engine_of(policy)
    known = () if given is None else ((given, parse_claim(given, engine.model, inputs_only=True)),)
    with engine.budget(timeout) as budget:
        return Verifier(policy, Case(frozenset(engine.reader.read(facts, budget).items()), known), timeout)


def _check_count(name: str, count: object, least: int, most: int) -> None:
    if type(count) is not int or not least <= count <= most:
        raise error("usage", f"`{name}` must be a whole number from {least} to {most}, not {count!r}")


def _client(client: ModelClient | None) -> ModelClient:
    check_client(client)
    return client or ModelClient()
