"""`import`."""

from __future__ import annotations

from typing import Any

import click

from asp_policy._cli.session import ONCE, Session, giving_up, json_option, limit_options


@click.command("import")
@click.argument("path", metavar="DEFINITION")
@click.option("--output", metavar="FILE.lp", required=True, help="A new file for the policy.", **ONCE)
@click.option("--decimal-places", metavar="N", type=int, help="Take reals as decimals with N places.")
@click.option("--partial", is_flag=True, help="Leave out what cannot be imported. Verdicts may then differ.")
@limit_options
@json_option
def import_(path: str, output: str, decimal_places: int | None, partial: bool, **options: Any) -> None:
    """Turn a Bedrock Automated Reasoning definition into a policy."""
    from asp_policy._bedrock.api import run_import

    session = Session(**options)
    session.run(
        lambda: run_import(path, output, decimal_places, partial, session.budget),
        giving_up("nothing was imported"),
        lambda result: "ok",
    )
