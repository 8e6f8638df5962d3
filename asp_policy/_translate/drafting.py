"""Makes one draft, part by part, and repairs it a bounded number of times."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from asp_policy._llm.errors import ReplyError
from asp_policy._llm.prompts import quoted
from asp_policy._policy import Policy
from asp_policy._translate.checking import Checked, Checker, Flaw, Survivor
from asp_policy._translate.job import MOST_REPAIRS, Job, cause_of, in_halves, text_of
from asp_policy._translate.replies import DraftReply, RepairReply
from asp_policy._translate.sentences import Part, listing, one_line
from asp_policy._translate.state import Draft, DraftRule, Skip, Vocabulary
from asp_policy._translate.vocabulary import describe

PART_SIZE = 8000  # characters

_MOST_FINDINGS = 40


class Drafter:
    def __init__(self, job: Job, vocabulary: Vocabulary, rulings: Mapping[str, str]) -> None:
        self._job = job
        self._vocabulary = describe(job, vocabulary.entries, rulings)
        self._defining = {name for entry in vocabulary.entries for name in entry.defined_by}
        self._checker = Checker(job, vocabulary)

    def extended(self, draft: Draft, parts: Sequence[Part], revision: str | None = None) -> Draft:
        """The draft, with rules for these parts. `revision` tells the model what changed in the document."""
        approaches = text_of("approaches").split("\n\n")

        def extend(part: Part) -> None:
            nonlocal draft
            text = text_of(
                "draft",
                guide=self._guide(draft),
                number=draft.number,
                approach=approaches[(draft.number - 1) % len(approaches)],
                occasion=revision or text_of("occasion_part"),
                sentences=listing("sentences", part),
                ending=text_of("ending_last" if part[-1:] == parts[-1][-1:] else "ending_more"),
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
    ) -> Survivor | Draft:
        """The last sound version, or else the draft with its `failure`.

        Errors and the owner's `demands` go back until they are met. Objections go back once, and so do the
        warnings of a new draft: they may be no mistake.
        """
        sound: Survivor | None = None
        failure, doubts_heard = draft.failure, not is_new
        for attempt in range(1, MOST_REPAIRS + 2) if failure is None else ():
            checked = self._checker.check(draft)
            flaws = [*checked.errors, *(objections if attempt == 1 else ())]
            if checked.policy is None:
                failure = _summary(checked, attempt - 1)
            else:
                draft = replace(draft, rules=checked.rules)
                sound = Survivor(draft, checked.text, checked.policy, checked.warnings, checked.unfinished)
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
        text = text_of(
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
        language = text_of(f"language_{self._job.language}")
        rules = text_of("rules", vocabulary=self._vocabulary, rules=rule_listing("rules", draft.rules))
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
        """As in the document, however late it was written. One that cites nothing comes last."""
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
