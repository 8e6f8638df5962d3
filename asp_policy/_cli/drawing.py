"""`graph` and `convert`."""

from __future__ import annotations

import os
from typing import Any

import click

from asp_policy._base.errors import error, printable
from asp_policy._base.files import refuse_existing, same_file, write_file
from asp_policy._base.results import FORMAT
from asp_policy._cli.session import (
    ONCE,
    Printed,
    Session,
    giving_up,
    json_option,
    limit_options,
    loading_options,
    note,
)
from asp_policy._policy import engine_of

_FORMATS = {".mmd": "mermaid", ".mermaid": "mermaid", ".dot": "dot", ".gv": "dot", ".svg": "svg"}


@click.command()
@click.argument("path", metavar="POLICY")
@click.option(
    "--format",
    "language",
    type=click.Choice(["mermaid", "dot", "svg"], case_sensitive=False),
    help="By default, what the ending of --output says, or else mermaid.",
    **ONCE,
)
@click.option(
    "--output", metavar="FILE", help="Write the drawing to FILE, and not to standard output.", **ONCE
)
@click.option("--trace", metavar="FILE", help="Mark the way that this interview took.", **ONCE)
@limit_options
@loading_options
@json_option
def graph(path: str, language: str | None, output: str | None, trace: str | None, **options: Any) -> None:
    """Draw a policy as Mermaid, DOT or SVG."""
    from asp_policy._drawing.api import drawn

    session = Session(**options)
    ending = os.path.splitext(output or "")[1].lower()

    def draw() -> Printed:
        if output is not None:
            _refuse_overwriting(output, path, trace)
        if ending in (".png", ".pdf", ".jpg", ".jpeg", ".gif"):
            raise error("usage", f"`graph` cannot write {ending} files", advice="write NAME.svg")
        text = drawn(session.load(path), language or _FORMATS.get(ending, "mermaid"), trace, session.budget)
        return _deliver(text, output)

    session.run(draw, giving_up("nothing was drawn"))


@click.command()
@click.argument("path", metavar="POLICY.srg")
@click.option(
    "--output", metavar="FILE.lp", help="A new file to write it to, and not standard output.", **ONCE
)
@limit_options
@loading_options
@json_option
def convert(path: str, output: str | None, **options: Any) -> None:
    """Write an srg-lang policy as annotated clingo."""
    from asp_policy._drawing.api import SrgConverter

    session = Session(**options)

    def write() -> Printed:
        if output is not None and output.lower().endswith(".srg"):
            raise error("usage", f"`{output}` would be read as srg-lang", advice="end its name in .lp")
        if output is not None:
            refuse_existing(output)
        conversion = SrgConverter(engine_of(session.load(path)).model, session.budget)
        written = _deliver(conversion.text(), output, renamed=conversion.renamed)
        for old, new in conversion.renamed.items():
            note(f"note: `{old}` cannot keep its name in clingo, and is now `{new}`")
        return written

    session.run(write, giving_up("nothing was converted"))


def _refuse_overwriting(output: str, *read: str | None) -> None:
    """An earlier drawing may be replaced, since it can be made again."""
    is_read = any(same_file(output, file) for file in read)
    if is_read or (os.path.exists(output) and os.path.splitext(output)[1].lower() not in _FORMATS):
        advice = "name a new file, or one that ends in .svg, .dot or .mmd"
        raise error("usage", f"--output would overwrite `{output}`, which is not a drawing", advice=advice)


def _deliver(text: str, output: str | None, **details: Any) -> Printed:
    if output is not None:
        write_file(output, text)
    shown = f"wrote {printable(output)}" if output else text.removesuffix("\n")
    return Printed(shown, {"text": text, "output": output, **details, "format": FORMAT})
