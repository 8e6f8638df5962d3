"""Do the proposed cases catch changes to a policy's text? The mutants owe nothing to the generator.

To try every mutant of some policies, and print the figures:

    python -m tests.analysis.test_mutants [--sample N] [--timeout SECONDS] travel leave ...
"""

import argparse
import random
import re
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from asp_policy import Policy, PolicyError
from asp_policy._analysis.cases.files import read_cases
from asp_policy._analysis.cases.running import CaseRun
from asp_policy._base.limits import Budget
from asp_policy._policy import engine_of

RULES = Path(__file__).parents[2] / "rules"
DIFF_SECONDS = 5
FLIPS = {"<": ["<=", ">"], "<=": ["<", ">="], ">": [">=", "<"], ">=": [">", "<="], "=": ["!="], "!=": ["="]}


def edits(text):
    """Each is a start, an end, and what goes between them."""
    code = re.sub(r'%.*|"(?:[^"\\]|\\.)*"', lambda match: " " * len(match[0]), text)
    for match in re.finditer(r"[<>!]?=|[<>]", code):
        yield from ((*match.span(), other) for other in FLIPS[match[0]])
    for match in re.finditer(r"\b\d+\b", code):
        yield from ((*match.span(), str(int(match[0]) + step)) for step in (1, -1))
    yield from ((start, end, " #true") for start, end in literals(code))


def literals(code):
    """The stretches that hold one literal of a body or of a condition."""
    starts, depth = [None], 0  # one for each open brace
    for match in re.finditer(r":[-~]?|\.\.|[(){}\[\],;.]", code):
        token = match[0]
        depth += (token in "([") - (token in ")]")
        if depth or token in (")", "]", ".."):
            continue
        if token == "{":
            starts.append(None)
            continue
        if starts[-1] is not None:
            yield starts[-1], match.start()
        if token == "}":
            starts.pop()
        else:
            goes_on = token[0] == ":" or (token == "," and starts[-1] is not None)
            starts[-1] = match.end() if goes_on else None


def mutants(text, sample):
    """Those that load, in a seeded order."""
    found = list(edits(text))
    random.Random(0).shuffle(found)
    for start, end, new in found:
        try:
            policy = Policy.parse(text[:start] + new + text[end:])
        except PolicyError:
            continue
        line = text.count("\n", 0, start) + 1
        yield f"line {line}: `{text[start:end].strip()}` becomes `{new.strip()}`", policy
        if (sample := sample - 1) == 0:
            return


def is_caught(mutant, cases):
    for case in cases:
        with Budget() as budget:
            if CaseRun(engine_of(mutant), case, budget).run(
                engine_of(mutant).reader, explain=False
            ).outcome in (
                "failed",
                "error",
            ):
                return True
    return False


def score(name, folder, sample=0, timeout=600):
    """How many mutants `diff` calls different, equivalent or neither, and which of the first are missed."""
    path, proposed = RULES / f"{name}.lp", Path(folder) / f"{name}.yaml"
    policy = Policy.load(path)
    if not proposed.exists():
        proposed.write_text(policy.generate_cases(timeout=timeout), "utf-8")
    assert policy.test(proposed)
    cases = read_cases(str(proposed), engine_of(policy).model, Budget())
    counts, missed = Counter(cases=len(cases)), []
    for change, mutant in mutants(path.read_text("utf-8"), sample):
        equivalent = policy.diff(mutant, timeout=DIFF_SECONDS).to_dict()["equivalent"]
        counts[{False: "different", True: "equivalent", None: "undecided"}[equivalent]] += 1
        if equivalent is False and not is_caught(mutant, cases):
            missed.append(change)
        if equivalent is None:
            counts["undecided, but caught"] += is_caught(mutant, cases)
    return counts, missed


def test_the_mutants_are_those_meant():
    text = 'p(X) :- q(X,"a, 1"), X < 3, #count { Y,Z : r(Y), s(Z) } > N. % t, u < 4'
    changed = {(text[start:end].strip(), new.strip()) for start, end, new in edits(text)}
    dropped = ['q(X,"a, 1")', "X < 3", "#count { Y,Z : r(Y), s(Z) } > N", "r(Y)", "s(Z)"]
    others = {("<", "<="), ("<", ">"), (">", ">="), (">", "<"), ("3", "4"), ("3", "2")}
    assert changed == {(literal, "#true") for literal in dropped} | others


@pytest.mark.parametrize(
    ("name", "sample"), [("travel", 0), ("expense", 25), ("leave", 20), ("mortgage", 20)]
)
def test_proposed_cases_catch_the_mutants_that_differ(name, sample, tmp_path):
    counts, missed = score(name, tmp_path, sample)
    assert counts["different"] >= 10
    assert len(missed) <= 0.05 * counts["different"], missed


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", default=sorted(path.stem for path in RULES.glob("*.lp")))
    parser.add_argument("--sample", type=int, default=0, help="mutants of each policy; 0 is all")
    parser.add_argument("--timeout", type=float, default=600, help="for proposing one policy's cases")
    parser.add_argument("--folder", help="where proposed cases are kept between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.names:
            counts, missed = score(name, options.folder or scratch, options.sample, options.timeout)
            print(name, dict(counts), f"caught: {counts['different'] - len(missed)}", flush=True)
            print(*(f"  missed {change}\n" for change in missed), sep="", end="", flush=True)
