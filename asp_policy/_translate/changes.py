"""For each rule that differs from the signed policy's, a case that shows the difference."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from asp_policy._base.errors import PolicyError
from asp_policy._policy import Policy, engine_of
from asp_policy._review.records import ChangeExample, RuleChange
from asp_policy._review.succession import changed_rules
from asp_policy._translate.drafting import SoundDraft
from asp_policy._translate.job import DraftRule, DraftVocabulary, TranslationJob
from asp_policy._translate.running import Facts, grounds_of, key_of, outcome_of, plain_value
from asp_policy._translate.writing import write_policy

_MOST_SEARCHES = 25


def changes_from(
    job: TranslationJob, signed: Policy, new: SoundDraft, vocabulary: DraftVocabulary
) -> list[RuleChange]:
    changes = changed_rules(engine_of(signed).model, engine_of(new.policy).model)
    overall = signed.diff(new.policy, job.timeout).differences if changes else ()

    def cases(at: int, change: RuleChange) -> Iterator[Facts]:
        """Where undoing this change alone makes a difference; then where the rule has a part in one."""
        rules = [rule for rule in new.draft.rules if rule.name != change.rule]
        rules += (
            [DraftRule(change.rule, "assume", (), "as it was", change.old_code)] if change.old_code else []
        )
        if at < _MOST_SEARCHES and len(changes) > 1:
            with suppress(PolicyError):  # the others may not load without it
                undone = job.parse(write_policy(job, vocabulary, rules).text)
                yield from (found.facts for found in undone.diff(new.policy, job.timeout).differences)
        for found in overall:
            if len(changes) == 1 or change.rule in [
                rule.name for rule in (*found.old_rules, *found.new_rules)
            ]:
                yield found.facts

    shown = []
    for at, change in enumerate(changes):
        job.tell(f"changes: an example for rule {at + 1} of {len(changes)}")
        examples = (_example(job, signed, new.policy, facts) for facts in cases(at, change))
        shown.append(replace(change, example=next(filter(None, examples), None)))
    return shown


def _example(job: TranslationJob, old: Policy, new: Policy, facts: Facts) -> ChangeExample | None:
    """Both policies are run on it, so the values are theirs."""
    models = [engine_of(policy).model for policy in (old, new)]
    own = [{name: facts.get(name, plain_value(d.type)) for name, d in m.inputs.items()} for m in models]
    try:
        before, after = outcome_of(old, own[0], job.timeout), outcome_of(new, own[1], job.timeout)
    except PolicyError:  # a type has changed
        return None
    for output in (name for name in after.outputs if name in before.outputs):
        was, now = before.value(output), after.value(output)
        if key_of(was) != key_of(now):
            deciding = grounds_of(old, own[0], output, was, job.timeout)[0]
            deciding |= grounds_of(new, own[1], output, now, job.timeout)[0]
            return ChangeExample(
                {n: v for n, v in (own[0] | own[1]).items() if n in deciding}, output, was, now
            )
    return None
