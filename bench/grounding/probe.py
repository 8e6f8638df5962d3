"""One point of the study, as a process: reads a job on standard input, and prints its figures."""

import json
import resource
import sys
from pathlib import Path

from asp_policy._policy import engine_of
from asp_policy._reason.inquiry import Inquiry
from bench.processes import status_bytes
from bench.racing import cpu_seconds

MEMORY_MB = 6000
NO_TIMEOUT = 10**6  # the limit is on CPU time, which other work on the machine does not use up


def with_asppolicy(case):
    from asp_policy import Policy
    from asp_policy._circuit.circuit import Undecidable

    started = cpu_seconds()
    policy = Policy.parse(case["policy"], timeout=NO_TIMEOUT, memory_mb=MEMORY_MB, data=case["data"])
    with engine_of(policy).budget(NO_TIMEOUT) as budget:
        inquiry = Inquiry(
            engine_of(policy),
            engine_of(policy).claim(case["claim"], None),
            engine_of(policy).reader.read(case["facts"], budget),
            budget,
        )
        try:
            grounding = engine_of(policy).pose(inquiry.question, inquiry.facts, budget).grounding
        except Undecidable:
            return {"verdict": "undecided"}
    grounded = cpu_seconds()
    verdict = policy.verdict(case["claim"], case["facts"], timeout=NO_TIMEOUT)
    return {
        "verdict": verdict.value,
        "ground": grounded - started,
        "solve": cpu_seconds() - grounded,
        "atoms": len(grounding.circuit.nodes),
        "rules": grounding.counts.total(),
    }


def with_clingo(case):
    from bench.stock import grounded, verdict_in

    started = cpu_seconds()
    control = grounded(f"{case['policy']}\n{case['stock']}", "--stats")
    ground = cpu_seconds() - started
    verdict = verdict_in(control, case["claim"])
    solve = cpu_seconds() - started - ground
    size = control.statistics["problem"]["lp"]
    return {
        "verdict": verdict,
        "ground": ground,
        "solve": solve,
        "atoms": len(control.symbolic_atoms),
        "rules": int(size["rules"]),
    }


def main():
    job = json.load(sys.stdin)
    run = {"asppolicy": with_asppolicy, "clingo": with_clingo}[job["engine"]]
    run(job["warm_up"])  # which imports whatever is imported late
    seconds = round(cpu_seconds()) + job["cutoff"]
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1))
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak that reading the job reached
    before = status_bytes("VmRSS")
    figures = run(job["case"])
    if figures["verdict"] != "undecided":
        figures["memory"] = max(0, status_bytes("VmHWM") - before)
        for _ in range(3 if figures["ground"] + figures["solve"] < 0.1 else 0):
            again = run(job["case"])
            figures |= {name: min(figures[name], again[name]) for name in ("ground", "solve")}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
