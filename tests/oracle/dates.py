"""The date functions, straight from their definitions, on days since 1970-01-01."""

import calendar
from datetime import date, timedelta
from functools import lru_cache

from clingo import Number

EPOCH = date(1970, 1, 1)


def to_day(text):
    return (date.fromisoformat(text) - EPOCH).days


def to_date(day):
    return EPOCH + timedelta(days=day)


FIRST_INPUT, LAST_INPUT = to_day("1000-01-01"), to_day("8999-12-31")


@lru_cache(maxsize=100_000)
def add_months(day, months):
    start = to_date(day)
    year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
    last = calendar.monthrange(year, month + 1)[1]
    return (date(year, month + 1, min(start.day, last)) - EPOCH).days


def _periods_between(start, end, months):
    count = (to_date(end).year - to_date(start).year + 1) * 12 // months
    while add_months(start, count * months) > end:
        count -= 1
    return count


def months_between(start, end):
    return _periods_between(start, end, 1)


def years_between(start, end):
    return _periods_between(start, end, 12)


class Functions:
    """The `@` functions, as a context for stock clingo's grounder."""

    def date(self, text):
        return Number(to_day(text.string))

    def add_months(self, day, months):
        return Number(add_months(day.number, months.number))

    def months_between(self, start, end):
        return Number(months_between(start.number, end.number))

    def years_between(self, start, end):
        return Number(years_between(start.number, end.number))
