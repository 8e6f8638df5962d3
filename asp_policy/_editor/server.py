"""The language server: turns the protocol's messages into calls on a `Workspace`, and back."""

from __future__ import annotations

import asyncio
import logging
import os
from bisect import bisect_right
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.metadata import version
from itertools import accumulate
from typing import Any
from uuid import uuid4

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path, to_fs_path

from asp_policy._analysis.findings import Finding
from asp_policy._base.errors import Diagnostic, PolicyError, Span, error, guarded, shorten
from asp_policy._base.files import normalise
from asp_policy._base.limits import Budget
from asp_policy._editor import hints
from asp_policy._editor.fmt import signoff_over
from asp_policy._editor.formatting import formatted_lines
from asp_policy._editor.linting import lint_saved
from asp_policy._editor.names import Mention, Names
from asp_policy._editor.renaming import require_renamable
from asp_policy._editor.workspace import Loaded, Workspace
from asp_policy._english.text import case_lines
from asp_policy._model.corrections import corrected
from asp_policy._model.load_options import LoadOptions
from asp_policy._syntax.source import Source

_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "info": lsp.DiagnosticSeverity.Information,
}


class _Refusal(JsonRpcException):
    """An answer for the editor to show, which pygls would log as a failure."""


logging.getLogger("pygls.protocol.json_rpc").addFilter(
    lambda record: not (record.exc_info and isinstance(record.exc_info[1], _Refusal))
)


class _Lines:
    """Converts places in a text to the editor's, whose columns count UTF-16 units unless it chose others."""

    def __init__(self, text: str, units: Callable[[str], int]) -> None:
        self.lines = text.split("\n")  # `splitlines`, which pygls uses, also breaks at U+2028 and form feeds
        self._starts = [0, *accumulate(len(line) + 1 for line in self.lines[:-1])]
        self._units = units

    def offset(self, position: lsp.Position) -> int:
        row = min(position.line, len(self.lines) - 1)
        ends = [*accumulate(map(self._units, self.lines[row]))]
        return self._starts[row] + bisect_right(ends, position.character)

    def position(self, offset: int) -> lsp.Position:
        row = bisect_right(self._starts, offset) - 1
        return lsp.Position(row, self._units(self.lines[row][: offset - self._starts[row]]))

    def range(self, start: int, end: int) -> lsp.Range:
        return lsp.Range(self.position(start), self.position(end))

    def line(self, row: int) -> lsp.Range:
        row = min(row, len(self.lines) - 1)
        return self.range(self._starts[row], self._starts[row] + len(self.lines[row]))


class PolicyServer(LanguageServer):
    """Work is done in threads, so that messages are still read while a long policy loads."""

    def __init__(self, options: LoadOptions, limits: Budget) -> None:
        super().__init__("asppolicy", version("asppolicy"), lsp.TextDocumentSyncKind.Full)
        self._policies = Workspace(options, limits)
        self._uris: dict[str, str] = {}  # of the open files, as the editor spells them
        self._loaded: dict[str, Loaded] = {}  # by main file, as are the next two
        self._findings: dict[str, tuple[Finding, ...]] = {}
        self._linting: dict[str, asyncio.Task[None]] = {}
        self._reach: dict[str, set[str]] = {}  # the open files that were part of each policy
        self._edited: set[str] = set()
        self._saved: set[str] = set()
        self._checking: asyncio.Task[None] | None = None
        self._published: dict[str, list[lsp.Diagnostic]] = {}
        for method, handler in {
            lsp.TEXT_DOCUMENT_DID_OPEN: self._changed,
            lsp.TEXT_DOCUMENT_DID_CHANGE: self._changed,
            lsp.TEXT_DOCUMENT_DID_CLOSE: self._changed,
            lsp.TEXT_DOCUMENT_DID_SAVE: self._on_save,
        }.items():
            self.feature(method)(lambda params, handler=handler: handler(params))
        self._answer(lsp.TEXT_DOCUMENT_CODE_ACTION, self._fixes)
        self._answer(lsp.TEXT_DOCUMENT_COMPLETION, self._complete, lsp.CompletionOptions(["@", "#"]))
        self._answer(lsp.TEXT_DOCUMENT_HOVER, self._hover)
        self._answer(lsp.TEXT_DOCUMENT_DEFINITION, self._definition)
        self._answer(lsp.TEXT_DOCUMENT_REFERENCES, self._references)
        self._answer(lsp.TEXT_DOCUMENT_PREPARE_RENAME, self._prepare_rename)
        self._answer(lsp.TEXT_DOCUMENT_RENAME, self._rename)
        self._answer(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, self._outline)
        self._answer(lsp.TEXT_DOCUMENT_FORMATTING, self._format)

    def _answer(self, method: str, work: Callable[[str, Any], object], options: object = None) -> None:
        async def handle(params: Any) -> object:
            if (
                self._checking and method == lsp.TEXT_DOCUMENT_CODE_ACTION
            ):  # a fix must be of the present text
                await asyncio.shield(self._checking)
            file = _file(params.text_document.uri)
            try:
                return await asyncio.to_thread(guarded(work), file, params) if file in self._uris else None
            except PolicyError as problem:
                raise _Refusal(problem.diagnostics[0].message, lsp.LSPErrorCodes.RequestFailed) from None

        self.feature(method, options)(handle)

    # Diagnostics

    def _changed(self, params: Any) -> None:
        uri = params.text_document.uri
        if isinstance(params, lsp.DidCloseTextDocumentParams):
            self._uris.pop(file := _file(uri), None)
            self._policies.set_text(file, None)
        else:
            self._uris[file := _file(uri)] = uri
            self._policies.set_text(file, normalise(self.workspace.get_text_document(uri).source))
        self._check(file)

    def _on_save(self, params: lsp.DidSaveTextDocumentParams) -> None:
        self._policies.forget_includes()
        self._saved.add(file := _file(params.text_document.uri))
        self._check(file)

    def _check(self, file: str) -> None:
        self._edited.add(file)
        if self._checking is None or self._checking.done():
            self._checking = asyncio.create_task(self._check_edited())

    async def _check_edited(self) -> None:
        """Edits that arrive during one load are checked together by the next."""
        while self._edited:
            edited, saved, self._edited, self._saved = self._edited, self._saved, set(), set()
            reach, loaded = await asyncio.to_thread(self._load, edited, [*self._uris])
            for main, before in self._loaded.items():
                if main not in reach or loaded.get(main, before).digest != before.digest:
                    self._stop_linting(main)
            self._reach = reach
            self._loaded = {main: loaded.get(main) or self._loaded[main] for main in reach}
            self._publish(always=edited)
            for main, files in reach.items():
                if files & saved and self._loaded[main].digest:
                    self._stop_linting(main)
                    self._linting[main] = asyncio.create_task(self._lint(main))

    def _load(self, edited: set[str], files: list[str]) -> tuple[dict[str, set[str]], dict[str, Loaded]]:
        reach: dict[str, set[str]] = {}
        for file in files:
            mains = [file]
            with suppress(PolicyError):  # time ran out among its neighbours
                mains = self._policies.mains(file)
            for main in mains:
                reach.setdefault(main, set()).add(file)
        stale = [main for main, now in reach.items() if now & edited or now != self._reach.get(main)]
        return reach, {main: self._policies.load(main) for main in stale}

    def _publish(self, always: Iterable[str] = ()) -> None:
        found: dict[str, list[lsp.Diagnostic]] = {}
        for main, loaded in self._loaded.items():
            shown = [self._diagnostic(main, diagnostic) for diagnostic in loaded.diagnostics]
            repeated = {diagnostic.code for diagnostic in loaded.diagnostics}  # `lint` repeats the warnings
            shown += (self._finding(main, f) for f in self._findings.get(main, ()) if f.code not in repeated)
            for file, diagnostic in shown:
                if diagnostic not in found.setdefault(uri := self._uri(file), []):
                    found[uri].append(diagnostic)
        due = {self._uris[file] for file in always if file in self._uris}
        for uri in {*found, *self._published, *due}:
            if uri in due or found.get(uri) != self._published.get(uri):
                self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, found.get(uri, [])))
        self._published = found

    def _diagnostic(self, main: str, diagnostic: Diagnostic) -> tuple[str, lsp.Diagnostic]:
        span = diagnostic.span or Span(main, 1)
        message = diagnostic.message + (f"\nhelp: {diagnostic.advice}" if diagnostic.advice else "")
        severity = _SEVERITIES[diagnostic.severity]
        shown = lsp.Diagnostic(self._range(span), message, severity, diagnostic.code, source="asppolicy")
        return os.path.realpath(span.file), shown

    def _finding(self, main: str, finding: Finding) -> tuple[str, lsp.Diagnostic]:
        file = os.path.realpath(os.path.join(os.path.dirname(main), finding.file or main))
        example = ["For example:", *case_lines(finding.example)] if finding.example else []
        place, message = self._lines(file).line(finding.line - 1), "\n".join([finding.message, *example])
        return file, lsp.Diagnostic(
            place, message, _SEVERITIES[finding.severity], finding.code, source="asppolicy lint"
        )

    def _stop_linting(self, main: str) -> None:
        self._findings.pop(main, None)
        if task := self._linting.pop(main, None):
            task.cancel()

    async def _lint(self, main: str) -> None:
        token, progress, task = str(uuid4()), self.work_done_progress, asyncio.current_task()
        window = self.client_capabilities.window
        try:
            if task and window and window.work_done_progress:
                await asyncio.shield(progress.create_async(token))
                title = f"lint {os.path.basename(main)}"
                progress.begin(token, lsp.WorkDoneProgressBegin(title, cancellable=True))
                progress.tokens[token].add_done_callback(lambda _: task.cancel())
            result = await lint_saved(main, self._policies.options, self._policies.limits)
            if result.policy["digest"] == self._loaded[main].digest:  # or another of its files is unsaved
                self._findings[main] = result.findings
                self._publish()
        except PolicyError as problem:
            self._warn(f"`lint` did not finish: {problem.diagnostics[0].message}")
        finally:
            if token in progress.tokens:
                progress.end(token, lsp.WorkDoneProgressEnd())

    def _warn(self, message: str) -> None:
        self.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Warning, message))

    # Requests

    def _fixes(self, file: str, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
        actions = []
        for main, loaded in self._loaded.items():
            for diagnostic in loaded.diagnostics:
                where, shown = self._diagnostic(main, diagnostic)
                is_here = (
                    where == file
                    and params.range.start.line <= shown.range.start.line <= params.range.end.line
                )
                if is_here and (fix := diagnostic.fix):
                    edits = [(os.path.realpath(at.file), self._range(at), text) for at, text in fix.edits]
                    title = f"Change to {corrected(fix)}"
                    action = lsp.CodeAction(
                        title, lsp.CodeActionKind.QuickFix, [shown], edit=self._edit(edits)
                    )
                    actions += [action] * (action not in actions)
        return actions

    def _complete(self, file: str, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
        return hints.completions(self._policies.names(file), file, self._lines(file).offset(params.position))

    def _hover(self, file: str, params: lsp.HoverParams) -> lsp.Hover | None:
        names, mention = self._under(file, params.position)
        if not (mention and (paragraphs := hints.hover(names, mention.name))):
            return None
        content = lsp.MarkupContent(lsp.MarkupKind.PlainText, "\n\n".join(paragraphs))
        return lsp.Hover(content, self._lines(file).range(mention.start, mention.end))

    def _definition(self, file: str, params: lsp.DefinitionParams) -> list[lsp.Location]:
        names, mention = self._under(file, params.position)
        return self._locations(names.definitions(mention.name) if mention else [])

    def _references(self, file: str, params: lsp.ReferenceParams) -> list[lsp.Location]:
        _, mention = self._under(file, params.position)
        found = self._policies.references(file, mention.name) if mention else []
        return self._locations(
            [m for m in found if params.context.include_declaration or m.role != "declares"]
        )

    def _prepare_rename(self, file: str, params: lsp.PrepareRenameParams) -> lsp.PrepareRenamePlaceholder:
        mention = require_renamable(self._under(file, params.position)[1])
        return lsp.PrepareRenamePlaceholder(
            self._lines(file).range(mention.start, mention.end), mention.name.text
        )

    def _rename(self, file: str, params: lsp.RenameParams) -> lsp.WorkspaceEdit:
        name = require_renamable(self._under(file, params.position)[1]).name
        places = self._policies.rename(file, name, params.new_name)
        ranges = (location.range for location in self._locations(places))
        return self._edit((m.file, at, params.new_name) for m, at in zip(places, ranges, strict=True))

    def _outline(self, file: str, _: object) -> list[lsp.DocumentSymbol]:
        lines = self._lines(file)
        return [
            lsp.DocumentSymbol(
                name, kind, lines.range(*whole), lines.range(*word), detail and shorten(detail)
            )
            for name, kind, detail, whole, word in hints.outline(self._policies.names(file), file)
        ]

    def _format(self, file: str, _: object) -> list[lsp.TextEdit]:
        """Nothing for a text with errors, which are on show already: many editors format at each save."""
        text, budget = self._policies.text(file), self._policies.budget()
        try:
            new = formatted_lines(Source(file, text), budget)
        except PolicyError:
            return []
        lines, edits = _Lines(text, self._units), []
        for row, (before, after) in enumerate(zip(lines.lines, new, strict=True)):
            place, is_last = lines.line(row), row == len(new) - 1
            if after is None and not is_last:
                edits.append(lsp.TextEdit(lsp.Range(place.start, lsp.Position(row + 1, 0)), ""))
            elif (after := "" if after is None else after + "\n" * is_last) != before:
                edits.append(lsp.TextEdit(place, after))
        if edits and (signed := signoff_over(file, budget, self._policies.texts)) and signed.stands:
            raise error("signoff", str(signed))
        return edits

    # Places

    def _under(self, file: str, position: lsp.Position) -> tuple[Names, Mention | None]:
        names = self._policies.names(file)
        return names, names.at(file, _Lines(names.texts[file], self._units).offset(position))

    def _units(self, text: str) -> int:
        return len(text) if text.isascii() else self.workspace.position_codec.client_num_units(text)

    def _lines(self, file: str) -> _Lines:
        return _Lines(self._policies.text(file), self._units)

    def _range(self, span: Span) -> lsp.Range:
        start, end = (self._units(span.text[: span.column - 1 + length]) for length in (0, span.length))
        return lsp.Range(lsp.Position(span.line - 1, start), lsp.Position(span.line - 1, end))

    def _uri(self, file: str) -> str:
        return self._uris.get(file) or from_fs_path(file) or file

    def _locations(self, mentions: list[Mention]) -> list[lsp.Location]:
        lines = {file: self._lines(file) for file in {mention.file for mention in mentions}}
        return [lsp.Location(self._uri(m.file), lines[m.file].range(m.start, m.end)) for m in mentions]

    def _edit(self, edits: Iterable[tuple[str, lsp.Range, str]]) -> lsp.WorkspaceEdit:
        changes: dict[str, list[lsp.TextEdit]] = {}
        for file, place, text in edits:
            changes.setdefault(self._uri(file), []).append(lsp.TextEdit(place, text))
        return lsp.WorkspaceEdit(changes)


def _file(uri: str) -> str:
    """A buffer that was never saved gets a name in the present folder."""
    return os.path.realpath(to_fs_path(uri) or uri.replace("/", "_"))
