"""Cuts a policy file into statements and annotation lines, and refuses text that clingo misreads."""

from __future__ import annotations

import re
import sys
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from asp_policy._base.errors import Span
from asp_policy._base.limits import Budget
from asp_policy._syntax.problems import Problems

# clingo's parser cannot be interrupted, so it is given one statement at a time, of at most this size.
MAX_STATEMENT_CHARS = 250_000

STRING = r'"(?:[^"\\\n]++|\\["\\n])*+"'
_PLAIN = r"[\t\n !$&-\-/-\\^-~]"  # printable ASCII but for " # % . ]
_RUN = re.compile(rf"(?:{_PLAIN}++|\.\.|(?<=\d)\.(?=\d)|#(?!!)|{STRING})*+", re.ASCII)
_PLAIN_STATEMENT = re.compile(rf"(?=[a-z]){_RUN.pattern}\.(?=[ \n])", re.ASCII)  # most are: it has no comment
_BLANK = re.compile(r"[ \t\n]*")
_LOOSE_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"')
_BLOCK_MARK = re.compile(r"%\*|\*%|%.*")
_WEIGHTED = re.compile(r":~|#heuristic\b")
_OPTIONS = re.compile(r"#(?:const|external)\b")
_SCRIPT_END = re.compile(r"#end\s*\.")
_NEAR_MISS = re.compile(
    r"%[ \t]+@[ \t]*(?:(?:input|output)\s+\w+\s*:|(?:policy|rule|assume|domain)\s+[\w.-]+\s*(?:\"|$))"
)
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_LOOKALIKES = {
    '"': "“”„‟«»″‘’",
    "-": "‐‑‒–—−",
    "<=": "≤",
    ">=": "≥",
    "!=": "≠",
    "*": "×·",
    "/": "÷",
    "..": "…",
    ":-": "←",
    "not": "¬",
}
_ESCAPE = re.compile(r"\\(.)")


class Source:
    """The text of one file. Finding a place costs only its distance from the place found last."""

    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.text = text
        self._line, self._start, self._end, self._quoted = 1, 0, -1, ""

    def span(self, offset: int, length: int) -> Span:
        if not self._start <= offset <= self._end:
            text = self.text
            start = text.rfind("\n", 0, offset) + 1
            self._line += text.count("\n", self._start, start) - text.count("\n", start, self._start)
            self._start, self._end = start, self.line_end(offset)
            self._quoted = text[start : self._end]
        column = offset - self._start + 1
        return Span(self.file, self._line, column, min(length, self._end - offset), self._quoted)

    def line_end(self, offset: int) -> int:
        end = self.text.find("\n", offset)
        return len(self.text) if end < 0 else end


class Piece(NamedTuple):
    """A stretch of a file. In a statement, comments are blanked out, so that offsets still hold."""

    source: Source
    start: int
    text: str

    def span(self, offset: int = 0, length: int | None = None) -> Span:
        return self.source.span(self.start + offset, len(self.text) if length is None else length)

    @property
    def written(self) -> str:
        return self.source.text[self.start : self.start + len(self.text)]


class Code(Piece):
    """One statement, in ASCII but for its strings."""

    __slots__ = ()


class Broken(Piece):
    """A statement whose error has been reported."""

    __slots__ = ()


class Note(Piece):
    """What follows `%@` on one line."""

    __slots__ = ()


def scan(source: Source, problems: Problems) -> Iterator[Piece]:
    text = source.text
    if found := _NOT_TEXT.search(text):
        what = "a zero byte" if found[0] == "\0" else f"half of a character (U+{ord(found[0]):04X})"
        problems.error("character", f"the policy holds {what}", source.span(found.start(), 1), "delete it")
    elif re.match(r"asp \d", text):
        message = "this is a ground program in the aspif format, not a policy"
        problems.error("unsupported", message, source.span(0, 3), "load the program that it was made from")
    else:
        yield from _Scanner(source, problems).pieces()
        return
    problems.doubt(None)


def describe_character(character: str) -> tuple[str, str]:
    """What a stray character is, and what to type in its place."""
    import unicodedata

    name = unicodedata.name(character, "control character").lower()
    code = f"U+{ord(character):04X}"
    what = f"`{character}` ({name}, {code})" if character.isprintable() else f"an invisible {name} ({code})"
    plain = unicodedata.normalize("NFKC", character)
    for meant, lookalikes in _LOOKALIKES.items():
        if character in lookalikes:
            return what, f"type `{meant}` instead"
    if character.isspace():
        return what, "type an ordinary space instead"
    if not character.isprintable():
        return what, "delete it"
    if plain.isascii():
        return what, f"type `{plain}` instead"
    return what, "names use only a-z, A-Z, digits and `_`; other text goes in a string or a comment"


class _Scanner:
    def __init__(self, source: Source, problems: Problems) -> None:
        self.source = source
        self.text = source.text
        self.problems = problems
        self.at = 0
        self.broken = False  # a statement reports only its first error: the rest tend to follow from it
        self.strays: list[Note] = []  # annotations found inside the statement

    def pieces(self) -> Iterator[Piece]:
        text = self.text
        while (start := _end(_BLANK, text, self.at)) < len(text):
            self.problems.budget.check()
            if plain := _PLAIN_STATEMENT.match(text, start, start + MAX_STATEMENT_CHARS):
                self.at = plain.end()
                yield Code(self.source, start, plain[0])
                continue
            self.at = start
            self.broken = False
            if text.startswith(("%", "#!"), start):
                if note := self._comment():
                    yield note
                continue
            code = self._script() if text.startswith("#script", start) else self._statement()
            if self.broken:
                self.problems.doubt(code)
                yield Broken(self.source, start, code)
                yield from self.strays
                self.strays.clear()
            else:
                yield Code(self.source, start, code)

    def _refuse(self, code: str, message: str, offset: int, length: int, advice: str) -> None:
        if not self.broken:
            self.problems.error(code, message, self.source.span(offset, length), advice)
        self.broken = True

    def _statement(self) -> str:
        text, start = self.text, self.at
        parts: list[str] = []
        size = 0
        in_tail = False  # past the full stop of `:~ body. [weight]`
        while True:
            at = self.at
            end = _end(_RUN, text, at, at + MAX_STATEMENT_CHARS + 2)
            size += end - at
            if size > MAX_STATEMENT_CHARS:
                return self._too_long(start)
            stop = text[end : end + 1]
            self.at = end + 1
            if stop in (".", "]"):
                parts.append(text[at : end + 1])
                if in_tail or (stop == "." and not self._has_tail(start)):
                    return "".join(parts)
                in_tail = stop == "."
                size += 1
                continue
            parts.append(text[at:end])
            self.at = end
            if not stop:
                self._unfinished(start, "".join(parts), in_tail)
                return "".join(parts)
            self.problems.budget.check()
            if stop in "%#":
                if note := self._comment():
                    self._unfinished(start, "".join(parts), in_tail, before=note)
                    self.strays.append(note)
            elif stop != '"':
                what, advice = describe_character(stop)
                self._refuse("character", f"a rule cannot hold {what}", end, 1, advice)
                self.at += 1
            elif not self._bad_string(start):
                return "".join(parts)
            parts.append(" " * (self.at - end))

    def _has_tail(self, start: int) -> bool:
        text = self.text
        if text[start] not in ":#":
            return False
        following = _end(_BLANK, text, self.at)
        if _WEIGHTED.match(text, start):
            return text.startswith(("[", "%"), following)
        return bool(_OPTIONS.match(text, start)) and text.startswith("[", following)

    def _unfinished(self, start: int, code: str, in_tail: bool, before: Note | None = None) -> None:
        ending = "its weight in square brackets" if in_tail else "a full stop"
        where = f" before the annotation on line {before.span().line}" if before and not self.broken else ""
        advice = "write it as `:~ body. [1@0]`" if in_tail else "add `.` at its end"
        if before:
            advice += ", or move the annotation above the statement"
        if not self.broken:
            last = start + len(code.rstrip()) - 1
            self._refuse("syntax", f"this statement does not end with {ending}{where}", last, 1, advice)

    def _too_long(self, start: int) -> str:
        message = f"this statement is too long: the limit is {MAX_STATEMENT_CHARS:,} characters"
        self.broken = False
        self._refuse("too-large", message, start, 1, "split it into several statements")
        self.problems.doubt(None)
        self.at = len(self.text)
        return ""

    def _bad_string(self, statement: int) -> bool:
        """Reports and skips a string that clingo would not read. False if the statement is lost with it."""
        start = self.at
        closed = _LOOSE_STRING.match(self.text, start, start + MAX_STATEMENT_CHARS)
        if not closed:
            self.at = self.source.line_end(start)
            if self.at - start > MAX_STATEMENT_CHARS:
                self._too_long(statement)
            else:
                message = "this string is not closed on its line"
                self._refuse("syntax", message, start, self.at - start, 'end it with `"`')
            return False
        escape = next((e for e in re.finditer(r"\\.", closed[0]) if e[0][1] not in '"\\n'), None)
        if escape is None:  # a sound string, which runs past the limit
            self._too_long(statement)
            return False
        advice = 'the only escapes are `\\"`, `\\\\` and `\\n`; write a backslash as `\\\\`'
        self._refuse("syntax", f"a string cannot hold `{escape[0]}`", start + escape.start(), 2, advice)
        self.at = closed.end()
        return True

    def _script(self) -> str:
        start = self.at
        advice = "a policy never runs code; compute the value outside and pass it in as an input"
        self._refuse("script", "`#script` is not allowed", start, len("#script"), advice)
        end = _SCRIPT_END.search(self.text, start)
        self.at = end.end() if end else len(self.text)
        return ""

    def _comment(self) -> Note | None:
        text, start = self.text, self.at
        if text.startswith("%*", start):
            self._block_comment()
            return None
        self.at = end = self.source.line_end(start)
        if not text.startswith("%@", start):
            if _NEAR_MISS.match(text, start, end):
                message = "this looks like an annotation, but it is a plain comment"
                advice = "to declare it, write `%@` with no space between"
                self.problems.warn("near-annotation", message, self.source.span(start, end - start), advice)
            return None
        before = text[text.rfind("\n", 0, start) + 1 : start].strip()
        if before and not before.endswith("*%"):
            message = "an annotation must have its line to itself"
            self._refuse("annotation", message, start, 2, "move it above the statements that it is about")
        return Note(self.source, start + 2, text[start + 2 : end])

    def _block_comment(self) -> None:
        """As in clingo, block comments nest, and a `%` inside one hides the rest of its line."""
        start, depth, hidden = self.at, 0, None
        for mark in _BLOCK_MARK.finditer(self.text, start):
            self.problems.budget.check()
            if mark[0] == "%*":
                depth += 1
            elif mark[0] == "*%":
                depth -= 1
                if not depth:
                    self.at = mark.end()
                    return
            elif hidden is None and "*%" in mark[0]:
                hidden = mark.start()
        advice = "end it with `*%`; block comments nest, so each `%*` needs its own"
        if hidden is not None:
            line = self.source.span(hidden, 1).line
            advice = f"the `%` on line {line} hides the `*%` after it; put `*%` on a line of its own"
        self._refuse("syntax", "this block comment is never closed", start, 2, advice)
        self.problems.doubt(None)
        self.at = len(self.text)


def comment_end(text: str, start: int) -> int:
    """Where the comment that starts there ends."""
    scanner = _Scanner(Source("", text), Problems(Budget()))
    scanner.at = start
    scanner._comment()
    return scanner.at


def _end(pattern: re.Pattern[str], text: str, at: int, limit: int = sys.maxsize) -> int:
    found = pattern.match(text, at, limit)
    return found.end() if found else at


def unquote(token: str) -> str:
    text = token[1:-1]
    if "\\" in text:
        text = _ESCAPE.sub(lambda found: "\n" if found[1] == "n" else found[1], text)
    return unicodedata.normalize("NFC", text)  # as facts are, so that both spellings of `é` are one
