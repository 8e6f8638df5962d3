"""Tells headings from rules. A heading needs no rule in a translation, so in doubt a line is none."""

from __future__ import annotations

import re

from asp_policy._documents.numbering import BULLET, LABEL

HANGING = re.compile(
    r"(?:[,(&/-]|\b(?:an?|the|of|to|by|for|in|on|at|with|from|and|or|not|than|is|are|be|if|unless|per))$"
)
_STATEMENT = re.compile(
    r"\b(?:must|shall|should|may|will|can|cannot|is|are|ha(?:s|ve)|no|not|never|always|only|unless|needs?"
    r"|requires?|gets?|receives?)\b|[$€£%]"
    # As the first word, one of these only names a topic: "Prohibited items".
    r"| (?:required|prohibited|forbidden|banned|denied|allowed|permitted|mandatory)\b",
    re.I,
)
_QUESTION = re.compile(r"(?:who|what|when|where|which|why|how)\b\D*|.*\?", re.I)
_NUMBERING = re.compile(
    r"(?:(?:section|article|part|chapter|appendix|annex) \w+\W*|\d{1,2} (?=(?-i:[A-Z])))", re.I
)
_DOCUMENT = re.compile(r"\b(?:policy|handbook|manual|guidelines|procedures?|rules|terms)(?: \d{4})?$", re.I)
_SMALL_WORDS = {"a", "an", "and", "the", "of", "for", "to", "in", "on", "&"}


def numbering_depth(text: str) -> int:
    found = re.match(r"\d{1,3}(?:\.\d{1,3})*(?=\.? )", text)
    return found[0].count(".") + 1 if found else 0


def could_be_heading(text: str) -> bool:
    """A rule in bold or in capitals is a rule still."""
    if len(text) > 120 or BULLET.match(text) or HANGING.search(text) or text[0].islower():
        return False
    return text.endswith("?") or not (text[-1] in ".;:!" or _STATEMENT.search(_unnumbered(text)))


def is_title(text: str) -> bool:
    """Whether its wording alone suggests a heading."""
    words = _unnumbered(text).split()
    capitalised = all(word[0].isupper() for word in words if len(word) > 4)
    plain = not re.search(r"[\d:]", "".join(words))
    return could_be_heading(text) and plain and len(words) <= (10 if capitalised else 3)


def only_names_a_topic(heading: str, guessed: bool) -> bool:
    """The file's own heading does unless it reads like a rule; a guessed one only if it is a short name."""
    text = _unnumbered(heading)
    if not text or _QUESTION.fullmatch(text):
        return True
    words = [word for word in _DOCUMENT.sub("", text).split() if word.lower() not in _SMALL_WORDS]
    if _STATEMENT.search(text) or (len(words) > 2 and re.search(r"[.;!]$", text)):
        return False
    if not guessed:
        return len(words) <= 12 and "。" not in text
    most = 4 if _DOCUMENT.search(text) else 2
    return text[0].isupper() and len(words) <= most and not re.search(r"[\d:]", "".join(words))


def _unnumbered(text: str) -> str:
    label = _NUMBERING.match(text) or LABEL.match(text)
    return text[label.end() :] if label else text
