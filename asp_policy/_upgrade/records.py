"""Carries over the records that are bound to a policy's text: its sign-off, answers and provenance.

Only a digest that matched before is replaced, so what was stale or void stays so.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from asp_policy._base.limits import Budget
from asp_policy._model.model import Model
from asp_policy._review.editing import Edits
from asp_policy._review.questions import Binder, relative
from asp_policy._review.records import (
    OwnerQuestion,
    fingerprint,
    provenance_path,
    provenance_text,
    read_provenance,
    read_questions,
    text_digest,
)
from asp_policy._signoff import Upgraded, last_signoff, questions_path, signoff_path, why_void
from asp_policy._upgrade.planning import Plan
from asp_policy._upgrade.translations import upgraded_state

_DIGEST = re.compile(r"\b[0-9a-f]{24}\b")  # of what a question is about


def carry_signoff(old: Model, new: Model, edits: Edits) -> list[str]:
    """Returns the changes in words."""
    signoff = last_signoff(old.file)
    if signoff is None or signoff.policy_digest != old.digest or new.digest == old.digest:
        return []
    signed = signoff.upgraded.signed_digest if signoff.upgraded else old.digest
    upgraded = Upgraded(datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"), signed)
    edits.put(signoff_path(old.file), replace(signoff, policy_digest=new.digest, upgraded=upgraded).to_json())
    state = "is still void" if why_void(signoff, old) else "still holds"
    return [f"the sign-off by {signoff.by} {state}, and says that the text was upgraded"]


def carry_review(own: Plan, drafts: Sequence[Plan], edits: Edits, budget: Budget) -> None:
    """`drafts` are those of its translation. Every policy must be in `edits` already."""
    file = own.old.file
    filed = read_questions(questions_path(file), budget)
    provenance = read_provenance(provenance_path(file), budget)
    asked = [*filed, *(provenance.questions if provenance else ())]
    asked += [question for draft in (provenance.drafts if provenance else ()) for question in draft.questions]
    subjects: dict[str | None, str] = {}
    for found in (*drafts, own) if asked else ():
        for rulings in (), filed:
            before, after = Binder(found.old, rulings, found.had_decimals), Binder(found.new, rulings)
            subjects |= {q.about: after.about(q) for q in asked if q.about == before.about(q)}
    if filed:
        text = edits.original(questions_path(file))
        edits.put(questions_path(file), _DIGEST.sub(lambda at: subjects.get(at[0], at[0]), text))
    if not provenance:
        return

    def rebound(questions: tuple[OwnerQuestion, ...]) -> tuple[OwnerQuestion, ...]:
        return tuple(replace(q, about=subjects.get(q.about, q.about)) for q in questions)

    files = dict(provenance.files)
    for path in edits.paths:
        if files.get(name := relative(path, file)) == text_digest(edits.original(path)):
            files[name] = text_digest(edits.text(path))
    grounds = {fingerprint(d.before[d.old.file]): fingerprint(d.after[d.old.file]) for d in drafts}
    carried = replace(
        provenance,
        questions=rebound(provenance.questions),
        drafts=tuple(replace(draft, questions=rebound(draft.questions)) for draft in provenance.drafts),
        files=files,
        extra=upgraded_state(provenance, provenance_path(file), grounds, budget),
    )
    if carried != provenance:
        edits.put(provenance_path(file), provenance_text(carried))


def draft_paths(policy: str, budget: Budget) -> list[str]:
    provenance = read_provenance(provenance_path(policy), budget)
    names = [draft.file for draft in provenance.drafts if draft.file] if provenance else []
    folder = os.path.dirname(policy)
    paths = [os.path.join(folder, *name.split("/")) for name in names]
    inside = os.path.join(os.path.realpath(folder), "")
    return [path for path in paths if os.path.isfile(path) and os.path.realpath(path).startswith(inside)]
