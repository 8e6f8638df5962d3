"""What the owner has said so far: answers, rulings, objections and confirmed cases."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import yaml

from asp_policy._analysis.cases.files import FORMAT, Case, case_file, parse_cases
from asp_policy._analysis.cases.running import CaseRun
from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._base.files import read_file
from asp_policy._base.limits import MAX_FACTS_BYTES, Budget
from asp_policy._llm.requests import quoted
from asp_policy._model.facts import FactReader
from asp_policy._policy import Policy, engine_of
from asp_policy._review.records import OWNER_CASE, REJECT, OwnerQuestion, question_id
from asp_policy._translate.briefing import rule_listing
from asp_policy._translate.drafting import Flaw
from asp_policy._translate.job import Draft, TranslationJob
from asp_policy._translate.naming import renamed_words


@dataclass(frozen=True, slots=True)
class ConfirmedCase:
    """Its texts are YAML, with every value spelt as it was."""

    name: str
    text: str  # an item of a case file's list
    defaults: str  # the file's `facts`, if it has any

    @property
    def question(self) -> str:
        """The id of the question that it answers, or of the one that asks whether it still holds."""
        is_answer = self.name.startswith(OWNER_CASE)
        return self.name.removeprefix(OWNER_CASE) if is_answer else question_id("case", self.name)

    def renamed(self, renames: Mapping[str, str]) -> ConfirmedCase:
        def text(old: str) -> str:
            names = r"(?<=[{,] )\w+(?=:)|(?<=\{)\w+(?=:)|(?<=    )\w+(?=:)|(?<=claim: ).*|(?<=given: ).*"
            return re.sub(names, lambda found: renamed_words(found[0], renames), old)

        defaults = re.sub(r"\w+(?=:)", lambda found: renames.get(found[0], found[0]), self.defaults)
        return replace(self, text=text(self.text), defaults=defaults)


def read_confirmed(path: str, budget: Budget) -> tuple[ConfirmedCase, ...]:
    if not os.path.lexists(path):
        return ()
    text = read_file(path, MAX_FACTS_BYTES, budget)
    if "cases" not in (fields := case_file(text, path, budget)):
        return ()
    root: Any = yaml.compose(text, yaml.SafeLoader)
    nodes = {key.value: (key, value) for key, value in root.value}
    defaults = _spelt(yaml.MappingNode("tag:yaml.org,2002:map", [nodes["facts"]])) if "facts" in nodes else ""
    cases = []
    for part, node in zip(fields["cases"].items(), nodes["cases"][1].value, strict=True):
        own = part.fields()
        if "name" not in own:
            raise part.error("this case has no `name`")
        if "confirmed" not in own or own["confirmed"].flag():
            item = _spelt(yaml.SequenceNode("tag:yaml.org,2002:seq", [node]))
            cases.append(ConfirmedCase(own["name"].text(), item, defaults))
    return tuple(cases)


def _spelt(node: yaml.Node) -> str:
    return yaml.serialize(node, Dumper=yaml.SafeDumper, allow_unicode=True, width=2**30)


class Owner:
    """`questions` are those of the last run, with their sentences under today's ids."""

    def __init__(
        self, job: TranslationJob, questions: Sequence[OwnerQuestion], cases: Sequence[ConfirmedCase]
    ) -> None:
        self._job = job
        self.questions = {question.id: question for question in questions}
        self.cases = tuple(cases)
        self._failures: dict[tuple[str, str], str | None] = {}

    @property
    def rulings(self) -> dict[str, str]:
        found: dict[str, list[str]] = {}
        for question in self.questions.values():
            if question.form == "ruling" and question.input and question.answer:
                found.setdefault(question.input, []).append(question.answer)
        return {name: " ".join(texts) for name, texts in found.items()}

    @property
    def rejections(self) -> list[OwnerQuestion]:
        return [q for q in self.questions.values() if q.form == "consent" and q.answer == REJECT]

    @property
    def binding(self) -> list[ConfirmedCase]:
        """A case that a revision has put in doubt must not bend the drafts."""
        return [case for case in self.cases if not self._is_doubted(case)]

    def has_case_for(self, question: OwnerQuestion) -> bool:
        return any(case.question == question.id for case in self.cases)

    def can_read(self, policy: Policy, case: ConfirmedCase) -> bool:
        return isinstance(self._read(policy, case), Case)

    def failure(self, policy: Policy, case: ConfirmedCase) -> str | None:
        """Why the policy does not pass the case, if it does not."""
        key = policy.digest, case.name
        if key not in self._failures:
            self._failures[key] = self._run(policy, case)
        return self._failures[key]

    def failed_by(self, policy: Policy) -> list[ConfirmedCase]:
        return [case for case in self.binding if self.failure(policy, case)]

    def demands(self, policy: Policy) -> list[Flaw]:
        flaws = []
        for case in self.failed_by(policy):
            asked = self.questions.get(case.question)
            detail = f"The owner has settled this case, and the rules must give it:\n{case.text}"
            detail += f"At present: {self.failure(policy, case)}"
            flaws.append(Flaw(f"it fails `{case.name}`", None, detail, asked.sentences if asked else ()))
        return flaws

    def objections(self, reviewed: Draft | None) -> list[Flaw]:
        """`reviewed` is the draft that the owner saw. The others may have other names for its rules."""
        flaws = []
        for question in self.rejections:
            rules = [rule for rule in reviewed.rules if rule.name in question.rules] if reviewed else []
            lines = ["The owner rejects the policy on this point.", quoted("point", question.text)]
            lines += [quoted("owner", question.note)] if question.note else []
            lines += ["The rules that the owner saw:", rule_listing("seen", rules)] if rules else []
            sentences = (*question.sentences, *(name for rule in rules for name in rule.sentences))
            flaws.append(Flaw("the owner has objected", None, "\n".join(lines), sentences))
        return flaws

    def _is_doubted(self, case: ConfirmedCase) -> bool:
        asked = self.questions.get(case.question)
        return asked is not None and (
            asked.answer is None or (asked.form == "consent" and asked.answer != REJECT)
        )

    def _read(self, policy: Policy, case: ConfirmedCase) -> Case | str:
        text = f"format: {FORMAT}\n{case.defaults}cases:\n{case.text}"
        try:
            return parse_cases(text, case.name, engine_of(policy).model, self._job.budget())[0]
        except LimitError:
            raise
        except PolicyError as problem:
            return problem.diagnostics[0].message

    def _run(self, policy: Policy, case: ConfirmedCase) -> str | None:
        if isinstance(read := self._read(policy, case), str):
            return read
        with self._job.budget() as budget:
            result = CaseRun(engine_of(policy), read, budget).run(
                FactReader(engine_of(policy).model), explain=False
            )
        found = [f"{m.what} is {m.actual!r}, and not {m.expected!r}" for m in result.mismatches]
        return None if result else "; ".join(found) or result.explanation or result.outcome
