"""Reads a fact that was typed as bare text: a `--set`, an answer at a terminal, a cell of a spreadsheet.

JSON tells `true` from `"true"` and `null` from `"null"`. Bare text cannot, so the input's type decides.
"""

from __future__ import annotations

import re

from asp_policy._language.model import Type

# As people type them, and as databases and spreadsheets in other languages save them.
_TRUE = (
    "true t yes y on 1 wahr ja vrai oui verdadero vero verdadeiro waar sant sand tosi prawda pravda истина"
)
_FALSE = "false f no n off 0 falsch nein faux non falso onwaar falskt falsk epätosi fałsz nepravda ложь"
_BOOLS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)

# What databases and spreadsheets, in any language, write where they have no value.
# The form's script has a copy of both patterns.
NO_VALUE = (
    r"null|Null|NULL|[(\[<](?:null|NULL)[)\]>]|\\N|#{3,}|Err:[0-9]{3}"
    r"|#[¡¿]?[A-ZÀ-ÞĀ-žА-Я][A-ZÀ-ÞĀ-žА-Я0-9/._ ]*[!?]"
    r"|#(?:N/A|NV|N/D|N/B|N\.A\.|I/T|Н/Д|SAKNAS|PUUTTUU|YOK|HIÁNYZIK|NENÍ_K_DISPOZICI|GETTING_DATA)"
)
# Any other type refuses these, but a string would take them for a value.
NO_TEXT = r"N/A|n/a|NaN|nan|NaT|<NA>"
_INVISIBLE = "\u200b\u200e\u200f\u2060\ufeff"

_is_no_value = re.compile(NO_VALUE).fullmatch
_is_no_text = re.compile(NO_TEXT).fullmatch


def read_text(text: str, declared: Type) -> object:
    """A scalar or a set, as `FactReader` takes it; None is unknown. What is amiss is left as it is."""
    text = unpadded(text)
    if not text or (_is_no_value(text) and text.lower() not in declared.members):
        return None
    match declared.kind:
        case "string" if _is_no_text(text):
            return None
        case "bool":
            return read_truth(text)
        case "set":
            return [unpadded(member) for member in re.split(r"[,;|\n]", text)]
    return text


def read_truth(text: str) -> bool | str:
    return _BOOLS.get(text.casefold(), text)


def unpadded(text: str) -> str:
    while (bare := text.strip().strip(_INVISIBLE)) != text:
        text = bare
    return text
