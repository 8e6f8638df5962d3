"""`check` and `decide`."""

from __future__ import annotations

from typing import Any

import click

from asp_policy._cli.session import ONCE, Session, case_options
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import engine_of
from asp_policy._queries.results import CheckResult, DecideResult


@click.command()
@click.option("--claim", metavar="EXPR", required=True, help="What to judge.", **ONCE)
@case_options
def check(claim: str, path: str, **options: Any) -> None:
    """Say whether a claim is valid, invalid or open, and why."""
    session = Session(**options)

    def query() -> CheckResult:
        from asp_policy._queries.check import checked

        policy = session.load(path)
        return checked(engine_of(policy), claim, session.facts(policy), session.given, session.budget)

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
