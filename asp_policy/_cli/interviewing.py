"""`interview` and `replay`."""

from __future__ import annotations

import re
import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import click

from asp_policy._base.errors import error, printable
from asp_policy._cli.models import ModelOptions, model_options, refuse_model_options
from asp_policy._cli.session import ONCE, Session, case_options, common_options, note
from asp_policy._model.verdicts import Verdict
from asp_policy._queries.results import CheckResult, DecideResult

if TYPE_CHECKING:
    from asp_policy._interview.interview import Interview
    from asp_policy._interview.questions import Oracle
    from asp_policy._interview.results import InterviewResult, ReplayResult
    from asp_policy._llm.client import ModelClient


@click.command()
@click.option("--claim", metavar="EXPR", help="What to settle; by default, every output.", **ONCE)
@click.option("--answers", metavar="FILE", help="Facts, each read only when it is asked for.", **ONCE)
@click.option("--database", metavar="FILE", help="A SQLite file to look answers up in.", **ONCE)
@click.option("--queries", metavar="FILE", help="For --database: a query for each input.", **ONCE)
@click.option("--bind", metavar="NAME=VALUE", multiple=True, help="The value of :NAME in the queries.")
@click.option("--record", metavar="FILE", help="A case record for a model to read.", **ONCE)
@click.option("--ask", is_flag=True, help="Ask at the terminal last; the default without another oracle.")
@click.option("--trace", metavar="FILE", help="Written after every answer, and resumed if it exists.", **ONCE)
@click.option("--change", metavar="NAME=VALUE", multiple=True, help="Replace an answer in the trace.")
@click.option("--retry-unknown", is_flag=True, help="Ask again what the trace has as unknown.")
@click.option("--complete", is_flag=True, help="Ask every question on the branches reached.")
@click.option("--weights", metavar="FILE", help="`costs` and `likelihoods`, as JSON or YAML.", **ONCE)
@case_options
@model_options
def interview(
    path: str,
    claim: str | None,
    answers: str | None,
    database: str | None,
    queries: str | None,
    bind: tuple[str, ...],
    record: str | None,
    ask: bool,
    trace: str | None,
    change: tuple[str, ...],
    retry_unknown: bool,
    complete: bool,
    weights: str | None,
    model: ModelOptions,
    **options: Any,
) -> None:
    """Ask only for the facts that matter, until the result is settled.

    Each question goes to --answers, --database, --record and the terminal in turn, until one knows.
    --timeout limits each step of the engine, and not the waiting.
    """
    from asp_policy import oracles
    from asp_policy._interview.interview import Interview
    from asp_policy._interview.results import status_of
    from asp_policy._interview.weights import read_mapping, read_weights

    ask = ask or (answers is None and database is None and record is None)
    if (database is None) != (queries is None) or (bind and database is None):
        raise click.UsageError("--database and --queries go together, and --bind needs both")
    if record is None:
        refuse_model_options("--record")
    if (change or retry_unknown) and trace is None:
        raise click.UsageError("--change and --retry-unknown need --trace")
    if [answers, options["facts_path"], "-" if ask else None].count("-") > 1:
        raise click.UsageError("standard input can serve only one of --facts, --answers and the terminal")
    session = Session(**options)

    def query() -> InterviewResult:
        with nullcontext() if record is None else model.metered() as client:
            return conduct(client)

    def conduct(client: ModelClient | None) -> InterviewResult:
        policy = session.load(path)
        facts, steering = (
            session.facts(policy),
            {} if weights is None else read_weights(weights, session.budget),
        )
        chain: list[Oracle] = [] if answers is None else [oracles.Answers(answers)]
        if queries is not None:
            bound = {name: _bound(text) for name, text in map(_pair, bind)}
            chain.append(oracles.SQL(database, read_mapping(queries, session.budget), parameters=bound))
        if record is not None:
            chain.append(reader := oracles.CaseRecord(record, client=client))
            for warning in reader.warnings:
                note(f"{warning}\n")
        going = Interview(
            policy,
            claim,
            facts=facts,
            given=session.given,
            complete=complete,
            trace=trace,
            timeout=options["timeout"],
            **steering,
        )
        if trace is not None and (count := len(going._answers.entries)):
            note(f"Going on from {printable(trace)}, which has {count} answer{'s' * (count > 1)}.\n")
        _amend(going, change, retry_unknown)
        try:
            return going.run(chain + [oracles.Terminal()] * ask)
        finally:
            if trace is not None and sys.exception() is not None:
                note(f"The answers so far are in {printable(trace)}. Run the command again to go on.")

    session.run(
        query,
        lambda reason: _cut_short(session, path, claim, reason),
        lambda result: status_of(result.result),
    )


@click.command()
@click.argument("path", metavar="POLICY")
@click.argument("trace", metavar="TRACE")
@common_options
def replay(path: str, trace: str, **options: Any) -> None:
    """Work out an interview's result again from its trace, and say what differs.

    The exit status is 0 if the trace is reproduced, whatever its verdict, and 1 if anything differs.
    """
    from asp_policy._interview.interview import replay as replayed
    from asp_policy._interview.results import ReplayResult, status_of

    session = Session(**options)

    def cut_short(reason: str) -> ReplayResult:
        return ReplayResult(
            _cut_short(session, path, None, reason), False, (f"nothing was compared: {reason}",)
        )

    def outcome(result: ReplayResult) -> str:
        if not result.differences:
            return "valid"
        return "undecided" if status_of(result.interview.result) == "undecided" else "invalid"

    session.run(lambda: replayed(session.load(path), trace, timeout=options["timeout"]), cut_short, outcome)


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise error("bad-setting", f"`{text[:60]}` is not of the form NAME=VALUE")
    return name.strip(), value


def _bound(text: str) -> int | str:
    """SQLite finds a number in a column of text, but text among numbers only if the column has a type."""
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) else text


def _amend(going: Interview, changes: tuple[str, ...], retry_unknown: bool) -> None:
    from asp_policy._interview.questions import Answer, typed_value

    for warning in going.warnings:
        note(f"{warning}\n")
    for name, text in map(_pair, changes):
        going.change(name, Answer(typed_value(going._model, name, text), source="--change"))
    for name in sorted(going._answers.unavailable) if retry_unknown else ():
        going.forget(name)


def _cut_short(session: Session, path: str, claim: str | None, reason: str) -> InterviewResult:
    from asp_policy._interview.results import InterviewResult

    policy = session.identity(path)
    result = (
        DecideResult("undecided", session.given, policy, reason=reason)
        if claim is None
        else CheckResult(Verdict.UNDECIDED, claim, session.given, policy, reason=reason)
    )
    return InterviewResult(result, finished=False)
