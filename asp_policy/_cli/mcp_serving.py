"""`mcp`."""

from __future__ import annotations

import signal

import click

from asp_policy._base.errors import needs
from asp_policy._cli.models import ModelOptions, model_options
from asp_policy._cli.serving import query_settings, run_service
from asp_policy._cli.session import Session, policy_options
from asp_policy._policy import Policy


@click.command()
@click.argument("paths", metavar="[POLICY]...", nargs=-1)
@policy_options
@model_options
def mcp(paths: tuple[str, ...], model: ModelOptions, timeout: float, memory: int) -> None:
    """Offer policies to an agent, as MCP tools on standard input and output.

    --timeout and --token-budget are for each call. With no POLICY, the agent can still work on drafts.
    """
    run_service(lambda: _serve(paths, model, timeout, memory))


def _serve(paths: tuple[str, ...], model: ModelOptions, timeout: float, memory: int) -> None:
    settings = query_settings(model, timeout, memory)
    policies = [_load(path, Session(timeout, memory, False)) for path in paths]
    with needs("mcp"):
        from asp_policy._mcp.server import Service
        from asp_policy._mcp.shelf import Shelf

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
