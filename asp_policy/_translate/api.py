"""`translate`: from a written policy to drafted rules, their cases, and the questions for their owner."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from asp_policy._base.errors import Diagnostic, PolicyError, error, guarded, printable
from asp_policy._base.files import as_path
from asp_policy._base.limits import Budget, budget_for
from asp_policy._llm.client import ModelClient, check_client
from asp_policy._translate.results import TranslateResult

if TYPE_CHECKING:
    from asp_policy._translate.folder import Folder
    from asp_policy._translate.outline import Outline

__all__ = ["TranslateResult", "translate"]

RECORDING = "recording.jsonl"

_MOST_DRAFTS = 9
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}")
_PROVENANCE = ".provenance.json"

_Path = str | os.PathLike[str]


@guarded
def translate(
    document: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    client: ModelClient | None = None,
    drafts: int = 3,
    name: str | None = None,
    language: Literal["lp", "srg"] = "lp",
    schema: _Path | Iterable[_Path] = (),
    vocabulary: _Path | None = None,
    cases: _Path | Iterable[_Path] = (),
    sections: str | Iterable[str] = (),
    vocabulary_only: bool = False,
    estimate: bool = False,
    progress: Callable[[str], object] | None = None,
    timeout: float | None = None,
    memory_mb: int | None = None,
) -> TranslateResult:
    """Drafts a policy from a document into the folder `output`, or brings the one there up to date.

    `schema`, `vocabulary` and `cases` are files: your data's shape, your declarations, and past decisions.
    With no `client`, replies are recorded in the folder. `progress` is told each step, as a line of text.
    `timeout` and `memory_mb` limit each step of the solver, and not the wait for the model.
    """
    from asp_policy._documents.reader import read_document
    from asp_policy._translate.folder import Folder
    from asp_policy._translate.job import DraftVocabulary, TranslationJob
    from asp_policy._translate.naming import read_declarations
    from asp_policy._translate.outline import Outline
    from asp_policy._translate.past import PastDecisions
    from asp_policy._translate.run import TranslationRun
    from asp_policy._translate.schema import read_schema
    from asp_policy._translate.steps import Supplied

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
    schemas, decisions = (
        [_path(what, p) for p in _several(what, given)]
        for what, given in (("schema", schema), ("cases", cases))
    )
    sections = _several("sections", sections)
    if not all(isinstance(section, str) for section in sections):
        raise error("usage", "a section is named by its heading, as text")
    if schemas and language == "srg":
        raise error("usage", "srg-lang has only yes/no questions, so it cannot be bound to a schema")

    def reading(done: int, total: int) -> None:
        if progress and total > 1 and (done % 10 == 0 or done == total):
            progress(f"reading: page {done} of {total}")

    read = read_document(path, budget_for(timeout, memory_mb), progress=reading)
    sentences = Outline(read.sentences)
    if all(sentence.kind == "heading" for sentence in sentences.all):
        raise error("document", f"`{read.name}` holds nothing but headings")
    if progress:
        progress(f"read {len(sentences.all):,} sentences from {printable(read.name)}")
    name = name or _name_for(path, folder, sentences)
    files = Folder(folder, name, language)
    files.check_writable()
    if sections:
        sentences = Outline(read.sentences, sections, _translated_sections(files))
        if left := len(read.sentences) - len(sentences.all):
            warning = Diagnostic(
                "sections", f"{left:,} sentences are outside the chosen sections", severity="warning"
            )
            read = replace(read, warnings=(*read.warnings, warning))
    if vocabulary is None and os.path.isfile(own := os.path.join(folder, files.vocabulary)):
        vocabulary = own
    client = client or ModelClient(recording=os.path.join(folder, RECORDING))
    job = TranslationJob(name, language, sentences, client, timeout, memory_mb, progress)
    declared = (
        read_declarations(_path("vocabulary", vocabulary), job.budget())
        if vocabulary is not None
        else DraftVocabulary()
    )
    supplied = Supplied(read_schema(schemas, job.budget()), declared, PastDecisions(decisions, job.budget()))
    run = TranslationRun(job, read, path, files, supplied)
    if estimate:
        return run.estimate(drafts)
    return run.stop_at_vocabulary() if vocabulary_only else run.finish(drafts)


def _several(what: str, given: object) -> list[Any]:
    if isinstance(given, str | os.PathLike):
        return [given]
    if not isinstance(given, Iterable) or isinstance(given, dict):
        raise error("usage", f"the {what} must be one or a list, not {type(given).__name__}")
    return list(given)


def _translated_sections(folder: Folder) -> set[str | None]:
    from asp_policy._review.records import read_provenance

    earlier = read_provenance(folder.at(folder.provenance), Budget())
    return {s.section for s in earlier.sentences if s.kind != "heading"} if earlier else set()


def _path(what: str, path: object) -> str:
    if not (text := as_path(path, f"the {what}")) or "\0" in text:
        raise error("usage", f"{text!r} is not the path of the {what}")
    return text


def _name_for(path: str, folder: str, sentences: Outline) -> str:
    """The document's own, unless it revises what the folder holds: `leave-v2.pdf` goes on from `leave`."""
    from asp_policy._review.records import read_provenance
    from asp_policy._translate.revision import Revision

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
