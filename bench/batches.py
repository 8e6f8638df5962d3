"""Files of cases for the generated workload, and `asppolicy batch` as a whole process."""

import os
import random
import shutil
import subprocess
import sysconfig

from bench import workload

RULES = 100
COLUMNS = workload.BOOLEANS + workload.AMOUNTS


def drawn(rows, unknown=0.0):
    rng = random.Random(1)
    return [workload.draw_case(rng, unknown) for _ in range(rows)]


def write_csv(path, cases, times=1):
    """Each repeat of the cases moves their amounts by one, so that the rows stay distinct."""
    import polars as pl

    schema = dict.fromkeys(workload.BOOLEANS, pl.Boolean) | dict.fromkeys(workload.AMOUNTS, pl.Int64)
    frame = pl.DataFrame(cases, schema=schema)
    with open(path, "wb") as file:
        for repeat in range(times):
            moved = frame.with_columns((pl.col(workload.AMOUNTS) + repeat).clip(0, workload.HIGHEST))
            moved.write_csv(file, include_header=not repeat)


def zen_expression(count):
    def applies(refusal):
        floors = [f"{name} > {floor}" for name, floor in refusal.floors]
        excused = f"{refusal.waiver} and {refusal.cap[0]} <= {refusal.cap[1]}"
        return f"({' and '.join(workload.flag_literals(refusal) + floors)} and not ({excused}))"

    return f"not ({' or '.join(map(applies, workload.refusals(count)))})"


def run_batch(folder, cases, output, *flags):
    """The peak of the process's resident memory, in bytes, where the system reports it."""
    policy = folder / "workload.lp"
    policy.write_text(workload.policy_text(RULES), "utf-8")
    # An installed package has its bytecode compiled. Here the first run does that.
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [shutil.which("asppolicy", path=sysconfig.get_path("scripts")), "batch", policy, cases]
    command += ["--claim", workload.CLAIM, "--output", output, *flags]
    peak = 0
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        # The peak that `wait4` reports would start from the size of this process.
        while True:
            peak = max(peak, _peak_of(process.pid))
            try:
                assert process.wait(0.02) == 0
                return peak
            except subprocess.TimeoutExpired:
                pass


def _peak_of(pid):
    try:
        with open(f"/proc/{pid}/status", encoding="utf-8") as status:
            return next((int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM:")), 0)
    except OSError:
        return 0
