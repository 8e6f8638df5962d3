"""The Gregorian calendar on day numbers, for any year."""

from __future__ import annotations

import re
from datetime import date

# Counting years from March puts the leap day last, so that no other month's start depends on it.
_DAYS_BEFORE_1970 = 719_468
_DAYS_IN_400_YEARS = 146_097

# Within the years that `date` knows it is several times quicker. Every month has the days up to the 28th.
_ORDINAL = date(1970, 1, 1).toordinal()
_FIRST, _LAST = 1 - _ORDINAL, date.max.toordinal() - _ORDINAL
_date_of = date.fromordinal


def month_start(month: int) -> int:
    """The day number on which a month starts. Month 0 is March of the year 0."""
    year, within = divmod(month, 12)
    leap_days = year // 4 - year // 100 + year // 400
    return 365 * year + leap_days + (153 * within + 2) // 5 - _DAYS_BEFORE_1970


def month_of(day: int) -> int:
    month = (day + _DAYS_BEFORE_1970) * 4800 // _DAYS_IN_400_YEARS + 1  # never too early
    while month_start(month) > day:
        month -= 1
    return month


def add_months(day: int, count: int) -> int:
    if _FIRST <= day <= _LAST:
        given = _date_of(day + _ORDINAL)
        year, month = divmod(12 * given.year + given.month - 1 + count, 12)
        if given.day <= 28 and 0 < year < 10_000:
            return date(year, month + 1, given.day).toordinal() - _ORDINAL
    month = month_of(day)
    same_day = month_start(month + count) + day - month_start(month)
    return min(same_day, month_start(month + count + 1) - 1)


def months_between(start: int, end: int) -> int:
    if _FIRST <= start <= _LAST and _FIRST <= end <= _LAST:
        first, last = _date_of(start + _ORDINAL), _date_of(end + _ORDINAL)
        count = 12 * (last.year - first.year) + last.month - first.month
        if first.day <= last.day:
            return count
        if last.day < 28:
            return count - 1
    count = month_of(end) - month_of(start)
    return count if add_months(start, count) <= end else count - 1


def years_between(start: int, end: int) -> int:
    return months_between(start, end) // 12


def day_number(text: str) -> int | None:
    """Days since 1970-01-01, if `text` is a real date spelt YYYY-MM-DD."""
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", text, re.ASCII):
        return None
    try:
        return date.fromisoformat(text).toordinal() - _ORDINAL
    except ValueError:
        return None
