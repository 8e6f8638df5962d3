"""JSON Lines, Parquet and frames, and the columns that a batch can add."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import polars as pl
import pytest

from asp_policy import Policy, PolicyError, batch
from tests.batch.helpers import CLAIM, HEADER, RULES, TRAVEL, column, judged, rows_of

FRAME = pl.DataFrame(
    {
        "id": ["007", "008", "009"],
        "cost_eur": [2500.5, 19.99, None],
        "international": [False, False, False],
        "manager_approved": [False, None, False],
        "tenure_months": [12, None, 3],
    }
)
EXPECTED = ["invalid", "valid", "open"]
LINE = '{"cost_eur": 5, "international": false}'
ECHO = Policy.parse("""
    %@ input d: number(2)
    %@ input on: date
    %@ input at: datetime
    %@ input tags: set(a, b)
    %@ output twice: number(2)
    %@ output next: date
    %@ output later: datetime
    %@ output kept: set(a, b)
    %@ output message: enum(big)
    twice(2 * D) :- d(D).  next(D + 1) :- on(D).  later(T + 1) :- at(T).  kept(X) :- tags(X).
    message(big) :- d(D), D > 10.
""")


@pytest.mark.parametrize("to", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("kind", ["csv", "ndjson", "parquet"])
def test_every_format_to_every_other(tmp_path, kind, to):
    cases, output = tmp_path / f"cases [1].{kind}", tmp_path / f"out.{to}"
    for frame in FRAME, FRAME.clear():
        getattr(frame, f"write_{kind}")(cases)
        batch(TRAVEL, cases, CLAIM, output=output)
        rows = pl.read_parquet(output).to_dicts() if to == "parquet" else rows_of(output)
        assert column(rows) == EXPECTED[: frame.height]
        assert column(rows, "id") == frame["id"].to_list()
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"cost_eur": 5,', "not valid JSON"),
        (b"[1, 2]", "must map names to values"),
        (b'{"cost_eur": 5, "cost_eur": 6}', "twice"),
        (b'{"cost_eru": 5}', "did you mean `cost_eur`"),
        (b'{"international": "false"}', "without quotes"),
        (b'{"international": 1}', "true or false"),
        (b'{"tenure_months": true}', "whole number"),
        (b'{"cost_eur": 1000.0000000000000001}', "decimal places"),
        (b'{"cost_eur": NaN}', "NaN"),
        (b'{"id": "\\ud800"}', "surrogate"),
        (b'{"id": "\x81"}', "UTF-8"),
        (b'{"id": ' + b"[" * 5000, "nested"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_json_line_spoils_only_itself(tmp_path, line, cause):
    content = b"\n".join([LINE.encode(), line, b"", b"{}"])
    rows, _ = judged(tmp_path, content, name="cases.jsonl", to="out.jsonl")
    assert column(rows) == ["valid", "error", "open"]
    assert cause in rows[1]["message"]


def test_json_values_keep_their_digits(tmp_path):
    line = '{"id":123456789012345678901234567890.10,"cost_eur":1.50,"tenure_months":null'
    judged(tmp_path, line + "}", name="cases.jsonl", to="out.jsonl")
    assert (tmp_path / "out.jsonl").read_text() == line + ',"verdict":"open","message":null}\n'


def test_a_json_array_is_named_as_the_cause(tmp_path):
    with pytest.raises(PolicyError, match="one JSON value"):
        judged(tmp_path, f"[\n{LINE},\n{LINE}\n]", name="cases.jsonl")


def test_the_columns_do_not_depend_on_what_a_chunk_holds(tmp_path, small_blocks):
    small_blocks(64)
    (tmp_path / "cases.jsonl").write_text("{}\n" * 50 + '{"ref": 7, "tenure_months": "x"}\n' + LINE)
    batch(TRAVEL, tmp_path / "cases.jsonl", CLAIM, output=tmp_path / "out.parquet", ids=["ref"], outputs=True)
    frame = pl.read_parquet(tmp_path / "out.parquet")["ref", "verdict", "trip_approved"]
    assert frame[-3:].rows() == [(None, "open", None), ("7", "error", None), (None, "valid", True)]


def test_a_damaged_parquet_file(tmp_path):
    with pytest.raises(PolicyError, match=r"cannot read .* as Parquet"):
        judged(tmp_path, "PAR1 no", name="cases.parquet")


def test_polars_frames_come_back_in_kind():
    result = batch(TRAVEL, FRAME, CLAIM)
    assert result.equals(FRAME.with_columns(verdict=pl.Series(EXPECTED), message=pl.lit(None, pl.String)))
    assert batch(TRAVEL, FRAME.lazy(), CLAIM).collect().equals(result)
    assert batch(TRAVEL, FRAME.clear(), CLAIM).schema == result.schema
    assert batch(TRAVEL, FRAME.select("id"), CLAIM)["verdict"].to_list() == ["open"] * 3


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (pl.Series([0.3, 0.1 + 0.2, float("nan"), float("inf"), 1e17]), "valid error open error error"),
        (pl.Series([0.3, 0.301, 131072.01], dtype=pl.Float32), "valid error error"),
        (pl.Series([Decimal("0.300"), Decimal("0.301")]), "valid error"),
        (pl.Series([2**64 - 1, 0], dtype=pl.UInt64), "invalid invalid"),
        (pl.Series(["0.3", "", " "], dtype=pl.Categorical), "valid open open"),
        (pl.Series([True]), "error"),
        (pl.Series([[0.3]]), "error"),
    ],
)
def test_nothing_is_rounded(cells, expected, compiled):
    policy = Policy.parse("%@ input d: number(2)", compiled=compiled)
    assert batch(policy, pl.DataFrame({"d": cells}), "d = 0.30")["verdict"].to_list() == expected.split()


def test_outputs_are_typed_in_a_frame_and_written_as_decide_writes_them(tmp_path):
    moment = datetime(2026, 1, 31, 9, tzinfo=UTC)
    cases = pl.DataFrame({"d": [1.25, None], "on": date(2026, 1, 31), "at": moment, "tags": [["b", "a"], []]})
    rows = batch(ECHO, cases, "d > 0", outputs=True).drop(cases.columns).rows()
    later = date(2026, 2, 1), moment.replace(second=1)
    assert rows == [
        ("valid", None, [], Decimal("2.50"), *later, ["a", "b"], None),
        ("open", None, ["twice", "message"], None, *later, [], None),
    ]
    for name, kept, none in ("out.jsonl", [["a", "b"], []], None), ("out.csv", ["a, b", "[]"], ""):
        batch(ECHO, cases, "d > 0", outputs=True, output=tmp_path / name)
        rows = rows_of(tmp_path / name)
        assert column(rows, "kept") == kept
        found = [rows[0][name] for name in ("twice", "next", "later", "output_message")]
        assert found == ["2.50", "2026-02-01", "2026-01-31T09:00:01Z", none]


def test_a_nanosecond_is_not_dropped():
    moments = pl.Series([0, 1]).cast(pl.Datetime("ns", "Europe/Berlin"))
    result = batch(ECHO, pl.DataFrame({"at": moments}), "at = 1970-01-01T00:00:00Z")
    assert result["verdict"].to_list() == ["valid", "invalid"]


@pytest.mark.parametrize("to", ["out.csv", "out.jsonl", "out.parquet"])
@pytest.mark.parametrize(
    ("name", "dtype", "far"), [("on", pl.Date, 2**31 - 1), ("at", pl.Datetime("us", "UTC"), 2**63 - 1)]
)
def test_an_endless_date_spoils_only_its_row(tmp_path, name, dtype, far, to):
    cases = pl.DataFrame({name: pl.Series([0, far, None, -far]).cast(dtype), "id": [[b"a"]] * 4})
    claim = "on = 1970-01-01" if name == "on" else "at = 1970-01-01T00:00:00Z"
    result = batch(ECHO, cases, claim, output=tmp_path / to)
    assert (result.verdicts["valid"], result.verdicts["open"]) == (1, 1)
    assert [row for row, message in result.errors if "beyond the calendar" in message] == [2, 4]


def test_other_objects_are_carried_as_text_but_are_no_facts(tmp_path):
    pd, np = pytest.importorskip("pandas"), pytest.importorskip("numpy")
    cases = pd.DataFrame({"id": UUID(int=1), "d": pd.Series([np.timedelta64(1, "ns"), 1], dtype=object)})
    batch(ECHO, cases, "d = 1", output=tmp_path / "out.csv")
    rows = rows_of(tmp_path / "out.csv")
    assert [(row["id"], row["verdict"]) for row in rows] == [
        (str(UUID(int=1)), v) for v in ("error", "valid")
    ]
    assert "timedelta64" in rows[0]["message"]


def test_pandas_keeps_its_index_and_its_gaps_are_unknown():
    pd = pytest.importorskip("pandas")
    cases = pd.DataFrame(
        {
            "cost_eur": [Decimal("2500.50"), "19.99", pd.NA, 5],
            "international": pd.array([False, False, False, None], dtype="boolean"),
            "manager_approved": [False, float("nan"), False, True],
            "tenure_months": [12, None, 3, 6.5],
        },
        index=["x", "x", "y", "z"],
    )
    before = cases.copy()
    result = batch(TRAVEL, cases, CLAIM, outputs=True)
    assert result["verdict"].tolist() == [*EXPECTED, "error"]
    assert result["trip_approved"].tolist() == [False, True, pd.NA, pd.NA]
    assert result[cases.columns].equals(before) and cases.equals(before)
    assert batch(TRAVEL, cases[:0], CLAIM).columns[-2:].tolist() == ["verdict", "message"]


def test_pandas_dates_lists_and_large_integers():
    pd = pytest.importorskip("pandas")
    cases = pd.DataFrame(
        {
            "d": pd.array([2**53 + 1, None], dtype="Int64"),
            "on": pd.to_datetime(["2026-01-31", None]),
            "at": pd.to_datetime(["2026-01-31 10:00+01:00", None]),
            "tags": [{"a"}, None],
        }
    )
    claim = f"d = {2**53 + 1} and on = 2026-01-31 and at = 2026-01-31T09:00:00Z and tags(a)"
    assert batch(ECHO, cases, claim)["verdict"].tolist() == ["valid", "open"]


def test_explanations_and_missing_facts_are_those_of_check(tmp_path):
    batch(TRAVEL, FRAME, CLAIM, explain=True, output=tmp_path / "out.jsonl")
    checks = [TRAVEL.check(CLAIM, facts).to_dict() for facts in FRAME.drop("id").to_dicts()]
    rows = rows_of(tmp_path / "out.jsonl")
    assert column(rows, "cited_facts") == column(checks, "facts")
    assert column(rows, "cited_rules") == [column(check["rules"], "name") for check in checks]
    assert column(rows, "missing") == [[], [], ["cost_eur"]]
    assert batch(TRAVEL, FRAME, CLAIM, missing=True)["missing"].to_list() == [[], [], ["cost_eur"]]


def test_undecided_says_why_and_each_row_has_its_own_time(tmp_path):
    policy = Policy.parse("%@ input n: int 0..\n%@ output ok: bool\np(1..N) :- n(N).\nok :- p(3).")
    rows, _ = judged(tmp_path, "id,n\n1,\n2,2000000000\n3,5\n", policy, "ok", timeout=0.3)
    assert column(rows) == ["undecided", "undecided", "valid"]
    assert "rule `line_3`" in rows[0]["message"] and "limit" in rows[1]["message"]


def test_two_policies_list_the_rows_that_change(tmp_path):
    text = (RULES / "travel.lp").read_text("utf-8")
    new = Policy.parse(text.replace("1000", "2000") + "%@ input urgent: bool\n")
    costs = ["500", "1500", "2500", "x"]
    content = f"{HEADER},urgent\n" + "".join(f"{cost},false,false,9,true\n" for cost in costs)
    rows, result = judged(tmp_path, content, new, against=TRAVEL)
    found = [(row["row"], row["cost_eur"], row["old_verdict"], row["verdict"]) for row in rows]
    assert found == [("2", "1500", "invalid", "valid"), ("4", "x", "error", "error")]
    assert (result.rows, result.changes) == (4, (("invalid", "valid", 1),))
    pd = pytest.importorskip("pandas")
    frame = pd.read_csv(tmp_path / "cases.csv").set_axis(list("abcd"))
    assert batch(new, frame, CLAIM, against=TRAVEL)["row"].to_dict() == {"b": 2, "d": 4}


def test_the_mortgage_examples(tmp_path):
    policy = Policy.load(RULES / "mortgage.lp")
    names = ["valid", "invalid", "open"]
    cases = [json.loads((RULES / f"mortgage.{name}.json").read_text("utf-8")) for name in names] * 8
    content = "\n".join(map(json.dumps, cases))
    assert column(judged(tmp_path, content, policy, "approved", name="cases.jsonl")[0]) == names * 8


@pytest.mark.parametrize("to", ["out.csv", "out.jsonl"])
def test_any_column_is_carried(tmp_path, to):
    cases = pl.DataFrame({"*": ["=1"], "^a$": [[1, 2]], "b": [b"\xff"], "n": [None], "cost_eur": [5]})
    batch(TRAVEL, cases, CLAIM, ids=["*"], output=tmp_path / to)
    found = [rows_of(tmp_path / to)[0][name] for name in cases.columns]
    assert found == (["'=1", "[1, 2]", "ff", "", "5"] if to == "out.csv" else ["=1", [1, 2], "ff", None, 5])
    assert judged(tmp_path, '{"*": "a"}', name="cases.jsonl", to=to, ids=["*"])[0][0]["*"] == "a"


def test_a_named_pandas_index_is_read_as_a_column(tmp_path):
    pd = pytest.importorskip("pandas")
    cases = pd.DataFrame({"who": ["a"], "cost_eur": [5], "international": False}).set_index(
        ["who", "cost_eur"]
    )
    batch(TRAVEL, cases, CLAIM, output=tmp_path / "out.csv")
    assert [(row["who"], row["verdict"]) for row in rows_of(tmp_path / "out.csv")] == [("a", "valid")]
    assert batch(TRAVEL, pd.DataFrame(index=[3, 4]), CLAIM)["verdict"].to_dict() == {3: "open", 4: "open"}


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
def test_lines_of_one_form_are_read_as_any_others(tmp_path, separators):
    values = [("é: }", 1000.01), ("", None), (7, "-5"), (True, 0)]
    cases = [{"é.id": name, "cost_eur": cost, "international": False} for name, cost in values]
    lines = [json.dumps(case, separators=separators, ensure_ascii=False) for case in cases]
    alike, mixed = (
        judged(tmp_path, "\n".join(lines + more), name="cases.jsonl", to="out.jsonl", ids=["é.id"])[0]
        for more in ([], ["{}"])
    )
    assert alike == mixed[:-1] and column(alike) == ["open", "open", "error", "valid"]
    assert [{key: row[key] for key in cases[0]} for row in alike] == cases
