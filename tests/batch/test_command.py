"""`asppolicy batch`, and what a batch leaves on disk when it fails."""

import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from asp_policy import PolicyError, batch
from asp_policy._cli import main
from tests.batch.helpers import CLAIM, HEADER, RULES, TRAVEL, column, judged, rows_of

CASES = f"{HEADER}\n5,FALSE,false,1\n5000,False,false,1\n5,,false,1\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(*flags, cases="cases.csv", content=CASES):
        (tmp_path / "cases.csv").write_text(content)
        arguments = ["batch", str(RULES / "travel.lp"), cases, "--claim", CLAIM, *flags]
        return CliRunner().invoke(main, arguments, input=content)

    return invoke


@pytest.mark.parametrize("cases", ["cases.csv", "-"])
def test_it_exits_0_whatever_the_verdicts(run, cases):
    result = run("--output", "out.csv", cases=cases)
    assert (result.exit_code, result.stderr) == (0, "")
    assert (
        result.stdout == "3 rows judged for trip_approved\n  1 valid\n  1 invalid\n  1 open\nwrote out.csv\n"
    )
    assert column(rows_of("out.csv")) == ["valid", "invalid", "open"]


def test_it_exits_2_for_a_bad_row_and_still_writes_every_row(run):
    flags = ["--output", "out.jsonl", "--json", "--given", "not international", "--no-compile"]
    result = run(*flags, content=CASES + "x,,,\n")
    assert result.exit_code == 2 and "1 of 4 rows" in result.stderr
    summary = json.loads(result.stdout)
    assert (summary["verdicts"]["valid"], summary["errors"][0]["row"], summary["format"]) == (2, 4, 1)
    assert column(rows_of("out.jsonl")) == ["valid", "invalid", "valid", "error"]


@pytest.mark.parametrize(
    ("flags", "cases", "cause"),
    [
        (["--output", "cases.csv"], "cases.csv", "is the file of cases"),
        (["--output", "out.ods"], "cases.csv", "must end in"),
        (["--output", "no/out.csv"], "cases.csv", "folder does not exist"),
        (["--output", "out.csv"], "none.csv", "no such file"),
        (["--output", "out.csv"], ".", "cannot read"),
        (["--output", "out.csv", "--given", "cost > 1"], "cases.csv", "cost_eur"),
        (["--output", "out.csv", "--timeout", "0"], "cases.csv", "positive"),
        (["--output", "out.csv", "--workers", "2", "--scheduler", "x"], "cases.csv", "either"),
    ],
)
def test_a_bad_request_writes_nothing(run, flags, cases, cause):
    result = run(*flags, cases=cases)
    assert result.exit_code == 2 and cause in result.stderr
    assert os.listdir() == ["cases.csv"]


@pytest.mark.parametrize("to", ["out.csv", "out.parquet"])
def test_an_interrupt_leaves_the_old_file(tmp_path, small_blocks, to):
    def interrupt(rows, share):
        raise KeyboardInterrupt

    small_blocks(64)
    (tmp_path / to).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        judged(tmp_path, CASES + "5,,,1\n" * 99, to=to, progress=interrupt)
    assert sorted(os.listdir(tmp_path)) == ["cases.csv", to]
    assert (tmp_path / to).read_text() == "old"


@pytest.mark.skipif(os.name != "posix", reason="it limits the size of files")
def test_a_full_disk_leaves_nothing(tmp_path):
    (tmp_path / "cases.csv").write_text(CASES + "".join(f"{cost},false,,1\n" for cost in range(900)))
    script = f"""
import resource, asp_policy
policy = asp_policy.Policy.load({str(RULES / "travel.lp")!r})
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
for name in "out.csv", "out.jsonl", "out.parquet":
    try:
        asp_policy.batch(policy, "cases.csv", {CLAIM!r}, output=name)
    except asp_policy.PolicyError as error:
        print(error)
"""
    process = subprocess.run(
        [sys.executable, "-B", "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert process.stdout.count("error: cannot write `out.") == 3, process
    assert os.listdir(tmp_path) == ["cases.csv"]


def test_progress_counts_up_to_every_row(tmp_path, small_blocks):
    small_blocks(256)
    seen = []
    _, result = judged(tmp_path, HEADER + "\n5,false,,1" * 99, progress=lambda *done: seen.append(done))
    assert seen == sorted(seen) and len(seen) > 3 and seen[-1] == (99, 1.0)
    assert result and not judged(tmp_path, CASES)[1] and not judged(tmp_path, HEADER)[1]


@pytest.mark.parametrize("options", [{"workers": 0}, {"ids": [1]}, {"against": "old.lp"}, {"output": 1}, {}])
def test_bad_arguments(options):
    with pytest.raises(PolicyError) as caught:
        batch(TRAVEL, [{"cost_eur": 5}], CLAIM, **options)
    assert caught.value.diagnostics[0].code == "usage"
