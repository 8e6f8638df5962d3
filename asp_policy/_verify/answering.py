"""Answers from the proof: reads the facts, decides, has a model word the result, and verifies the words."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from asp_policy._llm.client import ModelClient
from asp_policy._llm.replies import Reply
from asp_policy._llm.requests import Meter, Request, prompt, quoted
from asp_policy._model.model import identity
from asp_policy._model.values import write_facts, write_value
from asp_policy._model.verdicts import Missing, Verdict
from asp_policy._policy import engine_of
from asp_policy._verify.cases import Premise, read_fact, type_of
from asp_policy._verify.conversation import LONGEST_TEXT, Conversation
from asp_policy._verify.judging import Verifier
from asp_policy._verify.reading import Fact, Reading, Restatement, policy_text, vocabulary
from asp_policy._verify.results import AnswerResult, VerifyResult

Ask = Callable[[str, str | None], object]


class Enquiry(Reply):
    facts: list[Fact]
    about: list[str]


class Wording(Reply):
    answer: str


class Answerer:
    def __init__(
        self, verifier: Verifier, client: ModelClient, conversation: Conversation, ask: Ask | None
    ) -> None:
        self._verifier, self._client, self._conversation, self._ask = verifier, client, conversation, ask
        self._model, self._meter = engine_of(verifier.policy).model, Meter(None)
        self._asked: dict[str, Any] = {}

    def run(self, most_attempts: int, readings: int) -> AnswerResult:
        premises, about = self._enquiry()
        policy, timeout = self._verifier.policy, self._verifier.timeout
        checker = self._verifier.checker({})
        while True:
            case = self._verifier.case(checker, premises)[0]
            facts = write_facts(self._model, case.facts)
            decided = policy.decide(facts, case.given_text, timeout)
            if decided.status == "inconsistent":
                return self._result(Verdict.INCONSISTENT, "the facts contradict the policy")
            outputs = [decided.outputs[name] for name in about if name in decided.outputs]
            wanted = {item["name"] for output in outputs for item in output.get("missing", ())}
            missing = tuple(item for item in decided.missing if item.name in wanted)
            if not self._learn(missing):
                break
        if missing and not any(output["settled"] for output in outputs):
            return self._result(Verdict.OPEN, missing=missing)
        proof = [f"Facts: {json.dumps(facts, ensure_ascii=False)}", case.given_text, str(decided)]
        for name in about:
            if (value := decided.outputs.get(name, {}).get("value")) is True or value is False:
                proof.append(
                    str(policy.check(f"{'not ' * (not value)}{name}", facts, case.given_text, timeout))
                )
        return self._worded("\n\n".join(filter(None, proof)), most_attempts, readings)

    def _enquiry(self) -> tuple[list[Premise], list[str]]:
        """These facts only shape the wording. The verification reads them again, independently."""
        request = Request(
            reply=Enquiry,
            system=prompt(__package__, "question", facts=prompt(__package__, "facts")),
            shared=vocabulary(self._model),
            prompt=self._conversation.fenced(),
            max_tokens=3000,
            meter=self._meter,
        )
        reply = self._client._ask(request)
        reading = Reading(self._model, self._conversation, Restatement(facts=reply.facts, sentences=[]))
        return reading.premises, reply.about

    def _learn(self, missing: tuple[Missing, ...]) -> bool:
        """Asks for one fact, since the reply may make the other questions needless."""
        item = next((item for item in missing if item.name not in self._asked), None)
        if item is None or self._ask is None:
            return False
        value = read_fact(self._model, item.name, self._ask(item.name, item.question))
        self._asked[item.name] = write_value(type_of(self._model, item.name), value)
        if value is not None:
            replies = (*self._verifier.replies, Premise("", item.name, value))
            self._verifier = replace(self._verifier, replies=replies)
        return True

    def _worded(self, proof: str, most_attempts: int, readings: int) -> AnswerResult:
        request = Request(
            reply=Wording,
            system=prompt(__package__, "word"),
            shared=policy_text(self._model),
            prompt=f"{self._conversation.fenced()}\n{quoted('result', proof)}",
            meter=self._meter,
        )
        attempts: list[VerifyResult] = []
        while True:
            draft = self._client._ask(request)
            prose = replace(self._conversation, answer=draft.answer[:LONGEST_TEXT])
            attempts.append(result := self._verifier.verify(self._client, prose, readings))
            self._meter.add(result.usage)
            if result or result.verdict == Verdict.INCONSISTENT or len(attempts) == most_attempts:
                ended = self._result(result.verdict, result.reason, result.missing)
                return replace(ended, answer=result.trimmed, attempts=tuple(attempts))
            feedback = prompt(__package__, "word_again", report=quoted("report", str(result)))
            request = replace(request, turns=(*request.turns, (draft, feedback)))

    def _result(
        self, verdict: Verdict, reason: str | None = None, missing: tuple[Missing, ...] = ()
    ) -> AnswerResult:
        question, policy = self._conversation.question, identity(self._model)
        return AnswerResult(
            verdict, None, question, policy, reason, missing, self._asked, (), self._meter.usage
        )
