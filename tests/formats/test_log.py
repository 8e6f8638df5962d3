"""Decision logs that the first release wrote, kept as SQL."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from asp_policy import DecisionLog, Policy

SAMPLES = Path(__file__).parent / "v1" / "log"


@pytest.mark.parametrize(
    ("sample", "name", "claim", "verdicts", "same"),
    [
        ("format_1.sql", "travel.lp", "trip_approved", ["ok", "invalid"], 2),
        ("claims.sql", "claims.lp", "paid", ["valid", "error", "invalid", "optimal", "ok", "valid"], 4),
    ],
)
def test_it_opens_whole_replays_and_takes_more(tmp_path, upgraded, sample, name, claim, verdicts, same):
    policy = Policy.load(upgraded / "log" / name)
    with closing(sqlite3.connect(tmp_path / "log.db")) as database:
        database.executescript((SAMPLES / sample).read_text("utf-8"))
        database.row_factory = sqlite3.Row
        rows = [dict(row) for row in database.execute("SELECT * FROM decisions ORDER BY number DESC")]
    with DecisionLog(tmp_path / "log.db") as log:
        decisions = log.search()
        assert [decision.verdict for decision in decisions] == verdicts
        for row, decision in zip(rows, decisions, strict=True):
            row |= {key: json.loads(row[key]) for key in ("facts", "request", "result")}
            row["redacted"] = tuple(json.loads(row["redacted"]))
            del row["number"]
            assert {key: getattr(decision, key) for key in row} == row
        replayed = log.replay(policy)
        assert replayed.same == same and not replayed.changed
        log.check(policy, claim)
        assert log.search()[1:] == decisions
