"""`follows`."""

from __future__ import annotations

import os
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from asp_policy._base.errors import printable
from asp_policy._base.files import refuse_existing
from asp_policy._base.results import FORMAT
from asp_policy._cli.models import ModelOptions, model_options
from asp_policy._cli.session import ONCE, Session, json_option, limit_options
from asp_policy._model.verdicts import Verdict

if TYPE_CHECKING:
    from asp_policy._follows.results import FollowsResult, RepairResult


@dataclass(frozen=True)
class _Saved:
    """The result of a run that has no response to check."""

    path: str
    ids: list[str]
    verdict = "ok"

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, "saved": self.path, "constraints": self.ids}

    def __str__(self) -> str:
        return printable(f"wrote {self.path}: {', '.join(self.ids)}")


@click.command()
@click.option("--constraints", "path", metavar="FILE", help="YAML or JSON; or an IFEval record.", **ONCE)
@click.option("--instruction", metavar="TEXT", help="Have a model split this into constraints.", **ONCE)
@click.option("--response", metavar="FILE", help="The text to check; - is standard input.", **ONCE)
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

    def query() -> FollowsResult | RepairResult | _Saved:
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

                generate = model_generator(constraints, client, text)
                return run_repair(constraints, generate, attempts or 3, client, session.budget, full)
            inspection = Inspection(constraints, client, session.budget)
            if text is not None:
                return inspection.run(text, full)
            impossible = inspection.impossibility()
            return (
                _Saved(save or "", [item.id for item in constraints._items])
                if impossible is None
                else impossible
            )

    session.run(
        query, lambda reason: FollowsResult(Verdict.UNDECIDED, reason=reason), lambda result: result.verdict
    )
