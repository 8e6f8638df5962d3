"""Records a sign-off unless something is still in doubt, and withdraws one that no longer holds."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from asp_policy._analysis.cases.files import beside, parse_cases
from asp_policy._base.errors import Diagnostic, PolicyError, error, printable
from asp_policy._base.limits import Budget
from asp_policy._base.results import Result
from asp_policy._engine import Engine
from asp_policy._model.facts import MAX_PROBLEMS
from asp_policy._model.model import Model, identity
from asp_policy._review.editing import Edits, one_line
from asp_policy._review.questions import StoredReview, obstacles, relative
from asp_policy._signoff import (
    Signoff,
    document_digest,
    last_signoff,
    located,
    read_signoff,
    signoff_path,
    why_void,
)


@dataclass(frozen=True, slots=True)
class AmendResult(Result):
    """It is true only if the policy agrees with every answer, and any sign-off is recorded."""

    status: Literal["ok", "unresolved", "undecided"]
    policy: dict[str, str | None]  # its name, and its digest afterwards
    changes: tuple[str, ...] = ()
    unresolved: tuple[str, ...] = ()
    open_questions: tuple[str, ...] = ()  # their ids
    signed_by: str | None = None  # of the sign-off that now stands
    files: tuple[str, ...] = ()  # those that were written

    def __bool__(self) -> bool:
        return self.status == "ok"

    def __str__(self) -> str:
        lines = [f"{self.status}: {self.policy['name']}"]
        lines += [f"  {change}" for change in self.changes or ["nothing was changed"]]
        if self.unresolved:
            lines += ["Unresolved:", *(f"  {problem}" for problem in self.unresolved)]
        if self.open_questions:
            lines.append(f"Still open: {', '.join(self.open_questions)}")
        if self.signed_by is not None:
            lines.append(f"Signed off by {self.signed_by}.")
        return "\n".join(map(printable, lines))


def sign(engine: Engine, by: object, document: str | None, budget: Budget) -> AmendResult:
    model, signer, edits = engine.model, signer_of(by), Edits(budget)
    stored = StoredReview.read(model, budget)
    if cause := unmerged_rules(stored):
        raise error("signoff", f"cannot sign off: {cause}")
    signoff = signoff_for(model, signer, document_of(stored, document))
    if document is None:
        _refuse_revised(stored, signoff, budget)
    cases = parse_cases(edits.original(beside(model.file)), beside(model.file), model, budget)
    if found := list(obstacles(stored.questions, cases, engine, budget)):
        shown = [Diagnostic("signoff", f"cannot sign off: {cause}") for _, cause in found[:MAX_PROBLEMS]]
        advice = "answer the questions on the page that `asppolicy review` writes, and run `asppolicy amend`"
        is_open = any(standing == "open" for standing, _ in found)
        raise PolicyError(*shown[:-1], replace(shown[-1], advice=advice if is_open else None))
    changes = record_signoff(model, signoff, edits)
    edits.commit()
    return AmendResult("ok", identity(model), changes, signed_by=signer, files=edits.paths)


def unmerged_rules(stored: StoredReview) -> str | None:
    """While newly drafted rules wait beside an edited policy, the questions are about those, and not it."""
    policy = stored.model.file
    stem, extension = map(re.escape, os.path.splitext(os.path.basename(policy)))
    for file in stored.provenance.files if stored.provenance else ():
        if re.fullmatch(rf"{stem}\.new\d*{extension}", file) and os.path.lexists(located(policy, file)):
            return (
                f"the newly drafted rules are in `{file}`; merge them into the policy, and delete that file"
            )
    return None


def _refuse_revised(stored: StoredReview, signoff: Signoff, budget: Budget) -> None:
    """Whoever signs may not know that the rules were drafted from another version of the document."""
    path, earlier = stored.translated_document(), last_signoff(stored.model.file)
    if path is None or stored.provenance is None:
        return
    drafted = stored.provenance.document.digest
    if signoff.document_digest in (drafted, earlier and earlier.document_digest):
        return
    from asp_policy._documents.reader import read_document

    if read_document(path, budget).digest != drafted:
        message = f"cannot sign off: `{path}` has changed since the rules were drafted"
        advice = "run `translate` again; or, if the rules fit it as it is now, name it with `--document`"
        raise error("signoff", message, advice=advice)


def signer_of(by: object) -> str:
    if not isinstance(by, str) or not by.strip():
        raise error("usage", "a sign-off needs the name of whoever signs")
    return one_line(by)


def document_of(stored: StoredReview, named: str | None) -> str | None:
    """Signing again must not quietly drop the document that the last sign-off was bound to."""
    if found := named or stored.translated_document():
        return found
    earlier = last_signoff(stored.model.file)
    return located(stored.model.file, earlier.document) if earlier and earlier.document else None


def standing_signer(model: Model) -> str | None:
    signoff = last_signoff(model.file)
    return signoff.by if signoff and why_void(signoff, model) is None else None


def withdraw(policy: str, cause: str, edits: Edits) -> tuple[str, ...]:
    """Returns the changes in words. A void sign-off is withdrawn too, or undoing an edit would revive it."""
    signoff = last_signoff(policy)
    if signoff is None or signoff.withdrawn is not None:
        return ()
    edits.put(signoff_path(policy), replace(signoff, withdrawn=cause).to_json())
    return (f"the sign-off by {signoff.by} is withdrawn",)


def signoff_for(model: Model, by: str, document: str | None) -> Signoff:
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    if document is None:
        return Signoff(by, now, model.digest)
    return Signoff(by, now, model.digest, relative(document, model.file), document_digest(document))


def record_signoff(model: Model, signoff: Signoff, edits: Edits) -> tuple[str, ...]:
    """Returns the changes in words. Signing the same thing again keeps the first date."""
    try:
        earlier = read_signoff(model.file)
    except PolicyError as problem:
        if problem.diagnostics[0].advice == "upgrade asppolicy":
            raise
        earlier = None
    if earlier and replace(earlier, at=signoff.at) == signoff:
        return ()
    edits.put(path := signoff_path(model.file), signoff.to_json())
    bound = f"the policy and to {signoff.document}" if signoff.document else "the policy alone"
    changes = [f"{os.path.basename(path)} is written, bound to {bound}"]
    if assumed := [rule.name for rule in model.rules if rule.kind == "assume"]:
        changes.append(f"it confirms these assumptions: {', '.join(assumed)}")
    return tuple(changes)
