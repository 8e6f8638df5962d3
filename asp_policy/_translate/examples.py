"""Test cases, which a model draws from the document without seeing a rule, and the gaps that it finds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from asp_policy._base.errors import LimitError, PolicyError, error
from asp_policy._base.limits import Budget
from asp_policy._llm.errors import ReplyError
from asp_policy._model.claims import parse_claim
from asp_policy._model.fact_text import parse_setting
from asp_policy._model.facts import FactReader
from asp_policy._model.model import Model
from asp_policy._model.values import write_value
from asp_policy._policy import Policy
from asp_policy._translate.briefing import Briefing
from asp_policy._translate.job import (
    CasesReply,
    Example,
    Gap,
    SettingReply,
    TranslationJob,
    in_halves,
    prompt_text,
)
from asp_policy._translate.outline import Part, one_line
from asp_policy._translate.running import CaseOutcome, key_of, outcomes_of

_MOST_CASES = 40  # of a part
_MOST_GAPS = 5


class Values:
    """Reads values by the names of inputs and outputs, and writes them as a result does."""

    def __init__(self, model: Model) -> None:
        inputs = {name: replace(item, path=(), column_paths=()) for name, item in model.inputs.items()}
        self.inputs = replace(model, inputs=inputs)
        self.results = replace(model, inputs=model.outputs, outputs={})
        self._fact_reader, self._result_reader = FactReader(self.inputs), FactReader(self.results)

    def facts(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Without those that are unknown."""
        known = self._fact_reader.read(values, Budget())
        return {
            name: write_value(d.type, known[name]) for name, d in self.inputs.inputs.items() if name in known
        }

    def outputs(self, values: Mapping[str, Any]) -> dict[str, Any]:
        known, declared = self._result_reader.read(values, Budget()), self.results.inputs
        for name in values:
            value = known.get(name)
            lacks_cell = isinstance(value, tuple) and any(None in row for row in value)
            if lacks_cell or (value is None and declared[name].type.kind in ("bool", "set", "table")):
                raise error("bad-case", f"`{name}` cannot be without a value")
        return {name: write_value(declared[name].type, known.get(name)) for name in values}

    def still_fitting(self, examples: Iterable[Example]) -> list[Example]:
        """As the vocabulary now reads them, without those that it cannot."""
        kept = []
        for example in examples:
            with suppress(PolicyError):
                facts, outputs = self.facts(example.facts), self.outputs(example.outputs)
                if example.claim:
                    parse_claim(example.claim, self.inputs)
                kept.append(replace(example, facts=facts, outputs=outputs))
        return kept

    def open_gaps(self, gaps: Iterable[Gap]) -> list[Gap]:
        kept = []
        for gap in gaps:
            with suppress(PolicyError):
                kept += [replace(gap, facts=self.facts(gap.facts))] * (gap.output in self.results.inputs)
        return kept


@dataclass
class Drawn:
    examples: list[Example] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    unfit: int = 0  # cases that the vocabulary cannot read
    failure: ReplyError | None = None


def cases_prompt(briefing: Briefing, part: Part) -> str:
    return prompt_text("cases", briefing=briefing.of(part, for_cases=True), most=_MOST_CASES, gaps=_MOST_GAPS)


def draw(job: TranslationJob, briefing: Briefing, values: Values, part: Part) -> Drawn:
    try:
        replies = in_halves(part, lambda half: job.ask(CasesReply, cases_prompt(briefing, half)))
    except ReplyError as problem:
        return Drawn(failure=problem)
    drawn = Drawn()

    def cited(names: list[str]) -> tuple[str, ...]:
        return job.sentences.ordered(name.strip() for name in names) or (part[-1].id,)

    for reply in replies:
        usual: dict[str, Any] = {}
        for setting in reply.usual:
            with suppress(PolicyError):
                usual |= values.facts(_parsed(values.inputs, [setting]))
        for case in reply.cases[:_MOST_CASES]:
            try:
                facts = values.facts(usual | _parsed(values.inputs, case.facts))
                outputs = values.outputs(_parsed(values.results, case.expect))
            except LimitError:
                raise
            except PolicyError:
                outputs = {}
            if outputs:
                name = one_line(case.name)[:120] or "case"
                drawn.examples.append(Example(name, cited(case.sentences), facts, outputs))
            drawn.unfit += not outputs
        for gap in reply.gaps[:_MOST_GAPS]:
            with suppress(PolicyError):
                facts = usual | _parsed(values.inputs, gap.facts)
                drawn.gaps.append(
                    Gap(one_line(gap.question), cited(gap.sentences), facts, gap.output.strip())
                )
    return drawn


def _parsed(model: Model, settings: list[SettingReply]) -> dict[str, Any]:
    values = dict(parse_setting(f"{setting.name}={setting.value}", model) for setting in settings)
    if len(values) < len(settings):
        raise error("bad-case", "a name is given twice")
    return values


def distinct(examples: Iterable[Example]) -> tuple[Example, ...]:
    return tuple({example_key(example): example for example in examples}.values())


def example_key(example: Example) -> str:
    return key_of({"facts": example.facts, "expects": [example.outputs, example.claim, example.verdict]})


@dataclass(frozen=True, slots=True)
class Trial:
    """One case on one draft. It `passed` if every output is settled as expected."""

    passed: bool
    wrong: dict[str, Any]  # what the draft gives instead, by output
    refused: bool = False  # the draft has no result for the case, or the contrary verdict
    missing: tuple[str, ...] = ()  # facts that the draft needs, and that the case leaves out

    @property
    def failed(self) -> bool:
        return self.refused or bool(self.wrong)


def try_examples(policy: Policy, examples: Sequence[Example], timeout: float | None) -> tuple[Trial, ...]:
    outcomes = outcomes_of(policy, ((example.facts, example.outputs) for example in examples), timeout)
    return tuple(_trial(policy, *pair, timeout) for pair in zip(examples, outcomes, strict=True))


def _trial(policy: Policy, example: Example, outcome: CaseOutcome, timeout: float | None) -> Trial:
    if outcome.status != "ok" and (example.outputs or outcome.status != "undecided"):
        return Trial(False, {}, refused=outcome.status != "undecided")
    unsettled = [outcome.outputs[name] for name in example.outputs if not outcome.outputs[name]["settled"]]
    wrong = {
        name: outcome.value(name)
        for name, value in example.outputs.items()
        if outcome.outputs[name]["settled"] and key_of(outcome.value(name)) != key_of(value)
    }
    missing = {
        fact["name"].partition("[")[0]: None for output in unsettled for fact in output.get("missing", ())
    }
    verdict = example.claim and policy.verdict(example.claim, example.facts, timeout=timeout).value
    is_contrary = verdict != example.verdict and verdict in ("valid", "invalid")
    return Trial(not (wrong or unsettled) and verdict == example.verdict, wrong, is_contrary, tuple(missing))
