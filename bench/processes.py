"""What the benchmarks that start processes share."""

import os
import shutil
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parent.parent
ASPPOLICY = shutil.which("asppolicy", path=sysconfig.get_path("scripts"))


def keeping_bytecode(folder):
    """An environment in which the first run compiles the bytecode that an installed package would have."""
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    return environment


def status_bytes(field):
    """A reading of this process's memory. Linux only."""
    lines = Path("/proc/self/status").read_text("utf-8").splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(f"{field}:"))
