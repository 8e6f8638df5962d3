import tempfile
from collections import Counter
from pathlib import Path

import click

from asp_policy import DecisionLog
from asp_policy._policy import engine_of
from bench.airline.replaying import DATA, ForgetfulDesk, Terse, load, replay
from rules.airline.guarding import POLICY, WRITES

VERDICTS = {"allowed": ["valid"], "refused": ["invalid"], "open": ["open"]}
VERDICTS["not judged"] = ["error", "undecided", "inconsistent"]


@click.command()
@click.option("--data", default=DATA, type=click.Path(path_type=Path), help="The folder of the records.")
@click.option("--task", "tasks", type=int, multiple=True, help="Only this task.")
def main(data, tasks):
    """Replay tau-bench's airline runs through the guard, and count the verdicts by rule."""
    if not (data / "db_trimmed.json").is_file():
        return click.echo(f"Skipped: tau-bench's records are not part of the project, and are not in {data}.")
    database, *sources = load(data)
    runs, expected = ([run for run in source if not tasks or run[0] in tasks] for source in sources)
    policy = Terse.load(POLICY)
    with tempfile.TemporaryDirectory() as folder, DecisionLog(Path(folder) / "decisions.db") as log:
        columns = {
            f"{who}, {'assumed' if assume else 'unknown'}": replay(
                policy, log, database, calls, assume=assume
            )
            for who, calls in (("agent", runs), ("expected", expected))
            for assume in (False, True)
        }
        forgetful = replay(policy, log, database, runs + expected, assume=True, desk_class=ForgetfulDesk)
    click.echo(f"{len(runs)} runs, and the expected actions of {len(expected)} tasks.\n")
    _table("writes", columns, lambda write: [k for k, v in VERDICTS.items() if write.verdict in v], VERDICTS)
    _table("allowed, by tool", columns, lambda write: [write.tool] * (write.verdict == "valid"), WRITES)
    _table("refused, by rule", columns, _rules)
    _table("open, by missing fact", columns, lambda write: write.missing)
    _table("the tool would have run it", columns, lambda write: [write.verdict] * write.ran)

    rules = {rule.name: rule for rule in engine_of(policy).model.rules}
    click.echo("Expected actions that are not allowed, even with the assumed facts:")
    for write in columns["expected, assumed"]:
        if write.verdict != "valid":
            click.echo(f"  task {write.task}, {write.tool}: {write.verdict}")
            for rule in map(rules.get, write.broken):
                click.echo(f"    {rule.name} ({rule.source or 'our assumption'}): {rule.text}")
    click.echo("\nVerdicts that change if a new cabin is not recorded:")
    for who, write, other in zip(
        ["agent"] * len(columns["agent, assumed"]) + ["expected"] * len(columns["expected, assumed"]),
        columns["agent, assumed"] + columns["expected, assumed"],
        forgetful,
        strict=True,
    ):
        if write.verdict != other.verdict:
            click.echo(f"  {who}, task {write.task}, {write.tool}: {write.verdict} to {other.verdict}")


def _rules(write):
    return write.broken or ["depends on an unknown"] * (write.verdict == "invalid")


def _table(title, columns, labels, rows=None):
    counts = [Counter(label for write in writes for label in labels(write)) for writes in columns.values()]
    click.echo(f"| {title} | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
    for row in rows or [label for label, _ in sum(counts, Counter()).most_common()]:
        click.echo(f"| {row} | {' | '.join(str(count[row]) for count in counts)} |")
    click.echo()


if __name__ == "__main__":
    main()
