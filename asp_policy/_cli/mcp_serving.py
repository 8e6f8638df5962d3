"""`mcp`."""

from __future__ import annotations

import signal
import sys

import click

from asp_policy._cli.models import ModelOptions, model_options
from asp_policy._cli.session import Session, common_options, flag, note
from asp_policy._errors import PolicyError, guarded
from asp_policy._extras import needs
from asp_policy._policy import Policy


@click.command()
@click.argument("paths", metavar="[POLICY]...", nargs=-1)
@common_options
@model_options
def mcp(paths: tuple[str, ...], model: ModelOptions, timeout: float, memory: int, as_json: bool) -> None:
    """Offer policies to an agent, as MCP tools on standard input and output.

    --timeout and --token-budget are for each call. With no POLICY, the agent can still work on drafts.
    """
    try:
        _serve(paths, model, timeout, memory)
    except PolicyError as problem:
        note(str(problem))
        sys.exit(2)
    except KeyboardInterrupt:
        note("error: interrupted")
        sys.exit(2)


@guarded
def _serve(paths: tuple[str, ...], model: ModelOptions, timeout: float, memory: int) -> None:
    limits = Session(timeout, memory, False).budget
    policies = [_load(path, Session(timeout, memory, False)) for path in paths]
    with needs("mcp"):
        from asp_policy._mcp.server import Service
        from asp_policy._mcp.shelf import Shelf
        from asp_policy._mcp.tools import Settings

    has_model = model.configured or model.replay
    if has_model:
        model.client()  # a mistake in its flags shows now, and not at the first call
    settings = Settings(
        timeout=limits.seconds,
        memory_mb=limits.memory_mb,
        compiled=not flag("no_compile"),
        require_signoff=flag("require_signoff"),
        client=model.client if has_model else None,
    )
    service = Service(Shelf(policies), settings)
    # There is nothing to save, and an orderly end would wait for the next line of input.
    before = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        service.serve()
    finally:
        signal.signal(signal.SIGINT, before)


def _load(path: str, session: Session) -> Policy:
    with session.budget:
        return session.load(path)
