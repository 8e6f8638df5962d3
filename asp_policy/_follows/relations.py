"""What one measure tells of another, in every text. What is only nearly always true has no place here."""

from __future__ import annotations

from asp_policy._follows import ifeval, json_values, languages, measures, prose
from asp_policy._follows.measures import Edge, Feature, Measure, Occurrences

FENCED_JSON = Feature(json_values.read_json, (True,))
_NEVER_MORE_THAN: dict[Measure, tuple[Measure, ...]] = {
    measures.WORDS: (measures.CHARACTERS,),
    measures.CAPITAL_WORDS: (measures.CHARACTERS, ifeval.WORDS),
    measures.SENTENCES: (measures.CHARACTERS, measures.WORDS),
    measures.LINES: (measures.CHARACTERS,),
    measures.PARAGRAPHS: (measures.CHARACTERS, measures.LINES),
    measures.BULLETS: (measures.CHARACTERS, measures.LINES),
    ifeval.WORDS: (measures.CHARACTERS,),
    ifeval.SENTENCES: (measures.CHARACTERS,),
    Feature(json_values.read_json, (False,)): (FENCED_JSON,),
}


def never_more(first: Measure, second: Measure) -> bool:
    """Whether the first is at most the second, in one text."""
    if first == second or second in _NEVER_MORE_THAN.get(first, ()):
        return True
    if not isinstance(first, Occurrences | Edge) or not isinstance(second, Occurrences | Edge):
        return False
    if second.case_sensitive and not first.case_sensitive and _has_case(second.text):
        return False
    if isinstance(second, Occurrences):
        return _brings(first, second)
    if (
        isinstance(first, Occurrences)
        or first.within != second.within
        or first.side not in ("whole", second.side)
    ):
        return False
    return (padded := _in_context(first, second)) is not None and second.found(padded)


def in_any_whole(measure: Measure) -> bool:
    """Whether a text has at least as much of it as any of its paragraphs, sentences, lines or bullets."""
    return isinstance(measure, Occurrences) or measure in (measures.CHARACTERS, measures.WORDS, ifeval.WORDS)


def excludes(first: Measure, second: Measure) -> bool:
    """Whether a text that has the first has none of the second. It is asked both ways round."""
    if first == measures.LOWER_CASE and second in (measures.UPPER_CASE, measures.CAPITAL_WORDS):
        return True
    if first in (measures.LOWER_CASE, measures.UPPER_CASE) and isinstance(second, Occurrences | Edge):
        other_case = str.isupper if first == measures.LOWER_CASE else str.islower
        return second.case_sensitive and any(map(other_case, second.text))
    if isinstance(first, Feature) and isinstance(second, Feature) and first.function is second.function:
        if first.function is ifeval.first_word:
            return first != second and first.arguments[0] == second.arguments[0]
        return first.function is languages.read_language and first.arguments[0] != second.arguments[0]
    if isinstance(first, Edge) and isinstance(second, Edge):
        return _edges_differ(first, second)
    return False


def _has_case(text: str) -> bool:
    return not text.isascii() or text.lower() != text.upper()


def _brings(first: Occurrences | Edge, second: Occurrences) -> bool:
    padded = _in_context(first, second)
    return padded is not None and second.count(padded) > 0


def _in_context(first: Occurrences | Edge, second: Occurrences | Edge) -> str | None:
    """The first's phrase at its worst for the second: with more of a word wherever there could be more."""
    filler = next((digit for digit in "0123456789" if digit not in second.text), None)
    if filler is None:
        return None
    side = first.side if isinstance(first, Edge) else ""
    pad = f"{filler} " if first.whole_word else filler
    before, after = "" if side in ("start", "whole") else pad, "" if side in ("end", "whole") else pad[::-1]
    return before + first.text.strip() + after


def _edges_differ(first: Edge, second: Edge) -> bool:
    if first.within != second.within or first.side not in ("whole", second.side):
        return False
    exact = first.case_sensitive and second.case_sensitive
    one, other = (prose.comparable(edge.text, exact) for edge in (first, second))
    if second.side == "end":
        one, other = one[::-1], other[::-1]
    if first.side == "whole":
        return one != other if second.side == "whole" else not one.startswith(other)
    return not one.startswith(other) and not other.startswith(one)
