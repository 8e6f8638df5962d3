"""`verify` and `answer`. They check their arguments before any model is called."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from asp_policy._base.errors import error, guarded
from asp_policy._llm.client import ModelClient, check_client
from asp_policy._model.claims import parse_claim
from asp_policy._model.facts import read_string
from asp_policy._model.values import BadValue
from asp_policy._policy import Policy, engine_of
from asp_policy._verify.results import AnswerResult, VerifyResult

if TYPE_CHECKING:
    from asp_policy._verify.evidence import Evidence
    from asp_policy._verify.premises import Situation

__all__ = ["AnswerResult", "VerifyResult", "answer", "verify"]

_MOST_ATTEMPTS = 10


@guarded
def verify(
    policy: Policy,
    question: str,
    answer: str,
    facts: object = None,
    *,
    given: str | None = None,
    client: ModelClient | None = None,
    readings: int = 3,
    timeout: float | None = None,
) -> VerifyResult:
    """Judges an answer in prose. `facts` and `given` are trusted, and win over the question.

    A model restates the two texts `readings` times. `timeout` is for each step of the solver.
    """
    from asp_policy._verify.evidence import Evidence
    from asp_policy._verify.judging import judge, unreadable
    from asp_policy._verify.reading import APPROACHES, restate

    _check_count("readings", readings, 1, len(APPROACHES))
    asked, trusted = _case(policy, question, facts, given, timeout)
    prose = Evidence(_text("answer", answer), asked.vocabulary)
    if not prose.passage.words:
        raise error("usage", "the answer is empty")
    client = _client(client)
    if (refusal := unreadable(policy, asked, prose)) is not None:
        return refusal
    return judge(policy, restate(client, asked, prose, readings), trusted, timeout)


@guarded
def answer(
    policy: Policy,
    question: str,
    facts: object = None,
    *,
    given: str | None = None,
    client: ModelClient | None = None,
    attempts: int = 3,
    readings: int = 2,
    ask: Callable[[str, str | None], object] | None = None,
    timeout: float | None = None,
) -> AnswerResult:
    """Has a model answer a question, and returns the prose only if it passes the checks of `verify`.

    `readings` independent restatements must agree with the author's own. `ask(name, question)` is called
    for a missing fact, and returns its value, or None if it is not known.
    """
    from asp_policy._verify.answering import Answerer
    from asp_policy._verify.reading import APPROACHES

    _check_count("attempts", attempts, 1, _MOST_ATTEMPTS)
    _check_count("readings", readings, 0, len(APPROACHES))
    if ask is not None and not callable(ask):
        raise error("usage", f"`ask` must be a function, not {type(ask).__name__}")
    asked, trusted = _case(policy, question, facts, given, timeout)
    if not asked.passage.words:
        raise error("usage", "the question is empty")
    return Answerer(policy, _client(client), asked, trusted, ask, readings, timeout).run(attempts)


def _case(
    policy: Policy, question: str, facts: object, given: str | None, timeout: float | None
) -> tuple[Evidence, Situation]:
    from asp_policy._verify.evidence import Evidence, PolicyWords
    from asp_policy._verify.premises import Situation

    model = engine_of(policy).model
    if given is not None:
        parse_claim(given, model, inputs_only=True)
    with engine_of(policy).budget(timeout) as budget:
        trusted = Situation(engine_of(policy).reader.read(facts, budget), () if given is None else (given,))
    return Evidence(_text("question", question), PolicyWords(model)), trusted


def _text(what: str, text: object) -> str:
    from asp_policy._verify.answering import LONGEST_TEXT

    if not isinstance(text, str):
        raise error("usage", f"the {what} must be a string, not {type(text).__name__}")
    if len(text) > LONGEST_TEXT:
        raise error("too-large", f"the {what} is too long: the limit is {LONGEST_TEXT:,} characters")
    try:
        return read_string(text)
    except BadValue as bad:
        raise error("usage", f"the {what} is not text: {bad.cause}") from None


def _check_count(name: str, count: object, least: int, most: int) -> None:
    if type(count) is not int or not least <= count <= most:
        raise error("usage", f"`{name}` must be a whole number from {least} to {most}, not {count!r}")


def _client(client: ModelClient | None) -> ModelClient:
    check_client(client)
    return client or ModelClient()
