"""What `diff` and `lint` settle on the larger examples in 15 seconds."""

from time import perf_counter, process_time

import pytest

from asp_policy import Policy
from bench.report import Ratio
from tests.test_tax import ROOT

TIMEOUT = 15
LINTED = ["tax", "baggage", "rota"]
EDITS = [
    ("0.10, 0, 11000", "0.10, 0, 10900"),
    ("0.12, 22000, 89450", "0.13, 22000, 89450"),
    ("0.22, 59850, 95350", "0.22, 59851, 95350"),
    ("0.32, 364200, 462500", "0.33, 364200, 462500"),
    ("0.35, 231250, 346875", "0.35, 231250, 346900"),
    ("slice(B, 0.37", "slice(B, 0.396"),
    ("head_of_household, 20800, 1850", "head_of_household, 20800, 1900"),
    ("y1, 89250, 553850", "y1, 89250, 553900"),
    ("E >= 400", "E >= 401"),
    ("160200 - W", "168600 - W"),
    ("0.029 * E", "0.03 * E"),
    ("spouse_age(A), A >= 65", "spouse_age(A), A >= 66"),
    ("0.075 * I", "0.10 * I"),
    ("local_cap(5000)", "local_cap(5001)"),
    ("@min(C, 4000)", "@min(C, 4100)"),
    ("@min(S, 10000)", "@min(S, 12000)"),
    ("phase_out(160000, 180000)", "phase_out(161000, 180000)"),
    ("family_threshold(400000)", "family_threshold(400001)"),
    ("E - 2500", "E - 3000"),
    ("1600 * C", "1700 * C"),
]
RATIOS = [
    Ratio("`diff` on tax: edits missed / edits", ("diff", "missed"), ("diff", "edits"), 0, "count"),
    *(
        Ratio(f"`lint` on {name}: unchecked / allowed", (name, "unchecked"), ("lint", "allowed"), 1, "count")
        for name in LINTED
    ),
]


def timed(function, *arguments):
    """With the share of a processor that it had: on a busy machine, the time limit is worth less."""
    started, used = perf_counter(), process_time()
    result = function(*arguments)
    return result, f"{perf_counter() - started:.1f} s, {process_time() - used:.1f} s of CPU"


def test_diff(figures, capsys):
    path = ROOT / "rules" / "tax.lp"
    old, text, missed = Policy.load(path), path.read_text("utf-8"), 0
    for before, after in EDITS:
        assert text.count(before) == 1
        new = Policy.parse(text.replace(before, after))
        result, taken = timed(old.diff, new, TIMEOUT)
        assert result.equivalent is not True
        for item in result.differences:
            assert [p.decide(item.facts).outputs[item.output]["value"] for p in (old, new)] == [
                item.old,
                item.new,
            ]
        missed += not result.differences
        with capsys.disabled():
            print(f"\n`{after}`: {len(result.differences)} outputs differ ({taken})", end="")
    figures["diff", "missed"], figures["diff", "edits"] = missed, len(EDITS)


@pytest.mark.parametrize("name", LINTED)
def test_lint(name, figures, capsys):
    result, taken = timed(Policy.load(ROOT / "rules" / f"{name}.lp").lint, TIMEOUT)
    errors = {finding.code for finding in result.findings if finding.severity == "error"}
    assert errors <= ({"conflict"} if name == "rota" else set())  # some wards cannot be staffed
    figures[name, "unchecked"] = sum(item.code == "unchecked" for item in result.findings)
    figures["lint", "allowed"] = 10
    with capsys.disabled():
        print(f"\n{name}: {figures[name, 'unchecked']} unchecked ({taken})", end="")
