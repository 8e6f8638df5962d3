"""Batches of random cases on random policies, against the solver asked one case at a time.

At length: `python -m tests.batch.agreement --queries 100000`.
"""

import csv
import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import click

from asp_policy import Policy, PolicyError, batch
from asp_policy._batch.judge import RowPath
from asp_policy._policy import engine_of
from tests.oracle.brute import BruteForce
from tests.oracle.core_policies import core_policy
from tests.oracle.large_policies import large_policy
from tests.oracle.number_policies import number_policy
from tests.oracle.queries import random_facts, random_query
from tests.oracle.smt import Smt

SUITES = {
    "core": (core_policy, BruteForce),
    "numbers": (number_policy, BruteForce),
    "large": (large_policy, Smt),
}


def one_at_a_time(policy, claim, given, facts, outputs):
    try:
        found = {"verdict": policy.verdict(claim, facts, given).value}
        if outputs:
            result = policy.decide(facts, given)
            settled = {
                n: o["value"] for n, o in result.outputs.items() if o["settled"] and result.status == "ok"
            }
            names = engine_of(policy).model.outputs
            found |= {name: settled.get(name) for name in names}
            found["unsettled"] = [name for name in names if name not in settled]
    except PolicyError:
        return {"verdict": "error"}
    return found


def write_cases(folder, spec, cases, as_csv):
    path = folder / ("cases.csv" if as_csv else "cases.jsonl")
    with path.open("w", encoding="utf-8", newline="") as file:
        if not as_csv:
            file.writelines(json.dumps(facts) + "\n" for facts in cases)
            return path
        writer = csv.DictWriter(file, ["id", *spec.inputs])
        writer.writeheader()
        for number, facts in enumerate(cases):
            cells = {name: v if isinstance(v, str) else json.dumps(v) for name, v in facts.items()}
            writer.writerow(cells | {"id": number})
    return path


def compare(suite, seed, folder, rows=40, claims=2):
    """Counts, and a description of each row on which the batch and the solver differ."""
    rng = random.Random(f"batch {suite} {seed}")
    generate, kind = SUITES[suite]
    oracle = kind(generate(rng))
    spec, counts, differences = oracle.spec, Counter(), []
    policy, solver = Policy.parse(spec.text), Policy.parse(spec.text, compiled=False)
    for _ in range(claims):
        while not (query := random_query(rng, oracle, tries=1)).claim:
            pass
        claim, given, outputs = query.claim.text, query.given and query.given.text, rng.random() < 0.25
        cases = [spec.to_json(random_facts(rng, oracle)) for _ in range(rows)]
        as_csv = rng.random() < 0.5 and not any("" in facts.values() for facts in cases)
        path, output = write_cases(folder, spec, cases, as_csv), folder / "out.jsonl"
        with (
            patch("asp_policy._queries.columns.FEWEST_ROWS", 1),
            patch("asp_policy._batch.judge.distinct", every_row),
            patch.object(RowPath, "answer", autospec=True, side_effect=RowPath.answer) as row_path,
        ):
            batch(policy, path, claim, given=given, outputs=outputs, output=output, workers=1)
        counts.update({"queries": rows, "settled in columns": rows - row_path.call_count})
        for facts, line in zip(cases, output.read_text("utf-8").splitlines(), strict=True):
            expected, found = one_at_a_time(solver, claim, given, facts, outputs), json.loads(line)
            counts[expected["verdict"]] += 1
            if {name: found[name] for name in expected} != expected:
                asked = f"{suite} {seed}: {claim!r} given {given!r} on {facts}"
                differences.append(f"{asked}\n{spec.text}expected {expected}\nfound {found}")
    return counts, differences


def every_row(frame):
    """In place of `distinct`, so that each row that the columns leave is counted."""
    return frame, frame.with_row_index("#").to_series()


@click.command()
@click.option("--queries", default=1000, show_default=True, help="Ask at least this many.")
@click.option("--seed", default=0, show_default=True)
def main(queries, seed):
    total = Counter(differences=0)
    with tempfile.TemporaryDirectory() as folder:
        while total["queries"] < queries:
            suite = ("core", "numbers", "core", "numbers", "large")[total["policies"] % 5]
            counts, differences = compare(suite, f"{seed}/{total['policies']}", Path(folder))
            total.update(counts, policies=1, differences=len(differences))
            for difference in differences[:1]:
                click.echo(difference + "\n")
    for name, count in sorted(total.items()):
        click.echo(f"{count:8}  {name}")
    sys.exit(1 if total["differences"] else 0)


if __name__ == "__main__":
    main()
