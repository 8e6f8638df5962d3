"""`review`, `amend` and `signoff`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from asp_policy._cli.session import ONCE, Session, common_options, giving_up
from asp_policy._policy import engine_of

if TYPE_CHECKING:
    from asp_policy._engine import Engine
    from asp_policy._review.signing import AmendResult

_document = click.option(
    "--document", metavar="FILE", help="The policy's source, if it is not the one on record.", **ONCE
)


@click.command()
@click.argument("path", metavar="POLICY")
@click.option("--output", metavar="FILE.html", required=True, help="Where to write the page.", **ONCE)
@_document
@common_options
def review(path: str, output: str, document: str | None, **options: Any) -> None:
    """Write a page on which a policy's owner can check it, answer and sign."""
    from asp_policy._review.page.render import write_page

    session = Session(**options)

    session.run(
        lambda: write_page(session.load(path), output, document, session.budget),
        giving_up("no page was written"),
        lambda _: "ok",
    )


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


def _change(session: Session, path: str, action: Callable[[Engine], AmendResult]) -> None:
    from asp_policy._review.api import with_pages
    from asp_policy._review.signing import AmendResult

    session.run(
        lambda: with_pages(action(engine_of(session.load(path))), path, session.budget),
        lambda reason: AmendResult("undecided", session.identity(path), unresolved=(reason,)),
        lambda result: "invalid" if result.status == "unresolved" else result.status,
    )
