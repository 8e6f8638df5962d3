"""How long a runaway policy takes to end, as a whole process, beside its `--timeout`."""

import subprocess
import sys
from pathlib import Path

import pytest

from bench.report import Ratio

RUNAWAYS = sorted((Path(__file__).parent.parent / "tests" / "engine" / "runaways").glob("*.lp"))
TIMEOUT = 2
RATIOS = [
    Ratio(
        f"slowest of {len(RUNAWAYS)} runaways / (`--timeout {TIMEOUT}` + 1 s)",
        ("runaway", "slowest"),
        ("runaway", "allowed"),
        1,
    )
]


@pytest.mark.parametrize("path", RUNAWAYS, ids=lambda path: path.stem)
def test_runaway(path, measure, figures):
    command = [sys.executable, "-m", "asp_policy", "check", path, "--claim", "ok", "--timeout", str(TIMEOUT)]
    process = measure(
        ("runaway", path.stem), lambda: subprocess.run(command, capture_output=True, check=False), rounds=1
    )
    assert process.returncode == 5
    figures["runaway", "allowed"] = TIMEOUT + 1
    figures["runaway", "slowest"] = max(figures.get(("runaway", key), 0) for key in ("slowest", path.stem))
