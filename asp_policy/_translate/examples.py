"""Test cases that the model draws from the document. It is never shown a rule."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from asp_policy._base.errors import LimitError, PolicyError, error
from asp_policy._llm.errors import ReplyError
from asp_policy._model.fact_text import parse_setting
from asp_policy._model.facts import FactReader
from asp_policy._model.model import Model
from asp_policy._model.values import write_value
from asp_policy._policy import Policy, engine_of
from asp_policy._translate.job import Job, cause_of, in_halves, stop_at_nonsense, text_of
from asp_policy._translate.replies import CasesReply, SettingReply
from asp_policy._translate.running import Outcome, key_of, outcomes_of
from asp_policy._translate.sentences import Part, listing, one_line
from asp_policy._translate.state import Example, Vocabulary
from asp_policy._translate.vocabulary import describe
from asp_policy._translate.writing import write_policy

_PART_SIZE = 8000  # characters
_MOST_IN_A_PART = 40


@dataclass(frozen=True, slots=True)
class Trial:
    """One case on one draft. It `passed` if every output is settled as expected."""

    passed: bool
    wrong: dict[str, Any]  # what the draft gives instead, by output
    refused: bool = False  # the draft has no result for the case

    @property
    def failed(self) -> bool:
        """Neither this nor `passed` holds if the case leaves out a fact that the draft needs."""
        return self.refused or bool(self.wrong)


class Examples:
    def __init__(self, job: Job, vocabulary: Vocabulary, rulings: Mapping[str, str]) -> None:
        self._job = job
        self._vocabulary = describe(job, vocabulary.entries, rulings)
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
        text = text_of(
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
            known = {name: v for name in self._inputs.inputs if (v := (usual | facts).get(name)) is not None}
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


def try_examples(policy: Policy, examples: Sequence[Example], timeout: float | None) -> tuple[Trial, ...]:
    return tuple(map(_trial, examples, outcomes_of(policy, (example.facts for example in examples), timeout)))


def _trial(example: Example, outcome: Outcome) -> Trial:
    if outcome.status != "ok":
        return Trial(False, {}, refused=outcome.status != "undecided")
    settled = [name for name in example.outputs if outcome.outputs[name]["settled"]]
    wrong = {n: outcome.value(n) for n in settled if key_of(outcome.value(n)) != key_of(example.outputs[n])}
    return Trial(not wrong and len(settled) == len(example.outputs), wrong)
