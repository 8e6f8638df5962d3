"""Runs one suite at length: `python -m tests.property.run --suite core --queries 20000 --seed 1 --jobs 2`."""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from math import ceil
from multiprocessing import get_context

import click

from tests.property.suites import QUERIES_PER_POLICY, Report, run_policy


@click.command()
@click.option("--suite", type=click.Choice(list(QUERIES_PER_POLICY)), required=True)
@click.option("--queries", default=1000, show_default=True, help="Ask at least this many.")
@click.option("--seed", default=0, show_default=True, help="Policies get the seeds SEED/0, SEED/1 and so on.")
@click.option("--jobs", default=1, show_default=True, help="How many processes to use.")
@click.option("--first", default=0, show_default=True, help="Start at the policy SEED/FIRST.")
def main(suite, queries, seed, jobs, first):
    """Compares asppolicy with an oracle, and prints each disagreement as a script that reproduces it."""
    total = Report()
    with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
        while (left := queries - total.counts["queries"]) > 0:
            last = first + ceil(left / QUERIES_PER_POLICY[suite])
            seeds = [f"{seed}/{index}" for index in range(first, last)]
            for report in (pool.map if jobs > 1 else map)(partial(run_policy, suite), seeds):
                total.add(report)
                for disagreement in report.disagreements:
                    click.echo(disagreement + "\n")
            first = last
    counts = total.counts
    undecided = sum(count for name, count in counts.items() if name.endswith(" undecided"))
    summary = {
        "undecided": undecided,
        "not minimal": counts["not minimal"],
        "disagreements": len(total.disagreements),
    }
    for name, count in (
        dict(sorted(item for item in counts.items() if item[0] not in summary)) | summary
    ).items():
        click.echo(f"{count:8}  {name}")
    sys.exit(1 if total.disagreements else 0)


if __name__ == "__main__":
    main()
