"""`verify`, `answer` and `follows`."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import click

from asp_policy._base.errors import PolicyError, printable
from asp_policy._base.files import read_file, refuse_existing
from asp_policy._base.results import FORMAT
from asp_policy._cli.models import ModelOptions, model_options
from asp_policy._cli.session import ONCE, Printed, Session, case_options, json_option, limit_options, note
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import Policy, engine_of

if TYPE_CHECKING:
    from asp_policy._follows.results import FollowsResult, RepairResult


_question = click.option("--question", metavar="TEXT", required=True, help="What was asked.", **ONCE)
_history = click.option(
    "--history", metavar="FILE", help="The messages before the question, in JSON or YAML.", **ONCE
)
_LONGEST_HISTORY = 2**24  # bytes, with any images


@click.command()
@_question
@_history
@click.option("--answer", "prose", metavar="TEXT", required=True, help="The reply to judge.", **ONCE)
@click.option("--readings", metavar="N", default=3, show_default=True, help="Restatements that must agree.")
@click.option("--no-trim", is_flag=True, help="Do not judge what is left of a failed answer.")
@case_options
@model_options
def verify(
    question: str,
    history: str | None,
    prose: str,
    readings: int,
    no_trim: bool,
    path: str,
    model: ModelOptions,
    **options: Any,
) -> None:
    """Judge an answer in prose, which a language model restates for the solver."""
    from asp_policy._verify import api

    session = Session(**options)

    def query() -> api.VerifyResult:
        policy = session.load(path)
        facts = session.facts(policy)
        with model.metered() as client:
            shared = {"given": session.given, "client": client, "timeout": options["timeout"]}
            shared["history"] = _messages(history, session)
            return api.verify(policy, question, prose, facts, readings=readings, trim=not no_trim, **shared)

    session.run(
        query,
        lambda reason: api.VerifyResult(Verdict.UNDECIDED, question, prose, session.identity(path), reason),
        lambda result: result.verdict,
    )


@click.command()
@_question
@_history
@click.option("--attempts", metavar="N", default=3, show_default=True, help="Answers to try, at most.")
@click.option("--readings", metavar="N", default=2, show_default=True, help="Restatements that must agree.")
@case_options
@model_options
def answer(
    question: str,
    history: str | None,
    attempts: int,
    readings: int,
    path: str,
    model: ModelOptions,
    **options: Any,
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
            shared["history"] = _messages(history, session)
            return api.answer(
                policy, question, facts, attempts=attempts, readings=readings, ask=ask, **shared
            )

    session.run(
        query,
        lambda reason: api.AnswerResult(Verdict.UNDECIDED, None, question, session.identity(path), reason),
        lambda result: result.verdict,
    )


def _messages(path: str | None, session: Session) -> object:
    """A list of messages, or a request's body that has one."""
    if path is None:
        return None
    from asp_policy._syntax.json_data import parse_json
    from asp_policy._syntax.yaml_data import parse_yaml

    text = read_file(path, _LONGEST_HISTORY, session.budget)
    if path.lower().endswith(".json"):
        data = parse_json(text, path, session.budget)
    else:
        data = parse_yaml(text, path, session.budget, str)
    return data.get("messages", data) if isinstance(data, dict) else data


def _at_terminal() -> bool:
    return sys.stdin is not None and not sys.stdin.closed and sys.stdin.isatty()


def _prompter(policy: Policy) -> Callable[[str, str | None], str | None]:
    from asp_policy._verify.cases import read_fact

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


@click.command()
@click.option("--constraints", "path", metavar="FILE", help="YAML or JSON; or an IFEval record.", **ONCE)
@click.option("--instruction", metavar="TEXT", help="Have a model split this into constraints.", **ONCE)
@click.option("--response", metavar="FILE", help="The text to check; - is standard input.", **ONCE)
@click.option("--question", metavar="TEXT", help="The user's turn, for the judge.", **ONCE)
@click.option("--save", metavar="FILE", help="A new file for the constraints, to use again.", **ONCE)
@click.option("--full", is_flag=True, help="Ask the judge even where it cannot change the verdict.")
@click.option("--repair", is_flag=True, help="Have the model write responses until one passes.")
@click.option(
    "--attempts",
    metavar="N",
    type=click.IntRange(min=1),
    help="With --repair, the most responses, a given one included.  [default: 3]",
)
@limit_options
@json_option
@model_options
def follows(
    path: str | None,
    instruction: str | None,
    response: str | None,
    question: str | None,
    save: str | None,
    full: bool,
    repair: bool,
    attempts: int | None,
    model: ModelOptions,
    **options: Any,
) -> None:
    """Say whether a response obeys an instruction, and what it breaks.

    --timeout limits the code checks, then each step of the engine, and not the waiting.
    """
    from asp_policy._follows.api import Inspection
    from asp_policy._follows.constraints import Constraints, load_constraints, read_response
    from asp_policy._follows.results import FollowsResult

    if (path is None) == (instruction is None):
        raise click.UsageError("give either --constraints or --instruction")
    if response is None and not repair and save is None:
        raise click.UsageError(
            "give --response; or --repair to write one, or --save for the constraints alone"
        )
    if attempts is not None and not repair:
        raise click.UsageError("--attempts needs --repair")
    if path == response == "-":
        raise click.UsageError("standard input can hold the constraints or the response, not both")
    if save is not None and model.recording and os.path.realpath(save) == os.path.realpath(model.recording):
        raise click.UsageError("--save and --recording cannot be one file")
    session = Session(**options)

    def query() -> FollowsResult | RepairResult | Printed:
        if save is not None:
            refuse_existing(save)
        text = None if response is None else read_response(response, session.budget)
        constraints = None if path is None else load_constraints(path, session.budget)
        judged = constraints is not None and any(item.check is None for item in constraints._items)
        wanted = constraints is None or repair or (judged and (model.configured or model.replay))
        with model.metered() if wanted else nullcontext() as client:
            constraints = constraints or Constraints.from_instruction(instruction or "", client=client)
            if save is not None:
                constraints.save(save)
            if client and repair:
                from asp_policy._follows.api import model_generator, run_repair

                generate = model_generator(constraints, client, text, question)
                return run_repair(
                    constraints, generate, attempts or 3, client, session.budget, full, question
                )
            inspection = Inspection(constraints, client, session.budget, question)
            if text is not None:
                return inspection.run(text, full)
            if (impossible := inspection.impossibility()) is not None:
                return impossible
            ids = [item.id for item in constraints._items]
            data = {"format": FORMAT, "saved": save, "constraints": ids}
            return Printed(printable(f"wrote {save}: {', '.join(ids)}"), data)

    session.run(
        query,
        lambda reason: FollowsResult(Verdict.UNDECIDED, reason=reason),
        lambda result: result.status if isinstance(result, Printed) else result.verdict,
    )
