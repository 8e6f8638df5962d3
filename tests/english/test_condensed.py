"""Statements are put on one line, or in one table, only where that cannot be misread."""

import pytest

from asp_policy import Policy
from asp_policy._base.limits import Budget
from asp_policy._english.condensed import Grid, condensed
from asp_policy._english.words import runs
from asp_policy._policy import engine_of

HEAD = """\
%@ input tier: enum(gold, silver, bronze, none)
%@ input extras: set(wifi, meal)
%@ input kg: int 0..
%@ output ok: bool
%@ output fee: int
%@ rule r
"""


def read(code):
    def plain(text):
        return "".join(run for _, run in runs(text))

    found = []
    for part in condensed(engine_of(Policy.parse(HEAD + code)).program, Budget())[0]:
        if isinstance(part, Grid):
            found += [plain(line.text) for line in part.shared]
            found += [plain(" | ".join(row)) for row in (part.heads, *part.rows)]
        else:
            ways = " OR ".join(" AND ".join(line.text for line in way) for way in part.ways)
            found.append(plain(f"{ways} => {part.conclusion.text}"))
    return found


@pytest.mark.parametrize(
    ("code", "first"),
    [
        ("ok :- tier(gold; silver; none).", "tier is gold, silver or none => ok is yes"),
        (
            "ok :- not extras(wifi). ok :- not extras(meal).",
            "extras does not include wifi OR extras does not include meal => ok is yes",
        ),
        (
            "ok :- tier(gold), extras(wifi). ok :- tier(silver), extras(meal).",
            "tier is gold AND extras includes wifi OR tier is silver AND extras includes meal => ok is yes",
        ),
        (
            "ok :- tier(gold; silver), extras(wifi). ok :- tier(gold), extras(meal).",
            "tier is gold or silver AND extras includes wifi"
            " OR tier is gold AND extras includes meal => ok is yes",
        ),
        ("ok :- kg(K), K != 1. ok :- kg(K), K != 2.", "kg is not 1 OR kg is not 2 => ok is yes"),
        (
            "ok :- off(wifi; meal). off(X) :- X = (wifi; meal), not extras(X).\n"
            '%@ helper off(x) "it has no {x}"',
            "it has no wifi OR it has no meal => ok is yes",
        ),
        ("free(1..3) :- tier(gold). ok :- free(2).", "tier is gold => free applies to N, for N = 1, 2 and 3"),
        (
            "free(N) :- kg(K), N < K, N = 1..3. ok :- free(2).",
            "N is less than kg AND N is a whole number from 1 to 3, both included => free applies to N",
        ),
        (
            'ok :- at(Pounds), Pounds > 5. at(K) :- kg(K).\n%@ helper at(w) "it is {w} pounds"',
            "it is [pounds] pounds AND [pounds] is more than 5 => ok is yes",
        ),
        (
            'ok :- at(A), at(B), A < B. at(1..2).\n%@ helper at(size) "it is {size}"',
            "it is [size A] AND it is [size B] AND [size A] is less than [size B] => ok is yes",
        ),
        (
            'ok :- #max { X : at(X) } < 3. at(K) :- kg(K).\n%@ helper at(size) "it is {size}"',
            "the greatest of [size] is less than 3 (if nothing qualifies, it counts as less than any amount),"
            " looking at each different [size] where: => ok is yes",
        ),
        ("fee(F) :- F = #max { 0; K : kg(K) }.", " => fee is the greatest of the amounts below:"),
    ],
)
def test_a_line(code, first):
    assert read(code)[0] == first


def test_a_price_list_keeps_what_its_rows_share():
    code = "fee(5) :- tier(gold; none), extras(wifi). fee(7) :- tier(silver), extras(wifi)."
    assert read(f"{code} fee(9) :- tier(bronze), extras(wifi).") == [
        "extras includes wifi",
        "If tier is … | Then fee is …",
        "gold or none | 5",
        "silver | 7",
        "bronze | 9",
    ]


def test_columns_are_named_by_a_helper_or_after_their_use():
    code = "cap(gold, 30, 1). cap(silver, 20, 2). ok :- tier(T), cap(T, Most, _), kg(K), K <= Most."
    assert read(code)[:3] == ["tier | most | column 3", "gold | 30 | 1", "silver | 20 | 2"]
    assert read(f'{code}\n%@ helper cap(a, top_kg, c) "{{c}}: {{a}} takes {{top_kg}}"')[0] == "a | top kg | c"
