"""Reads dates and times, from Python values and as people type them.

Babel needs the locale, which facts do not state, and guesses where `01/02/26` must be refused.
"""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from asp_policy._model.amounts import plain_characters
from asp_policy._model.model import INSTANT_PLACES
from asp_policy._model.values import EPOCH, BadValue

_EPOCH_DAY = EPOCH.toordinal()
_SECOND = timedelta(seconds=1)
_LONGEST = 100
_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_CLOCK = (
    r"(?P<day>.+?)(?:(?<=[0-9])t|,? at |,? )"
    r"(?P<hour>[0-9]{1,2})(?=:| ?[ap]\.?m)(?::(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2}))?)?"
    r"(?: ?(?P<half>[ap])\.?m\b\.?)? ?(?P<zone>.*)"
)
_COMPACT_CLOCK = r"^([0-9]{8}t[0-9]{2})([0-9]{2})([0-9]{2})"
_OFFSET = r"(?:utc|gmt)? ?([+-])(?:([0-9]{1,2})(?::([0-5][0-9]))?|([0-9]{2})([0-5][0-9]))"
_FRACTION = r"(?:(?<=:[0-9]{2}:[0-9]{2})|(?<=[0-9][Tt][0-9]{6}))[.,]([0-9]+)"
_NAMED_ZONE = r"(.*)\[!?([A-Za-z][\w/+-]*)\]"
_WRITE_DATE = "write a date as 2026-01-31"
_WRITE_TIME = "write a date and time as 2026-01-31T09:00:00Z, or with an offset such as +01:00"


def day_number(value: object, zone: str | None) -> int:
    """Days since 1970-01-01. `zone` is the policy's timezone."""
    if isinstance(value, str):
        value, fraction = _with_fraction(value, _WRITE_DATE)
        if fraction:
            raise BadValue("it has a time of day", "give the date alone")
    if isinstance(value, datetime):
        value = _whole_day(value, zone)
    if not isinstance(value, date):
        raise BadValue(advice=_WRITE_DATE)
    return value.toordinal() - _EPOCH_DAY


def instant_number(value: object, zone: str | None) -> int:
    """Nanoseconds since 1970-01-01 UTC. `zone` is the policy's timezone."""
    fraction = 0
    if isinstance(value, str):
        value, fraction = _with_fraction(value, _WRITE_TIME)
    if not isinstance(value, datetime):
        raise BadValue("it has no time of day" if isinstance(value, date) else None, _WRITE_TIME)
    local = _wall_clock(value)
    offset = value.utcoffset()
    if offset is None:
        if zone is None:
            raise BadValue(
                "it has no offset from UTC, and the policy has no timezone",
                'add Z or an offset such as +01:00, or give the policy a `timezone "Europe/Berlin"`',
            )
        offset, later = _offsets(local, _zone(zone))
        if offset != later:
            raise BadValue(
                f"it is ambiguous, since that time occurs twice in {zone} as the clocks go back",
                f"add its offset: {_show_offset(offset)} for the first, {_show_offset(later)} for the second",
            )
    elif value.tzinfo is not None and not isinstance(value.tzinfo, timezone):
        _offsets(local, value.tzinfo)
    unit: int = 10**INSTANT_PLACES
    return (local - EPOCH - offset) // _SECOND * unit + fraction + _nanoseconds(value)


def _nanoseconds(value: datetime) -> int:
    return value.microsecond * 1000 + int(getattr(value, "nanosecond", 0))  # pandas has those


def _with_fraction(text: str, advice: str) -> tuple[date, int]:
    """A `datetime` keeps only microseconds, so the fraction of a second is given apart, in nanoseconds."""
    named = None
    if text.endswith("]") and (found := re.fullmatch(_NAMED_ZONE, text[:_LONGEST])):
        text, named = found[1], _zone(found[2], "the timezone")
    digits = ""
    if len(text) <= _LONGEST and (found := re.search(_FRACTION, text)):
        text, digits = text[: found.start()] + text[found.end() :], found[1].rstrip("0")
    if len(digits) > INSTANT_PLACES:
        raise BadValue(
            "it is finer than a nanosecond", "round it yourself, since rounding could change a verdict"
        )
    value = _parse(text, advice)
    if named and isinstance(value, datetime):
        value = _in_zone(value, named)
    return value, int(digits.ljust(INSTANT_PLACES, "0"))


def _in_zone(value: datetime, zone: tzinfo) -> datetime:
    """RFC 9557: an offset must be one that the zone has then, but `Z` goes with any zone."""
    offsets = set(_offsets(value.replace(tzinfo=None), zone)) if value.tzinfo is not UTC else {timedelta()}
    if value.tzinfo is None and len(offsets) == 1:
        return value.replace(tzinfo=timezone(offsets.pop()))
    if value.utcoffset() not in offsets:
        shown = " or ".join(sorted(map(_show_offset, offsets)))
        raise BadValue(
            f"the offset of {zone} at that time is {shown}", "give that offset, or leave the zone out"
        )
    return value


def _wall_clock(value: datetime) -> datetime:
    if value != value:  # pandas' "not a time"
        raise BadValue(advice="leave out a fact that is unknown, or give null")
    return datetime(value.year, value.month, value.day, value.hour, value.minute, value.second)


def _whole_day(value: datetime, zone: str | None) -> date:
    """Spreadsheets and databases write a date as its midnight. Any other time is not a date."""
    local = _wall_clock(value)
    if local.time() != time() or _nanoseconds(value):
        raise BadValue("it has a time of day", f"give the date alone, such as {local.date()}")
    if zone is not None and value.utcoffset() is not None:
        try:
            same_day = value.astimezone(_zone(zone)).date() == local.date()
        except OverflowError:
            same_day = False
        if not same_day:
            raise BadValue(f"that moment falls on another day in {zone}", "give the date alone")
    return local.date()


def _zone(name: str, whose: str = "the policy's timezone") -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise BadValue(f"{whose} `{name}` is not known on this system") from None


def _offsets(local: datetime, zone: tzinfo) -> tuple[timedelta, timedelta]:
    """The offsets of the first and the last moment at which the zone's clocks show `local`."""
    first, last = (local.replace(tzinfo=zone, fold=fold).utcoffset() or timedelta() for fold in (0, 1))
    if first < last:
        raise BadValue(
            f"that time does not exist in {zone}, since the clocks go forward over it",
            "correct the time, or give it with an offset",
        )
    return first, last


def _show_offset(offset: timedelta) -> str:
    return str(timezone(offset)).removeprefix("UTC") or "Z"


def _parse(text: str, advice: str) -> date:
    """A date, or a datetime if the text has a time of day."""
    if len(text) > _LONGEST:
        raise BadValue(advice=advice)
    try:
        if len(text) == 10 and text[4] == "-" == text[7]:
            return date.fromisoformat(text)
        if len(text) == 20 and text[4::3] == "--T::Z" and text[11:13] != "24":
            return datetime.fromisoformat(text)
    except ValueError:
        pass  # the general reading names the cause
    text = re.sub(_COMPACT_CLOCK, r"\1:\2:\3", plain_characters(text).lower())
    match = re.fullmatch(_CLOCK, text)
    if not match:
        return _parse_day(text, advice)
    day = _parse_day(match["day"], advice)
    return datetime.combine(day, _parse_clock(match), _parse_zone(match["zone"]))


def _parse_clock(match: re.Match[str]) -> time:
    hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
    if hour > 23 or minute > 59 or second > 59 or (match["half"] and not 1 <= hour <= 12):
        raise BadValue("there is no such time of day", "write a time from 00:00:00 to 23:59:59")
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "p")
    return time(hour, minute, second)


def _parse_zone(text: str) -> tzinfo | None:
    if not text:
        return None
    if text in ("z", "utc", "gmt"):
        return UTC
    if match := re.fullmatch(_OFFSET, text):
        hours, minutes = int(match[2] or match[4]), int(match[3] or match[5] or 0)
        if hours <= 14:  # no clock is further from UTC, and `09:00-17:00` is not one moment
            return timezone(timedelta(hours=hours, minutes=minutes) * (-1 if match[1] == "-" else 1))
    cause = "is ambiguous as the name of a timezone" if text.isalpha() else "is not an offset from UTC"
    raise BadValue(f"`{text.upper()}` {cause}", _WRITE_TIME)


def _parse_day(text: str, advice: str) -> date:
    text = re.sub(r"^([0-9]{4})([0-9]{2})([0-9]{2})$", r"\1-\2-\3", text)
    text = re.sub(r"\bthe |(?<=[0-9])(?:st|nd|rd|th)\b(?: of\b)?|[年月日]", " ", text).strip()
    if not re.fullmatch(r"[a-z0-9][a-z0-9 ,./-]*", text):
        raise BadValue(advice=advice)
    parts = re.findall(r"[a-z]+|[0-9]+", text)
    weekday = _position(parts[0], _WEEKDAYS)
    if weekday:
        del parts[0]
    if len(parts) != 3:
        raise BadValue("a date needs a day, a month and a year" if len(parts) == 2 else None, advice)
    year, month, day = _year_month_day(parts, advice)
    try:
        result = date(year, month, day)
    except (ValueError, OverflowError):
        raise BadValue("the calendar has no such day", advice) from None
    if weekday and weekday != result.isoweekday():
        raise BadValue(f"{result} is a {_WEEKDAYS[result.weekday()].title()}")
    return result


def _year_month_day(parts: list[str], advice: str) -> tuple[int, int, int]:
    numbers = [part for part in parts if part.isdigit()]
    words = [part for part in parts if not part.isdigit()]
    if len(words) > 1 or not parts[2].isdigit() or any(len(n) not in (1, 2, 4) for n in numbers):
        raise BadValue(advice=advice)
    month = _position(words[0], _MONTHS) if words else 0
    if words and not month:
        raise BadValue(f"`{words[0]}` is not the English name of a month", advice)
    if len(numbers[0]) == 4:
        return int(numbers[0]), month or int(numbers[1]), int(numbers[-1])
    if len(numbers[-1]) != 4:
        raise BadValue("it is ambiguous, since its year does not have four digits", advice)
    year = int(numbers[-1])
    if month:
        return year, month, int(numbers[0])
    first, second = int(numbers[0]), int(numbers[1])
    if first != second and 1 <= first <= 12 and 1 <= second <= 12:
        raise BadValue(
            "it is ambiguous, since either the day or the month could come first",
            f"write {year}-{second:02}-{first:02} for {first} {_MONTHS[second - 1].title()}, "
            f"or {year}-{first:02}-{second:02} for {second} {_MONTHS[first - 1].title()}",
        )
    return year, min(first, second), max(first, second)


def _position(word: str, names: tuple[str, ...]) -> int:
    """Which name, counted from 1, `word` spells or abbreviates; 0 if none."""
    return next((n for n, name in enumerate(names, 1) if len(word) >= 3 and name.startswith(word)), 0)
