"""`serve`, `mcp` and `log`."""

from __future__ import annotations

import json
import os
import signal
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from asp_policy._base.errors import PolicyError, internal_error, needs, printable
from asp_policy._base.results import FORMAT
from asp_policy._cli.models import ModelOptions, model_options
from asp_policy._cli.session import (
    ONCE,
    Printed,
    Session,
    common_options,
    data_flags,
    flag,
    giving_up,
    loading_flags,
    note,
    policy_options,
    refuse_given,
)

if TYPE_CHECKING:
    from asp_policy._log.api import LogReplayResult
    from asp_policy._service.queries import QuerySettings


_COUNT: dict[str, Any] = {"type": click.IntRange(min=1), "show_default": True}

_LISTED = 100
_FILTERS = {
    "id": ("ID", "One decision, shown in full."),
    "name": ("NAME", "The policy's name."),
    "digest": ("DIGEST", "The policy's digest, or its start."),
    "source": ("SOURCE", "library, guard or server."),
    "verdict": ("VERDICT", "A verdict, a status, or `error`."),
    "claim": ("EXPR", "The claim, as it was written."),
    "tool": ("NAME", "The guarded tool."),
    "rule": ("NAME", "A rule that the result cites."),
    "since": ("TIME", "From this date or time; UTC unless it says otherwise."),
    "until": ("TIME", "Before this date or time."),
}


@click.command()
@click.argument("paths", metavar="POLICY...", nargs=-1, required=True)
@click.option(
    "--host",
    metavar="ADDRESS",
    default="127.0.0.1",
    show_default=True,
    help="Beyond loopback, needs a token.",
)
@click.option(
    "--port", metavar="N", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 is any."
)
@click.option(
    "--token-file", metavar="FILE", help="Holds the token; by default ASPPOLICY_TOKEN does.", **ONCE
)
@click.option(
    "--data-token-file",
    metavar="FILE",
    help="Holds the token for changing data; by default ASPPOLICY_DATA_TOKEN does. With none, nobody can.",
    **ONCE,
)
@click.option("--log", metavar="FILE", help="Store each decision there before it is sent.", **ONCE)
@click.option("--redact", metavar="NAME", multiple=True, help="Keep this input's values out of the log.")
@click.option(
    "--workers", metavar="N", help="Processes for queries.  [default: the cores plus 2, up to 6]", **_COUNT
)
@click.option("--max-slow", metavar="N", default=8, help="Further processes, for slow queries.", **_COUNT)
@click.option("--max-requests", metavar="N", default=512, help="Queries under way; more get a 503.", **_COUNT)
@click.option("--max-body", metavar="BYTES", default=2**20, help="A larger body gets a 413.", **_COUNT)
@common_options
@model_options
def serve(**options: Any) -> None:
    """Answer queries over HTTP, and reload a policy when it is renamed into place, or on SIGHUP.

    --timeout and --token-budget are for each request.
    """
    if options["redact"] and options["log"] is None:
        raise click.UsageError("--redact needs --log")
    run_service(lambda: _serve(**options))


def run_service(service: Callable[[], None]) -> None:
    try:
        return service()
    except click.UsageError:
        raise
    except PolicyError as problem:
        note(str(problem))
    except KeyboardInterrupt:
        note("error: interrupted")
    except Exception as failure:
        note(str(internal_error(failure)))
    sys.exit(2)


def query_settings(model: ModelOptions, timeout: float, memory: int) -> QuerySettings:
    from asp_policy._service.queries import QuerySettings

    limits = Session(timeout, memory, False).budget
    has_model = model.configured or model.replay
    if has_model:
        model.client()  # a mistake in its flags shows now, and not at the first query
    return QuerySettings(
        timeout=limits.seconds,
        memory_mb=limits.memory_mb,
        compiled=not flag("no_compile"),
        require_signoff=flag("require_signoff"),
        loading=loading_flags(),
        client=model.client if has_model else None,
    )


def _serve(
    paths: tuple[str, ...],
    host: str,
    port: int,
    token_file: str | None,
    data_token_file: str | None,
    workers: int | None,
    model: ModelOptions,
    timeout: float,
    memory: int,
    as_json: bool,
    **others: Any,
) -> None:
    with needs("server"):
        from asp_policy._server import app, connections
        from asp_policy._server.queries import ServerSettings
        from asp_policy._server.service import Service

    token = app.read_token(token_file)
    access = app.Access(token, app.read_token(data_token_file, app.DATA_TOKEN_VARIABLE))
    # More than the cores, since each worker waits between tasks.
    workers = workers or min(os.cpu_count() or 2, 4) + 2
    shared = vars(query_settings(model, timeout, memory))
    settings = ServerSettings(
        workers=workers, model_timeout=model.model_timeout, data=data_flags(), **shared, **others
    )
    with app.listen(host, port, token) as listener:
        service = Service(paths, settings, note)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"

        def ready() -> None:
            if as_json:
                click.echo(json.dumps({"url": url, "policies": list(service.policies), "format": FORMAT}))
            else:
                note(printable(f"Serving {', '.join(service.policies)} at {url}"))

        connections.run(app.create_app(service, access), service, listener, ready)


@click.command()
@click.argument("paths", metavar="[POLICY]...", nargs=-1)
@policy_options
@model_options
def mcp(paths: tuple[str, ...], model: ModelOptions, timeout: float, memory: int) -> None:
    """Offer policies to an agent, as MCP tools on standard input and output.

    --timeout and --token-budget are for each call. With no POLICY, the agent can still work on drafts.
    """
    run_service(lambda: _serve_mcp(paths, model, timeout, memory))


def _serve_mcp(paths: tuple[str, ...], model: ModelOptions, timeout: float, memory: int) -> None:
    settings = query_settings(model, timeout, memory)
    session = Session(timeout * max(len(paths), 1), memory, False)
    with session.budget:
        policies = session.load_all(paths)
    with needs("mcp"):
        from asp_policy._mcp.server import ToolServer
        from asp_policy._mcp.tools import PolicyStore

    service = ToolServer(PolicyStore(policies), settings)
    # There is nothing to save, and an orderly end would wait for the next line of input.
    before = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        service.serve()
    finally:
        signal.signal(signal.SIGINT, before)


def _filters(command: Any) -> Any:
    for name, (metavar, text) in reversed(_FILTERS.items()):
        command = click.option(f"--{name}", metavar=metavar, help=text, **ONCE)(command)
    return command


@click.command()
@click.argument("path", metavar="LOG")
@_filters
@click.option("--fact", "facts", metavar="NAME=VALUE", multiple=True, help="A fact that it had.")
@click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(0),
    help=f"How many decisions; 0 is all.  [default: {_LISTED}]",
)
@click.option("--replay", metavar="POLICY", help="Ask this policy again, and list what changes.", **ONCE)
@common_options
def log(path: str, facts: tuple[str, ...], limit: int | None, replay: str | None, **options: Any) -> None:
    """Search a decision log, or replay it against a policy."""
    from asp_policy._log.api import DecisionLog

    where: dict[str, Any] = {name: options.pop(name) for name in _FILTERS}
    if any("=" not in fact for fact in facts):
        raise click.BadParameter("write it as NAME=VALUE", param_hint="--fact")
    where["facts"] = dict(fact.split("=", 1) for fact in facts)
    if len(where["facts"]) < len(facts):
        raise click.BadParameter("each name can be given only once", param_hint="--fact")
    if replay is None:
        refuse_given(
            ["timeout", "memory", "require_signoff", "no_compile", "include_path", "const", "data"],
            "--replay",
        )
    if replay is not None and limit is not None:
        raise click.UsageError(
            "--replay takes every decision that matches; narrow it with --since, not --limit"
        )
    most = _LISTED if limit is None else limit
    session = Session(**options)

    def query() -> Printed | LogReplayResult:
        if replay is not None:
            return DecisionLog(path).replay(session.load(replay), timeout=session.budget.seconds, **where)
        found = DecisionLog(path).search(limit=most and most + 1, **where)
        found, more = found[: most or None], 0 < most < len(found)
        data = [decision.to_dict() for decision in found]
        lines = [*map(str, found), *["and earlier ones; --limit 0 lists them all"] * more]
        if found and where["id"] is not None:
            lines = list(map(printable, json.dumps(data[0], indent=2, ensure_ascii=False).split("\n")))
        text = "\n".join(lines) or "No decision matches."
        return Printed(
            text, {"decisions": data, "more": more, "format": FORMAT}, "ok" if found else "invalid"
        )

    def outcome(result: Printed | LogReplayResult) -> str:
        if isinstance(result, Printed):
            return result.status
        return "invalid" if result.changed else "undecided" if result.unsure else "valid"

    session.run(query, giving_up("the policy could not be loaded"), outcome)
