"""A model judges rules against their text, and failing cases against the document: many in a call."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from asp_policy._llm.errors import ReplyError
from asp_policy._llm.requests import quoted
from asp_policy._review.records import fingerprint
from asp_policy._translate.briefing import Briefing, describe, related, rule_block, rule_listing, words_in
from asp_policy._translate.examples import example_key
from asp_policy._translate.job import (
    CaseJudgementReply,
    Draft,
    DraftRule,
    DraftVocabulary,
    Example,
    Judgement,
    JudgementReply,
    Language,
    TranslationJob,
    cause_of,
    in_halves,
    prompt_text,
    stop_at_nonsense,
)
from asp_policy._translate.outline import Outline, Part, one_line
from asp_policy._translate.writing import text_for

_Item = TypeVar("_Item")

RULES_IN_A_CALL = 120
_MOST_CASES = 24  # of a part


def rule_key(sentences: Outline, language: Language, vocabulary: DraftVocabulary, rule: DraftRule) -> str:
    """Of a rule's text, its code and the names that it uses. Judgements are stored under it."""
    is_definition = language == "srg" and "=>" not in rule.code
    code = f"{rule.name}: {rule.code}" if is_definition else rule.code
    words = words_in(rule.code)
    entries = [entry for entry in vocabulary.entries if entry.name in words]
    return fingerprint(text_for(sentences, rule), code, describe(sentences, entries))


def case_key(example: Example) -> str:
    return f"case {fingerprint(example_key(example))}"


def by_part(
    parts: Sequence[Part], items: Iterable[_Item], sentences: Callable[[_Item], Sequence[str]]
) -> list[tuple[Part, list[_Item]]]:
    """Each goes with the part that holds the last of its sentences, or else with the last part."""
    places = {sentence.id: at for at, part in enumerate(parts) for sentence in part}
    found: dict[int, list[_Item]] = {}
    for item in items:
        at = max((places[name] for name in sentences(item) if name in places), default=len(parts) - 1)
        found.setdefault(at, []).append(item)
    return [(parts[at], found[at]) for at in sorted(found)]


class Judge:
    """Assumptions are judged too: the owner confirms their words, so their code must match those."""

    def __init__(
        self,
        job: TranslationJob,
        vocabulary: DraftVocabulary,
        briefing: Briefing,
        known: Mapping[str, Judgement],
    ) -> None:
        self._job, self._briefing = job, briefing
        self.key = partial(rule_key, job.sentences, job.language, vocabulary)
        self.known = dict(known)
        self.omitted: dict[str, str] = {}

    def of(self, rule: DraftRule) -> Judgement | None:
        return self.known.get(self.key(rule))

    def of_case(self, example: Example) -> Judgement | None:
        return self.known.get(case_key(example))

    def doubts(self, rule: DraftRule) -> bool:
        return (judgement := self.of(rule)) is not None and judgement.verdict != "matches"

    def judge(
        self,
        drafts: Sequence[Draft],
        unruled: Collection[str],
        failing: Mapping[str, tuple[Example, tuple[str, ...]]],
    ) -> set[str]:
        """Asks about each rule and failing case that is new to it, and returns their keys.

        `unruled` are sentences that no draft has a rule for. A case comes with the sentences that decide it.
        """
        job = self._job
        rules: dict[str, tuple[Draft, DraftRule]] = {}
        for draft in drafts:
            for rule in draft.rules:
                if (key := self.key(rule)) not in self.known:
                    rules.setdefault(key, (draft, rule))
        cases = [case for key, case in failing.items() if key not in self.known]
        cited = [*(rule.sentences for _, rule in rules.values()), *(sentences for _, sentences in cases)]
        # After a revision, the judge reads only the sections concerned.
        parts = job.sentences.parts({*unruled, *(name for names in cited for name in names)})
        parts = parts or job.sentences.parts()[-1:]
        ruled = dict(by_part(parts, rules.values(), lambda item: item[1].sentences))
        calls: list[Callable[[], object]] = []
        for part in parts:
            own, left = ruled.get(part, []), [s.id for s in part if s.id in unruled]
            for at in range(0, max(len(own), bool(left)), RULES_IN_A_CALL):
                ask = partial(self._judge_rules, part, [] if at else left)
                calls.append(partial(in_halves, own[at : at + RULES_IN_A_CALL], ask))
        for part, failed in by_part(parts, cases, lambda case: case[1]):
            calls.append(partial(in_halves, failed[:_MOST_CASES], partial(self._judge_cases, part)))

        def called(numbered: tuple[int, Callable[[], object]]) -> object:
            job.tell(f"judge: call {numbered[0]} of {len(calls)}")
            try:
                return numbered[1]()
            except ReplyError as problem:
                return problem

        before = set(self.known)
        outcomes = job.client._map(called, list(enumerate(calls, 1)))
        stop_at_nonsense(outcomes, "nothing could be judged")
        failures = (cause_of(outcome) for outcome in outcomes if isinstance(outcome, ReplyError))
        job.notes += dict.fromkeys(f"Some rules or cases could not be judged: {why}." for why in failures)
        return set(self.known) - before

    def _judge_rules(self, part: Part, unruled: list[str], items: Sequence[tuple[Draft, DraftRule]]) -> None:
        job, blocks, shown = self._job, [], [rule for _, rule in items]
        ids = {f"r{number}": item for number, item in enumerate(items, 1)}
        for draft in {draft.number: draft for draft, _ in items}.values():
            own = {name: rule for name, (owner, rule) in ids.items() if owner is draft}
            listed = "\n\n".join(f"{name}: {rule_block(rule)}" for name, rule in own.items())
            blocks += [f"## Draft {draft.number}", quoted("rules", listed)]
            if helpers := related(list(own.values()), draft.rules):
                blocks += ["What they read, which is not to be judged:", rule_listing("helpers", helpers)]
                shown += helpers
        text = prompt_text(
            "judge",
            notation=prompt_text(f"notation_{job.language}"),
            briefing=self._briefing.of(part, shown),
            rules="\n\n".join(blocks) or "(none)",
            unruled=", ".join(unruled) or "(none)",
        )
        reply = job.ask(JudgementReply, text)
        # Of two findings on one rule, the doubtful one counts.
        for finding in sorted(reply.findings, key=lambda finding: finding.verdict != "matches"):
            if item := ids.get(finding.id.strip()):
                self.known[self.key(item[1])] = Judgement(finding.verdict, one_line(finding.reason))
        self.omitted |= {o.sentence: one_line(o.reason) for o in reply.omitted if o.sentence in unruled}

    def _judge_cases(self, part: Part, cases: Sequence[tuple[Example, tuple[str, ...]]]) -> None:
        job = self._job
        ids = {f"c{number}": example for number, (example, _) in enumerate(cases, 1)}
        also = [name for _, sentences in cases for name in sentences]
        text = prompt_text(
            "judge_cases",
            briefing=self._briefing.of(part, also=also, for_cases=True),
            cases=quoted("cases", "\n\n".join(f"{name}: {case_block(e)}" for name, e in ids.items())),
        )
        for finding in job.ask(CaseJudgementReply, text).findings:
            if example := ids.get(finding.id.strip()):
                sentences = job.sentences.ordered(finding.sentences)
                self.known[case_key(example)] = Judgement(
                    finding.verdict, one_line(finding.reason), sentences
                )


def case_block(example: Example) -> str:
    expected = example.outputs | ({example.claim: example.verdict} if example.claim else {})
    facts, result = (json.dumps(data, ensure_ascii=False) for data in (example.facts, expected))
    return f"{'a past decision' if example.source else 'a test case'}\nfacts: {facts}\nresult: {result}"
