"""From a file to the first verdict: how it grows, beside stock clingo, and with the disk cache."""

import json
import subprocess
from functools import partial
from itertools import pairwise

import pytest

from asp_policy import Policy
from bench.processes import ASPPOLICY, keeping_bytecode
from bench.report import Ratio
from bench.stock import clingo_verdict
from bench.workload import CLAIM, cases, expected_verdict, policy_text
from tests.sizes import ground_size

COLD, CACHED, GROUNDED = [500, 5_000], [100, 1_000], [10, 100, 1_000, 10_000]
TIMEOUT = 300
RATIOS = [
    Ratio("cold load and first verdict, 5,000 / 500 rules", ("cold", "ours 5000"), ("cold", "ours 500"), 13),
    *(
        Ratio(
            f"cold load and first verdict / stock clingo, {size:,} rules",
            ("cold", f"ours {size}"),
            ("cold", f"stock {size}"),
            4 if size == 5_000 else None,
        )
        for size in COLD
    ),
    *(
        Ratio(f"`decide` process, warm disk cache / none, {size:,} rules", (size, "warm"), (size, "off"))
        for size in CACHED
    ),
    *(
        Ratio(f"{what}, {large:,} / {small:,} rules", (what, large), (what, small), unit="count")
        for what in ("ground nodes", "ground edges")
        for small, large in pairwise(GROUNDED)
    ),
]


def written(folder, size):
    path = folder / f"{size}.lp"
    path.write_text(policy_text(size), "utf-8")
    return path


def ours(path, facts):
    return Policy.load(path, timeout=TIMEOUT).verdict(CLAIM, facts, timeout=TIMEOUT)


def stock(path, facts):
    atoms = [
        f"{name}." if value is True else f"{name}({value})."
        for name, value in facts.items()
        if value is not False
    ]
    return clingo_verdict("\n".join([path.read_text("utf-8"), *atoms]), CLAIM)


def test_cold(race, tmp_path):
    contenders = {
        f"{first_verdict.__name__} {size}": partial(first_verdict, written(tmp_path, size))
        for size in COLD
        for first_verdict in (ours, stock)
    }
    some = cases(0.0)[:4]
    for name, verdicts in race("cold", contenders, [[case] for case in some]).items():
        assert verdicts == [expected_verdict(int(name.split()[1]), case) for case in some]


@pytest.mark.parametrize("size", CACHED)
def test_disk_cache(size, race, tmp_path, tmp_path_factory):
    command = [ASPPOLICY, "decide", written(tmp_path, size), "--facts", "-", "--json"]
    environment = keeping_bytecode(tmp_path_factory.getbasetemp())

    def approved(cache, facts):
        settings = environment | {"ASPPOLICY_CACHE": cache}
        output = subprocess.check_output(command, input=json.dumps(facts), env=settings, text=True)
        return json.loads(output)["outputs"][CLAIM]["value"]

    some = cases(0.0)[:5]
    contenders = {"warm": partial(approved, str(tmp_path / "cache")), "off": partial(approved, "off")}
    answers = race(size, contenders, [[case] for case in some])
    assert answers["warm"] == answers["off"] == [expected_verdict(size, case) == "valid" for case in some]
    assert len(list((tmp_path / "cache").iterdir())) == 1


@pytest.mark.parametrize("size", GROUNDED)
def test_ground_size(size, figures):
    nodes, edges = ground_size(Policy.parse(policy_text(size), timeout=TIMEOUT))
    figures["ground nodes", size], figures["ground edges", size] = nodes, edges
    assert size < nodes < edges
