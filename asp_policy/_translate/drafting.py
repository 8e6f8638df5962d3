"""Makes one draft part by part, checks it, and has it repaired a bounded number of times."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from threading import Lock

from asp_policy._analysis.findings import UNCHECKED, Finding
from asp_policy._base.errors import Diagnostic, PolicyError, error
from asp_policy._english.text import case_lines
from asp_policy._llm.errors import ReplyError
from asp_policy._llm.requests import quoted
from asp_policy._model.model import Model
from asp_policy._policy import Policy, engine_of
from asp_policy._syntax.problems import short
from asp_policy._syntax.tree import Atom
from asp_policy._translate.job import (
    MOST_REPAIRS,
    Draft,
    DraftReply,
    DraftRule,
    DraftVocabulary,
    Part,
    RepairReply,
    Skip,
    TranslationJob,
    cause_of,
    in_halves,
    listing,
    one_line,
    prompt_text,
)
from asp_policy._translate.running import outcome_of, plain_value
from asp_policy._translate.safeguards import may_state_a_rule
from asp_policy._translate.vocabulary import describe
from asp_policy._translate.writing import PolicyText, screened_lp, screened_srg, write_policy

PART_SIZE = 8000  # characters

_MOST_FINDINGS = 40


@dataclass(frozen=True, slots=True)
class Flaw:
    """Something wrong with a draft, which goes back to the model for repair."""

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
class SoundDraft:
    """A draft that loads, and in which `lint` finds no error."""

    draft: Draft
    text: str
    policy: Policy
    warnings: tuple[Flaw, ...]
    unfinished: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.draft.name


class DraftChecker:
    def __init__(self, job: TranslationJob, vocabulary: DraftVocabulary) -> None:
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

    def _loaded(self, written: PolicyText, rules: list[DraftRule]) -> Checked:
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


def _out_of_bounds(model: Model, vocabulary: DraftVocabulary, rules: list[DraftRule]) -> tuple[Flaw, ...]:
    """Every statement must be a plain rule, under a name that the owner will see."""
    declared = sorted([*model.inputs, *model.outputs]) == sorted(entry.name for entry in vocabulary.entries)
    named = [rule.name for rule in model.rules] == [rule.name for rule in rules]
    # In srg-lang, only a nested expression has no rule of its own.
    owned = model.srg is not None or all(statement.rule is not None for statement in model.written_statements)
    if not (declared and named and owned):
        return (Flaw("its code declares something, or stands outside its rule"),)
    flaws, derived = [], set()
    for statement in model.written_statements:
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


def _refused(diagnostic: Diagnostic, written: PolicyText) -> Flaw:
    rule = written.rule_at(diagnostic.span.line) if diagnostic.span else None
    return Flaw(diagnostic.message, rule, str(diagnostic))


def _found(finding: Finding, written: PolicyText) -> Flaw:
    example = f"\n  for example: {', '.join(case_lines(finding.example))}" if finding.example else ""
    return Flaw(
        finding.message, written.rule_at(finding.line), f"{finding.severity}: {finding.message}{example}"
    )


class Drafter:
    def __init__(self, job: TranslationJob, vocabulary: DraftVocabulary, rulings: Mapping[str, str]) -> None:
        self._job = job
        self._vocabulary = describe(job.sentences, vocabulary.entries, rulings)
        self._defining = {name for entry in vocabulary.entries for name in entry.defined_by}
        self._checker = DraftChecker(job, vocabulary)

    def extended(self, draft: Draft, parts: Sequence[Part], revision: str | None = None) -> Draft:
        """The draft, with rules for these parts. `revision` tells the model what changed in the document."""
        approaches = prompt_text("approaches").split("\n\n")

        def extend(part: Part) -> None:
            nonlocal draft
            text = prompt_text(
                "draft",
                guide=self._guide(draft),
                number=draft.number,
                approach=approaches[(draft.number - 1) % len(approaches)],
                occasion=revision or prompt_text("occasion_part"),
                sentences=listing("sentences", part),
                ending=prompt_text("ending_last" if part[-1:] == parts[-1][-1:] else "ending_more"),
            )
            draft = self._merged(draft, self._job.ask(DraftReply, text), replaces=revision is not None)

        try:
            for number, part in enumerate(parts, 1):
                self._job.tell(f"{draft.name}: part {number} of {len(parts)}")
                in_halves(part, extend)
        except ReplyError as problem:
            return replace(draft, failure=cause_of(problem))
        return draft

    def repaired(
        self,
        draft: Draft,
        *,
        is_new: bool,
        objections: Sequence[Flaw] = (),
        demands: Callable[[Policy], list[Flaw]] = lambda _: [],
    ) -> SoundDraft | Draft:
        """The last sound version, or else the draft with its `failure`.

        Errors and the owner's `demands` go back until they are met. Objections go back once, and so do the
        warnings of a new draft: they may be no mistake.
        """
        sound: SoundDraft | None = None
        failure, doubts_heard = draft.failure, not is_new
        for attempt in range(1, MOST_REPAIRS + 2) if failure is None else ():
            checked = self._checker.check(draft)
            flaws = [*checked.errors, *(objections if attempt == 1 else ())]
            if checked.policy is None:
                failure = _summary(checked, attempt - 1)
            else:
                draft = replace(draft, rules=checked.rules)
                sound = SoundDraft(draft, checked.text, checked.policy, checked.warnings, checked.unfinished)
                flaws += demands(checked.policy)
                flaws += () if doubts_heard else (*checked.warnings, *self._unaccounted(draft))
                doubts_heard = True
            if not flaws or attempt > MOST_REPAIRS:
                break
            self._job.tell(f"{draft.name}: repair {attempt}: {flaws[0].message}")
            try:
                draft = self._repair(draft, flaws, attempt)
            except ReplyError as problem:
                failure = f"{failure}; then {cause_of(problem)}"
                break
        self._job.tell(f"{draft.name}: {'sound' if sound else f'failed: {failure}'}")
        return sound or replace(draft, failure=failure)

    def _repair(self, draft: Draft, flaws: list[Flaw], attempt: int) -> Draft:
        flaws = flaws[:_MOST_FINDINGS]
        named = {flaw.rule for flaw in flaws}
        concerned = [name for rule in draft.rules if rule.name in named for name in rule.sentences]
        concerned += [name for flaw in flaws for name in flaw.sentences]
        text = prompt_text(
            "repair",
            guide=self._guide(draft),
            number=draft.number,
            attempt=attempt,
            problems=quoted("findings", "\n\n".join(map(str, flaws))),
            sentences=listing("sentences", self._job.sentences.part(concerned)),
        )
        reply = self._job.ask(RepairReply, text)
        return replace(self._merged(draft, reply, replaces=True), repairs=draft.repairs + 1)

    def _unaccounted(self, draft: Draft) -> list[Flaw]:
        known = {name for rule in draft.rules for name in rule.sentences} | self._defining
        known |= {skip.sentence for skip in draft.skipped}
        left = tuple(s.id for s in self._job.sentences.all if s.kind != "heading" and s.id not in known)
        message = f"these sentences are neither in a rule nor skipped: {', '.join(left)}"
        return [Flaw(message, sentences=left)] if left else []

    def _guide(self, draft: Draft) -> str:
        language = prompt_text(f"language_{self._job.language}")
        rules = prompt_text("rules", vocabulary=self._vocabulary, rules=rule_listing("rules", draft.rules))
        return f"{language}\n\n{rules}"

    def _merged(self, draft: Draft, reply: DraftReply, *, replaces: bool) -> Draft:
        """Unless it `replaces`, a rule whose name is taken gets another, so that none is lost."""
        removed = set(map(_name, reply.remove))
        rules = {rule.name: rule for rule in draft.rules}
        stale = set(rules) if replaces else removed & set(rules)
        for sent in reply.rules:
            name = _name(sent.name)
            cited = [one_line(text) for text in sent.sentences]
            ordered = tuple(dict.fromkeys([*self._job.sentences.with_lead_ins(cited), *cited]))
            assumption = "" if sent.kind == "rule" else one_line(sent.assumption)
            rule = DraftRule(name, sent.kind, ordered, assumption, sent.code.strip())
            if name not in stale and rules.get(name, rule) != rule:
                name = next(f"{name}_{n}" for n in range(2, len(rules) + 3) if f"{name}_{n}" not in rules)
            stale.discard(name)
            removed.discard(name)
            rules[name] = replace(rule, name=name)
        skipped = {skip.sentence: skip for skip in draft.skipped}
        for skip in reply.skipped:
            if (name := skip.sentence.strip()) in self._job.sentences:
                skipped[name] = Skip(name, skip.reason, one_line(skip.note))
        kept = tuple(rule for rule in rules.values() if rule.name not in removed)
        return replace(draft, rules=tuple(sorted(kept, key=self._place)), skipped=tuple(skipped.values()))

    def _place(self, rule: DraftRule) -> int:
        """Orders rules as their sentences stand in the document. One that cites nothing comes last."""
        return self._job.sentences.last_place(rule.sentences)


def rule_listing(label: str, rules: Iterable[DraftRule]) -> str:
    blocks = [
        " ".join(filter(None, [r.kind, r.name, f"[{', '.join(r.sentences)}]", r.assumption])) + f"\n{r.code}"
        for r in rules
    ]
    return quoted(label, "\n\n".join(blocks) or "(none)")


def _name(sent: str) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", sent.lower())[:80].strip("_")
    return name if name[:1].isalpha() else f"rule_{name}".rstrip("_")


def _summary(checked: Checked, repairs: int) -> str:
    first = checked.errors[0]
    where = f"in rule `{first.rule}`, " if first.rule else ""
    more = f" (and {len(checked.errors) - 1} more)" if checked.errors[1:] else ""
    return f"{where}{first.message}{more}" + (f", even after repair {repairs}" if repairs else "")
