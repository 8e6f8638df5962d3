"""What used to load and is now refused: mended if no result can change, and otherwise shown."""

import pytest

from asp_policy import Policy, PolicyError, upgrade

HEAD = """\
%@ policy timezone "Europe/Berlin"
%@ input day: date
%@ input at: datetime
%@ input n: int -9..99
%@ input rows: table(amount: {})
%@ output ok: bool
"""


@pytest.fixture(params=["int", "decimal(2)"])
def head(request):
    return HEAD.format(request.param)


@pytest.mark.parametrize(
    ("rules", "holds", "fails"),
    [
        ("ok :- day(D), D > 20484.", {"day": "2026-02-01"}, {"day": "2026-01-31"}),
        ("#const start = 20484.\nok :- day(D), D > start.", {"day": "2026-02-01"}, {"day": "2026-01-31"}),
        (
            "ok :- at(T), day(D), T / 86400 > D.",  # the day in UTC, whatever the timezone
            {"at": "2026-02-01T00:00:00Z", "day": "2026-01-31"},
            {"at": "2026-01-31T23:59:59Z", "day": "2026-01-31"},
        ),
        ("limit(1, 5). limit(2, none).\nok :- n(N), limit(2, L), N < L, N > 7.", {"n": 99}, {"n": 7}),
        ("%@ domain sane\n:- n(0).\n\n:- n(1).\n%@ rule big\nok :- n(N), N > 5.", {"n": 6}, {"n": 5}),
    ],
)
def test_a_safe_mend_is_made(tmp_path, head, rules, holds, fails):
    (path := tmp_path / "policy.lp").write_text(head + rules)
    assert upgrade(path).changed and not upgrade(path).changed
    policy = Policy.load(path)
    assert [policy.verdict("ok", facts) for facts in (holds, fails)] == ["valid", "invalid"]
    assert path.read_text().count("\n") == (head + rules).count("\n")


def test_a_truncation_that_comes_to_meet_an_amount_is_spelt_out(tmp_path):
    rules = "years(N / 12) :- n(N).\nok :- years(Y), rows(_, A), A > Y * 100."
    (path := tmp_path / "policy.lp").write_text(HEAD.format("decimal(2)") + rules)
    upgrade(path)
    assert path.read_text().endswith("years(@trunc(N / 12)) :- n(N).\nok :- years(Y), rows(_, A), A > Y.")


def test_helpers_that_two_files_derive_stay_one(tmp_path, head):
    (tmp_path / "more.lp").write_text("barred :- n(1).\nlate :- n(3).\n")
    rules = '#include "more.lp".\nbarred :- n(2).\nlate :- n(4).\nok :- not barred, not late.'
    (path := tmp_path / "policy.lp").write_text(head + rules)
    upgrade(path)
    result = Policy.load(path).check("ok", {"n": 1}).to_dict()
    assert (result["verdict"], [rule["name"] for rule in result["rules"]]) == (
        "invalid",
        ["line_1", "line_10"],
    )


@pytest.mark.parametrize(
    ("rules", "shown"),
    [
        ("ok :- #sum { A : rows(_,A) } <= 100 * 100.", "#sum { A,Row : rows(Row,A) } <= 100 * 100."),
        ("refused :- n(1).\nrefusd :- n(2).\nok :- not refused.", "refused :- n(2)."),
        ("ok :- n(N), N < 9, 2 ** N > 0.", "negative power"),
        ("cap(none) :- n(1).\ncap(5) :- not n(1).\nok :- n(N), cap(C), N < C. ok :- cap(none).", "#sup"),
    ],
)
def test_any_other_is_shown_and_nothing_is_written(tmp_path, head, rules, shown):
    text = head + "early :- day(D), D < 20484.\nok :- early.\n" + rules
    (path := tmp_path / "policy.lp").write_text(text)
    with pytest.raises(PolicyError) as refusal:
        upgrade(path)
    assert shown in str(refusal.value) and path.read_text() == text
