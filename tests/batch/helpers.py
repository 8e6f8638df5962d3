import csv
import io
import json
from pathlib import Path

from asp_policy import Policy, batch

RULES = Path(__file__).parent.parent.parent / "rules"
TRAVEL = Policy.load(RULES / "travel.lp")
HEADER = "cost_eur,international,manager_approved,tenure_months"
CLAIM = "trip_approved"


def rows_of(path):
    text = Path(path).read_text("utf-8")
    if str(path).endswith(".jsonl"):
        return [json.loads(line) for line in text.split("\n") if line]
    return list(csv.DictReader(io.StringIO(text, newline="")))


def judged(folder, content, policy=TRAVEL, claim=CLAIM, name="cases.csv", to="out.csv", **options):
    """The rows of the result, and its summary."""
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    result = batch(policy, folder / name, claim, output=folder / to, **options)
    return rows_of(folder / to), result


def column(rows, name="verdict"):
    return [row[name] for row in rows]


def codes(result):
    return [warning.code for warning in result.warnings]
