"""`verify` and `answer`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import click

from asp_policy._base.errors import PolicyError, printable
from asp_policy._cli.models import ModelOptions, model_options
from asp_policy._cli.session import ONCE, Session, case_options, note
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import Policy, engine_of

_question = click.option("--question", metavar="TEXT", required=True, help="What was asked.", **ONCE)


@click.command()
@_question
@click.option("--answer", "prose", metavar="TEXT", required=True, help="The reply to judge.", **ONCE)
@click.option("--readings", metavar="N", default=3, show_default=True, help="Restatements that must agree.")
@case_options
@model_options
def verify(question: str, prose: str, readings: int, path: str, model: ModelOptions, **options: Any) -> None:
    """Judge an answer in prose, which a language model restates for the solver."""
    from asp_policy._verify import api

    session = Session(**options)

    def query() -> api.VerifyResult:
        policy = session.load(path)
        facts = session.facts(policy)
        with model.metered() as client:
            shared = {"given": session.given, "client": client, "timeout": options["timeout"]}
            return api.verify(policy, question, prose, facts, readings=readings, **shared)

    session.run(
        query,
        lambda reason: api.VerifyResult(Verdict.UNDECIDED, question, prose, session.identity(path), reason),
        lambda result: result.verdict,
    )


@click.command()
@_question
@click.option("--attempts", metavar="N", default=3, show_default=True, help="Answers to try, at most.")
@click.option(
    "--readings", metavar="N", default=2, show_default=True, help="Restatements beside the author's."
)
@case_options
@model_options
def answer(
    question: str, attempts: int, readings: int, path: str, model: ModelOptions, **options: Any
) -> None:
    """Have a language model answer a question, and print the answer only if it is valid."""
    from asp_policy._verify import api

    session = Session(**options)

    def query() -> api.AnswerResult:
        policy = session.load(path)
        facts = session.facts(policy)
        ask = _prompter(policy) if options["facts_path"] != "-" and _at_terminal() else None
        with model.metered() as client:
            shared = {"given": session.given, "client": client, "timeout": options["timeout"]}
            return api.answer(
                policy, question, facts, attempts=attempts, readings=readings, ask=ask, **shared
            )

    session.run(
        query,
        lambda reason: api.AnswerResult(Verdict.UNDECIDED, None, question, session.identity(path), reason),
        lambda result: result.verdict,
    )


def _at_terminal() -> bool:
    return sys.stdin is not None and not sys.stdin.closed and sys.stdin.isatty()


def _prompter(policy: Policy) -> Callable[[str, str | None], str | None]:
    from asp_policy._verify.premises import read_fact

    def ask(name: str, question: str | None) -> str | None:
        while True:
            note(f"{printable(question or name)} (leave it empty if you do not know)")
            if not (reply := sys.stdin.readline().strip()):
                return None
            try:
                read_fact(engine_of(policy).model, name, reply)
            except PolicyError as problem:
                note(str(problem))
            else:
                return reply

    return ask
