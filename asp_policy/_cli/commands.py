"""The commands. They read flags and files, call `Policy`, and print what it returns."""

from __future__ import annotations

from typing import Any

import click

from asp_policy._cli.session import Session, case_options, single
from asp_policy._queries.results import CheckResult, DecideResult, Verdict

_EXIT_STATUS = {
    "valid": 0,
    "ok": 0,
    "invalid": 1,
    "open": 3,
    "conditional": 3,
    "inconsistent": 4,
    "undecided": 5,
}


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="asppolicy", message="asppolicy %(version)s")
def main() -> None:
    """Judge cases against a policy that is written as a clingo program.

    \b
    Exit status: 0 yes, 1 no, 2 error, 3 needs facts, 4 contradictory, 5 undecided.
    """


@main.command()
@click.option("--claim", metavar="EXPR", required=True, multiple=True, callback=single, help="What to judge.")
@case_options
def check(claim: str, **options: Any) -> None:
    """Say whether a claim is valid, invalid or open, and why."""
    session = Session(**options)

    def cut_short(reason: str) -> CheckResult:
        return CheckResult(Verdict.UNDECIDED, claim, session.given, session.identity, reason=reason)

    session.run(
        lambda policy, facts: policy._check(claim, facts, session.given, session.budget),
        cut_short,
        lambda result: _EXIT_STATUS[result.verdict],
    )


@main.command()
@case_options
def decide(**options: Any) -> None:
    """Work out every output, as far as the facts settle it."""
    session = Session(**options)

    def status(result: DecideResult) -> int:
        return _EXIT_STATUS[result.status] or (0 if all(o["settled"] for o in result.outputs.values()) else 3)

    session.run(
        lambda policy, facts: policy._decide(facts, session.given, session.budget),
        lambda reason: DecideResult("undecided", session.given, session.identity, reason=reason),
        status,
    )
