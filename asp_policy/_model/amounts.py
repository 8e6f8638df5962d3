"""Reads numbers exactly, from Python values and as people type them.

Babel needs the locale, which facts do not state, and then guesses: in English it reads `12,50` as 1250.
"""

from __future__ import annotations

import math
import re
import unicodedata
from decimal import Decimal
from typing import TypeAlias

from asp_policy._base.limits import MAX_DIGITS
from asp_policy._model.values import BadValue

# An integer and its decimal places, of which there are as few as can be: 12.50 is (125, 1).
Amount: TypeAlias = tuple[int, int]

_LONGEST = 4 * MAX_DIGITS
_PLAIN = r"([+-]?)(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:[eE]([+-]?[0-9]+))?"
_DECORATED = (
    r"(?P<sign>[+-]?) ?(?P<before>[^0-9 .,+-]+\.?(?<![^A-Za-z]\.))?? ?(?P<inner_sign>[+-]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'_ ]*[0-9])?)(?P<no_cents>[.,]--?)? ?(?P<after>[^0-9 .,+-]+\.?)?"
)
# The one form that both conventions write: two and a half, or two thousand five hundred.
TWO_READINGS = r"[1-9][0-9]{0,2}[.,][0-9]{3}"
# How a spreadsheet shows a number that is too wide, and how a program prints a float that has lost digits.
_SHORTENED = r"[+-]?[0-9](?:[.,]([0-9]+))?(?:E\+([0-9]{2,3})|e\+(1[5-9]|[2-9][0-9]))"
_LOOK_ALIKES = str.maketrans("−–‐‑－＋’‘ʼ，．", "-----+''',.")

_CODES = (
    "AED ARS AUD BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR ISK JPY KES KRW MXN "
    "MYR NGN NOK NZD PHP PKR PLN RON RUB SAR SEK SGD THB TRY TWD UAH USD VND ZAR"
)
# Each mark, in capitals, with the currencies that it can stand for.
_CURRENCIES = {code: code for code in _CODES.split()} | {
    "$": "USD ARS AUD BRL CAD CLP COP HKD MXN NZD SGD TWD",
    "US$": "USD",
    "A$": "AUD",
    "C$": "CAD",
    "CA$": "CAD",
    "HK$": "HKD",
    "NZ$": "NZD",
    "R$": "BRL",
    "€": "EUR",
    "EURO": "EUR",
    "EUROS": "EUR",
    "£": "GBP EGP",
    "¥": "JPY CNY",
    "￥": "JPY CNY",
    "₹": "INR",
    "RS": "INR PKR",
    "RS.": "INR PKR",
    "₩": "KRW",
    "₪": "ILS",
    "₺": "TRY",
    "₽": "RUB",
    "₴": "UAH",
    "FR": "CHF",
    "FR.": "CHF",
    "KR": "DKK ISK NOK SEK",
    "KR.": "DKK ISK NOK SEK",
    "KČ": "CZK",
    "ZŁ": "PLN",
}
# What a word in the name of an input says of its currency. `try` and `cop` are more often words.
_STATED = {code: code for code in _CODES.split() if code not in ("TRY", "COP")} | {
    word: _CURRENCIES[mark] for word, mark in (("DOLLARS", "$"), ("EUROS", "€"), ("EURO", "€"), ("YEN", "¥"))
}


def to_units(amount: Amount, scale: int) -> int:
    """An amount, counted in its type's last place. Nothing is ever rounded."""
    number, places = amount
    if places > scale:
        raise BadValue(
            f"it has {places} decimal place{'s' * (places > 1)}",
            "round it yourself, since rounding could change a verdict",
        )
    return int(number * 10 ** (scale - places))


def too_many_digits() -> BadValue:
    return BadValue(f"it has more than {MAX_DIGITS} digits")


def plain_amount(text: str) -> Amount | None:
    """A number as programs write it, or None if `text` is something else."""
    if len(text) > _LONGEST:
        raise too_many_digits() if text[1:_LONGEST].replace(".", "").isdigit() else BadValue()
    match = re.fullmatch(_PLAIN, text)
    if not match:
        return None
    sign, whole, fraction, exponent = match.groups("")
    return _amount(sign == "-", whole, fraction, int(exponent or 0))


def decimal_amount(value: Decimal) -> Amount:
    amount = plain_amount(Decimal.__str__(value))
    if amount is None:
        raise BadValue(advice="leave out a fact that is unknown, or give null")
    return amount


def float_amount(value: float, scale: int) -> Amount:
    """The shortest decimal that gives this float, unless the float is too coarse to have kept it."""
    amount = decimal_amount(Decimal(float.__repr__(value)))
    if math.ulp(value) > 10.0**-scale and (abs(value) >= 1e13 or abs(amount[0]) >= 10**15):
        raise BadValue("a float cannot hold so many digits exactly", "give it as an int, a Decimal or text")
    return amount


def typed_amount(
    text: str, name: str, scale: int, is_count: bool = False, currency: str | None = None
) -> Amount:
    """An amount with any grouping, decimal mark and currency, for the input or column `name`.

    A count takes no currency, unless its name states one.
    """
    if len(text) <= _LONGEST:
        text = plain_characters(text)
    refuse_shortened(text, scale)
    if scale < 3:  # with more places, this is how our own results are written
        refuse_two_readings(text, scale)
    if (amount := plain_amount(text)) is not None:
        return amount
    # In accounts, a dash beside a currency is zero, and a negative amount is in brackets.
    text = re.sub(r"^([$£€¥]) ?\(", r"(\1", re.sub(r"^([$£€¥]) ?-$|^- ?([$£€¥])$", r"0 \1\2", text))
    bracketed = text.startswith("(") and text.endswith(")")
    match = re.fullmatch(_DECORATED, text[1:-1].strip() if bracketed else text)
    if not match:
        raise BadValue()
    sign = "-" * bracketed + match["sign"] + match["inner_sign"]
    marks = [mark for mark in match.group("before", "after") if mark]
    if len(sign) > 1:
        raise BadValue("it has two signs")
    _check_currency(marks, name, is_count, currency)
    digits = match["digits"]
    if re.fullmatch(TWO_READINGS, digits):
        # A comma marks thousands after a dollar or a pound sign, and either mark does before `,-`.
        english = match["before"] in ("$", "US$", "£") and scale < 3 and "," in digits
        if not (english or (match["no_cents"] and match["no_cents"][0] not in digits)):
            refuse_two_readings(digits, scale)
        digits = digits[:-4] + digits[-3:]
    whole, fraction = _split(digits)
    if fraction and match["no_cents"]:
        raise BadValue()
    return _amount(sign == "-", whole, fraction, 0)


def refuse_two_readings(text: str, scale: int) -> None:
    """The advice offers only spellings that have one reading, and that the type can take."""
    if not re.fullmatch(rf"[+-]?{TWO_READINGS}", text):
        return
    whole, mark, fraction = text[:-4], text[-4], text[-3:]
    places = fraction.rstrip("0")
    small = f"{whole}.{places}{'0' * (len(places) == 3)}".removesuffix(".")
    cause = (
        f"it is ambiguous, since the {'comma' if mark == ',' else 'point'} could mark thousands or decimals"
    )
    if len(places) <= scale:
        raise BadValue(cause, f"write {whole}{fraction} or {small}")
    raise BadValue(
        f"{cause}, and in that case it has 3 decimal places",
        f"write {whole}{fraction} if it marks thousands; if not, round it yourself",
    )


def refuse_shortened(text: str, scale: int) -> None:
    found = re.fullmatch(_SHORTENED, text)
    if found and len(found[1] or "") < int(found[2] or found[3]) + scale:
        raise BadValue(
            "it is in scientific notation, in which a spreadsheet drops the last digits",
            "write all its digits; in a spreadsheet, format the column as a number, and save again",
        )


def plain_characters(text: str) -> str:
    """Text with ASCII digits, dashes and single spaces in place of their look-alikes."""
    if not text.isascii():
        kept = (c for c in text.translate(_LOOK_ALIKES) if c not in "\u200b\u200e\u200f\ufeff")
        text = "".join(str(unicodedata.decimal(c, c)) for c in kept)
    return " ".join(text.split())


def _amount(negative: bool, whole: str, fraction: str, exponent: int) -> Amount:
    digits = (whole + fraction).lstrip("0")
    significant = digits.rstrip("0")
    if not significant:
        return 0, 0
    places = len(fraction) - exponent - (len(digits) - len(significant))
    if max(len(significant), len(significant) - places, places) > MAX_DIGITS:
        raise too_many_digits()
    number = int(significant + "0" * max(0, -places))
    return -number if negative else number, max(0, places)


def _check_currency(marks: list[str], name: str, is_count: bool, currency: str | None) -> None:
    words = name.upper().split("_")
    stated = {currency} if currency else {code for word in words for code in _STATED.get(word, "").split()}
    for mark in marks:
        if mark == "%":
            raise BadValue(
                "a percentage is ambiguous", "write the bare number that the policy expects: 15 or 0.15"
            )
        meanings = _CURRENCIES.get(mark.upper(), currency if mark.upper() == currency else None)
        if meanings is None:
            raise BadValue(f"`{mark}` is not a known currency", "write the number alone, in full")
        if (is_count and not stated) or not {"CENT", "CENTS", "PENCE"}.isdisjoint(words):
            raise BadValue(
                f"it has the currency `{mark}`, and this is a count",
                "write the number alone, in the policy's unit",
            )
        if stated and stated.isdisjoint(meanings.split()):
            currencies = currency or " or ".join(word for word in words if word in _STATED)
            raise BadValue(f"`{mark}` is not {currencies}", "convert the amount first")


def _split(digits: str) -> tuple[str, str]:
    """The digits before and after the decimal mark."""
    separators = re.findall(r"[^0-9]", digits)
    if not separators:
        return digits, ""
    last = separators[-1]
    whole, _, fraction = digits.rpartition(last)
    if last not in ".," or separators.count(last) > 1:
        whole, fraction = digits, ""
    grouped = r"[0-9]*|[1-9][0-9]{0,2}([^0-9])[0-9]{3}(?:\1[0-9]{3})*|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
    if not re.fullmatch(grouped, whole):
        raise BadValue("its digits are not grouped in thousands", "write it like 1234.56")
    return re.sub(r"[^0-9]", "", whole), fraction
