"""Reads `%@` lines into declarations."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from asp_policy._base.errors import PolicyError, Span, error, nearest
from asp_policy._syntax.grammars import build_parser
from asp_policy._syntax.problems import Problems, short
from asp_policy._syntax.source import MAX_STATEMENT_CHARS, Note, describe_character

if TYPE_CHECKING:
    from lark import Lark, Token, UnexpectedInput

USAGE = {
    "policy": '%@ policy name "Title"',
    "input": '%@ input name: type "Question?"',
    "output": '%@ output name: type "Meaning."',
    "data": '%@ data name: table(user: string, team: string) "Meaning."',
    "helper": '%@ helper name(kind, fee) "a {kind} bag costs {fee}"',
    "shared": "%@ shared name/2",
    "rule": '%@ rule name "Sentence."',
    "assume": '%@ assume name "Sentence."',
    "domain": '%@ domain name "Sentence."',
}
PROPERTIES = ("context", "source", "timezone", "from", "file", "section")
_KEYWORDS = "|".join(USAGE)
_PLAIN_RULE = re.compile(
    r' *(?:rule|assume|domain) +(\w+)(?: +"((?:[!#-\[\]-~]+ )*[!#-\[\]-~]+)")? *', re.ASCII
)
_FIRST_WORD = re.compile(r"\s*(\w*)")
_DECLARATION = re.compile(rf"\s*(?:{_KEYWORDS})\s+\w[\w.'-]*+\s*(?:[:\"]|$)")
_TWO_WORDS = re.compile(r"\s*[^\W\d]\w*+\s+[^\W\d]")
_TWO_WORDS_GO_ON = re.compile(rf"\s*\w+\s+(?:{'|'.join(PROPERTIES)})\s*\"")
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]++|\\.)*+("|\\?$)|%.*')


class Written(NamedTuple):
    """A type as it is written: `word(arguments) range`. An argument is a word, with a type if a column."""

    word: Token
    arguments: list[tuple[Token, Written | None]] | None
    range: Token | None
    path: Token | None = None  # the string after `from`
    optional: Token | None = None


@dataclass(slots=True)
class Annotation:
    keyword: str
    lines: list[Note]
    name: Token | None = None
    type: Written | None = None
    text: str | None = None
    properties: dict[str, str] = field(default_factory=dict)
    arity: int = 0  # of the predicate that is `shared`

    def span(self, token: Token | None = None) -> Span:
        """Of a token, or else of the name."""
        token = token or self.name
        if token is None:
            return self.span_at(_first_word(self.lines[0]).start(1), len(self.keyword))
        return self.span_at(token.start_pos or 0, len(token))

    def span_at(self, offset: int, length: int) -> Span:
        for line in self.lines[:-1]:
            if offset <= len(line.text):
                return line.span(offset, length)
            offset -= len(line.text) + 1
        return self.lines[-1].span(offset, length)


def read_annotations(notes: list[Note], problems: Problems) -> Iterator[Annotation]:
    """The declarations in `%@` lines that no statement separates. One that is wrong has no name."""
    for lines in _declarations(notes, problems):
        annotation = Annotation(_first_word(lines[0])[1], lines)
        try:
            _parse(annotation)
        except PolicyError as problem:
            problems.add(*problem.diagnostics)
            problems.doubt(lines[0].text.partition('"')[0])
            annotation = Annotation(annotation.keyword, lines)
        yield annotation


def _first_word(note: Note) -> re.Match[str]:
    found = _FIRST_WORD.match(note.text)
    assert found
    return found


def _declarations(notes: list[Note], problems: Problems) -> Iterator[list[Note]]:
    """Groups each line that starts a declaration with those that continue it."""
    lines: list[Note] = []
    depth, in_string = 0, False
    for note in notes:
        problems.budget.check()
        text = note.text[:MAX_STATEMENT_CHARS]
        if not text.strip() or (not lines and text.lstrip().startswith("%")):
            continue
        if depth > 0 or in_string:  # where `rule` may be a member, a column or prose
            starts = bool(_DECLARATION.match(text))
        else:
            misspelt = _TWO_WORDS.match(text) and not _TWO_WORDS_GO_ON.match(text)
            starts = _first_word(note)[1] in USAGE or bool(misspelt)
        if starts and lines:
            yield lines
            lines, depth, in_string = [], 0, False
        lines.append(note)
        text = '"' + text if in_string else text
        in_string = any(found[1] not in ('"', None) for found in _STRING_OR_COMMENT.finditer(text))
        bare = _STRING_OR_COMMENT.sub("", text)
        depth += bare.count("(") - bare.count(")")
    if lines:
        yield lines


def _parse(annotation: Annotation) -> None:
    from lark import Token, UnexpectedInput

    keyword = annotation.keyword
    text = "\n".join(line.text for line in annotation.lines)
    if len(text) > MAX_STATEMENT_CHARS:
        message = f"this declaration is too long: the limit is {MAX_STATEMENT_CHARS:,} characters"
        raise error("too-large", message, annotation.span())
    if keyword not in USAGE:
        raise _unknown_keyword(annotation)
    if plain := _PLAIN_RULE.fullmatch(text):  # most of a long policy's are, and lark takes ten times as long
        annotation.name = Token("LABEL", plain[1], plain.start(1))
        annotation.text = plain[2]
        return
    try:
        built: Any = _parser().parse(text)
    except UnexpectedInput as problem:
        raise _syntax_error(annotation, text, problem) from None
    if keyword == "shared":
        annotation.name, annotation.arity = built
        return
    annotation.name, annotation.type, annotation.text, properties = built
    if (
        keyword == "policy"
        and annotation.name in set(PROPERTIES) - {"from", "file", "section"}
        and annotation.text is not None
    ):
        properties.insert(0, (annotation.name, annotation.text))  # `policy timezone "UTC"` has no name
        annotation.name = annotation.text = None
    for word, value in properties:
        _set_property(annotation, word, value)


def _set_property(annotation: Annotation, word: Token, value: str) -> None:
    if word not in PROPERTIES:
        advice = nearest(word, PROPERTIES) or f"the properties are {', '.join(f'`{w}`' for w in PROPERTIES)}"
        raise error("annotation", f"there is no property `{short(word)}`", annotation.span(word), advice)
    if word in ("from", "section") and annotation.keyword != "input":
        raise error("annotation", f"only an input takes `{word}`", annotation.span(word), "remove it")
    if word == "file" and annotation.keyword != "data":
        raise error("annotation", "only a data table takes `file`", annotation.span(word), "remove it")
    if word in annotation.properties or (word == "from" and annotation.type and annotation.type.path):
        message = f"this declaration already has a `{word}`"
        raise error("duplicate", message, annotation.span(word), "join the two, or remove one")
    if word == "timezone":
        _check_timezone(annotation, word, value)
    annotation.properties[str(word)] = value


def _check_timezone(annotation: Annotation, word: Token, name: str) -> None:
    if annotation.keyword != "policy":
        advice = 'move it: `%@ policy name timezone "Europe/Berlin"`'
        raise error("annotation", "only the `policy` line takes a `timezone`", annotation.span(word), advice)
    import zoneinfo

    try:
        if name != "localtime":  # which would make a verdict depend on the machine
            zoneinfo.ZoneInfo(name)
            return
    except (KeyError, ValueError, OSError, RecursionError):
        pass
    closest = nearest(name, sorted(zoneinfo.available_timezones() - {"localtime"}))
    advice = closest or "use a name from the IANA database, such as `Europe/Berlin` or `UTC`"
    raise error("timezone", f"there is no time zone `{short(name)}`", annotation.span(word), advice)


def _unknown_keyword(annotation: Annotation) -> PolicyError:
    word = annotation.keyword
    if word in PROPERTIES:
        advice = "put it directly under the declaration that it belongs to, before any statement"
        return error("annotation", f"this `{word}` follows no declaration", annotation.span(), advice)
    advice = nearest(word, USAGE) or (
        f"one starts with {', '.join(f'`{word}`' for word in USAGE)}; a comment, with `%` alone"
    )
    message = f"`{short(word)}` does not start a declaration" if word else "this line is not a declaration"
    return error("annotation", message, annotation.span(), advice)


def _syntax_error(annotation: Annotation, text: str, problem: UnexpectedInput) -> PolicyError:
    token = getattr(problem, "token", None)
    usage = f"write `{USAGE[annotation.keyword]}`"
    at_end = token is not None and token.type == "$END"
    offset = len(text) if at_end else problem.pos_in_stream or 0
    stray = re.search(r'"\s*(\w[\w\'-]*)\s*$', text[max(0, offset - 200) : offset])
    if stray and stray[1] not in PROPERTIES and text[offset : offset + 1] not in (":", "“"):
        span = annotation.span_at(max(0, offset - 200) + stray.start(1), len(stray[1]))
        advice = 'move it inside, or start a comment with `%`; a `"` inside a text is written `\\"`'
        return error("annotation", f"`{short(stray[1])}` stands outside the quotes", span, advice)
    if at_end:
        span = annotation.span_at(len(text.rstrip()) - 1, 1)
        advice = "close the bracket" if text.count("(") > text.count(")") else usage
        if annotation.keyword in ("rule", "assume", "domain") and '"' not in text and text.split()[2:]:
            advice = f"a name is one word, and a text goes in double quotes: {usage}"
        return error("annotation", "this declaration ends too soon", span, advice)
    found = str(token) if token is not None else text[offset]
    span = annotation.span_at(offset, len(found))
    if found == '"':
        return error("annotation", "this text is not closed", span, 'end it with `"`')
    if len(found) == 1 and not (found.isascii() and found.isprintable()):
        what, advice = describe_character(found)
        return error("character", f"outside its texts, a declaration cannot hold {what}", span, advice)
    return error("annotation", f"unexpected `{short(found)}` in this declaration", span, usage)


def _text(strings: list[Token]) -> str:
    """A text may be broken over lines, inside its quotes or between them. Other backslashes stay."""
    joined = " ".join(line.strip() for string in strings for line in string[1:-1].split("\n"))
    return re.sub(r'\\(["\\n])', lambda found: "\n" if found[1] == "n" else found[1], joined)


@cache
def _parser() -> Lark:
    """An LALR parser keeps no state between texts, so threads share it."""
    from lark import Transformer

    class Build(Transformer[Any, Any]):
        def policy(self, items: list[Any]) -> Any:
            return items[0], None, *items[1]

        def rule(self, items: list[Any]) -> Any:
            return items[1], None, *items[2]

        def variable(self, items: list[Any]) -> Any:
            return items[1], items[2], *items[3]

        def helper(self, items: list[Any]) -> Any:
            return items[0], Written(items[0], items[1], None), items[2], []

        def shared(self, items: list[Any]) -> Any:
            return items[0], int(items[1])

        def tail(self, items: list[Any]) -> Any:
            return items[0], list(zip(items[1::2], items[2::2], strict=True))

        def type(self, items: list[Any]) -> Written:
            return Written(*items)

        def optional(self, items: list[Any]) -> Any:
            return items[1]._replace(optional=items[0])

        def arguments(self, items: list[Any]) -> list[Any]:
            return items

        argument = arguments
        text = staticmethod(_text)

    return build_parser("annotations", transformer=Build())
