"""The case file and the provenance of one run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from asp_policy._analysis.cases.files import FORMAT
from asp_policy._base.errors import printable
from asp_policy._model.records import to_yaml
from asp_policy._review.records import DraftRecord, RuleRecord, SentenceRecord
from asp_policy._translate.asking import Asked
from asp_policy._translate.checking import Survivor
from asp_policy._translate.coverage import Uncovered
from asp_policy._translate.findings import Findings
from asp_policy._translate.job import Job
from asp_policy._translate.owner import Owner
from asp_policy._translate.state import Draft

_OPENING = (
    "# The cases with `confirmed: false` are model-labelled: a model drew them from the document, without\n"
    "# seeing the rules. One that the rules fail is not here, but among the questions.\n"
)


def cases_text(job: Job, findings: Findings, chosen: Survivor, owner: Owner) -> str:
    confirmed = {case.name for case in owner.cases}
    taken = set(confirmed)
    entries = []
    for example, trial in zip(findings.state.examples, findings.trials[chosen.name], strict=True):
        if not trial.passed or example.name in confirmed:
            continue
        stem = example.name if not example.name.startswith("owner ") else f"the {example.name}"
        name = next(n for n in (stem, *(f"{stem} {n}" for n in range(2, len(taken) + 3))) if n not in taken)
        taken.add(name)
        note = f"model-labelled, from: {job.sentences.quote(example.sentences)}"
        fields = {"name": name, "note": note, "confirmed": False}
        lines = to_yaml(fields, inline=False).splitlines()
        lines += [f"facts: {to_yaml(example.facts, inline=True).strip()}"]
        lines += [f"outputs: {to_yaml(example.outputs, inline=True).strip()}"]
        entries.append("- " + "\n  ".join(lines) + "\n")
    retired = []
    for case in owner.cases:
        if owner.can_read(chosen.policy, case):
            entries.append(case.text)
        else:  # it would make the whole file unreadable
            retired += ["This case no longer fits the vocabulary:", *case.text.splitlines()]
    closing = "".join(f"# {printable(line)}\n" for line in retired)
    defaults = owner.cases[0].defaults if owner.cases else ""
    return (
        f"{_OPENING}format: {FORMAT}\n{defaults}cases:{'' if entries else ' []'}\n"
        + "\n".join(entries)
        + closing
    )


def sentence_records(job: Job, chosen: Draft, uncovered: Sequence[Uncovered]) -> tuple[SentenceRecord, ...]:
    reasons = {item.sentence: item.reason for item in uncovered}
    return tuple(
        replace(s, rules=tuple(rule.name for rule in chosen.citing(s.id)), why_uncovered=reasons.get(s.id))
        for s in job.sentences.all
    )


def rule_records(findings: Findings, draft: Draft) -> tuple[RuleRecord, ...]:
    records = []
    for rule in draft.rules:
        record, judgement = RuleRecord(rule.name, rule.sentences), findings.judge.of(rule)
        if judgement:
            judged = replace(record, finding=judgement.reason)
            record = replace(judged, judged="faithful" if judgement.verdict == "matches" else "mismatch")
        records.append(record)
    return tuple(records)


def draft_record(
    findings: Findings, draft: Draft, file: str, chosen: Survivor, asked: Sequence[Asked]
) -> DraftRecord:
    if draft.failure:
        return DraftRecord(draft.name, file, survived=False, reason=draft.failure, repairs=draft.repairs)
    trials = findings.trials[draft.name]
    return DraftRecord(
        draft.name,
        file,
        repairs=draft.repairs,
        agrees_with=tuple(name for name in findings.vote.camp_of(draft.name) if name != draft.name),
        proved=not findings.vote.doubts(draft.name),
        cases_passed=sum(trial.passed for trial in trials),
        cases_run=len(trials),
        chosen=draft.name == chosen.name,
        rules=rule_records(findings, draft),
        questions=tuple(
            a.question for a in asked if a.question.kind != "disagreement" or not a.question.output
        ),
    )
