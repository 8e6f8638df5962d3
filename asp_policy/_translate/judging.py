"""A judge who sees one rule, its sentences and what its names mean, and nothing else."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from asp_policy._llm.errors import ReplyError
from asp_policy._llm.prompts import quoted
from asp_policy._llm.requests import Request
from asp_policy._translate.job import Job, cause_of, stop_at_nonsense, text_of
from asp_policy._translate.replies import JudgementReply
from asp_policy._translate.sentences import one_line
from asp_policy._translate.state import DraftRule, Judgement, Vocabulary, fingerprint
from asp_policy._translate.vocabulary import describe
from asp_policy._translate.writing import text_for

_REPLY_TOKENS = 1000
_PROGRESS_EVERY = 20


class Judge:
    """Assumptions are judged too: the owner confirms their words, so their code must match those."""

    def __init__(self, job: Job, vocabulary: Vocabulary, known: Mapping[str, Judgement]) -> None:
        self._job, self._vocabulary, self._earlier = job, vocabulary, known
        self.judgements: dict[str, Judgement] = {}

    def judge(self, rules: Iterable[DraftRule]) -> None:
        """Asks once for each rule that it has not seen, however many drafts have it."""
        job = self._job
        cases = {fingerprint(*shown): shown for shown in map(self._shown, rules)}
        new = [key for key in cases if key not in self._earlier]

        def judged(numbered: tuple[int, str]) -> Judgement | ReplyError:
            if numbered[0] % _PROGRESS_EVERY == 0:
                job.tell(f"judge: rule {numbered[0] + 1} of {len(new)}")
            text, code, names = cases[numbered[1]]
            question = text_of(
                "judge",
                text=quoted("text", text),
                code=quoted("rule", code),
                vocabulary=names,
                notation=text_of(f"notation_{job.language}"),
            )
            request = Request(
                reply=JudgementReply, system=text_of("system"), prompt=question, max_tokens=_REPLY_TOKENS
            )
            try:
                reply = job.client._ask(request)
            except ReplyError as problem:
                return problem
            return Judgement(reply.verdict, one_line(reply.reason))

        replies = job.client._map(judged, list(enumerate(new)))
        stop_at_nonsense(replies, "no rule could be judged")
        found = {**self._earlier, **dict(zip(new, replies, strict=True))}
        self.judgements = {key: item for key in cases if isinstance(item := found[key], Judgement)}
        failures = (cause_of(reply) for reply in replies if isinstance(reply, ReplyError))
        job.notes += dict.fromkeys(f"Some rules could not be judged: {why}." for why in failures)

    def of(self, rule: DraftRule) -> Judgement | None:
        return self.judgements.get(fingerprint(*self._shown(rule)))

    def doubts(self, rule: DraftRule) -> bool:
        return (judgement := self.of(rule)) is not None and judgement.verdict != "matches"

    def _shown(self, rule: DraftRule) -> tuple[str, str, str]:
        is_definition = self._job.language == "srg" and "=>" not in rule.code
        code = f"{rule.name}: {rule.code}" if is_definition else rule.code
        words = words_in(rule.code)
        entries = [entry for entry in self._vocabulary.entries if entry.name in words]
        return text_for(self._job, rule), code, describe(self._job, entries)


def words_in(code: str) -> set[str]:
    return set(re.findall(r"\w+", code))
