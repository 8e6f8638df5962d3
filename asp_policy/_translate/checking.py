"""Screens, loads and lints one draft, under the engine's limits."""

from __future__ import annotations

from dataclasses import dataclass, replace
from threading import Lock

from asp_policy._analysis.findings import UNCHECKED, Finding
from asp_policy._base.errors import Diagnostic, PolicyError, error
from asp_policy._english.text import case_lines
from asp_policy._model.model import Model
from asp_policy._policy import Policy, engine_of
from asp_policy._syntax.problems import short
from asp_policy._syntax.tree import Atom
from asp_policy._translate.coverage import may_state_a_rule
from asp_policy._translate.job import Job
from asp_policy._translate.running import outcome_of
from asp_policy._translate.sampling import plain_value
from asp_policy._translate.screening import screened_lp, screened_srg
from asp_policy._translate.state import Draft, DraftRule, Vocabulary
from asp_policy._translate.writing import Written, write_policy


@dataclass(frozen=True, slots=True)
class Flaw:
    message: str
    rule: str | None = None
    detail: str = ""  # for the model
    sentences: tuple[str, ...] = ()

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.rule and f"In rule `{self.rule}`:", self.detail or self.message]))


@dataclass(frozen=True, slots=True)
class Checked:
    """`policy` is None exactly if there are errors."""

    text: str = ""
    policy: Policy | None = None
    errors: tuple[Flaw, ...] = ()
    warnings: tuple[Flaw, ...] = ()
    unfinished: tuple[str, ...] = ()  # checks that a limit cut short
    rules: tuple[DraftRule, ...] = ()  # with their code as it was let through


@dataclass(frozen=True, slots=True)
class Survivor:
    draft: Draft
    text: str
    policy: Policy
    warnings: tuple[Flaw, ...]
    unfinished: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.draft.name


class Checker:
    def __init__(self, job: Job, vocabulary: Vocabulary) -> None:
        self._job, self._vocabulary = job, vocabulary
        self._known: dict[str, Checked] = {}
        self._turn = Lock()  # drafts that were linted at once would use up each other's time

    def check(self, draft: Draft) -> Checked:
        rules, errors = [], []
        for rule in draft.rules:
            try:
                rules.append(replace(rule, code=self._screened(rule)))
            except PolicyError as problem:
                errors += [Flaw(d.message, rule.name, str(d)) for d in problem.diagnostics]
        if not any(rule.kind == "rule" for rule in draft.rules):
            errors.append(Flaw("it has no rule that the document states"))
        if errors:
            return Checked(errors=tuple(errors))
        written = write_policy(self._job, self._vocabulary, rules)
        with self._turn:
            if written.text not in self._known:
                self._known[written.text] = self._loaded(written, rules)
            return replace(self._known[written.text], rules=tuple(rules))

    def _screened(self, rule: DraftRule) -> str:
        job = self._job
        if unknown := [name for name in rule.sentences if name not in job.sentences]:
            raise error("drafted-rule", f"the document has no sentence `{short(unknown[0])}`")
        if rule.kind == "rule" and not any(may_state_a_rule(job.sentences[name]) for name in rule.sentences):
            advice = "give the ids of its sentences, or make it an `assume`"
            raise error("drafted-rule", "it cites no sentence that could state it", advice=advice)
        if rule.kind != "rule" and not rule.assumption:
            raise error("drafted-rule", "its `assumption` is empty", advice="say it in one plain sentence")
        if job.language == "lp":
            return screened_lp(rule.code, job.budget())
        if rule.kind == "domain":
            raise error("drafted-rule", "this language has no rule of the kind `domain`")
        return screened_srg(rule.code, rule.name)

    def _loaded(self, written: Written, rules: list[DraftRule]) -> Checked:
        try:
            policy = self._job.parse(written.text)
            if errors := _out_of_bounds(engine_of(policy).model, self._vocabulary, rules):
                return Checked(errors=errors)
            findings = policy.lint(self._job.timeout).findings
        except PolicyError as problem:
            return Checked(errors=tuple(_refused(d, written) for d in problem.diagnostics))
        if errors := tuple(_found(f, written) for f in findings if f.severity == "error"):
            return Checked(errors=errors)
        warnings = tuple(_found(f, written) for f in findings if f.severity == "warning")
        unfinished = tuple(f.message for f in findings if f.code == UNCHECKED)
        if unfinished:  # which is no fault, unless the draft cannot decide even a case that has every fact
            case = {
                name: plain_value(declared.type) for name, declared in engine_of(policy).model.inputs.items()
            }
            if (outcome := outcome_of(policy, case, self._job.timeout)).status == "undecided":
                return Checked(errors=(Flaw(f"it cannot decide a plain case: {outcome.reason}"),))
        return Checked(written.text, policy, (), warnings, unfinished)


def _out_of_bounds(model: Model, vocabulary: Vocabulary, rules: list[DraftRule]) -> tuple[Flaw, ...]:
    """Every statement must be a plain rule, under a name that the owner will see."""
    declared = sorted([*model.inputs, *model.outputs]) == sorted(entry.name for entry in vocabulary.entries)
    named = [rule.name for rule in model.rules] == [rule.name for rule in rules]
    # In srg-lang, only a nested expression has no rule of its own.
    owned = model.srg is not None or all(statement.rule is not None for statement in model.statements)
    if not (declared and named and owned):
        return (Flaw("its code declares something, or stands outside its rule"),)
    flaws, derived = [], set()
    for statement in model.statements:
        rule, head = rules[statement.rule or 0], statement.head
        if isinstance(head, Atom) and not head.negations:
            derived.add(head.name)
        elif head is not None:
            flaws.append(Flaw("a head must be one plain atom, so that a case has one result", rule.name))
        elif rule.kind != "domain":
            flaws.append(Flaw("a constraint belongs only in a `domain`; derive a refusal instead", rule.name))
    if not flaws and derived.isdisjoint(model.outputs):
        flaws.append(Flaw("no rule derives any output"))
    return tuple(dict.fromkeys(flaws))


def _refused(diagnostic: Diagnostic, written: Written) -> Flaw:
    rule = written.rule_at(diagnostic.span.line) if diagnostic.span else None
    return Flaw(diagnostic.message, rule, str(diagnostic))


def _found(finding: Finding, written: Written) -> Flaw:
    example = f"\n  for example: {', '.join(case_lines(finding.example))}" if finding.example else ""
    return Flaw(
        finding.message, written.rule_at(finding.line), f"{finding.severity}: {finding.message}{example}"
    )
