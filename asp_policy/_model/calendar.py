"""The Gregorian calendar on day numbers, for any year, and the clocks of a timezone."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cache
from typing import NamedTuple

# Counting years from March puts the leap day last, so that no other month's start depends on it.
_DAYS_BEFORE_1970 = 719_468
_DAYS_IN_400_YEARS = 146_097

# Within the years that `date` knows it is several times quicker. Every month has the days up to the 28th.
_ORDINAL = date(1970, 1, 1).toordinal()
_FIRST, _LAST = 1 - _ORDINAL, date.max.toordinal() - _ORDINAL
_date_of = date.fromordinal

DAY = 86_400  # seconds
# In days from 1970, either way. Before then no zone changed its clocks, and after it every year is alike.
_LAST_NEW_RULE = 65_000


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


def year_month_day(day: int) -> tuple[int, int, int]:
    month = month_of(day)
    return (month + 2) // 12, (month + 2) % 12 + 1, day - month_start(month) + 1


def zone_number(name: str) -> int:
    """A timezone as an operand, since the circuit holds only numbers."""
    return int.from_bytes(name.encode())


def zone_name(number: int) -> str:
    return number.to_bytes((number.bit_length() + 7) // 8).decode()


def offset_at(second: int, zone: int) -> int:
    """How far the zone's clocks are ahead of UTC at an instant, in seconds."""
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=_in_calendar(second))
    return (moment.astimezone(_zone(zone)).utcoffset() or timedelta()) // timedelta(seconds=1)


def offset_at_midnight(day: int, zone: int) -> int:
    """The same as a local day begins. Where midnight is skipped or repeated, it is the earlier offset."""
    midnight = datetime(1970, 1, 1, tzinfo=_zone(zone)) + timedelta(days=_in_calendar(day * DAY) // DAY)
    return (midnight.utcoffset() or timedelta()) // timedelta(seconds=1)


def steady_around(offset: Callable[[int], int], at: int, day: int) -> tuple[int | None, int | None]:
    """The ends, if any, of a stretch around `at` with one offset. `day` is a day in the same units."""
    value = offset(at)

    def end(way: int) -> int | None:
        inside = at
        for _ in range(366):  # no zone has changed its clocks and changed them back within a day
            if offset(outside := inside + way * day) != value:
                return _last_alike(offset, inside, outside)
            inside = outside
        return None if at * way > _LAST_NEW_RULE * day else inside

    return end(-1), end(1)


class Timetable(NamedTuple):
    """A zone's offsets up to `last`. From `repeats` on they recur after `period`, as the calendar does."""

    changes: tuple[tuple[int, int], ...]  # when each offset starts; the first also holds for all time before
    repeats: int
    period: int
    last: int


@cache
def timetable(offset: Callable[[int, int], int], zone: int, day: int) -> Timetable:
    """`offset` is one of the two functions above, and `day` a day in its units."""
    repeats, period = _LAST_NEW_RULE * day, _DAYS_IN_400_YEARS * day
    at = -repeats
    changes = [(at, offset(at, zone))]
    while at < repeats + period:
        after = at + (day if at < repeats else 14 * day)  # a rule that recurs every year lasts for months
        if offset(after, zone) != changes[-1][1]:
            after = _last_alike(lambda when: offset(when, zone), at, after) + 1
            changes.append((after, offset(after, zone)))
        at = after
    return Timetable(tuple(changes), repeats, period, (_LAST - 2) * day)


def _last_alike(offset: Callable[[int], int], inside: int, outside: int) -> int:
    """Where the offset changes, between two times at which it differs."""
    value = offset(inside)
    while abs(outside - inside) > 1:
        middle = (inside + outside) // 2
        inside, outside = (middle, outside) if offset(middle) == value else (inside, middle)
    return inside


def _in_calendar(second: int) -> int:
    return max((_FIRST + 2) * DAY, min(second, (_LAST - 2) * DAY))


@cache
def _zone(number: int) -> tzinfo:
    from zoneinfo import ZoneInfo

    return ZoneInfo(zone_name(number))
