"""`translate`: from a written policy to drafted rules, their cases, and the questions for their owner."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from asp_policy._base.errors import PolicyError, error, guarded, printable
from asp_policy._base.files import as_path
from asp_policy._base.limits import Budget, budget_for
from asp_policy._llm.client import ModelClient, check_client
from asp_policy._translate.results import TranslateResult

if TYPE_CHECKING:
    from asp_policy._translate.job import Sentences

__all__ = ["TranslateResult", "translate"]

RECORDING = "recording.jsonl"

_MOST_DRAFTS = 9
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}")
_PROVENANCE = ".provenance.json"


@guarded
def translate(
    document: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    client: ModelClient | None = None,
    drafts: int = 3,
    name: str | None = None,
    language: Literal["lp", "srg"] = "lp",
    progress: Callable[[str], object] | None = None,
    timeout: float | None = None,
    memory_mb: int | None = None,
) -> TranslateResult:
    """Drafts a policy from a document into the folder `output`, or brings the one there up to date.

    With no `client`, replies are recorded in the folder. `progress` is told each step, as a line of text.
    `timeout` and `memory_mb` limit each step of the solver, and not the wait for the model.
    """
    from asp_policy._documents.reader import read_document
    from asp_policy._translate.folder import Folder
    from asp_policy._translate.job import Sentences, TranslationJob
    from asp_policy._translate.run import TranslationRun

    path, folder = _path("document", document), _path("output folder", output)
    check_client(client)
    if type(drafts) is not int or not 1 <= drafts <= _MOST_DRAFTS:
        raise error("usage", f"the number of drafts must be from 1 to {_MOST_DRAFTS}, not {drafts!r}")
    if name is not None and not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise error("usage", f"{name!r} cannot name a policy", advice="use letters, digits, `_` and `-`")
    if language not in ("lp", "srg"):
        raise error("usage", f"the language must be `lp` or `srg`, not {language!r}")
    if progress is not None and not callable(progress):
        raise error("usage", f"`progress` must be a function, not {type(progress).__name__}")

    def reading(done: int, total: int) -> None:
        if progress and total > 1 and (done % 10 == 0 or done == total):
            progress(f"reading: page {done} of {total}")

    read = read_document(path, budget_for(timeout, memory_mb), progress=reading)
    sentences = Sentences(read)
    if all(sentence.kind == "heading" for sentence in sentences.all):
        raise error("document", f"`{read.name}` holds nothing but headings")
    if progress:
        progress(f"read {len(sentences.all):,} sentences from {printable(read.name)}")
    name = name or _name_for(path, folder, sentences)
    files = Folder(folder, name, language)
    files.check_writable()
    client = client or ModelClient(recording=os.path.join(folder, RECORDING))
    job = TranslationJob(name, language, sentences, client, timeout, memory_mb, progress)
    return TranslationRun(job, read, path, files).finish(drafts)


def _path(what: str, path: object) -> str:
    if not (text := as_path(path, f"the {what}")) or "\0" in text:
        raise error("usage", f"{text!r} is not the path of the {what}")
    return text


def _name_for(path: str, folder: str, sentences: Sentences) -> str:
    """The document's own, unless it revises what the folder holds: `leave-v2.pdf` goes on from `leave`."""
    from asp_policy._review.records import read_provenance
    from asp_policy._translate.folder import Revision

    stem = os.path.splitext(os.path.basename(path))[0]
    plain = unicodedata.normalize("NFKD", stem).encode("ascii", "ignore").decode()
    own = re.sub(r"[^A-Za-z0-9_-]+", "_", plain)[:80].strip("_-") or "policy"
    files = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    names = [file.removesuffix(_PROVENANCE) for file in files if file.endswith(_PROVENANCE)]
    if len(names) == 1 and names != [own] and _NAME.fullmatch(names[0]):
        with suppress(PolicyError):
            earlier = read_provenance(os.path.join(folder, names[0] + _PROVENANCE), Budget())
            if earlier and Revision(earlier.sentences, sentences).share_kept > 0.5:
                return names[0]
    return own
