"""The answers file, the terminal and SQL."""

import asyncio
import io
import sqlite3
from contextlib import closing

import pytest

from asp_policy import Interview, Policy, PolicyError
from asp_policy.oracles import SQL, Answers, Terminal
from tests.interview.test_interview import CASE, ITEMS, TRAVEL


def one_input(kind):
    """An interview that asks for `x`, whatever its type."""
    arguments = "(_, _, _)" if kind.startswith("table") else "" if kind == "bool" else "(_)"
    policy = Policy.parse(f'%@ input x: {kind} "What is it?"\n%@ output ok: bool\nok :- x{arguments}.')
    return Interview(policy, complete=True)


def pairs(result):
    return [(entry.name, entry.value) for entry in result.asked]


def typed(interview, *lines):
    output = io.StringIO()
    result = interview.run(Terminal(input=io.StringIO("".join(f"{line}\n" for line in lines)), output=output))
    return result, output.getvalue()


def test_answers_are_read_only_when_asked_for(tmp_path):
    (path := tmp_path / "case.yaml").write_text("international: no\ncost_eur: 5\ntenure_months: nonsense\n")
    assert Interview(TRAVEL, "trip_approved").run(Answers(path))
    with pytest.raises(PolicyError, match="in the answer from `answers`, `cost_eur` is"):
        Interview(TRAVEL).run(Answers(CASE | {"cost_eur": "nonsense"}))
    with pytest.raises(PolicyError, match="did you mean `tenure_months`"):
        Interview(TRAVEL).run(Answers(CASE | {"tenure_month": 1}))


def test_answers_fill_the_cells_of_a_known_table():
    known = {"items": [{"kind": "taxi"}, {"kind": "meal"}]}
    result = Interview(ITEMS, "ok", facts=known).run(Answers({"items": [{"amount": 1}, {"amount": 70}]}))
    assert pairs(result) == [("items[2].amount", 70)]
    with pytest.raises(PolicyError, match="does not have the 2 rows"):
        Interview(ITEMS, "ok", facts=known).run(Answers({"items": [{"amount": 1}]}))


@pytest.mark.parametrize(
    ("kind", "line", "value"),
    [
        ("bool", " Y ", True),
        ("bool", "No", False),
        ("bool", "?", None),
        ("int", "Unknown", None),
        ("number(2)", "19.9", "19.90"),
        ("date", "2026-01-31", "2026-01-31"),
        ("enum(on_time, late)", "On Time", "on_time"),
        ("enum(back, unknown)", "back", "back"),
        ("enum(back, unknown)", "/unknown", None),
        ("set(wifi, meal)", "meal, wifi", ["wifi", "meal"]),
        ("set(wifi, meal)", "[]", []),
        ("string", "HAT 001", "HAT 001"),
        ("string", '"why"', "why"),
        ("table(n: int, b: bool)", '[{"n": 1, "b": true}]', [{"n": 1, "b": True}]),
        ("table(n: int, b: bool)", "0", []),
    ],
)
def test_a_person_types_every_type(kind, line, value):
    assert pairs(typed(one_input(kind), line)[0]) == [("x", value)]


def test_a_person_counts_the_rows_and_is_asked_the_cells_that_matter():
    result, _ = typed(Interview(ITEMS, "ok"), "2", "taxi", "meal", "60")
    assert pairs(result)[1:] == [
        ("items[1].kind", "taxi"),
        ("items[2].kind", "meal"),
        ("items[2].amount", 60),
    ]


def test_a_slip_is_asked_again():
    result, shown = typed(one_input("int 0..9"), "", "12", "back", "help", "7")
    assert pairs(result) == [("x", 7)]
    assert "must be a whole number from 0 to 9" in shown and "no earlier answer" in shown


def test_a_person_asks_why():
    _, shown = typed(Interview(TRAVEL, "trip_approved"), "no", "2500", "why")
    assert "  abroad: So does every trip abroad." in shown
    assert "If yes: the claim is valid.\nIf no: the claim is invalid." in shown


def test_a_person_goes_back_and_loses_nothing_by_leaving():
    result, shown = typed(Interview(TRAVEL, "trip_approved"), "no", "2500", "back", "20")
    assert result and "You answered 2500.00" in shown
    result, _ = typed(Interview(TRAVEL, "trip_approved"), "no", "2500", "back", "back", "", "back", "quit")
    assert pairs(result) == [("international", False), ("cost_eur", "2500.00")] and not result.finished


def test_a_person_is_asked_one_question_at_a_time_in_arun():
    terminal = Terminal(input=io.StringIO("no\n2500\nback\n20\n"), output=io.StringIO())
    assert asyncio.run(Interview(TRAVEL, "trip_approved").arun(terminal))


def test_a_question_cannot_steer_the_terminal():
    policy = Policy.parse('predicate a: "\\u001b[2J"\noutcome o: "O"\npath p: a => o', language="srg")
    result, shown = typed(Interview(policy), "why", "y")
    assert "\x1b" not in shown + str(result) and "\\x1b[2J" in shown


@pytest.fixture
def database(tmp_path):
    path = tmp_path / "odd ?#% name.db"
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE t (id TEXT, n INTEGER, b INTEGER, word TEXT)")
        rows = [
            ("one", 1, 1, "wifi"),
            ("two", 2, 0, "wifi"),
            ("two", 3, 0, "meal"),
            ("blank", None, None, None),
        ]
        connection.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", rows)
    return path


def looked_up(database, kind, columns, key):
    oracle = SQL(database, {"x": f"SELECT {columns} FROM t WHERE id = :id"}, parameters={"id": key})
    return one_input(kind).run(oracle).asked[0].value


@pytest.mark.parametrize(
    ("kind", "columns", "key", "value"),
    [
        ("bool", "b", "one", True),
        ("bool", "b", "two", False),
        ("bool", "'yes'", "one", True),
        ("bool", "CAST(b AS TEXT)", "two", False),
        ("bool", "'t'", "one", True),
        ("bool", "b", "blank", None),
        ("bool", "b", "nobody", None),
        ("bool", "b", "' OR id = 'one", None),
        ("number(2)", "n + 0.1", "one", "1.10"),
        ("number(2)", "0.1 + 0.2", "one", "0.30"),
        ("number(2)", "1000.1 - 1000", "one", "0.10"),
        ("int", "1.1 * 100", "one", 110),
        ("table(n: int, b: bool)", "n AS N", "one", [{"n": 1}]),
        ("date", "date('2026-01-31')", "one", "2026-01-31"),
        ("set(wifi, meal)", "word", "two", ["wifi", "meal"]),
        ("set(wifi, meal)", "word", "blank", None),
        ("set(wifi, meal)", "word", "nobody", None),
        ("set(wifi, meal)", "json_group_array(word)", "nobody", []),
        ("table(n: int, b: bool)", "b, n", "two", [{"n": 2, "b": False}, {"n": 3, "b": False}]),
        ("table(n: int, b: bool)", "b, n", "nobody", None),
        (
            "table(n: int, b: bool)",
            "json_group_array(json_object('n', n, 'b', b))",
            "one",
            [{"n": 1, "b": True}],
        ),
    ],
)
def test_sql_reads_every_type(database, kind, columns, key, value):
    assert looked_up(database, kind, columns, key) == value


@pytest.mark.parametrize(
    ("kind", "columns", "message"),
    [
        ("int", "n", "2 rows that differ"),
        ("int", "nullif(n, 2)", "2 rows that differ"),
        ("int", "n, b", "2 columns"),
        ("int", "nothing_here", "no such column"),
        ("number(2)", "1000.00001", "5 decimal places"),
        ("number(2)", "9e999", "Infinity"),
        ("bool", "7", "must be true or false"),
        ("table(n: int, b: bool)", "n, word", "not a column"),
        ("table(n: int, b: bool)", "n, n", "two columns of one name"),
    ],
)
def test_sql_guesses_nothing(database, kind, columns, message):
    with pytest.raises(PolicyError, match=message):
        looked_up(database, kind, columns, "two")


@pytest.mark.parametrize(
    "query", ["DELETE FROM t RETURNING n", "DROP TABLE t", "ATTACH '{}' AS other", "VACUUM INTO '{}'"]
)
def test_sql_writes_nothing(database, query, tmp_path):
    before = database.read_bytes()
    with pytest.raises(PolicyError, match="the query for `x` failed"):
        one_input("int").run(SQL(database, {"x": query.format(tmp_path / "new.db")}))
    assert database.read_bytes() == before and list(tmp_path.iterdir()) == [database]


def test_sql_takes_a_connection_in_its_own_style_and_thread(database):
    with closing(sqlite3.connect(database)) as connection:
        oracle = SQL(connection, {"x": "SELECT n FROM t WHERE id = ?"}, parameters=["one"])
        (entry,) = asyncio.run(one_input("int").arun(oracle)).asked
    assert (entry.value, entry.source, entry.evidence) == (
        1,
        "sql",
        "SELECT n FROM t WHERE id = ? with ('one',)",
    )


def test_sql_refuses_a_missing_file_or_input(database, tmp_path):
    with pytest.raises(PolicyError, match="no such file"):
        SQL(tmp_path / "none.db", {})
    with pytest.raises(PolicyError, match="`y` is not an input"):
        one_input("int").run(SQL(database, {"y": "SELECT 1"}))
