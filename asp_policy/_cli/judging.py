"""`check`, `decide`, `why` and `batch`."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import TYPE_CHECKING, Any

import click

from asp_policy._base.limits import DEFAULT_TIMEOUT
from asp_policy._cli.session import ONCE, Printed, Session, case_options, common_options, giving_up, note
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import engine_of
from asp_policy._queries.results import WHY_DEPTH, CheckResult, DecideResult

if TYPE_CHECKING:
    from asp_policy._batch.job import BatchResult


@click.command()
@click.option("--claim", metavar="EXPR", required=True, help="What to judge.", **ONCE)
@click.option("--thorough", is_flag=True, help="Shrink the explanation until the time limit, if need be.")
@case_options
def check(claim: str, thorough: bool, path: str, **options: Any) -> None:
    """Say whether a claim is valid, invalid or open, and why."""
    session = Session(**options)

    def query() -> CheckResult:
        from asp_policy._queries.check import checked

        policy = session.load(path)
        return checked(
            engine_of(policy), claim, session.facts(policy), session.given, session.budget, thorough
        )

    session.run(
        query,
        lambda reason: CheckResult(
            Verdict.UNDECIDED, claim, session.given, session.identity(path), reason=reason
        ),
        lambda result: result.verdict,
    )


@click.command()
@case_options
def decide(path: str, **options: Any) -> None:
    """Work out every output, as far as the facts settle it."""
    session = Session(**options)

    def query() -> DecideResult:
        from asp_policy._queries.decide import decided

        policy = session.load(path)
        return decided(engine_of(policy), session.facts(policy), session.given, session.budget)

    def outcome(result: DecideResult) -> str:
        unsettled = not all(output["settled"] for output in result.outputs.values())
        return "open" if result.status == "ok" and unsettled else result.status

    session.run(
        query,
        lambda reason: DecideResult("undecided", session.given, session.identity(path), reason=reason),
        outcome,
    )


@click.command()
@case_options
@click.argument("name", metavar="NAME")
@click.option(
    "--depth",
    metavar="N",
    type=click.IntRange(0),
    default=WHY_DEPTH,
    show_default=True,
    help="Levels of rules in the text; 0 folds nothing.",
)
def why(path: str, name: str, depth: int, **options: Any) -> None:
    """Show how an output or a helper got its value, or why it has none.

    NAME may be one atom, such as 'price(1, 40)'.
    """
    from asp_policy._queries.why_result import WhyResult

    session = Session(**options)

    def printed(result: WhyResult) -> Printed:
        return Printed(result.text(depth or None), result.to_dict(), result.status)

    def query() -> Printed:
        from asp_policy._queries.why import explained

        policy = session.load(path)
        return printed(
            explained(engine_of(policy), name, session.facts(policy), session.given, session.budget)
        )

    session.run(
        query,
        lambda reason: printed(
            WhyResult(name, "undecided", session.given, session.identity(path), reason=reason)
        ),
        lambda result: result.status,
    )


class _RowProgress:
    """One line that a terminal redraws, or a line for a log now and then."""

    def __init__(self) -> None:
        self._redraws = sys.stderr is not None and sys.stderr.isatty()
        self._every = 0.2 if self._redraws else 10.0
        self._started = self._shown = monotonic()

    def __call__(self, rows: int, share: float | None) -> None:
        now = monotonic()
        if now - self._shown >= self._every:
            self._shown = now
            speed = f"{rows / (now - self._started):,.0f} a second"
            line = f"{rows:,} rows, {share:.0%}, {speed}" if share else f"{rows:,} rows, {speed}"
            self._draw(line) if self._redraws else note(line)

    def clear(self) -> None:
        if self._redraws and self._shown > self._started:
            self._draw("")

    def _draw(self, line: str) -> None:
        with suppress(OSError):
            click.echo(f"\r{line:<60}\r", err=True, nl=False)


@contextmanager
def _ending_tidily() -> Iterator[None]:
    """`kill`, or closing the terminal, then does what Ctrl-C does, which removes the unfinished file."""
    import signal

    is_main = threading.current_thread() is threading.main_thread()
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if is_main and hasattr(signal, name)]
    taken = [number for number in endings if signal.getsignal(number) == signal.SIG_DFL]  # not under `nohup`
    for number in taken:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


@click.command()
@click.argument("path", metavar="POLICY")
@click.argument("cases", metavar="CASES")
@click.option("--claim", metavar="EXPR", required=True, help="What to judge in each row.", **ONCE)
@click.option(
    "--output", metavar="FILE", required=True, help="A .csv, .xlsx, .jsonl or .parquet file.", **ONCE
)
@click.option("--given", metavar="EXPR", help="What is known in part, for every row.", **ONCE)
@click.option("--id", "ids", metavar="COLUMN", multiple=True, help="Carry it through; * stands for any text.")
@click.option("--decimal-mark", type=click.Choice(["point", "comma"]), help="How to read 2.500.", **ONCE)
@click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2026.", **ONCE)
@click.option("--outputs", is_flag=True, help="Add a column for each of the policy's outputs.")
@click.option("--explain", is_flag=True, help="Add the facts and rules behind each verdict.")
@click.option("--missing", is_flag=True, help="Add the facts that an open row lacks.")
@click.option(
    "--against", metavar="OLD", help="List only the rows that this policy judges otherwise.", **ONCE
)
@click.option("--workers", metavar="N", type=click.IntRange(1), help="Processes; by default, as many as pay.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.", **ONCE)
@common_options
def batch(path: str, cases: str, claim: str, against: str | None, timeout: float, **options: Any) -> None:
    """Judge a claim for each row of a CSV, .xlsx, JSON Lines or Parquet file.

    An empty cell is unknown. --timeout is for each row. The exit status is 0 unless a row is an error.
    """
    own = "output given ids decimal_mark date_order outputs explain missing workers scheduler"
    arguments = {name: options.pop(name) for name in own.split()}
    # A short limit for each row is not meant for loading.
    session = Session(timeout=max(timeout, DEFAULT_TIMEOUT) if timeout > 0 else timeout, **options)

    def query() -> BatchResult:
        from asp_policy._batch import api

        policy, old, *_ = *session.load_all([path] if against is None else [path, against]), None
        progress = _RowProgress()
        try:
            with _ending_tidily():
                result: BatchResult = api.batch(
                    policy, cases, claim, against=old, progress=progress, timeout=timeout, **arguments
                )
        finally:
            progress.clear()
        for warning in result.warnings:
            note(str(warning))
        return result

    def outcome(result: BatchResult) -> str:
        if not (
            errors := result.verdicts["error"] + sum(n for old, _, n in result.changes if old == "error")
        ):
            return "ok"
        note(f"error: {errors:,} of {result.rows:,} rows could not be judged; the output says why")
        return "error"

    session.run(query, giving_up("the policy could not be loaded"), outcome)
