"""`fmt`, `lsp` and `types`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from asp_policy._base.errors import needs, printable
from asp_policy._base.results import FORMAT
from asp_policy._cli.session import (
    ONCE,
    Printed,
    Session,
    const_option,
    giving_up,
    include_option,
    json_option,
    limit_options,
    loading_flags,
    note,
    signoff_option,
)

if TYPE_CHECKING:
    from asp_policy._editor.fmt import FormatResult


@click.command()
@click.argument("paths", metavar="POLICY|FOLDER...", nargs=-1, required=True)
@click.option("--check", is_flag=True, help="Write nothing, and exit with 1 if a file would change.")
@limit_options
@json_option
def fmt(paths: tuple[str, ...], check: bool, **options: Any) -> None:
    """Lay out .lp files in one style, changing only white space.

    A file that is signed off, or has an error of syntax, is left alone. --timeout applies to each file.
    """
    from asp_policy._editor.fmt import format_files

    session = Session(**options)

    def query() -> FormatResult:
        result = format_files(paths, session.budget, check=check)
        for file in result.files:
            if file.status == "error":
                note(f"{file.reason}\n")
        return result

    session.run(
        query,
        giving_up("nothing was formatted"),
        lambda result: "invalid" if result.status == "unformatted" else result.status,
    )


@click.command()
@include_option
@limit_options
@click.option("--stdio", is_flag=True, expose_value=False, help="The default; some editors pass it.")
def lsp(timeout: float, memory: int) -> None:
    """Serve an editor, by the Language Server Protocol on standard input and output.

    --timeout applies to each request, and to each `lint` of a saved policy.
    """
    from asp_policy._cli.serving import run_service

    limits = Session(timeout, memory, False).budget

    def serve() -> None:
        options = loading_flags()
        with needs("lsp"):
            from asp_policy._editor.server import PolicyServer

        PolicyServer(options, limits).start_io()

    run_service(serve)


@click.command()
@click.argument("path", metavar="POLICY")
@click.option(
    "--output", metavar="FILE.py", help="Write the module to FILE, and not to standard output.", **ONCE
)
@click.option("--check", is_flag=True, help="Write nothing, and exit with 1 if FILE is out of date.")
@include_option
@const_option
@signoff_option
@limit_options
@json_option
def types(path: str, output: str | None, check: bool, **options: Any) -> None:
    """Write a typed Python module for a policy's facts and outputs.

    With it, mypy and your editor catch a misspelt name or a value of the wrong type.
    """
    from asp_policy._editor.typed_module import is_current, typed_module, write_module

    if check and output is None:
        raise click.UsageError("--check needs --output")
    session = Session(**options)

    def write() -> Printed:
        text = typed_module(session.read(path)[0])
        status, shown = "ok", text.removesuffix("\n")
        if output is not None and not check:
            write_module(output, text)
            shown = f"wrote {printable(output)}"
        elif output is not None and is_current(output, text):
            shown = f"{printable(output)} is up to date"
        elif output is not None:
            status, shown = "outdated", f"{printable(output)} is out of date: run this again without --check"
        return Printed(shown, {"status": status, "text": text, "output": output, "format": FORMAT}, status)

    session.run(
        write, giving_up("nothing was written"), lambda result: "ok" if result.status == "ok" else "invalid"
    )
