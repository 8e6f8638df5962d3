"""`import`."""

from __future__ import annotations

from typing import Any, NoReturn

import click

from asp_policy._cli.session import ONCE, Session, common_options, flag
from asp_policy._errors import error


@click.command("import")
@click.argument("path", metavar="DEFINITION")
@click.option("--output", metavar="FILE.lp", required=True, help="The policy to write.", **ONCE)
@click.option("--decimal-places", metavar="N", type=int, help="Take reals as decimals with N places.")
@click.option("--partial", is_flag=True, help="Leave out what cannot be imported. Verdicts may then differ.")
@click.option("--overwrite", is_flag=True, help="Replace FILE.lp if it exists.")
@common_options
def import_(
    path: str, output: str, decimal_places: int | None, partial: bool, overwrite: bool, **options: Any
) -> None:
    """Turn a Bedrock Automated Reasoning definition into a policy."""
    from asp_policy._bedrock.api import run_import

    def cut_short(reason: str) -> NoReturn:
        raise error("limit", f"nothing was imported: {reason}")

    session = Session(**options)
    if flag("require_signoff"):
        raise click.UsageError(
            "--require-signoff does not apply: a policy is signed off after it is imported"
        )
    session.run(
        lambda: run_import(path, output, decimal_places, partial, overwrite, session.budget),
        cut_short,
        lambda result: "ok",
    )
