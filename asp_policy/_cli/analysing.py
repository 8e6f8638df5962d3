"""`lint`, `diff` and `profile`."""

from __future__ import annotations

from typing import Any

import click

from asp_policy._analysis.diff import diff as compare
from asp_policy._analysis.diff_results import DiffResult
from asp_policy._analysis.findings import LintResult
from asp_policy._analysis.lint import lint as examine
from asp_policy._analysis.lint import unchecked
from asp_policy._cli.session import ONCE, Session, case_options, common_options
from asp_policy._policy import engine_of
from asp_policy._queries.profile import ProfileResult


@click.command()
@click.argument("path", metavar="POLICY")
@common_options
def lint(path: str, **options: Any) -> None:
    """Look over all cases for conflicts, faults, and rules and inputs that do nothing."""
    session = Session(**options)
    session.run(
        lambda: examine(engine_of(session.load(path, warn=False)), session.budget),
        lambda reason: LintResult(session.identity(path), (unchecked(reason),)),
        lambda result: {"clean": "valid", "problems": "invalid", "undecided": "undecided"}[result.status],
    )


@click.command()
@click.argument("old", metavar="OLD")
@click.argument("new", metavar="NEW")
@common_options
def diff(old: str, new: str, **options: Any) -> None:
    """Prove two policies equivalent, or show cases on which they differ."""
    session = Session(**options)
    session.run(
        lambda: compare(engine_of(session.load(old)), engine_of(session.load(new)), session.budget),
        lambda reason: DiffResult(None, session.identity(old), session.identity(new), reason=reason),
        lambda result: {True: "valid", False: "invalid", None: "undecided"}[result.equivalent],
    )


@click.command()
@click.option("--claim", metavar="EXPR", help="The claim to follow. With none, `decide` is.", **ONCE)
@case_options
def profile(claim: str | None, path: str, **options: Any) -> None:
    """Show what each rule costs to ground, and which path a query takes."""
    session = Session(**options)

    def query() -> ProfileResult:
        from asp_policy._queries.profile import profiled

        policy = session.load(path)
        return profiled(engine_of(policy), claim, session.facts(policy), session.given, session.budget)

    session.run(
        query,
        lambda reason: ProfileResult(session.identity(path), claim, reasons=(reason,)),
        lambda result: "ok" if result.finished else "undecided",
    )
