"""The record that an owner signed off one version of a policy, and the check that it still stands."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any

from asp_policy._base.errors import PolicyError, error
from asp_policy._base.files import read_file, to_json
from asp_policy._base.limits import MAX_FACTS_BYTES, Budget
from asp_policy._model.model import Model

FORMAT = 1
_MOST_BYTES = 2**20
_AGAIN = "have the owner read `asppolicy review`, then run `asppolicy signoff POLICY --by NAME`"


@dataclass(frozen=True, slots=True)
class Upgraded:
    """`asppolicy upgrade` rewrote the text after it was signed, and kept its results."""

    at: str
    signed_digest: str


@dataclass(frozen=True, slots=True)
class Signoff:
    by: str
    at: str  # in UTC
    policy_digest: str
    document: str | None = None  # relative to the policy's folder, with forward slashes
    document_digest: str | None = None
    withdrawn: str | None = None  # why; it then counts no more, whatever becomes of the policy
    upgraded: Upgraded | None = None
    revision: str | None = None  # the digest of a later document, whose translation waits to be signed

    def to_dict(self) -> dict[str, object]:
        document = self.document and {"path": self.document, "digest": self.document_digest}
        policy = {"digest": self.policy_digest}
        data = {"format": FORMAT, "by": self.by, "at": self.at, "policy": policy, "document": document}
        if self.upgraded:
            data["upgraded"] = {"at": self.upgraded.at, "signed_digest": self.upgraded.signed_digest}
        if self.revision:
            data["revision"] = self.revision
        return {**data, "withdrawn": self.withdrawn}

    def to_json(self) -> str:
        return to_json(self.to_dict())


@dataclass
class _Text:
    digest: str


@dataclass
class _File(_Text):
    path: str


@dataclass
class _Stored:
    by: str
    at: str
    policy: _Text
    document: _File | None
    withdrawn: Any = None  # whatever is typed here withdraws it
    upgraded: Upgraded | None = None
    revision: str | None = None


def signoff_path(policy: str) -> str:
    return os.path.splitext(policy)[0] + ".signoff.json"


def questions_path(policy: str) -> str:
    return os.path.splitext(policy)[0] + ".questions.yaml"


def located(policy: str, relative: str) -> str:
    """The file that a record beside the policy names."""
    return os.path.join(os.path.dirname(policy), *relative.split("/"))


def require_signoff(model: Model) -> None:
    signoff = read_signoff(model.file)
    if signoff is None:
        message = f"`{model.file}` is not signed off: there is no `{signoff_path(model.file)}`"
        raise error("signoff", message, advice=_AGAIN)
    if cause := why_void(signoff, model):
        code = "signoff" if signoff.withdrawn is None else "signoff-withdrawn"
        raise error(code, f"the sign-off of `{model.file}` is void: {cause}", advice=_AGAIN)


def require_no_lapse(model: Model, path: str) -> None:
    """For a copy of a policy that was signed off when loaded from `path`. Its files may be elsewhere."""
    if os.path.lexists(path) or os.path.lexists(signoff_path(path)):
        require_signoff(replace(model, file=path))


def why_void(signoff: Signoff, model: Model) -> str | None:
    if signoff.withdrawn is not None:
        return f"it was withdrawn, as {signoff.withdrawn}"
    if signoff.policy_digest != model.digest:
        return "the policy has changed since"
    try:
        document, digests = signoff.document, (signoff.document_digest, signoff.revision)
        if document is not None and document_digest(located(model.file, document)) not in digests:
            return f"`{document}` has changed since"
        return _rejection(questions_path(model.file))
    except PolicyError as problem:
        return problem.diagnostics[0].message


def _rejection(path: str) -> str | None:
    """One that the owner has typed into the file counts even before `amend` has seen it."""
    if not os.path.lexists(path):
        return None
    from asp_policy._syntax.yaml_data import parse_yaml

    try:
        data = parse_yaml(read_file(path, MAX_FACTS_BYTES), path, Budget(), str)
    except PolicyError as problem:
        return f"`{path}` cannot be read: {problem.diagnostics[0].message}"
    questions = data.get("questions") if isinstance(data, dict) else None
    for question in questions if isinstance(questions, list) else ():
        match question:
            case {"id": str(key), "answer": str(answer)} if answer.strip().lower() == "reject":
                if question.get("kind") != "vague" and "output" not in question:  # where it is only a word
                    return f"the owner has since answered `reject` to `{key}`"
    return None


def last_signoff(policy: str) -> Signoff | None:
    """Void or not. A damaged one counts as none."""
    with suppress(PolicyError):
        return read_signoff(policy) if os.path.isfile(policy) else None
    return None


def read_signoff(policy: str) -> Signoff | None:
    path = signoff_path(policy)
    if not os.path.lexists(path):
        return None
    from asp_policy._model.records import Document

    document = Document(
        path, "a sign-off", Budget(), read_file(path, _MOST_BYTES), "signoff", by_program=True
    )
    try:
        part = document.parse(is_json=True).versioned()
        stored = part.read(_Stored)
        if not stored.by.strip():
            raise part.at("by").error("`by` is empty")
    except PolicyError as problem:
        if (cause := problem.diagnostics[0]).advice == "upgrade asppolicy":
            raise
        message = f"`{path}` is damaged, or is not a sign-off: {cause.message}"
        raise error("signoff", message, cause.span, _AGAIN) from None
    file, digest = (stored.document.path, stored.document.digest) if stored.document else (None, None)
    why = None if stored.withdrawn is None else str(stored.withdrawn)
    return Signoff(
        stored.by, stored.at, stored.policy.digest, file, digest, why, stored.upgraded, stored.revision
    )


def document_digest(path: str) -> str:
    """A text file's does not depend on line endings, which version control may change."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise error("file", f"the document `{path}` is not a file")
        with open(path, "rb") as file:
            data = file.read()
    except FileNotFoundError:
        raise error("file", f"the document `{path}` is missing") from None
    except (OSError, ValueError) as problem:
        cause = getattr(problem, "strerror", None) or str(problem)
        raise error("file", f"cannot read the document `{path}`: {cause.lower()}") from None
    is_text = b"\0" not in data and b"%PDF-" not in data[:1024]
    return "sha256:" + sha256(data.replace(b"\r\n", b"\n") if is_text else data).hexdigest()
