"""Every way to ask a policy over fractions, dates or strings, against brute force over `Fraction`."""

import json
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

from asp_policy import batch
from tests.oracle.queries import random_facts, random_query
from tests.property.checks import answer_of, patience, verdict_problems

CLAIMS, CASES = 4, 100  # each claim is asked often enough to be compiled


def compare_verdicts(seed, rng, report, oracle, policy, attempt):
    spec = oracle.spec
    for number in range(CLAIMS):
        while not (question := random_query(rng, oracle)).claim:
            pass
        asked = {"claim": question.claim.text, "given": question.given and question.given.text}
        queries = [
            replace(
                question, facts=random_facts(rng, oracle) if rng.random() < 0.12 else oracle.assignment(rng)
            )
            for _ in range(CASES)
        ]
        method = "verdict" if number else "batch"
        if method == "batch":
            queries = [query for query in queries if not spec.may_be_undecided(query)]
            rows = attempt(partial(_batch, policy, asked, [spec.to_json(query.facts) for query in queries]))
        for at, query in enumerate(queries):
            whole = asked | {"facts": spec.to_json(query.facts)} | patience(spec, query)
            if method == "batch":
                result = rows[at] if isinstance(rows, list) else rows
            else:
                result = attempt(partial(_verdict, policy, whole))
            found = list(verdict_problems(oracle, query, answer_of(result), result))
            report.record(seed, spec.text, whole, {"minimal": True} | result, found, method)


def _verdict(policy, asked):
    return {"verdict": policy.verdict(**asked)}


def _batch(policy, asked, cases):
    with tempfile.TemporaryDirectory() as folder, patch("asp_policy._queries.columns.FEWEST_ROWS", 1):
        source, output = Path(folder, "cases.jsonl"), Path(folder, "verdicts.jsonl")
        source.write_text("".join(json.dumps(facts) + "\n" for facts in cases), "utf-8")
        batch(policy, source, asked["claim"], given=asked["given"], output=output, workers=1)
        return [{"verdict": json.loads(line)["verdict"]} for line in output.read_text("utf-8").splitlines()]
