"""Has a model answer a question, and sends the answer back until it passes or the attempts run out."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from asp_policy._llm.client import ModelClient
from asp_policy._llm.requests import Request, prompt, quoted
from asp_policy._model.model import Cell
from asp_policy._model.values import write_facts, write_value
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import Policy, engine_of
from asp_policy._verify.evidence import Evidence
from asp_policy._verify.judging import RESTS_ON_DOUBT, judge, unreadable
from asp_policy._verify.premises import CELL, Situation, cell_type, read_fact
from asp_policy._verify.reading import Draft, ParsedRestatement, restate
from asp_policy._verify.results import AnswerResult, VerifyResult

LONGEST_TEXT = 20_000  # characters of a question or an answer


@dataclass
class Answerer:
    policy: Policy
    client: ModelClient
    question: Evidence
    trusted: Situation
    ask: Callable[[str, str | None], object] | None
    readings: int
    timeout: float | None
    asked: dict[str, Any] = field(default_factory=dict)

    def run(self, most_attempts: int) -> AnswerResult:
        refusal = unreadable(self.policy, self.question, Evidence("", self.question.vocabulary))
        if refusal is not None:
            return AnswerResult(refusal.verdict, None, refusal.question, refusal.policy, refusal.reason)
        request = self._request()
        attempts: list[VerifyResult] = []
        while True:
            draft = self.client._ask(request)
            attempts.append(result := self._checked(draft))
            if result or _needs_facts(result) or _is_hopeless(result) or len(attempts) == most_attempts:
                break
            request = replace(request, turns=(*request.turns, (draft, self._feedback(result))))
        return AnswerResult(
            result.verdict,
            result.answer if result else None,
            result.question,
            result.policy,
            result.reason,
            result.missing if _needs_facts(result) else (),
            self.asked,
            tuple(attempts),
        )

    def _request(self) -> Request[Draft]:
        model = engine_of(self.policy).model
        rules = "\n\n".join(f"% {rule.name}: {rule.text or ''}\n{rule.code}" for rule in model.rules)
        known = json.dumps(write_facts(model, self.trusted.facts), ensure_ascii=False)
        return Request(
            reply=Draft,
            system=prompt(__package__, "answer_system", logic=prompt(__package__, "logic")),
            shared=prompt(
                __package__,
                "answer_policy",
                vocabulary=quoted("vocabulary", self.question.vocabulary.described()),
                rules=quoted("rules", rules),
            ),
            prompt=prompt(
                __package__,
                "answer",
                facts=quoted("trusted-facts", "\n".join([known, *self.trusted.given])),
                question=quoted("question", self.question.passage.text),
            ),
            max_tokens=3000 + len(self.question.passage.text),
        )

    def _checked(self, draft: Draft) -> VerifyResult:
        """The author's own logic goes first, since a draft that fails by it needs no other reader."""
        if len(draft.answer) > LONGEST_TEXT:
            reason = f"the answer is longer than {LONGEST_TEXT:,} characters"
            own = {"name": self.policy.name, "digest": self.policy.digest}
            return VerifyResult(Verdict.UNDECIDED, self.question.passage.text, draft.answer, {**own}, reason)
        prose = Evidence(draft.answer, self.question.vocabulary)
        readings = [ParsedRestatement(draft.logic, self.question, prose)]
        result = self._with_facts(readings)
        if result and self.readings:
            result = self._with_facts(readings + restate(self.client, self.question, prose, self.readings))
        return result

    def _with_facts(self, readings: list[ParsedRestatement]) -> VerifyResult:
        """Asks for one fact at a time, since each reply may make the other questions needless."""
        while True:
            result = judge(self.policy, readings, self.trusted, self.timeout)
            wanted = [item for item in result.missing if item.name not in self.asked]
            if not (self.ask and wanted and _needs_facts(result)):
                return result
            self._learn(wanted[0].name, self.ask(wanted[0].name, wanted[0].question))

    def _learn(self, name: str, reply: object) -> None:
        model, trusted = engine_of(self.policy).model, self.trusted
        value = read_fact(model, name, reply)
        cell = CELL.fullmatch(name)
        self.asked[name] = write_value(
            cell_type(model, cell[1], cell[3]) if cell else model.inputs[name].type, value
        )
        # One cell is trusted alone: the rest of its table is still only what a model read.
        if cell and isinstance(value, Cell):
            self.trusted = replace(trusted, cells=(*trusted.cells, (name, value)))
        elif value is not None:
            self.trusted = replace(trusted, facts=trusted.facts | {name: value})

    def _feedback(self, result: VerifyResult) -> str:
        outputs = self.policy.decide(result.facts, result.given, self.timeout)
        known = json.dumps(result.facts, ensure_ascii=False)
        return prompt(
            __package__,
            "answer_again",
            report=quoted("report", str(result)),
            outputs=quoted("outputs", f"Facts: {known}\n{outputs}"),
        )


def _needs_facts(result: VerifyResult) -> bool:
    """Whether it is for the person, and not the model, to move things on."""
    return bool(result.missing) and (result.verdict == Verdict.OPEN or result.reason == RESTS_ON_DOUBT)


def _is_hopeless(result: VerifyResult) -> bool:
    """No wording mends facts that contradict each other."""
    return result.verdict == Verdict.INCONSISTENT and all(claim.flag != "vacuous" for claim in result.claims)
