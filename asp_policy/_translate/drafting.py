"""Makes a draft, with all its parts at once; checks it; and has it repaired a bounded number of times."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from threading import Lock

from asp_policy._analysis.findings import UNCHECKED, Finding
from asp_policy._base.errors import Diagnostic, PolicyError, error
from asp_policy._english.text import case_lines
from asp_policy._english.words import series
from asp_policy._llm.errors import ReplyError
from asp_policy._llm.requests import quoted
from asp_policy._model.model import Model
from asp_policy._policy import Policy, engine_of
from asp_policy._syntax.problems import short
from asp_policy._syntax.tree import Atom, Statement
from asp_policy._translate.briefing import Briefing, heads_of, related, rule_listing, words_in
from asp_policy._translate.coverage import carriers
from asp_policy._translate.figures import discrepancies
from asp_policy._translate.job import (
    MOST_REPAIRS,
    Draft,
    DraftReply,
    DraftRule,
    DraftVocabulary,
    RepairReply,
    Skip,
    TranslationJob,
    cause_of,
    in_halves,
    prompt_text,
)
from asp_policy._translate.judging import by_part
from asp_policy._translate.outline import PART_SIZE, Part, one_line
from asp_policy._translate.revision import Revision
from asp_policy._translate.running import outcome_of, plain_value
from asp_policy._translate.tables import Table
from asp_policy._translate.writing import PolicyText, screened_lp, screened_srg, text_for, write_policy

CLAIMS = "calls_not_refused"  # the rule, written by code, that derives each tool's claim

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
    discrepancies: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class SoundDraft:
    """A draft that loads, and in which `lint` finds no error."""

    draft: Draft
    text: str
    policy: Policy
    warnings: tuple[Flaw, ...]
    unfinished: tuple[str, ...]
    discrepancies: Mapping[str, Sequence[str]]  # by rule: where its figures are not those of its text

    @property
    def own(self) -> Draft:
        """Without what code has written."""
        return replace(self.draft, rules=tuple(rule for rule in self.draft.rules if rule.name != CLAIMS))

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
        for rule in (rule for rule in draft.rules if rule.name != CLAIMS):
            try:
                rules.append(replace(rule, code=self._screened(rule)))
            except PolicyError as problem:
                errors += [Flaw(d.message, rule.name, str(d)) for d in problem.diagnostics]
        if not any(rule.kind == "rule" for rule in draft.rules):
            errors.append(Flaw("it has no rule that the document states"))
        if errors:
            return Checked(errors=tuple(errors))
        rules += self._claims(rules)
        written = write_policy(self._job, self._vocabulary, rules)
        with self._turn:
            if written.text not in self._known:
                self._known[written.text] = self._loaded(written, rules)
            return replace(self._known[written.text], rules=tuple(rules))

    def _claims(self, rules: Sequence[DraftRule]) -> list[DraftRule]:
        tools = self._vocabulary.schema.tools
        derived = {name for rule in rules for name in heads_of(rule)}
        entries = self._vocabulary.entries
        names = {former: entry.name for entry in entries for former in (entry.name, *entry.former_names)}
        free = [tool.name for tool in tools if names.get(tool.refusals) not in derived]
        code = "\n".join(
            f"{names[tool.claim]}{f' :- not {names.get(tool.refusals)}(_)' * (tool.name not in free)}."
            for tool in tools
        )
        text = "A call that no rule refuses is allowed."
        text += f" No rule refuses any call of {series(free)}." * bool(free)
        return [DraftRule(CLAIMS, "assume", (), text, code)] * bool(tools)

    def _discrepancies(self, model: Model, rules: Sequence[DraftRule]) -> dict[str, list[str]]:
        statements: dict[int | None, list[Statement]] = {}
        for statement in model.written_statements if model.srg is None else ():
            statements.setdefault(statement.rule, []).append(statement)
        found = {
            rule.name: self._against_text(model, rule, statements.get(at, []))
            for at, rule in enumerate(rules)
        }
        return {name: causes for name, causes in found.items() if causes}

    def _against_text(self, model: Model, rule: DraftRule, statements: list[Statement]) -> list[str]:
        sentences, words = self._job.sentences, words_in(rule.code)
        near = sentences.part([*rule.sentences, *sentences.cited(rule.sentences)])
        sections = {sentence.section for sentence in near}
        own = [table for table in sentences.tables if table.section in sections]
        other = [table for table in sentences.tables if table.is_read(words) and table not in own]
        around = [*(f"{s.section} ; {s.text}" for s in near), *self._vocabulary.schema.notes]
        around += [label for table in (*own, *other) for label in (table.section, *table.labels)]
        rows = max((len(table.rows) for table in (*own, *other)), default=0)
        causes = discrepancies(model, statements, text_for(sentences, rule), " ; ".join(around), rows)
        if other and own and not any(table.is_read(words) for table in own):
            causes.append(f'it reads the table under "{other[0].section}", and not the one beside its text')
        return causes

    def _screened(self, rule: DraftRule) -> str:
        job = self._job
        if unknown := [name for name in rule.sentences if name not in job.sentences]:
            raise error("drafted-rule", f"the document has no sentence `{short(unknown[0])}`")
        if rule.kind == "rule" and not rule.sentences:
            advice = "give the ids of its sentences, or make it an `assume`"
            raise error("drafted-rule", "it cites no sentence that could state it", advice=advice)
        if rule.kind != "rule" and not rule.assumption:
            raise error("drafted-rule", "its `assumption` is empty", advice="say it in one plain sentence")
        if claims := heads_of(rule) & {tool.claim for tool in self._vocabulary.schema.tools}:
            raise error("drafted-rule", f"code derives `{min(claims)}`", advice="derive the tool's refusals")
        if job.language == "lp":
            return screened_lp(rule.code, job.budget())
        if rule.kind == "domain":
            raise error("drafted-rule", "this language has no rule of the kind `domain`")
        return screened_srg(rule.code, rule.name)

    def _loaded(self, written: PolicyText, rules: list[DraftRule]) -> Checked:
        try:
            policy = self._job.parse(written.text)
            if errors := _out_of_bounds(
                engine_of(policy).model, self._vocabulary, rules, self._job.sentences.tables
            ):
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
        figures = self._discrepancies(engine_of(policy).model, rules)
        return Checked(written.text, policy, (), warnings, unfinished, discrepancies=figures)


def _is_data(statement: Statement, tables: Sequence[Table]) -> bool:
    return isinstance(head := statement.head, Atom) and any(table.is_read([head.name]) for table in tables)


def _out_of_bounds(
    model: Model, vocabulary: DraftVocabulary, rules: list[DraftRule], tables: Sequence[Table]
) -> tuple[Flaw, ...]:
    """Every statement must be a plain rule, under a name that the owner will see."""
    entries = [entry.name for entry in vocabulary.entries if entry.role != "helper"]
    declared = sorted([*model.inputs, *model.outputs]) == sorted(entries)
    named = [rule.name for rule in model.rules] == [rule.name for rule in rules]
    # In srg-lang, only a nested expression has no rule of its own.
    statements = [s for s in model.written_statements if not (s.rule is None and _is_data(s, tables))]
    owned = model.srg is not None or all(statement.rule is not None for statement in statements)
    if not (declared and named and owned):
        return (Flaw("its code declares something, or stands outside its rule"),)
    flaws, derived = [], set()
    for statement in statements:
        rule, head = rules[statement.rule or 0], statement.head
        if _is_data(statement, tables):
            flaws.append(
                Flaw("a data table's facts are written by code, and no rule derives them", rule.name)
            )
        elif isinstance(head, Atom) and not head.negations:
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
    def __init__(self, job: TranslationJob, vocabulary: DraftVocabulary, briefing: Briefing) -> None:
        self._job, self._vocabulary, self._briefing = job, vocabulary, briefing
        self._guide = f"{prompt_text(f'language_{job.language}')}\n\n{prompt_text('rules')}"
        self._checker = DraftChecker(job, vocabulary)

    def written(self, number: int) -> Draft:
        """A new draft. Its parts do not see each other, so all are asked for at once."""
        sentences, parts = self._job.sentences, self._job.sentences.parts()
        outputs = [entry for entry in self._vocabulary.entries if entry.role == "output"]
        claims = {tool.claim for tool in self._vocabulary.schema.tools}
        closing = by_part(parts, (e for e in outputs if e.name not in claims), lambda entry: entry.used_in)
        closers = {part[-1].id: ", ".join(entry.name for entry in entries) for part, entries in closing}

        def asked(part: Part) -> DraftReply:
            if len(part) == len(sentences.all):
                ending = prompt_text("draft_whole")
            else:
                ending = prompt_text("draft_part", outputs=closers.get(part[-1].id, "(none)"))
            return self._asked(number, self._briefing.of(part), "", prompt_text("occasion_part"), ending)

        return self._with_parts(Draft(number), parts, asked, replaces=False)

    def revised(self, old: Draft, revision: Revision) -> Draft:
        """`old` cites the document as it was."""
        draft, parts = revision.draft(old), revision.parts(PART_SIZE)

        def asked(part: Part) -> DraftReply:
            lapsed = revision.lapsed(old, part, parts)
            rules = self._rules_for(draft, part, lapsed)
            existing = prompt_text(
                "existing", rules=rule_listing("rules", rules), lapsed=rule_listing("lapsed", lapsed)
            )
            briefing = self._briefing.of(part, [*rules, *lapsed])
            occasion = revision.occasion(part, parts)
            return self._asked(draft.number, briefing, existing, occasion, prompt_text("draft_revised"))

        return self._with_parts(draft, parts, asked, replaces=True)

    def _asked(self, number: int, briefing: str, existing: str, occasion: str, ending: str) -> DraftReply:
        approaches = prompt_text("approaches").split("\n\n")
        text = prompt_text(
            "draft",
            guide=self._guide,
            briefing=briefing,
            existing=existing,
            number=number,
            approach=approaches[(number - 1) % len(approaches)],
            occasion=occasion,
            ending=ending,
        )
        return self._job.ask(DraftReply, text)

    def _with_parts(
        self, draft: Draft, parts: Sequence[Part], asked: Callable[[Part], DraftReply], *, replaces: bool
    ) -> Draft:
        def replies(numbered: tuple[int, Part]) -> list[tuple[Part, DraftReply]]:
            self._job.tell(f"{draft.name}: part {numbered[0]} of {len(parts)}")
            return in_halves(numbered[1], lambda part: (part, asked(part)))

        try:
            found = self._job.client._map(replies, list(enumerate(parts, 1)))
        except ReplyError as problem:
            return replace(draft, failure=cause_of(problem))
        before = draft
        for part, reply in (pair for pairs in found for pair in pairs):
            draft = self._merged(draft, reply, self._rules_for(before, part) if replaces else ())
        return draft

    def _rules_for(self, draft: Draft, part: Part, named: Sequence[DraftRule] = ()) -> list[DraftRule]:
        """Those of the part, those that they or the `named` read, and the assumptions that read them."""
        rules = [rule for rule in draft.rules if rule.name != CLAIMS]
        if self._job.sentences.is_one_part:
            return rules
        here = {sentence.id for sentence in part}
        own = [rule for rule in rules if here.intersection(rule.sentences) or rule in named]
        heads = {name for rule in (*own, *named) for name in heads_of(rule)}
        own += [rule for rule in rules if not rule.sentences and heads & words_in(rule.code)]
        own += related([*own, *named], rules)
        return [rule for rule in rules if rule in own]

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
                sound = SoundDraft(
                    draft,
                    checked.text,
                    checked.policy,
                    checked.warnings,
                    checked.unfinished,
                    checked.discrepancies,
                )
                flaws += demands(checked.policy)
                flaws += (
                    ()
                    if doubts_heard
                    else (*checked.warnings, *self._unaccounted(draft), *self._clashes(draft))
                )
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
        """A call for each part that has a flaw, all at once."""
        rules = {rule.name: rule for rule in draft.rules}

        def concerned(flaw: Flaw) -> tuple[str, ...]:
            return flaw.sentences or (rules[flaw.rule].sentences if flaw.rule in rules else ())

        def asked(task: tuple[Part, list[Flaw]]) -> tuple[RepairReply, list[DraftRule]]:
            part, own = task[0], task[1][:_MOST_FINDINGS]
            also = {name for flaw in own for name in concerned(flaw)}
            names = {flaw.rule for flaw in own}
            named = [r for r in draft.rules if r.name in names or also.intersection(r.sentences)]
            shown = self._rules_for(draft, part, named)
            text = prompt_text(
                "repair",
                guide=self._guide,
                briefing=self._briefing.of(part, shown, also),
                rules=rule_listing("rules", shown),
                number=draft.number,
                attempt=attempt,
                problems=quoted("findings", "\n\n".join(map(str, own))),
            )
            return self._job.ask(RepairReply, text), shown

        for reply, shown in self._job.client._map(
            asked, by_part(self._job.sentences.parts(), flaws, concerned)
        ):
            draft = self._merged(draft, reply, shown)
        return replace(draft, repairs=draft.repairs + 1)

    def _unaccounted(self, draft: Draft) -> Iterator[Flaw]:
        sentences = self._job.sentences
        known = {name for rule in draft.rules for name in rule.sentences} | {*carriers(sentences, draft)}
        known |= {name for entry in self._vocabulary.entries for name in entry.defined_by}
        known |= {skip.sentence for skip in draft.skipped} | sentences.table_of.keys()
        for part in sentences.parts():
            if left := tuple(s.id for s in part if s.kind != "heading" and s.id not in known):
                yield Flaw(
                    f"these sentences are neither in a rule nor skipped: {', '.join(left)}", sentences=left
                )

    def _clashes(self, draft: Draft) -> Iterator[Flaw]:
        """Two parts may have chosen one name for two helpers, which would then pass for each other."""
        shared = {entry.name for entry in self._vocabulary.entries}
        first: dict[str, DraftRule] = {}
        for _, rules in by_part(self._job.sentences.parts(), draft.rules, lambda rule: rule.sentences):
            heads = {name: rule for rule in rules for name in sorted(heads_of(rule) - shared)}
            for name in (name for name in heads if name in first and self._job.language == "lp"):
                message = f"the helper `{name}` is also derived in another part, by `{first[name].name}`"
                advice = f"{first[name].code}\nUnless the two mean the same, give this part's another name."
                yield Flaw(message, heads[name].name, f"{message}:\n{advice}")
            first = heads | first

    def _merged(self, draft: Draft, reply: DraftReply, shown: Sequence[DraftRule]) -> Draft:
        """Only a rule that the model was `shown` can be replaced. Any other keeps its name and its place."""
        rules = {rule.name: rule for rule in draft.rules if rule.name != CLAIMS}
        stale = {rule.name for rule in shown}
        removed = stale & set(map(_name, reply.remove))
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


def _name(sent: str) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", sent.lower())[:80].strip("_")
    return name if name[:1].isalpha() and name != CLAIMS else f"rule_{name}".rstrip("_")


def _summary(checked: Checked, repairs: int) -> str:
    first = checked.errors[0]
    where = f"in rule `{first.rule}`, " if first.rule else ""
    more = f" (and {len(checked.errors) - 1} more)" if checked.errors[1:] else ""
    return f"{where}{first.message}{more}" + (f", even after repair {repairs}" if repairs else "")
