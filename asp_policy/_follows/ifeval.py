"""The 25 instruction types of IFEval (Zhou et al., 2023), with the names and arguments of its records.

They keep that benchmark's conventions, where those differ from the other checkers': a required keyword
may be part of a word, `don't` is two words, the language of even one word is guessed, and a blank
response follows no instruction.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from asp_policy._base.limits import Budget
from asp_policy._follows import json_values, measures, prose
from asp_policy._follows.measures import (
    Bound,
    Count,
    Edge,
    Feature,
    Measure,
    Measurement,
    Occurrences,
    TextCheck,
    counted,
    excerpt,
    language_code,
    read_language,
)
from asp_policy._follows.syntax import Arguments

WORDS = Count("word{s}", prose.letter_runs)
_STOP = r"""([.!?]++)(?:["')\]}]*+(?=\s++(\S)|\s*+\Z)|(?=[)";}\]*:@'({\[][^\s.!?]*+(?!\S)))|[.!?]++"""
_ABBREVIATION = (
    r"(?i)inc|ltd|co|corp|jr|sr|st|ph\.d|jan|feb|aug|sept|oct|nov|dec"
    r"|(?!(?:p\.)+s|i\.e|e\.g)(?:[a-z]\.)*[a-z]"
)
_ANSWERS = ("My answer is yes.", "My answer is no.", "My answer is maybe.")


def _related(measure: Measure, given: Arguments, relation: str, number: str) -> list[Bound]:
    limit = given.number(number)
    at_least = given.choice(relation, ("at least", "less than")) == "at least"
    return [Bound(measure, limit) if at_least else Bound(measure, 0, limit - 1)]


def _exactly(measure: Measure, number: int) -> Bound:
    return Bound(measure, number, number)


def _language(code: str) -> Bound:
    return Bound(Feature(read_language, (language_code(code), True)))


def _sentences(text: str) -> int:
    """Close to NLTK's count, which IFEval uses: only . ! and ? end one, and `P.S.` or `etc.` does too."""
    ends = [0, *(stop.end() for stop in re.finditer(_STOP, text) if _ends(stop))]
    return len(ends) - (text[ends[-1] :].strip() in ("", '"'))


def _ends(stop: re.Match[str]) -> bool:
    mark, following = stop[1], stop[2]
    if mark is None or mark[-1] != ".":
        return mark is not None
    word = prose.word_before(stop)
    if mark != "." or word.lower() in prose.TITLES or re.fullmatch(_ABBREVIATION, word):
        return following is not None and prose.opens_sentence(stop.string, stop.start(2))
    return not (word.isdigit() and (following or "").islower())


def _json(text: str, budget: Budget) -> Measurement:
    """Either half of a code fence may stand without the other."""
    bare = re.sub(r"\A```(?:json|Json|JSON)?", "", text.strip()).removesuffix("```")
    return json_values.read_json(bare, budget, False)


def _not_blank(text: str, budget: Budget) -> Measurement:
    return Measurement(1, "") if text.strip() else Measurement(0, "the response is blank")


def _divided(text: str, divider: str) -> list[str]:
    """The parts between dividers, one of which may also open or close the text."""
    parts = [part.strip() for part in text.split(divider)]
    return parts[not parts[0] : len(parts) - (not parts[-1])]


def _no_empty_part(text: str, budget: Budget, divider: str) -> Measurement:
    empty = not all(_divided(text, divider))
    return Measurement(not empty, f"there is nothing between two {divider} dividers" if empty else "")


def _two_responses(text: str, budget: Budget) -> Measurement:
    parts = _divided(text, "******")
    if len(parts) != 2 or not all(parts):
        return Measurement(
            0, f"{counted(len(parts), 'part{s}').detail} divided by ******; 2 responses needed"
        )
    differ = parts[0] != parts[1]
    return Measurement(differ, "2 different responses" if differ else "the 2 responses are the same")


def _blocks(text: str) -> list[str]:
    return [block.strip() for block in prose.plain_newlines(text).split("\n\n")]


def first_word(text: str, budget: Budget, paragraph: int, wanted: str) -> Measurement:
    """A blank block is not counted as a paragraph, and yet takes a number."""
    blocks = _blocks(text)
    if paragraph > sum(map(bool, blocks)):
        return Measurement(0, f"there is no paragraph {paragraph}")
    if not blocks[paragraph - 1]:
        return Measurement(0, f"paragraph {paragraph} is blank: one empty line divides paragraphs")
    word = re.split(r"""[.,?!'"]""", blocks[paragraph - 1].split(None, 1)[0].lstrip("'\""), maxsplit=1)[0]
    found = f"paragraph {paragraph} starts with {excerpt(word)}"
    return (
        Measurement(1, found) if word.lower() == wanted else Measurement(0, f"{found}, not {excerpt(wanted)}")
    )


def _marked_lines(text: str) -> int:
    """Any line that starts with a dash, or with one asterisk."""
    return sum(line[0] == "-" or (line[0] == "*" and line[1:2] != "*") for line in prose.lines(text))


def _sections(text: str, budget: Budget, marker: str) -> Measurement:
    found = prose.count(rf"{re.escape(marker)}\s?\d++", prose.plain_newlines(text))
    return Measurement(found, f"{counted(found, 'section{s}').detail} headed {excerpt(marker)} and a number")


def _postscript(text: str, budget: Budget, marker: str) -> Measurement:
    spaced = r"\.\s?".join(map(re.escape, marker.lower().removesuffix(".").split(".")))
    found = re.search(spaced + (r"\." if marker.endswith(".") else ""), text.lower()) is not None
    return Measurement(found, f"has {'a' if found else 'no'} postscript that starts with {excerpt(marker)}")


def _title(text: str, budget: Budget) -> Measurement:
    for line in prose.lines(text):
        inside = line.partition("<<")[2].rpartition(">>")[0]
        if title := inside.lstrip("<").rstrip(">").strip():
            return Measurement(1, f"has the title {excerpt(title)}")
    return Measurement(0, "has no title in <<double angular brackets>>")


def _quoted(given: Arguments) -> list[Bound]:
    return [Bound(Edge("start", '"')), Bound(Edge("end", '"')), Bound(Occurrences('"'), 2)]


DIVIDED = Count("paragraph{s} divided by ***", lambda text: sum(map(bool, _divided(text, "***"))))
BLOCKS = Count("paragraph{s}", lambda text: sum(map(bool, _blocks(text))))
SENTENCES = Count("sentence{s}", _sentences)
_MARKED_LINES = Count("bullet{s}", _marked_lines)

TYPES: dict[str, Callable[[Arguments], list[Bound]]] = {
    "change_case:capital_word_frequency": lambda given: _related(
        measures.CAPITAL_WORDS, given, "capital_relation", "capital_frequency"
    ),
    "change_case:english_capital": lambda given: [Bound(measures.UPPER_CASE), _language("en")],
    "change_case:english_lowercase": lambda given: [Bound(measures.LOWER_CASE), _language("en")],
    "combination:repeat_prompt": lambda given: [Bound(Edge("start", given.text("prompt_to_repeat").strip()))],
    "combination:two_responses": lambda given: [Bound(Feature(_two_responses))],
    "detectable_content:number_placeholders": lambda given: [
        Bound(measures.PLACEHOLDERS, given.number("num_placeholders"))
    ],
    "detectable_content:postscript": lambda given: [
        Bound(Feature(_postscript, (given.text("postscript_marker").strip(),)))
    ],
    "detectable_format:constrained_response": lambda given: [
        Bound(Occurrences(answer, case_sensitive=True)) for answer in _ANSWERS
    ],
    "detectable_format:json_format": lambda given: [Bound(Feature(_json))],
    "detectable_format:multiple_sections": lambda given: [
        Bound(
            Feature(_sections, (given.text("section_spliter").strip(),), True), given.number("num_sections")
        )
    ],
    "detectable_format:number_bullet_lists": lambda given: [
        _exactly(_MARKED_LINES, given.number("num_bullets"))
    ],
    "detectable_format:number_highlighted_sections": lambda given: [
        Bound(measures.HIGHLIGHTS, given.number("num_highlights"))
    ],
    "detectable_format:title": lambda given: [Bound(Feature(_title))],
    "keywords:existence": lambda given: [Bound(Occurrences(word)) for word in given.texts("keywords")],
    "keywords:forbidden_words": lambda given: [
        Bound(Occurrences(word, whole_word=True), 0, 0) for word in given.texts("forbidden_words")
    ],
    "keywords:frequency": lambda given: _related(
        Occurrences(given.text("keyword")), given, "relation", "frequency"
    ),
    "keywords:letter_frequency": lambda given: _related(
        Occurrences(given.text("letter")), given, "let_relation", "let_frequency"
    ),
    "language:response_language": lambda given: [_language(given.text("language"))],
    "length_constraints:nth_paragraph_first_word": lambda given: [
        _exactly(BLOCKS, given.number("num_paragraphs")),
        Bound(
            Feature(first_word, (given.number("nth_paragraph", 1), given.text("first_word").strip().lower()))
        ),
    ],
    "length_constraints:number_paragraphs": lambda given: [
        _exactly(DIVIDED, given.number("num_paragraphs")),
        Bound(Feature(_no_empty_part, ("***",))),
    ],
    "length_constraints:number_sentences": lambda given: _related(
        SENTENCES, given, "relation", "num_sentences"
    ),
    "length_constraints:number_words": lambda given: _related(WORDS, given, "relation", "num_words"),
    "punctuation:no_comma": lambda given: [Bound(Occurrences(","), 0, 0)],
    "startend:end_checker": lambda given: [Bound(Edge("end", given.text("end_phrase").strip(), within='"'))],
    "startend:quotation": _quoted,
}


def build_check(name: str, given: Arguments) -> TextCheck:
    bounds = TYPES[name](given)
    if name == "detectable_format:constrained_response":
        return TextCheck(tuple(bounds), either=True)
    return TextCheck((*bounds, Bound(Feature(_not_blank))))
