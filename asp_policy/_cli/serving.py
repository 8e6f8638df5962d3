"""`serve`."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from asp_policy._base.errors import PolicyError, internal_error, needs, printable
from asp_policy._base.results import FORMAT
from asp_policy._cli.models import ModelOptions, model_options
from asp_policy._cli.session import ONCE, Session, common_options, flag, note

if TYPE_CHECKING:
    from asp_policy._service.settings import QuerySettings

_COUNT: dict[str, Any] = {"type": click.IntRange(min=1), "show_default": True}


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
    from asp_policy._service.settings import QuerySettings

    limits = Session(timeout, memory, False).budget
    has_model = model.configured or model.replay
    if has_model:
        model.client()  # a mistake in its flags shows now, and not at the first query
    return QuerySettings(
        timeout=limits.seconds,
        memory_mb=limits.memory_mb,
        compiled=not flag("no_compile"),
        require_signoff=flag("require_signoff"),
        client=model.client if has_model else None,
    )


def _serve(
    paths: tuple[str, ...],
    host: str,
    port: int,
    token_file: str | None,
    workers: int | None,
    model: ModelOptions,
    timeout: float,
    memory: int,
    as_json: bool,
    **others: Any,
) -> None:
    with needs("server"):
        from asp_policy._server import app, running
        from asp_policy._server.access import Access, listen, read_token
        from asp_policy._server.service import Service
        from asp_policy._server.settings import Settings

    token = read_token(token_file)
    # More than the cores, since each worker waits between tasks.
    workers = workers or min(os.cpu_count() or 2, 4) + 2
    shared = vars(query_settings(model, timeout, memory))
    settings = Settings(workers=workers, model_timeout=model.model_timeout, **shared, **others)
    with listen(host, port, token) as listener:
        service = Service(paths, settings, note)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"

        def ready() -> None:
            if as_json:
                click.echo(json.dumps({"url": url, "policies": list(service.policies), "format": FORMAT}))
            else:
                note(printable(f"Serving {', '.join(service.policies)} at {url}"))

        running.run(app.create_app(service, Access(token)), service, listener, ready)
