"""The parts of a text: words, sentences, lines, paragraphs and bullets, in any script and with any newlines.

Every function takes time in proportion to the text, and each part is a stretch of it, unaltered.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain, groupby

_HAN_AND_KANA = "\u3041-\u3096\u30a1-\u30fa\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
# Thai, Lao, Myanmar and Khmer put no space between words either.
_RUN_TOGETHER = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED = f"{_HAN_AND_KANA}\u30fc{_RUN_TOGETHER}"
_WORD_BREAKS = "\u2013\u2014\u2026\u3001-\u3003\u3008-\u3011\uff01\uff0c\uff1a\uff1b\uff1f"

_LINE = r"\S[^\r\n]*+"
_PARAGRAPH = rf"{_LINE}(?:(?:\r\n?|\n)[^\S\r\n]*+{_LINE})*+"
_BULLET = r"(?<![^\r\n])[ \t]*+[-*+•‣◦][ \t]++(?![-* \t]*+(?:[\r\n]|\Z))(\S[^\r\n]*+)"
_MARKED_LINE = r"(?<![^\r\n])[ \t]*+(?:(#{1,6})|[-*+•‣◦]|\d{1,3}[.)])[ \t]++([^\r\n]*+)"
_STOP = (
    r"([.!?…।॥؟۔։።\u037e]++|;(?<=[\u0386-\u03ce];))"  # a Greek question ends in a semicolon
    r"""["'”’»)\]}*_]*+(?=\s++(\S)|\s*+\Z)|[。！？]++[」』”’）]*+|[.!?…।॥؟۔։።\u037e]++"""
)
_IN_NUMBER = "[.,']"
_MARKUP = (
    r"(?P<kept>(?<=\d)[*~](?=\d)|(?<=[^\W_])_++(?=[^\W_])|(?<!\S)[*_~]++(?!\S))"  # 2*3, a_b, a bullet
    r"|[*_`\u00ad\u200b\u2060\ufeff]|~~|</?(?i:b|i|u|s|em|strong|mark|code|span|a)(?: [^<>\r\n]*+)?>"
)
_BEFORE_STOP = r"[\w.]*+\Z"
TITLES = frozenset(["mr", "mrs", "ms", "dr", "prof", "mt", "vs", "gen", "col", "lt", "sgt", "capt", "rev"])
_ABBREVIATIONS = frozenset(
    "etc inc ltd co corp jr sr st dept approx fig ave ft jan feb aug sept oct nov dec ph.d".split()  # noqa: SIM905
)
_STARTER = r"(?:The|This|That|These|It|He|She|They|We|I|But|However|In|If|When|There|You|So|To)[\s,'’]"


def words(text: str) -> int:
    """What stands between spaces and holds a letter or a digit. A Han or kana character is a word."""
    if text.isascii():
        return count(r"[^\W_]\S*+", text)
    return count(rf"[{_HAN_AND_KANA}]|[^\W_][^\s{_HAN_AND_KANA}{_WORD_BREAKS}]*+", text)


def hides_words(text: str) -> bool:
    """Whether it has letters of a script in which only a dictionary can tell where a word ends."""
    return not text.isascii() and re.search(rf"[{_RUN_TOGETHER}](?<=[^\W\d])", text) is not None


def letter_runs(text: str) -> int:
    """Words as IFEval counts them: `don't` and `well-known` are two each."""
    return count(_letter_run(text), text)


def _letter_run(text: str) -> str:
    return r"\w++" if text.isascii() else rf"\w[\w{_marks()}]*+"


def capital_words(text: str) -> int:
    """A hyphenated word is one; the two halves of a contraction are two."""
    run = _letter_run(text)
    return sum(match[0].isupper() for match in re.finditer(rf"{run}(?:[-./]{run})*+", text))


def placeholders(text: str) -> int:
    """A bracket that is never closed is matched too, or the search would start again at each one."""
    return sum(1 for match in re.finditer(r"\[[^\]\r\n]*+(\])?", text) if match[1])


def highlights(text: str) -> int:
    """*This* and **this** are one each, within a line."""
    patterns = (r"\*([^*\r\n]*+)\*", r"\*\*([^*\r\n]*+)\*\*")
    return sum(1 for pattern in patterns for match in re.finditer(pattern, text) if match[1].strip())


def lines(text: str) -> Iterator[str]:
    return (match[0].rstrip() for match in re.finditer(_LINE, text))


def paragraphs(text: str) -> Iterator[str]:
    return (match[0].rstrip() for match in re.finditer(_PARAGRAPH, text))


def bullets(text: str) -> Iterator[str]:
    return (match[1].rstrip() for match in re.finditer(_BULLET, text))


def sentences(text: str) -> Iterator[str]:
    """A paragraph, a heading and a list item each end a sentence, with or without a full stop."""
    for paragraph in paragraphs(text):
        start = 0
        for marked in re.finditer(_MARKED_LINE, paragraph):
            yield from _punctuated(paragraph[start : marked.start()])
            if marked[1]:
                yield from _punctuated(marked[2])
            start = marked.end() if marked[1] else marked.start(2)
        yield from _punctuated(paragraph[start:])


def _punctuated(text: str) -> Iterator[str]:
    """Sentences by their punctuation alone."""
    start = 0
    for end in chain((stop.end() for stop in re.finditer(_STOP, text) if _ends(stop)), [len(text)]):
        if has_letters(sentence := text[start:end]):
            yield sentence.strip()
        start = end


def _ends(stop: re.Match[str]) -> bool:
    mark, following = stop[1], stop[2]
    if mark is None:
        return stop[0][0] in "。！？"
    if following is None:
        return True
    if mark != ".":
        return following.isupper() if mark[-1] in ".…" else not (stop[0] != mark and following.islower())
    word = word_before(stop)
    if word.lower() in TITLES:
        return False
    initial = len(word) == 1 and word.isupper() and word != "I"
    if initial or word.lower() in _ABBREVIATIONS or re.fullmatch(r"(?:[A-Za-z]\.)+[A-Za-z]", word):
        return opens_sentence(stop.string, stop.start(2))
    return not ((word.isdigit() or len(word) == 1) and following.islower())


def word_before(stop: re.Match[str]) -> str:
    before = re.search(_BEFORE_STOP, stop.string[max(0, stop.start() - 10) : stop.start()])
    return before[0] if before else ""


def opens_sentence(text: str, at: int) -> bool:
    """Whether a word stands there that shows an abbreviation to have ended its sentence."""
    return re.compile(_STARTER).match(text, at) is not None


def has_letters(text: str) -> bool:
    return re.search(r"[^\W_]", text) is not None


def count(pattern: str, text: str) -> int:
    return sum(1 for _ in re.finditer(pattern, text))


def plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def comparable(text: str, case_sensitive: bool) -> str:
    """The form in which phrases are compared: one spelling of each accent, newline and apostrophe."""
    text = plain_newlines(text).replace("\u2019", "'").replace("\u02bc", "'")
    if not unicodedata.is_normalized("NFC", text):
        # In pieces, as normalising a long run of accents takes quadratic time.
        pieces = re.findall(rf"(?s).{{1,200}}[{_marks()}\u1160-\u11ff]{{0,30}}", text)
        text = "".join(unicodedata.normalize("NFC", piece) for piece in pieces)
    return text if case_sensitive else text.casefold()


def without_markup(text: str) -> str:
    """Without emphasis, code marks, inline tags, links' addresses and invisible characters."""
    text = re.sub(r"\[([^\[\]\r\n]*+)\]\([^()\[\s]*+\)", r"\1", text)
    return re.sub(_MARKUP, lambda found: found["kept"] or "", text)


@lru_cache(4096)
def as_word(phrase: str, ascii_text: bool, whole_numbers: bool = True) -> re.Pattern[str]:
    """Matches the phrase where it is not part of a longer word, or of a longer number. 5.00 is 5."""
    ascii_only = ascii_text and phrase.isascii()
    letter = "[A-Za-z0-9]" if ascii_only else rf"(?:(?![{_UNSPACED}])(?:[^\W_]|[{_marks()}]))"
    pattern = re.escape(phrase)
    if re.match(letter, phrase[0]):  # looking back after the phrase lets the search skip ahead to it
        pattern += rf"(?<!{letter}(?s:.){{{len(phrase)}}})"
    if whole_numbers:
        if start := re.match(r"([.,']?)\d", phrase):
            pattern += rf"(?<!\d{'' if start[1] else _IN_NUMBER}(?s:.){{{len(phrase)}}})"
        if end := re.search(r"\d([.,']?)\Z", phrase):
            pattern += r"(?!\d)" if end[1] else rf"(?!{_IN_NUMBER}(?!00?(?!\d))\d)"
    return re.compile(pattern + (f"(?!{letter})" if re.match(letter, phrase[-1]) else ""))


@cache
def _marks() -> str:
    """The ranges of accents and vowel signs, which belong to words though `\\w` leaves them out."""
    codes = chain(range(0x300, 0x3100), range(0xA600, 0xAC00), range(0xFB00, 0xFE00))
    marks = [code for code in codes if unicodedata.category(chr(code)) in ("Mn", "Mc")]
    runs = ([code for _, code in run] for _, run in groupby(enumerate(marks), lambda at: at[1] - at[0]))
    return "".join(f"{chr(run[0])}-{chr(run[-1])}" for run in runs)
