"""The markers of lists' items. Rules refer to their numbers, which files do not spell out."""

from __future__ import annotations

import re

BULLET = re.compile(r"[•◦▪▫■□●○‣⁃·➢➤►✓\uf000-\uf8ff]\s*|[-*+–]\s+(?=\S)|o\s+(?=[A-Z])")
LABEL = re.compile(r"(\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})[.)]|\d{1,3}(?:\.\d{1,3})+\.?)\s+(?=\S)")
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl")),
    *((10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


def numeral(number: int, style: str) -> str:
    """`style` is how the first is written: "1", "a", "A", "i" or "I"."""
    if not 0 < number < 4000 or style not in ("a", "A", "i", "I"):
        return str(number)
    text = ""
    if style in "aA":
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    else:
        for value, letters in _ROMAN:
            times, number = divmod(number, value)
            text += letters * times
    return text.upper() if style.isupper() else text


def whole_number(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default


def raised(text: str) -> str:
    """A superscript, which must not join the number before it: 50 with footnote 1 is not 501."""
    return f"[^{text.strip()}]" if text.strip()[:1].isdigit() else text
