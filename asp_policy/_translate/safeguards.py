"""Three checks of a draft against its document.

A model draws test cases without seeing any rule. A judge compares each rule with its sentences alone. Code
finds the sentences that have no rule, and the vague terms that rules rest on.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any

from asp_policy._base.errors import LimitError, PolicyError, error
from asp_policy._llm.errors import ReplyError
from asp_policy._llm.requests import Request, quoted
from asp_policy._model.fact_text import parse_setting
from asp_policy._model.facts import FactReader
from asp_policy._model.model import Model
from asp_policy._model.values import write_value
from asp_policy._policy import Policy, engine_of
from asp_policy._review.records import SentenceRecord, fingerprint
from asp_policy._translate.job import (
    CasesReply,
    Draft,
    DraftRule,
    DraftVocabulary,
    Example,
    JudgementReply,
    Language,
    Part,
    RuleJudgement,
    Sentences,
    SettingReply,
    TranslationJob,
    VagueTerm,
    cause_of,
    in_halves,
    listing,
    one_line,
    prompt_text,
    stop_at_nonsense,
)
from asp_policy._translate.running import CaseOutcome, key_of, outcomes_of
from asp_policy._translate.vocabulary import describe
from asp_policy._translate.writing import text_for, write_policy

_PART_SIZE = 8000  # characters
_MOST_IN_A_PART = 40

_REPLY_TOKENS = 1000
_PROGRESS_EVERY = 20

_REASONS = {
    "background": "It states no rule",
    "definition": "It defines a term",
    "procedure": "It describes a procedure, which decides nothing here",
    "repeat": "Another rule says the same",
    "inexpressible": "It states a rule that could not be expressed",
}
# These mark a rule even in a heading, which a line in bold or in capitals may have been taken for.
_BINDING = re.compile(
    r"\b(?:must|shall|may not|cannot|never|prohibited|forbidden"
    r"|not (?:be )?(?:allowed|permitted|eligible|covered|entitled|reimbursed|paid))\b"
    r"|(?:\b(?:over|under|above|below|after|within|up to|than|at least|at most) \S{0,4} ?|[$€£]\s?)"
    r"\d(?:[\d,.]*\d)?|\b\d[\d.]{0,9} ?%",
    re.IGNORECASE,
)
_CONDITIONAL = re.compile(
    r"\b(?:only|unless|except|require[ds]?|needs?|(?:in)?eligible|entitled"
    r"|at (?:least|most)|(?:more|less|fewer) than|or (?:more|less|fewer)|exceed(?:s|ing)?|m(?:ax|in)imum)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class ExampleResult:
    """One case on one draft. It `passed` if every output is settled as expected."""

    passed: bool
    wrong: dict[str, Any]  # what the draft gives instead, by output
    refused: bool = False  # the draft has no result for the case

    @property
    def failed(self) -> bool:
        """Neither this nor `passed` holds if the case leaves out a fact that the draft needs."""
        return self.refused or bool(self.wrong)


class Examples:
    def __init__(self, job: TranslationJob, vocabulary: DraftVocabulary, rulings: Mapping[str, str]) -> None:
        self._job = job
        self._vocabulary = describe(job.sentences, vocabulary.entries, rulings)
        self._inputs = model = engine_of(job.parse(write_policy(job, vocabulary, ()).text)).model
        self._outputs = replace(model, inputs=model.outputs, outputs={})

    def draw(self, sentences: Collection[str]) -> tuple[list[Example], list[str]]:
        """Cases for the passages that hold these sentences, and the sentences for which that failed."""
        job = self._job
        parts = job.sentences.parts(_PART_SIZE, set(sentences))

        def drawn(numbered: tuple[int, Part]) -> tuple[list[Example], int, ReplyError | None]:
            job.tell(f"cases: part {numbered[0]} of {len(parts)}")
            found: list[Example | None] = []
            try:
                in_halves(numbered[1], lambda part: found.extend(self._drawn(part)))
            except ReplyError as problem:
                return [], 0, problem
            return [case for case in found if case], found.count(None), None

        results = job.client._map(drawn, list(enumerate(parts, 1)))
        stop_at_nonsense([why for *_, why in results], "no test cases could be drawn")
        if unreadable := sum(count for _, count, _ in results):
            job.notes.append(
                f"Test cases that were dropped, as they do not fit the vocabulary: {unreadable}."
            )
        job.notes += dict.fromkeys(
            f"Some test cases could not be drawn: {cause_of(why)}." for *_, why in results if why
        )
        failed = [s.id for part, (*_, why) in zip(parts, results, strict=True) if why for s in part]
        return [case for cases, *_ in results for case in cases], failed

    def still_fitting(self, examples: Iterable[Example]) -> list[Example]:
        """As the vocabulary now reads them, without those that it cannot."""
        kept = []
        for example in examples:
            try:
                facts, outputs = (
                    self._read(self._inputs, example.facts),
                    self._read(self._outputs, example.outputs),
                )
            except PolicyError:
                continue
            kept.append(replace(example, facts=facts, outputs=outputs))
        return kept

    def _drawn(self, part: Part) -> Iterable[Example | None]:
        text = prompt_text(
            "cases", vocabulary=self._vocabulary, sentences=listing("sentences", part), most=_MOST_IN_A_PART
        )
        reply = self._job.ask(CasesReply, text)
        usual: dict[str, Any] = {}
        for setting in reply.usual:
            usual |= self._values(self._inputs, [setting]) or {}
        for case in reply.cases[:_MOST_IN_A_PART]:
            facts, outputs = self._values(self._inputs, case.facts), self._values(self._outputs, case.expect)
            if facts is None or not outputs:
                yield None
                continue
            facts = usual | facts
            known = {
                name: facts[name]
                for name, declared in self._inputs.inputs.items()
                if name in facts and (facts[name] is not None or declared.type.optional)
            }
            sentences = self._job.sentences.ordered(name.strip() for name in case.sentences)
            yield Example(one_line(case.name)[:120] or "case", sentences or (part[-1].id,), known, outputs)

    def _values(self, model: Model, settings: list[SettingReply]) -> dict[str, Any] | None:
        try:
            values = dict(parse_setting(f"{setting.name}={setting.value}", model) for setting in settings)
            return self._read(model, values) if len(values) == len(settings) else None
        except LimitError:
            raise
        except PolicyError:
            return None

    def _read(self, model: Model, values: dict[str, Any]) -> dict[str, Any]:
        known = FactReader(model).read(values, self._job.budget())
        for name in values if model is self._outputs else ():
            value = known.get(name)
            lacks_cell = isinstance(value, tuple) and any(None in row for row in value)
            if lacks_cell or (value is None and model.inputs[name].type.kind in ("bool", "set", "table")):
                raise error("bad-case", f"`{name}` cannot be without a value")
        return {name: write_value(model.inputs[name].type, known.get(name)) for name in values}


def distinct(examples: Iterable[Example]) -> tuple[Example, ...]:
    return tuple({key_of([key_of(e.facts), key_of(e.outputs)]): e for e in examples}.values())


def try_examples(
    policy: Policy, examples: Sequence[Example], timeout: float | None
) -> tuple[ExampleResult, ...]:
    return tuple(map(_trial, examples, outcomes_of(policy, (example.facts for example in examples), timeout)))


def _trial(example: Example, outcome: CaseOutcome) -> ExampleResult:
    if outcome.status != "ok":
        return ExampleResult(False, {}, refused=outcome.status != "undecided")
    settled = [name for name in example.outputs if outcome.outputs[name]["settled"]]
    wrong = {n: outcome.value(n) for n in settled if key_of(outcome.value(n)) != key_of(example.outputs[n])}
    return ExampleResult(not wrong and len(settled) == len(example.outputs), wrong)


class RuleJudge:
    """Assumptions are judged too: the owner confirms their words, so their code must match those."""

    def __init__(
        self, job: TranslationJob, vocabulary: DraftVocabulary, known: Mapping[str, RuleJudgement]
    ) -> None:
        self._job, self._vocabulary, self._earlier = job, vocabulary, known
        self.judgements: dict[str, RuleJudgement] = {}

    def judge(self, rules: Iterable[DraftRule]) -> None:
        """Asks once for each rule that it has not seen, however many drafts have it."""
        job = self._job
        cases = {fingerprint(*shown): shown for shown in map(self._shown, rules)}
        new = [key for key in cases if key not in self._earlier]

        def judged(numbered: tuple[int, str]) -> RuleJudgement | ReplyError:
            if numbered[0] % _PROGRESS_EVERY == 0:
                job.tell(f"judge: rule {numbered[0] + 1} of {len(new)}")
            text, code, names = cases[numbered[1]]
            question = prompt_text(
                "judge",
                text=quoted("text", text),
                code=quoted("rule", code),
                vocabulary=names,
                notation=prompt_text(f"notation_{job.language}"),
            )
            request = Request(
                reply=JudgementReply, system=prompt_text("system"), prompt=question, max_tokens=_REPLY_TOKENS
            )
            try:
                reply = job.client._ask(request)
            except ReplyError as problem:
                return problem
            return RuleJudgement(reply.verdict, one_line(reply.reason))

        replies = job.client._map(judged, list(enumerate(new)))
        stop_at_nonsense(replies, "no rule could be judged")
        found = {**self._earlier, **dict(zip(new, replies, strict=True))}
        self.judgements = {key: item for key in cases if isinstance(item := found[key], RuleJudgement)}
        failures = (cause_of(reply) for reply in replies if isinstance(reply, ReplyError))
        job.notes += dict.fromkeys(f"Some rules could not be judged: {why}." for why in failures)

    def of(self, rule: DraftRule) -> RuleJudgement | None:
        return self.judgements.get(fingerprint(*self._shown(rule)))

    def doubts(self, rule: DraftRule) -> bool:
        return (judgement := self.of(rule)) is not None and judgement.verdict != "matches"

    def _shown(self, rule: DraftRule) -> tuple[str, str, str]:
        return shown_to_judge(self._job.sentences, self._job.language, self._vocabulary, rule)


def shown_to_judge(
    sentences: Sentences, language: Language, vocabulary: DraftVocabulary, rule: DraftRule
) -> tuple[str, str, str]:
    """A rule's text, its code, and the names that it uses."""
    is_definition = language == "srg" and "=>" not in rule.code
    code = f"{rule.name}: {rule.code}" if is_definition else rule.code
    words = words_in(rule.code)
    entries = [entry for entry in vocabulary.entries if entry.name in words]
    return text_for(sentences, rule), code, describe(sentences, entries)


def words_in(code: str) -> set[str]:
    return set(re.findall(r"\w+", code))


@dataclass(frozen=True, slots=True)
class Uncovered:
    sentence: str
    reason: str
    doubtful: bool  # it may hold a rule that the policy lacks


def may_state_a_rule(sentence: SentenceRecord) -> bool:
    return sentence.kind != "heading" or _BINDING.search(sentence.text) is not None


def uncovered(
    job: TranslationJob, vocabulary: DraftVocabulary, chosen: Draft, others: Sequence[Draft]
) -> list[Uncovered]:
    """The model's word that a sentence holds no rule is not taken against another draft, or its wording."""
    skips = {skip.sentence: skip for skip in chosen.skipped}
    found = []
    for sentence in job.sentences.all:
        if not may_state_a_rule(sentence) or chosen.citing(sentence.id):
            continue
        skip = skips.get(sentence.id)
        defined = [f"`{entry.name}`" for entry in vocabulary.entries if sentence.id in entry.defined_by]
        doubtful = skip.reason == "inexpressible" if skip else not defined
        if defined and not doubtful:
            reason = f"It defines {', '.join(defined)}, and is shown with that."
        elif skip:
            reason = _REASONS[skip.reason] + (f": {skip.note.rstrip('.')}." if skip.note else ".")
        else:
            reason = "The draft gives no reason."
        if drafts := [draft.name for draft in others if draft.citing(sentence.id)]:
            reason, doubtful = f"{reason} But {' and '.join(drafts)} made a rule of it.", True
        elif not doubtful and (word := _BINDING.search(sentence.text) or _CONDITIONAL.search(sentence.text)):
            reason, doubtful = f'{reason} But it says "{word[0]}".', True
        found.append(Uncovered(sentence.id, reason, doubtful))
    return found


def vague_terms(job: TranslationJob, vocabulary: DraftVocabulary, chosen: Draft) -> list[VagueTerm]:
    """Those that the model named, and the usual ones that it passed over. `input` may be empty."""
    inputs = {entry.name for entry in vocabulary.entries if entry.role == "input"}
    found = [VagueTerm(v.term, v.sentence, v.input if v.input in inputs else "") for v in vocabulary.vague]
    for item in _unreported(job, vocabulary, chosen):
        is_known = (
            item.term.casefold() in other.term.casefold()
            and (item.sentence == other.sentence or (item.input and item.input == other.input))
            for other in found
        )
        if not any(is_known):
            found.append(item)
    return found


def _unreported(job: TranslationJob, vocabulary: DraftVocabulary, chosen: Draft) -> Iterator[VagueTerm]:
    for sentence in job.sentences.all:
        read = {word for rule in chosen.citing(sentence.id) for word in words_in(rule.code)}
        for word in _vague_words().finditer(sentence.text) if read else ():
            holders = [
                entry
                for entry in vocabulary.entries
                if entry.role == "input"
                and entry.name in read
                and word[0].casefold().removesuffix("ly") in f"{entry.name} {entry.text}".casefold()
            ]
            if not any(entry.defined_by for entry in holders):
                yield VagueTerm(word[0], sentence.id, holders[0].name if holders else "")


@cache
def _vague_words() -> re.Pattern[str]:
    words = (files(__package__) / "vague_words.txt").read_text("utf-8").splitlines()
    adverbs = [word.removesuffix("e") + "y" for word in words if word.endswith("ble")]
    return re.compile(rf"\b(?:{'|'.join([*words, *adverbs])})(?:ly)?\b", re.IGNORECASE)
