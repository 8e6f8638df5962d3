"""Runs each contender over the items, and counts. A positive is a pass."""

from collections import Counter

from asp_policy import Constraints, follows

_CELLS = {
    (True, True): "true pass",
    (False, True): "false pass",
    (True, False): "false fail",
    (False, False): "true fail",
}
COLUMNS = [*_CELLS.values(), "unknown"]
LOGIC = "each logic constraint, by code"
SETTLED = "each item, by `follows`"


def record(tally, label, answer):
    tally["unknown" if answer is None else _CELLS[label, answer]] += 1


def answer_of(result):
    return {"valid": True, "invalid": False, "inconsistent": False}.get(result.verdict)


def all_for_the_judge(document):
    entries = [
        {"id": it["id"], "check": "judge", "criterion": it["summary"]} for it in document["constraints"]
    ]
    return document | {"constraints": entries}


def one_for_the_judge(document):
    criterion = f"The text follows this instruction: {document['instruction']}"
    return {"constraints": [{"check": "judge", "criterion": criterion}]}


def score(items, client=None):
    """Without a client, an item whose verdict waits on a semantic constraint is unknown."""
    rivals = {
        "each item, by a judge alone": one_for_the_judge,
        "each item, by a judge for each constraint": all_for_the_judge,
    }
    tallies = {name: Counter() for name in [LOGIC, SETTLED, *(rivals if client else [])]}
    for item in items:
        document, response = item["constraints"], item["response"]
        result = follows(Constraints.of(document), response, client=client)
        record(tallies[SETTLED], item["passes"], answer_of(result))
        for entry, found, label in zip(
            document["constraints"], result.constraints, item["labels"], strict=True
        ):
            if entry["check"] != "judge":
                record(tallies[LOGIC], label, found.holds)
        for name, recast in rivals.items() if client else ():
            judged = follows(Constraints.of(recast(document)), response, client=client)
            record(tallies[name], item["passes"], answer_of(judged))
    return tallies


def rates(tally):
    """Precision, recall, F1 and accuracy, over the answers given."""
    hits, false_passes, false_fails, refusals = (tally[name] for name in _CELLS.values())
    fractions = [
        (hits, hits + false_passes),
        (hits, hits + false_fails),
        (2 * hits, 2 * hits + false_passes + false_fails),
        (hits + refusals, hits + refusals + false_passes + false_fails),
    ]
    return [part / total if total else None for part, total in fractions]


def report(tallies):
    header = ["what is judged", *COLUMNS, "precision", "recall", "F1", "accuracy"]
    rows = [header, ["---", *["---:"] * (len(header) - 1)]]
    for name, tally in tallies.items():
        shown = ["" if rate is None else f"{rate:.1%}" for rate in rates(tally)]
        rows.append([name, *(f"{tally[column]:,}" for column in COLUMNS), *shown])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
