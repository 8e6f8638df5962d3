"""Records a sign-off, unless something is still in doubt."""

from __future__ import annotations

import os
from dataclasses import replace
from datetime import UTC, datetime

from asp_policy._analysis.cases.files import beside, parse_cases
from asp_policy._base.errors import Diagnostic, PolicyError, error
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine
from asp_policy._model.facts import MAX_PROBLEMS
from asp_policy._model.model import Model, identity
from asp_policy._review.dossier import Dossier, relative
from asp_policy._review.edits import Edits
from asp_policy._review.results import AmendResult
from asp_policy._review.rulings import one_line
from asp_policy._review.standing import obstacles
from asp_policy._signoff import (
    Signoff,
    document_digest,
    last_signoff,
    located,
    read_signoff,
    signoff_path,
    why_void,
)


def sign(engine: Engine, by: object, document: str | None, budget: Budget) -> AmendResult:
    model, signer, edits = engine.model, signer_of(by), Edits(budget)
    dossier = Dossier.read(model, budget)
    signoff = signoff_for(model, signer, document_of(dossier, document))
    if document is None:
        _refuse_revised(dossier, signoff, budget)
    cases = parse_cases(edits.original(beside(model.file)), beside(model.file), model, budget)
    if found := list(obstacles(dossier.questions, cases, engine, budget)):
        shown = [Diagnostic("signoff", f"cannot sign off: {cause}") for _, cause in found[:MAX_PROBLEMS]]
        advice = "answer the questions on the page that `asppolicy review` writes, and run `asppolicy amend`"
        is_open = any(standing == "open" for standing, _ in found)
        raise PolicyError(*shown[:-1], replace(shown[-1], advice=advice if is_open else None))
    changes = record(model, signoff, edits)
    edits.commit()
    return AmendResult("ok", identity(model), changes, signed_by=signer, files=edits.paths)


def _refuse_revised(dossier: Dossier, signoff: Signoff, budget: Budget) -> None:
    """Whoever signs may not know that the rules were drafted from another version of the document."""
    path, earlier = dossier.translated_document(), last_signoff(dossier.model.file)
    if path is None or dossier.provenance is None:
        return
    drafted = dossier.provenance.document.digest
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


def document_of(dossier: Dossier, named: str | None) -> str | None:
    """Signing again must not quietly drop the document that the last sign-off was bound to."""
    if found := named or dossier.translated_document():
        return found
    earlier = last_signoff(dossier.model.file)
    return located(dossier.model.file, earlier.document) if earlier and earlier.document else None


def standing_signer(model: Model) -> str | None:
    signoff = last_signoff(model.file)
    return signoff.by if signoff and why_void(signoff, model) is None else None


def withdraw(policy: str, cause: str, edits: Edits) -> tuple[str, ...]:
    """Says what it changes. A void sign-off goes too, or undoing an edit would bring it back."""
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


def record(model: Model, signoff: Signoff, edits: Edits) -> tuple[str, ...]:
    """Says what it changes. The same sign-off keeps its first date."""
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
