"""`asppolicy batch`, file to file as a whole process: its time beside a ZEN loop, and its peak memory."""

from functools import partial

import pytest

from bench import batches, workload
from bench.memory import needs_proc
from bench.report import Ratio

pl = pytest.importorskip("polars")

ROWS = 300_000
RATIOS = [
    Ratio("`batch` process / ZEN loop in memory, 300,000 rows", ("batch", "known"), ("batch", "ZEN"), 0.5),
    Ratio("`batch` with 30% of cells empty / with none", ("batch", "partial"), ("batch", "known")),
    *(
        Ratio(
            f"`batch` peak memory, 10 million rows / 1 million, {kind}",
            ("batch memory", kind, 10),
            ("batch memory", kind, 1),
            2,
            "memory",
        )
        for kind in ("csv", "parquet")
    ),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("batch")


@pytest.fixture(scope="module")
def known():
    return batches.drawn(ROWS)


@pytest.fixture(scope="module")
def zen_loop(known):
    evaluate = pytest.importorskip("zen").compile_expression(batches.zen_expression(batches.RULES)).evaluate
    return lambda: [evaluate(facts) for facts in known]


def timed_verdicts(name, cases, folder, measure):
    batches.write_csv(folder / "cases.csv", cases)
    process = partial(batches.run_batch, folder, folder / "cases.csv", folder / "out.csv")
    measure(("batch", name), process, rounds=3, warm=True)
    return pl.read_csv(folder / "out.csv")["verdict"].to_list()


def test_zen(zen_loop, measure):
    assert set(measure(("batch", "ZEN"), zen_loop, rounds=3)) == {True, False}


def test_known(known, zen_loop, folder, measure):
    verdicts = timed_verdicts("known", known, folder, measure)
    assert verdicts == ["valid" if approved else "invalid" for approved in zen_loop()]


def test_partial(folder, measure):
    cases = batches.drawn(ROWS, unknown=0.3)
    verdicts = timed_verdicts("partial", cases, folder, measure)
    assert verdicts[::30] == [workload.expected_verdict(batches.RULES, facts) for facts in cases[::30]]


@needs_proc
@pytest.mark.parametrize("millions", [1, 10])
def test_memory(millions, known, folder, figures):
    files = [folder / name for name in ("many.csv", "many.parquet", "many.out.csv", "many.out.parquet")]
    batches.write_csv(files[0], known[:100_000], times=10 * millions)
    pl.scan_csv(files[0]).sink_parquet(files[1])
    for kind, cases, output in ("csv", files[0], files[2]), ("parquet", files[1], files[3]):
        figures["batch memory", kind, millions] = batches.run_batch(folder, cases, output)
        judged = getattr(pl, f"scan_{kind}")(output).filter(pl.col("verdict").is_in(["valid", "invalid"]))
        assert judged.select(pl.len()).collect().item() == millions * 10**6
        cases.unlink()
        output.unlink()
