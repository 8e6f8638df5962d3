"""Data tables against Cedar, on `rules/documents.lp` with 10,000 users and trees six deep."""

import gc
from itertools import count
from statistics import median

import pytest

from asp_policy import Policy
from bench import documents
from bench.memory import in_fresh_process, needs_proc
from bench.peers import installed
from bench.processes import ROOT, status_bytes
from bench.racing import as_verdicts, cpu_seconds
from bench.report import Ratio

DOCUMENTS = 100_000
CEDAR = ("decision", "Cedar")

RATIOS = [
    Ratio("data: `verdict` / Cedar", ("decision", "verdict"), CEDAR, 0.5),
    Ratio("data: `verdict` at a million documents / at 100,000", ("size", "million"), ("size", "base"), 1.5),
    Ratio("data: filling and the first verdict / Cedar's load", ("load", "ours"), ("load", "Cedar"), 0.5),
    Ratio("data: the memory for that", ("memory", "ours"), ("memory", "Cedar"), 1, unit="memory"),
    Ratio("data: one row changed and the next verdict / Cedar", ("decision", "change"), CEDAR, 50),
    Ratio("data: `check`, median / Cedar", ("decision", "check"), CEDAR, 100),
    Ratio("data: `select` / a verdict for every document", ("list", "select"), ("list", "each"), 0.1),
]


def filled(rows):
    return Policy.load(ROOT / "rules" / "documents.lp", data=rows)


def rounds(rows, size=2000):
    """No case is asked twice."""
    cases = documents.cases(rows, 8 * size)
    return [cases[start : start + size] for start in range(0, len(cases), size)]


@pytest.fixture(scope="module")
def rows():
    return documents.tables(DOCUMENTS)


def loaded(ours):
    """The CPU time of loading, and how far it raised resident memory."""
    rows = documents.tables(DOCUMENTS)
    case = documents.cases(rows, 2)[1]  # not by an owner, so it needs every index
    entities = None if ours else documents.cedar_entities(rows)
    cedarpy = installed("cedarpy", "cedarpy")
    gc.collect()
    before, started = status_bytes("VmRSS"), cpu_seconds()
    engine = filled(rows) if ours else documents.cedar_decider(cedarpy, entities)
    answer = bool(engine.verdict("allowed", case) if ours else engine(case))
    return answer, cpu_seconds() - started, status_bytes("VmRSS") - before


@needs_proc
def test_loading(figures):
    installed("cedarpy", "cedarpy")
    answers = set()
    for name in "ours", "Cedar":
        answer, figures["load", name], figures["memory", name] = in_fresh_process(loaded, name == "ours")
        answers.add(answer)
    assert len(answers) == 1


def test_decisions(race, figures, rows):
    policy, changing, serial = filled(rows), filled(rows), count()

    def change(case):
        changing.data.add("inside", [(f"new_{next(serial)}", "folder_1")])
        return changing.verdict("allowed", case)

    contenders = {
        "verdict": lambda case: policy.verdict("allowed", case),
        "change": change,
        "Cedar": documents.cedar_decider(installed("cedarpy", "cedarpy"), documents.cedar_entities(rows)),
    }
    answers = race("decision", contenders, rounds(rows))
    assert answers["verdict"] == answers["change"] == as_verdicts(answers["Cedar"])
    assert {"valid", "invalid"} == set(answers["verdict"])
    times = []
    gc.freeze()
    for case, verdict in zip(rounds(rows)[0][:200], answers["verdict"], strict=False):
        started = cpu_seconds()
        assert policy.check("allowed", case).verdict == verdict
        times.append(cpu_seconds() - started)
    gc.unfreeze()
    figures["decision", "check"] = median(times)


def test_a_million_documents(race, rows):
    sizes = {"base": rows, "million": documents.tables(10 * DOCUMENTS)}
    policies = {name: filled(some) for name, some in sizes.items()}
    pairs = [list(zip(*both, strict=True)) for both in zip(*map(rounds, sizes.values()), strict=True)]
    contenders = {
        "base": lambda pair: policies["base"].verdict("allowed", pair[0]),
        "million": lambda pair: policies["million"].verdict("allowed", pair[1]),
    }
    assert all(set(some) == {"valid", "invalid"} for some in race("size", contenders, pairs).values())


def test_select(race, rows):
    policy, every = filled(rows), sorted(doc for doc, _ in rows["owner"])
    contenders = {
        "select": lambda user: policy.select("allowed", {"user": user}, vary="doc"),
        "each": lambda user: [doc for doc in every if policy.verdict("allowed", {"user": user, "doc": doc})],
    }
    answers = race("list", contenders, [["user_1"], ["user_2", "user_3", "user_4"]])
    assert answers["select"] == answers["each"]
