"""`translate`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Literal

import click

from asp_policy._cli.models import ModelOptions, model_options
from asp_policy._cli.session import (
    ONCE,
    Session,
    giving_up,
    json_option,
    limit_options,
    note,
)

if TYPE_CHECKING:
    from asp_policy._translate.results import TranslateResult


@click.command()
@click.argument("document", metavar="DOCUMENT")
@click.option("--output", metavar="FOLDER", required=True, help="Where the policy and its files go.", **ONCE)
@click.option("--name", metavar="NAME", help="The policy's name. By default, the document's.", **ONCE)
@click.option("--drafts", metavar="N", default=3, show_default=True, help="Independent drafts to compare.")
@click.option(
    "--language",
    type=click.Choice(["lp", "srg"]),
    default="lp",
    show_default=True,
    help="Clingo or srg-lang.",
)
@click.option("--quiet", is_flag=True, help="Show no progress.")
@limit_options
@json_option
@model_options
def translate(
    document: str,
    output: str,
    name: str | None,
    drafts: int,
    language: Literal["lp", "srg"],
    quiet: bool,
    model: ModelOptions,
    **options: Any,
) -> None:
    """Draft a policy from a document, with questions for its owner.

    DOCUMENT is Markdown, text, HTML, PDF or DOCX. Replies are recorded in the folder, so a run that is
    interrupted resumes. --timeout limits each step of the engine, and not the waiting.
    """
    session = Session(**options)

    def query() -> TranslateResult:
        from asp_policy._translate import api

        return api.translate(
            document,
            output,
            client=model.client(os.path.join(output, api.RECORDING)),
            drafts=drafts,
            name=name,
            language=language,
            progress=None if quiet else note,
            timeout=options["timeout"],
            memory_mb=options["memory"],
        )

    session.run(query, giving_up("no policy was written"), lambda result: result.status)
