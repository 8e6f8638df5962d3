"""Edits a policy, its cases and its questions in place, and keeps whatever a person wrote in them.

YAML is edited as text, at the offsets that the parser gives. ruamel.yaml would write the whole file anew: it
respells values that were not touched, and drops the next case's comment along with a deleted case.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack, suppress
from typing import Any

import yaml

from asp_policy._analysis.cases.files import FORMAT
from asp_policy._base.errors import LimitError, PolicyError, error, printable
from asp_policy._base.files import cannot_write, decode, read_file, replacing, write_file
from asp_policy._base.limits import MAX_FACTS_BYTES, Budget
from asp_policy._model.records import Part, open_record, to_yaml
from asp_policy._review.records import HINTS, OPENING, OwnerQuestion, entry_text, questions_in, questions_text
from asp_policy._syntax.annotations import Annotation, read_annotations
from asp_policy._syntax.problems import Problems
from asp_policy._syntax.source import Note, Source, scan

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|%[^\n]*|\w[\w\'-]*|\S', re.DOTALL)
_SRG_PROPERTIES = ("label", "doc", "cite", "metadata", "context")

_OURS = {*OPENING.splitlines(), *(f"# {hint}" for hint in HINTS.values())}


class Edits:
    """Changes to several files, which are made together or not at all."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._old: dict[str, bytes | None] = {}
        self._new: dict[str, str] = {}
        self._bytes: dict[str, bytes | None] = {}

    def original(self, path: str) -> str:
        """Empty where there is no such file."""
        if path not in self._old:
            if os.path.lexists(path):
                read_file(path, MAX_FACTS_BYTES, self._budget)  # which refuses what is not a file of text
            self._old[path] = _bytes_of(path)
        return decode(self._old[path] or b"", path)

    def text(self, path: str) -> str:
        return self._new[path] if path in self._new else self.original(path)

    def put(self, path: str, text: str, encoded: bytes | None = None) -> None:
        """Unless it comes `encoded`, it is written as UTF-8, with the file's newlines."""
        self._bytes[path] = encoded
        if text == self.original(path):
            self._new.pop(path, None)
        else:
            self._new[path] = text

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(self._new)

    def commit(self) -> None:
        """All is written in full before any file is replaced. They are replaced in the order of `paths`."""
        try:
            with ExitStack() as staged:
                for path in reversed(self._new):
                    self._stage(path, staged.enter_context(replacing(path)))
                for path, old in self._old.items():
                    if _bytes_of(path) != old:
                        raise error("file", f"`{path}` was changed meanwhile", advice="run the command again")
        except BaseException:
            self._undo()
            raise

    def _encoded(self, path: str) -> bytes:
        if (encoded := self._bytes[path]) is not None:
            return encoded
        newline = "\r\n" if b"\r\n" in (self._old[path] or b"").replace(b"\0", b"") else "\n"
        return self._new[path].replace("\n", newline).encode("utf-8", "backslashreplace")

    def _stage(self, path: str, draft: str) -> None:
        try:
            with open(draft, "wb") as file:
                file.write(self._encoded(path))
        except OSError as problem:
            raise cannot_write(path, problem) from None

    def _undo(self) -> None:
        for path in self._new:
            with suppress(OSError, PolicyError):
                if _bytes_of(path) != self._encoded(path):
                    continue
                if (old := self._old[path]) is None:
                    os.unlink(path)
                else:
                    write_file(path, old)


def _bytes_of(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None


def one_line(text: str) -> str:
    """Characters that join letters or emoji stay; those that could steer a terminal are spelt out."""
    return "".join(c if c in "\u200c\u200d" else printable(c) for c in " ".join(text.split()))


def has_ruling(context: str | None, ruling: str) -> bool:
    return f" {one_line(ruling)} " in f" {one_line(context or '')} "


def with_ruling(context: str | None, ruling: str, earlier: str | None) -> str:
    """The ruling comes last, after whatever else the context says. It replaces the `earlier` one."""
    before, _, after = f" {context or ''} ".rpartition(f" {one_line(earlier)} " if earlier else "\0")
    rest = " ".join(filter(None, [before.strip(), after.strip()]))
    return rest if has_ruling(rest, ruling) else f"{rest} {one_line(ruling)}".lstrip()


def set_context(text: str, file: str, name: str, context: str, budget: Budget, *, is_srg: bool) -> str:
    return (_in_srg if is_srg else _in_lp)(Source(file, text), name, context, budget)


def _in_lp(source: Source, name: str, context: str, budget: Budget) -> str:
    lines = _declaration(source, name, budget).lines
    literal = '"' + context.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
    joined = "\n".join(line.text for line in lines)
    offsets = [line.start + at for line in lines for at in range(len(line.text) + 1)]
    tokens = [token for token in _TOKEN.finditer(joined) if token[0][0] != "%"]
    start = end = offsets[-1]
    addition = f"\n%@   context {literal}"
    for at, token in enumerate(tokens[:-1]):
        if token[0] == "context" and tokens[at + 1][0][0] == '"':
            last = next((n for n in range(at + 1, len(tokens)) if tokens[n][0][0] != '"'), len(tokens)) - 1
            start, end, addition = offsets[tokens[at + 1].start()], offsets[tokens[last].end()], literal
    edited = source.text[:start] + addition + source.text[end:]
    if _declaration(Source(source.file, edited), name, budget).properties.get("context") != context:
        raise error("bad-answer", f"the ruling on `{name}` cannot be written to `{source.file}`")
    return edited


def _declaration(source: Source, name: str, budget: Budget) -> Annotation:
    problems = Problems(budget)
    problems.files.append(source.file)
    notes: list[Note] = []
    for piece in (*scan(source, problems), None):
        if isinstance(piece, Note):
            notes.append(piece)
            continue
        for annotation in read_annotations(notes, problems):
            if annotation.keyword == "input" and annotation.name == name:
                return annotation
        notes = []
    problems.raise_errors()
    raise error("bad-answer", f"`{source.file}` does not declare the input `{name}`")


def _in_srg(source: Source, name: str, context: str, budget: Budget) -> str:
    from asp_policy._syntax.srg_parser import parse_items
    from asp_policy._syntax.srg_tree import write_string

    items, literal = parse_items(source, budget), write_string(context)
    at = next(at for at, item in enumerate(items) if item.keyword == "predicate" and item.name == name)
    for item in items[at + 1 :]:
        if item.name or item.keyword not in _SRG_PROPERTIES:
            break
        if item.keyword == "context":
            old = item.terms[0].token
            return source.text[: old.start_pos] + literal + source.text[old.end_pos :]
    end = items[at].terms[0].token.end_pos or 0
    comment = re.compile(r"[ \t]*#.*").match(source.text, end)
    end = comment.end() if comment else end
    return f"{source.text[:end]}\n  context: {literal}{source.text[end:]}"


def edited_cases(
    text: str, file: str, remove: Collection[str], add: list[dict[str, Any]], budget: Budget
) -> str:
    """The text must be a sound case file, or empty. `remove` holds names. New cases go last."""
    if not remove and not add:
        return text
    if (before := Part.parse(text, file, budget).value) is None:
        text, before = (
            text + "\n" * bool(text.rpartition("\n")[2]) + f"format: {FORMAT}\n",
            {"format": str(FORMAT)},
        )
    # A default would fill in a fact that the owner's case leaves unknown.
    defaults = before.get("facts") if isinstance(before.get("facts"), dict) else {}
    add = [
        case | {"facts": case["facts"] | {n: None for n in defaults if n not in case["facts"]}}
        for case in add
    ]
    old = before.get("cases") if isinstance(before.get("cases"), list) else []
    wanted = [case for case in old if case["name"] not in remove]
    wanted += Part.parse(to_yaml(add, inline=False), file, budget).value
    try:
        for at in reversed([at for at, case in enumerate(old) if case["name"] in remove]):
            text = _without(text, at)
        text = _with(text, add) if add else text
        after = Part.parse(text, file, budget).value
        if after | {"cases": after["cases"] or []} == before | {"cases": wanted}:
            return text
    except LimitError:
        raise
    except (PolicyError, yaml.YAMLError, LookupError, TypeError):
        pass
    advice = "list its cases one below the other under `cases:`, with no alias to one of the owner's"
    raise error("bad-case", f"`{file}` is laid out in a way that `amend` cannot edit safely", advice=advice)


def _nodes(text: str) -> tuple[Any, Any, Any]:
    """The document, the key `cases` and its value."""
    root: Any = yaml.compose(text, yaml.SafeLoader)
    key, cases = next((pair for pair in root.value if pair[0].value == "cases"), (None, None))
    return root, key, cases


def end_of(node: Any) -> int:
    """Where a node's text ends. The parser's own mark for a block includes the comments after it."""
    if not isinstance(node, yaml.CollectionNode) or node.flow_style:
        return int(node.end_mark.index)
    parts = (
        [part for pair in node.value for part in pair] if isinstance(node, yaml.MappingNode) else node.value
    )
    return max(map(end_of, parts))


def after_line(text: str, offset: int) -> int:
    return text.find("\n", max(offset - 1, 0)) + 1 or len(text)


def _without(text: str, at: int) -> str:
    cases = _nodes(text)[2]
    start, end = cases.value[at].start_mark.index, end_of(cases.value[at])
    if cases.flow_style:
        return text[:start] + re.sub(r"\A\s*,", "", text[end:])
    start = text.rfind("\n", 0, text.rindex("-", 0, start)) + 1
    return text[: start - text[:start].endswith("\n\n")] + text[after_line(text, end) :]


def _with(text: str, add: list[dict[str, Any]]) -> str:
    text += "\n" * (not text.endswith("\n"))
    root, key, cases = _nodes(text)
    has_cases = isinstance(cases, yaml.SequenceNode) and cases.value
    if root.flow_style or (has_cases and cases.flow_style):
        inline = ", ".join(to_yaml(case, inline=True).strip() for case in add)
        if cases is None:
            return (
                f"{text[: root.start_mark.index + 1]}cases: [{inline}], {text[root.start_mark.index + 1 :]}"
            )
        at = end_of(cases.value[-1]) if has_cases else cases.start_mark.index + 1
        return text[:at] + ", " * bool(has_cases) + inline + text[at:]
    indent = " " * root.start_mark.column
    if has_cases:
        dash = text.rindex("-", 0, cases.value[0].start_mark.index)
        indent = " " * (dash - text.rfind("\n", 0, dash) - 1)
    blocks = [re.sub(r"(?m)^(?=.)", indent, to_yaml([case], inline=False)) for case in add]
    if has_cases:
        at = after_line(text, end_of(cases))
        return text[:at] + "".join("\n" + block for block in blocks) + text[at:]
    if cases is None:
        at = after_line(text, end_of(root))
        return f"{text[:at]}{indent}cases:\n" + "\n".join(blocks) + text[at:]
    colon = text.index(":", key.end_mark.index) + 1
    text = text[:colon] + text[max(colon, cases.end_mark.index) :]
    at = after_line(text, colon)
    return text[:at] + "\n".join(blocks) + text[at:]


def edited_questions(
    text: str,
    file: str,
    old: Sequence[OwnerQuestion],
    new: Sequence[OwnerQuestion],
    asked: Iterable[OwnerQuestion],
    budget: Budget,
) -> str:
    """`text` holds `old`, and `asked` has them as we put them. What has no place left becomes a comment."""
    if text and tuple(old) == tuple(new):
        return text
    wanted, ours = {q.id: q for q in new}, {q.id: q for q in asked}
    lost = [_lost(question, wanted.get(question.id), ours.get(question.id)) for question in old]
    comments: list[tuple[int, str]] = []
    with suppress(PolicyError, yaml.YAMLError):  # it is JSON, or its entries refer to each other
        comments = _comments(text)
        if result := _in_place(text, old, new, lost, comments):
            data = Part.parse(result, file, budget).value
            if questions_in(open_record(file, "a file of questions", budget, data)) == tuple(new):
                return result
    kept = [comment for _, comment in comments] + [line for lines in lost for line in lines]
    return "".join(f"{line}\n" for line in kept) + questions_text(new)


def _lost(old: OwnerQuestion, new: OwnerQuestion | None, ours: OwnerQuestion | None) -> list[str]:
    is_reworded = ours is not None and old.blank() != ours.blank()
    if (is_reworded and (new is None or new.blank() != old.blank())) or (new is None and old.note):
        return [f"# {printable(line)}" for line in entry_text(old).splitlines()]
    if new and new.answer is None and old.answer is not None:
        return [f"# Asked again. The answer was: {printable(old.answer)}"]
    return []


def _comments(text: str) -> list[tuple[int, str]]:
    """The comments that a person wrote, each with its offset."""
    pieces, at = [], 0
    for token in yaml.scan(text, yaml.SafeLoader):
        if isinstance(token, yaml.ScalarToken):
            start, end = token.start_mark.index, token.end_mark.index
            if token.style in ("|", ">"):  # its first line may hold a comment
                start = after_line(text, start + 1) - 1
            pieces += [text[at:start], "\n" * (end - start)]
            at = end
    found = re.finditer(r"#.*", "".join(pieces) + text[at:])
    return [(comment.start(), comment[0]) for comment in found if comment[0].rstrip() not in _OURS]


def _in_place(
    text: str,
    old: Sequence[OwnerQuestion],
    new: Sequence[OwnerQuestion],
    lost: list[list[str]],
    comments: list[tuple[int, str]],
) -> str | None:
    """Each entry moves with the lines above it. None unless the entries stand one below the other."""
    text += "\n" * (not text.endswith("\n"))
    root: Any = yaml.compose(text, yaml.SafeLoader)
    entries = next((value for key, value in root.value if key.value == "questions"), None) if old else None
    if entries is None or entries.flow_style or not new:
        return None
    indent, wanted = " " * entries.start_mark.column, {question.id: question for question in new}

    def indented(lines: Iterable[str]) -> str:
        return "".join(f"{indent}{line}\n" for line in lines)

    top = at = text.rfind("\n", 0, entries.start_mark.index) + 1
    blocks = {}
    for node, question, remains in zip(entries.value, old, lost, strict=True):
        start = text.rfind("\n", 0, text.rfind("-", 0, node.start_mark.index)) + 1
        end = after_line(text, end_of(node))
        block, now = text[start:end], wanted.get(question.id)
        if now != question:
            inside = [comment for offset, comment in comments if start <= offset < end]
            block = indented([*inside, *remains, *(entry_text(now).split("\n")[:-1] if now else ())])
        blocks[question.id] = (text[at:start] + block).lstrip("\n")
        at = end
    ordered = [blocks.pop(q.id, "") or indented(entry_text(q).split("\n")[:-1]) for q in new]
    return text[:top] + "\n".join(filter(None, [*ordered, *blocks.values()])) + text[at:]
