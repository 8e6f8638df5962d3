"""Parses srg-lang into its tree, and checks its names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple, cast, get_args

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken

from asp_policy._base.errors import PolicyError, Span, error, nearest
from asp_policy._base.limits import MAX_DIGITS, MAX_NESTING, Budget
from asp_policy._syntax.grammars import build_parser
from asp_policy._syntax.problems import Problems, short
from asp_policy._syntax.source import Source, describe_character
from asp_policy._syntax.srg_tree import (
    COUNTING,
    RESERVED,
    Citation,
    Data,
    Define,
    Expression,
    Graph,
    Node,
    Notes,
    Operation,
    Operator,
    Path,
    Reference,
    Step,
    references,
)

_TOKEN_BYTES = 700  # what loading holds in memory for each, roughly
_CLOSERS = {"LPAR": ")", "LIST": "]", "OBJECT": "}"}
_NAMES = "a name has only letters, digits and `_`, and does not start with a digit"
# The first pattern that matches where parsing stopped gives the advice.
_ADVICE = (
    (r"-+>|=+>|!\s*=|→|⇒", "an arrow is `=>` or `!=>`, and stands between the steps of a path"),
    (r"'", 'put text in double quotes: "'),
    (r"%|//|/\*", "a comment starts with `#`"),
    (r"(?<=\w)[-.]\w|[0-9]+[A-Za-z_]", _NAMES),
    (r"[-+]\d|\.\d", "write a number like 2 or 0.5, with no sign"),
    (r"&|and\b", "write `all(a, b)`"),
    (r"\||or\b", "write `any(a, b)`"),
    (r"[!~]", "write `not(a)`"),
    (r"=", "write `:`"),
    (r"[;.]", "nothing ends a declaration: leave it out"),
)

_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", "'": "'", '"': '"'}
_ESCAPE = re.compile(
    r"\\(?:u(?P<high>[dD][89abAB][0-9a-fA-F]{2})\\u(?P<low>[dD][c-fC-F][0-9a-fA-F]{2})"
    r"|(?P<code>u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(?P<letter>.))",
    re.DOTALL,
)
_OTHER_WORDS = {"and": "all", "or": "any", "nor": "none", "xor": "exactly"}

_USAGE = {
    "policy_context": 'policy_context: "Text."',
    "predicate": 'predicate name: "Question?"',
    "outcome": 'outcome name: "Meaning"',
    "define": "define name: all(a, b)",
    "path": "path name: a => b !=> outcome",
    "citation": 'citation name: { source_ref: "Page 1" }',
}
_PROPERTIES = ("label", "doc", "cite", "metadata", "context")

_MOST_SHOWN = 8


class Term(NamedTuple):
    """`token` is a word, a string, a number, a call's word or an opening bracket."""

    token: Token
    parts: tuple[Term, ...] | None = None  # of a call or a list; in an object, keys and values take turns

    @property
    def kind(self) -> str:
        return "CALL" if self.token.type == "WORD" and self.parts is not None else self.token.type


class Item(NamedTuple):
    keyword: Token
    name: Token | None
    terms: list[Term]
    arrows: list[Token]  # between the terms


def parse_items(source: Source, budget: Budget) -> list[Item]:
    parser: Any = _parser().parse_interactive(source.text)
    opened: list[Token] = []
    recent: list[Token] = []
    try:
        for count, token in enumerate(parser.lexer_thread.lex(parser.parser_state)):
            if not count % 256:
                budget.check()
                if count * _TOKEN_BYTES > budget.memory_mb * 2**20:
                    raise budget.out_of_memory()
            parser.feed_token(token)
            recent = [*recent[-2:], token]
            if token.type in _CLOSERS:
                opened.append(token)
                if len(opened) > MAX_NESTING:
                    message = f"brackets are nested more than {MAX_NESTING} deep"
                    span = source.span(token.start_pos or 0, 1)
                    raise error("too-deep", message, span, "give an inner part a name, with `define`")
            elif token.type in ("RPAR", "RSQB", "RBRACE"):
                opened.pop()
        items: list[Item] = parser.feed_eof()
    except UnexpectedInput as problem:
        raise _syntax_error(source, problem, opened, recent) from None
    return items


def _syntax_error(
    source: Source, problem: UnexpectedInput, opened: list[Token], recent: list[Token]
) -> PolicyError:
    token = problem.token if isinstance(problem, UnexpectedToken) else None
    if token is not None and token.type == "$END":
        last = opened[-1] if opened else recent[-1]
        span = source.span(last.start_pos or 0, len(last))
        if opened:
            return error("syntax", f"this `{last}` is not closed", span, f"add `{_CLOSERS[last.type]}`")
        return error("syntax", f"the policy ends too soon, after `{short(last)}`", span, _expected(recent))
    if token is not None and (mistake := _in_words(source, [*recent, token])):
        return mistake
    start = problem.pos_in_stream or 0
    found = source.text[start] if token is None else str(token)
    span = source.span(start, len(found))
    if found == '"':
        advice = 'end it with `"`; a text of several lines stands between `"""` and `"""`'
        return error("syntax", "this text is not closed", span, advice)
    if token is None and not (found.isascii() and found.isprintable()) and found not in "→⇒":
        what, cure = describe_character(found)
        message = f"outside its texts and comments, a policy cannot hold {what}"
        return error("character", message, span, _NAMES if found.isalnum() else cure)
    hint = next((hint for pattern, hint in _ADVICE if re.compile(pattern).match(source.text, start)), None)
    if hint is None and opened:
        last = opened[-1]
        hint = (
            f"is a {'colon' if last.type == 'OBJECT' else 'comma'} missing, "
            f"or the `{_CLOSERS[last.type]}` for the `{last}` on line {last.line}?"
        )
    return error("syntax", f"`{short(found)}` is not expected here", span, hint or _expected(recent))


def _in_words(source: Source, recent: list[Token]) -> PolicyError | None:
    """`a and b` and `not a` look like the start of the next item, so parsing stops only after them."""
    for word, following in pairwise(recent):
        if following.type != "WORD":
            continue
        span = source.span(word.start_pos or 0, len(word))
        if word == "not":
            return error("syntax", "`not` needs brackets", span, "write `not(...)`")
        if word in ("and", "or"):
            advice = "write `all(a, b)` for and, and `any(a, b)` for or"
            return error("syntax", f"`{word}` is not expected here", span, advice)
    return None


def _expected(recent: list[Token]) -> str:
    if not recent or recent[-1].type == "STRING":
        return 'a declaration starts like `predicate name: "Question?"`; a `"` inside a text is written `\\"`'
    if recent[-1].type == "ARROW":
        return "a step or an outcome follows an arrow"
    if recent[-1].type == "COLON":
        return "a text, a name or an expression follows the colon"
    return "a colon follows a declaration's name, and `=>` or `!=>` follows each step of a path"


class _Build(Transformer[Token, Any]):
    def start(self, items: list[Item]) -> list[Item]:
        return items

    def item(self, parts: list[Any]) -> Item:
        return Item(parts[0], parts[1], parts[2::2], parts[3::2])

    def plain(self, parts: list[Token]) -> Term:
        return Term(parts[0])

    def call(self, parts: list[Any]) -> Term:
        return Term(parts[0], tuple(parts[1:]))

    sequence = call

    def mapping(self, parts: list[Any]) -> Term:
        return Term(parts[0], tuple(Term(part) if isinstance(part, Token) else part for part in parts[1:]))


@cache
def _parser() -> Lark:
    return build_parser("srg", transformer=_Build(), lexer="basic")


class Terms:
    def __init__(self, source: Source) -> None:
        self._source = source

    def span(self, token: Token) -> Span:
        return self._source.span(token.start_pos or 0, len(token))

    def mistake(
        self, token: Token, message: str, advice: str | None = None, code: str = "syntax"
    ) -> PolicyError:
        return error(code, message, self.span(token), advice)

    def name(self, term: Term, what: str, reserved: Container[str] = RESERVED) -> Reference:
        token = term.token
        if term.kind != "WORD":
            raise self.mistake(token, f"{what} is needed here, not {_noun(term)}")
        if token in reserved:
            advice = "a path may open with `root =>`" if token == "root" else f"write `{token}(...)`"
            raise self.mistake(token, f"`{token}` is a reserved word, not {what}", advice, "reserved")
        return Reference(str(token), self.span(token))

    def text(self, term: Term, what: str) -> str:
        token = term.token
        if term.kind != "STRING":
            raise self.mistake(token, f"{what} must be a text, not {_noun(term)}", "put it in double quotes")
        if token.startswith('"""'):  # srg-lang gives such a text no escapes
            return token[3:-3].strip()
        start = (token.start_pos or 0) + 1
        return _ESCAPE.sub(lambda found: self._unescaped(found, start), token[1:-1])

    def _unescaped(self, found: re.Match[str], start: int) -> str:
        if found["high"]:
            return bytes.fromhex(found["high"] + found["low"]).decode("utf-16-be")
        if found["code"]:
            code = int(found["code"][1:], 16)
            if code <= 0x10FFFF:
                return "\ufffd" if 0xD800 <= code <= 0xDFFF else chr(code)  # half a character has no UTF-8
            message, advice = f"`{found[0]}` is not a character", None
        elif found["letter"] in _ESCAPES:
            return _ESCAPES[found["letter"]]
        else:
            message = f"`{found[0].strip()}` is not an escape"
            advice = r"write a backslash twice; the escapes are \n \r \t \\ \' \" \uXXXX \UXXXXXXXX"
        raise error("syntax", message, self._source.span(start + found.start(), len(found[0])), advice)

    def data(self, term: Term) -> Data:
        token = term.token
        if term.kind == "STRING":
            return self.text(term, "a value")
        if term.kind == "NUMBER":
            return self._number(token)
        if term.kind == "LIST":
            return tuple(map(self.data, term.parts or ()))
        if term.kind == "OBJECT":
            return self.fields(term, "a value")
        if term.kind == "WORD" and token in ("true", "false"):
            return bool(token == "true")
        advice = "a value is a text in double quotes, a number, `true`, `false`, `[...]` or `{...}`"
        raise self.mistake(token, f"`{short(token)}` is not a value", advice)

    def fields(self, term: Term, what: str) -> dict[str, Data]:
        if term.kind != "OBJECT":
            raise self.mistake(term.token, f"{what} must be `{{key: value}}`, not {_noun(term)}")
        parts, fields = term.parts or (), {}
        for key, value in zip(parts[::2], parts[1::2], strict=True):
            name = self.text(key, "a key") if key.kind == "STRING" else str(key.token)
            fields[name] = self.data(value)
        return fields

    def _number(self, token: Token) -> int | Decimal:
        if len(token) > MAX_DIGITS:
            raise self.mistake(token, f"a number may have at most {MAX_DIGITS} digits", code="too-large")
        return Decimal(token) if "." in token else int(token)

    def expression(self, term: Term) -> Expression:
        if term.kind != "CALL":
            return self.name(term, "a predicate or a define")
        word, parts, count = term.token, term.parts or (), None
        if word not in get_args(Operator):
            advice = nearest(_OTHER_WORDS.get(word.lower(), word), get_args(Operator))
            advice = advice or f"the operators are {', '.join(get_args(Operator))}"
            raise self.mistake(word, f"there is no operator `{short(word)}`", advice, "unknown-name")
        span = self.span(word)
        if word in COUNTING:
            if not parts or parts[0].kind != "NUMBER" or "." in parts[0].token:
                place = parts[0].token if parts else word
                raise self.mistake(
                    place, f"`{word}` starts with a whole number", f"write `{word}(2, a, b, c)`"
                )
            count, parts = int(self._number(parts[0].token)), parts[1:]
            if word == "atleast" and not count:
                advice = "count from 1, or delete the condition"
                raise self.mistake(word, "`atleast(0, ...)` holds whatever the answers are", advice, "arity")
        elif word == "not" and len(parts) != 1:
            advice = "`none(a, b)` holds if neither does, and `not(all(a, b))` unless both do"
            raise self.mistake(word, f"`not` takes 1 operand, not {len(parts)}", advice, "arity")
        if not parts:
            advice = "name its conditions; a path that is always taken is written `root => outcome`"
            raise self.mistake(word, f"`{word}` needs at least 1 operand", advice, "arity")
        return Operation(cast(Operator, str(word)), tuple(map(self.expression, parts)), count, span)


def _noun(term: Term) -> str:
    nouns = {"STRING": "a text", "NUMBER": "a number", "LIST": "a list", "OBJECT": "an object"}
    return nouns.get(term.kind) or f"`{short(term.token)}{'(...)' * (term.kind == 'CALL')}`"


class Declarations:
    """What is declared wrongly is reported and left out, but its name still counts as known."""

    def __init__(self, source: Source, problems: Problems) -> None:
        self.cited: list[Reference] = []
        self.reached: list[Reference] = []  # the end of each path
        self._terms = Terms(source)
        self._problems = problems
        self._context: str | None = None
        self._tables: dict[str, dict[str, Any]] = {keyword: {} for keyword in _USAGE}
        self._taken: dict[tuple[str, str], tuple[str, Span]] = {}
        self._copies: Counter[str] = Counter()  # of each path's name

    def read(self, items: list[Item]) -> Graph:
        for item, properties in self._grouped(items):
            self._problems.budget.check()
            try:
                declared = self._declaration(item)
            except PolicyError as problem:
                self._problems.add(*problem.diagnostics)
                self._problems.doubt(item.name or "")
                declared = None
            notes = self._notes(item, properties)
            if declared:
                key = declared.rule if isinstance(declared, Path) else declared.name
                self._tables[item.keyword][key] = replace(declared, notes=notes)
        predicates, outcomes, defines, paths, citations = list(self._tables.values())[1:]
        for name in paths.keys() & defines.keys():
            paths[name] = replace(paths[name], rule=f"path.{name}")
        return Graph(self._context, predicates, outcomes, defines, paths, citations)

    def _grouped(self, items: list[Item]) -> Iterator[tuple[Item, list[Item]]]:
        starts = [at for at, item in enumerate(items) if not at or item.name or item.keyword in _USAGE]
        for start, end in zip(starts, [*starts[1:], len(items)], strict=False):
            yield items[start], items[start + 1 : end]

    def _declaration(self, item: Item) -> Node | Define | Path | Citation | None:
        terms, keyword = self._terms, item.keyword
        if keyword not in _USAGE:
            raise self._not_a_declaration(item)
        if (item.name is None) != (keyword == "policy_context"):
            message = f"`{keyword}` {'takes no name' if item.name else 'needs a name'}"
            raise terms.mistake(keyword, message, f"write `{_USAGE[keyword]}`")
        name, span = self._take(item)
        if keyword == "path":
            return self._path(item, name, span)
        term = self._single(item)
        if keyword == "policy_context":
            self._context = terms.text(term, "the policy's context")
            return None
        if keyword == "define":
            return Define(name, terms.expression(term), span=span)
        if keyword != "citation":
            what = "a predicate's question" if keyword == "predicate" else "an outcome's meaning"
            return Node(name, terms.text(term, what), span=span)
        fields = terms.fields(term, "a citation")
        if not isinstance(fields.get("source_ref"), str):
            message = f"the citation `{short(name)}` needs a `source_ref` that is a text"
            raise terms.mistake(term.token, message, f"write `{_USAGE[keyword]}`", "citation")
        return Citation(name, fields, span=span)

    def _not_a_declaration(self, item: Item) -> PolicyError:
        word = item.keyword
        if word in _PROPERTIES and item.name is None:
            return self._terms.mistake(word, f"this `{word}` follows no declaration", "put it below one")
        advice = nearest(word, _USAGE) or f"one starts with {', '.join(f'`{other}`' for other in _USAGE)}"
        if word in _PROPERTIES:
            advice = f"a property takes no name: write `{word}: ...`"
        return self._terms.mistake(word, f"`{short(word)}` does not start a declaration", advice)

    def _take(self, item: Item) -> tuple[str, Span]:
        token, keyword = item.name or item.keyword, str(item.keyword)
        name, span = str(token), self._terms.span(token)
        space = "" if keyword in ("predicate", "outcome", "define") else keyword
        if keyword == "path":  # nothing refers to a path, so several may share a name
            return name, span
        if name in RESERVED and not space:
            message = f"`{name}` is a reserved word, so it cannot be a name"
            raise self._terms.mistake(token, message, f"call it `{name}_`, say", "reserved")
        kind, first = self._taken.setdefault((space, name), (keyword, span))
        if first is not span:
            advice = f"the first is at {first.file}:{first.line}"
            if kind != keyword:
                advice = f"it is also the {kind} at {first.file}:{first.line}; rename one"
            raise self._terms.mistake(token, f"`{short(name)}` is declared twice", advice, "duplicate")
        return name, span

    def _single(self, item: Item) -> Term:
        if item.arrows:
            raise self._terms.mistake(item.arrows[0], f"only a path has arrows, and this is `{item.keyword}`")
        return item.terms[0]

    def _path(self, item: Item, name: str, span: Span) -> Path:
        terms = self._terms
        if not item.arrows:
            message = f"the path `{short(name)}` needs a step, an arrow and an outcome"
            raise terms.mistake(item.terms[0].token, message, f"write `{_USAGE['path']}`")
        written = list(zip(item.terms, item.arrows, strict=False))
        if item.terms[0].kind == "WORD" and item.terms[0].token == "root":
            if item.arrows[0] != "=>":
                raise terms.mistake(item.arrows[0], "`root` is never false", "write `root =>`")
            del written[0]
        steps = tuple(Step(terms.expression(term), arrow == "=>") for term, arrow in written)
        self.reached.append(terms.name(item.terms[-1], "an outcome"))
        self._copies[name] += 1
        rule = name if self._copies[name] == 1 else f"{name}.{self._copies[name]}"
        return Path(name, steps, self.reached[-1].name, rule, span=span)

    def _notes(self, owner: Item, properties: list[Item]) -> Notes:
        found: dict[str, Any] = {}
        for item in properties:
            try:
                self._check_property(owner, item, item.keyword in found)
                found[str(item.keyword)] = self._property(item)
            except PolicyError as problem:
                self._problems.add(*problem.diagnostics)
                self._problems.doubt(item.keyword)  # perhaps a declaration that lacks its keyword
        return Notes(cites=found.pop("cite", ()), **found)

    def _check_property(self, owner: Item, item: Item, repeated: bool) -> None:
        word, mistake = item.keyword, self._terms.mistake
        if word not in _PROPERTIES:
            advice = nearest(word, [*_PROPERTIES, "policy_context"]) or (
                f"the properties are {', '.join(_PROPERTIES)}; a declaration starts with its keyword"
            )
            raise mistake(word, f"there is no property `{short(word)}`", advice, "unknown-name")
        if repeated:
            message = f"this declaration already has a `{word}`"
            raise mistake(word, message, "join the two, or remove one", "duplicate")
        if owner.keyword == "policy_context":
            raise mistake(word, "`policy_context` takes no properties")
        if word == "context" and owner.keyword in _USAGE and owner.keyword != "predicate":
            raise mistake(word, "only a predicate takes a `context`", "use `doc`")

    def _property(self, item: Item) -> object:
        terms, word, term = self._terms, item.keyword, self._single(item)
        if word == "metadata":
            return terms.fields(term, "`metadata`")
        if word != "cite":
            return terms.text(term, f"`{word}`")
        listed = term.parts or () if term.kind == "LIST" else (term,)
        cited = [terms.name(part, "the name of a citation", reserved=()) for part in listed]
        self.cited += cited
        return tuple(reference.name for reference in cited)


def check_graph(graph: Graph, reached: list[Reference], cited: list[Reference], problems: Problems) -> None:
    expressions = [define.expression for define in graph.defines.values()]
    expressions += [step.expression for path in graph.paths.values() for step in path.steps]
    used = (reference for expression in expressions for reference in references(expression))
    _check_names(graph, used, {**graph.predicates, **graph.defines}, "a predicate or a define", problems)
    _check_names(graph, reached, graph.outcomes, "an outcome", problems)
    _check_names(graph, cited, graph.citations, "a citation", problems)
    _check_cycles(graph, problems)
    ends = {reference.name for reference in reached}
    for name, outcome in graph.outcomes.items():
        if name not in ends:
            message = f"no path leads to the outcome `{short(name)}`, so it is never reached"
            problems.warn("underived", message, outcome.span)


def _check_names(
    graph: Graph, used: Iterable[Reference], known: Collection[str], wanted: str, problems: Problems
) -> None:
    kinds = {
        "a predicate": graph.predicates,
        "a define": graph.defines,
        "an outcome": graph.outcomes,
        "a path": graph.paths,
        "a citation": graph.citations,
    }
    for reference in used:
        name = reference.name
        if name in known or problems.is_doubtful(name):
            continue
        kind = next((kind for kind, table in kinds.items() if name in table), None)
        advice = nearest(name, known)
        if kind is None:
            problems.error(
                "unknown-name", f"`{short(name)}` is not declared as {wanted}", reference.span, advice
            )
            continue
        if wanted == "an outcome":
            advice = advice or "a path ends in an outcome"
        elif wanted != "a citation":
            advice = advice or "to use a condition in several places, give it a name with `define`"
        problems.error("wrong-kind", f"`{short(name)}` is {kind}, not {wanted}", reference.span, advice)


def _check_cycles(graph: Graph, problems: Problems) -> None:
    """Searches with a stack of its own, since a chain of defines may be long."""
    done: set[str] = set()
    for first, define in graph.defines.items():
        trail = {} if first in done else {first: references(define.expression)}
        while trail:
            problems.budget.check()
            reference = next(trail[next(reversed(trail))], None)
            if reference is None:
                done.add(trail.popitem()[0])
            elif reference.name in trail:
                _report_cycle(list(trail), reference, problems)
            elif reference.name in graph.defines and reference.name not in done:
                trail[reference.name] = references(graph.defines[reference.name].expression)


def _report_cycle(trail: list[str], closing: Reference, problems: Problems) -> None:
    cycle = [*trail[trail.index(closing.name) :], closing.name]
    if len(cycle) > _MOST_SHOWN:
        cycle[_MOST_SHOWN - 3 : -2] = ["..."]
    message = f"the define `{short(closing.name)}` depends on itself: {' -> '.join(map(short, cycle))}"
    problems.error("cycle", message, closing.span, "defines may not form a cycle")
