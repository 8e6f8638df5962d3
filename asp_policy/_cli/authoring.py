"""`translate`, `import`, `review`, `amend`, `signoff` and `upgrade`."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

import click

from asp_policy._cli.models import ModelOptions, model_options
from asp_policy._cli.session import (
    ONCE,
    Session,
    common_options,
    giving_up,
    json_option,
    limit_options,
    note,
    refuse_given,
)
from asp_policy._policy import engine_of

if TYPE_CHECKING:
    from asp_policy._base.results import Result
    from asp_policy._engine import Engine
    from asp_policy._policy import Policy
    from asp_policy._review.signing import AmendResult
    from asp_policy._translate.results import TranslateResult


_document = click.option(
    "--document", metavar="FILE", help="The policy's source, if it is not the one on record.", **ONCE
)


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
@click.option(
    "--schema",
    metavar="FILE",
    multiple=True,
    help="Your data's shape: JSON Schema, a sample, or tool definitions.",
)
@click.option("--vocabulary", metavar="FILE", help="Declarations that must be used as they are.", **ONCE)
@click.option(
    "--cases", metavar="FILE", multiple=True, help="Past decisions to reproduce: a case file, a CSV or a log."
)
@click.option("--sections", metavar="HEADING", multiple=True, help="Only this section.")
@click.option("--vocabulary-only", is_flag=True, help="Stop when the inputs and outputs are named.")
@click.option(
    "--estimate", is_flag=True, help="Give the calls and tokens that the run would take; spend none."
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
    own = ("schema", "vocabulary", "cases", "sections", "vocabulary_only", "estimate")
    choices = {key: options.pop(key) for key in own}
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
            **choices,
        )

    session.run(query, giving_up("no policy was written"), lambda result: result.status)


@click.command("import")
@click.argument("path", metavar="FILE")
@click.option("--output", metavar="FILE.lp", required=True, help="A new file for the policy.", **ONCE)
@click.option("--partial", is_flag=True, help="Leave out what cannot be imported. Verdicts may then differ.")
@click.option(
    "--hit-policy", metavar="NAME", help="That of a spreadsheet that states none; else unique.", **ONCE
)
@click.option("--result", "results", metavar="COLUMN", multiple=True, help="A spreadsheet's output column.")
@limit_options
@json_option
def import_(
    path: str, output: str, partial: bool, hit_policy: str | None, results: tuple[str, ...], **options: Any
) -> None:
    """Turn decision tables or a Bedrock definition into a policy.

    FILE is a .dmn model, a table in .xlsx or .csv, or an Automated Reasoning definition from Bedrock.
    """
    from asp_policy._import import run_import

    session = Session(**options)
    session.run(
        lambda: run_import(path, output, partial, hit_policy, results, session.budget),
        giving_up("nothing was imported"),
    )


@click.command()
@click.argument("path", metavar="POLICY")
@click.option("--output", metavar="FILE.html", help="Where to write the page.", **ONCE)
@click.option("--serve", is_flag=True, help="Serve it on this machine, and apply answers as they are given.")
@click.option(
    "--port",
    metavar="N",
    type=click.IntRange(0, 65535),
    default=8731,
    show_default=True,
    help="With --serve; 0 is any free one.",
)
@_document
@common_options
def review(
    path: str, output: str | None, serve: bool, port: int, document: str | None, **options: Any
) -> None:
    """Write or serve a page on which a policy's owner can check it, answer and sign."""
    from asp_policy._review.page.render import write_page

    if serve == (output is not None):
        raise click.UsageError("give either --output or --serve")
    refuse_given(*((["as_json"], "--output") if serve else (["port"], "--serve")))
    session, context = Session(**options), click.get_current_context()

    def load(file: str) -> Policy:
        with context.scope(cleanup=False):  # a request has a thread of its own
            return Session(**options).load(file, warn=False)

    def run() -> Result:
        if not serve:
            return write_page(session.load(path), output, document, session.budget)
        from asp_policy._review.serving import Desk, serve_review

        serve_review(Desk(path, document, load, session.budget), port, click.echo)
        sys.exit(0)

    session.run(run, giving_up("no page was made"))


@click.command()
@click.argument("path", metavar="POLICY")
@click.option(
    "--answers",
    metavar="FILE",
    required=True,
    help="What the review page saved, or the filled-in file of questions.",
    **ONCE,
)
@common_options
def amend(path: str, answers: str, **options: Any) -> None:
    """Turn an owner's answers into cases, corrections and a sign-off."""
    from asp_policy._review.amending import Amendment

    session = Session(**options)
    _change(session, path, lambda engine: Amendment(engine, session.budget).run(answers))


@click.command()
@click.argument("path", metavar="POLICY")
@click.option("--by", metavar="NAME", required=True, help="Who signs.", **ONCE)
@_document
@common_options
def signoff(path: str, by: str, document: str | None, **options: Any) -> None:
    """Record that an owner signs off the policy as it stands."""
    from asp_policy._review.signing import sign

    session = Session(**options)
    _change(session, path, lambda engine: sign(engine, by, document, session.budget))


@click.command()
@click.argument("path", metavar="POLICY")
@click.option(
    "--output", metavar="FILE", help="A new file for the result. By default, it is in place.", **ONCE
)
@limit_options
@json_option
def upgrade(path: str, output: str | None, **options: Any) -> None:
    """Rewrite a policy of an earlier release, keeping its results.

    Included files, the sign-off and the owner's answers are carried along. If a mend could change a result,
    it is shown, and nothing is written.
    """
    from asp_policy._upgrade.api import upgrade_file

    session = Session(**options)
    session.run(lambda: upgrade_file(path, output, session.budget), giving_up("nothing was written"))


def _change(session: Session, path: str, action: Callable[[Engine], AmendResult]) -> None:
    from asp_policy._review.api import with_pages
    from asp_policy._review.signing import AmendResult

    def change() -> AmendResult:
        engine = engine_of(session.load(path))
        return with_pages(action(engine), engine.model, session.budget)

    session.run(
        change,
        lambda reason: AmendResult("undecided", session.identity(path), unresolved=(reason,)),
        lambda result: "invalid" if result.status == "unresolved" else result.status,
    )
