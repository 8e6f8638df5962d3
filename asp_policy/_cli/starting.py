"""`init` and `completion`."""

from __future__ import annotations

import os
import re
import shlex
from dataclasses import dataclass
from importlib.resources import files
from string import Template
from typing import Any

import click

from asp_policy._base.errors import error, printable
from asp_policy._base.files import cannot_write, refuse_existing, write_file
from asp_policy._base.limits import DEFAULT_MEMORY_MB, DEFAULT_TIMEOUT
from asp_policy._base.results import FORMAT
from asp_policy._cli.session import Session, giving_up, json_option


@dataclass(frozen=True)
class _Started:
    policy: str
    cases: str

    def to_dict(self) -> dict[str, Any]:
        return {"files": [self.policy, self.cases], "format": FORMAT}

    def __str__(self) -> str:
        path = shlex.quote(self.policy)
        lines = [
            f"wrote {self.policy} and {self.cases}. Try:",
            f"  asppolicy check {path} --claim refund_due --set days_since_purchase=40",
            f"  asppolicy interview {path}",
            f"  asppolicy test {path}",
        ]
        return "\n".join(map(printable, lines))


@click.command()
@click.argument("path", metavar="[POLICY|FOLDER]", default=".")
@json_option
def init(path: str, as_json: bool) -> None:
    """Write a starter policy, with cases.

    It is policy.lp in the folder, unless a name that ends in .lp is given. No file is replaced.
    """

    Session(DEFAULT_TIMEOUT, DEFAULT_MEMORY_MB, as_json).run(
        lambda: _start(path), giving_up("nothing was written"), lambda _: "ok"
    )


def _start(path: str) -> _Started:
    if path.lower().endswith(".srg"):
        raise error("usage", "the starter policy is a `.lp` file")
    policy = os.path.normpath(path if path.lower().endswith(".lp") else os.path.join(path, "policy.lp"))
    started = _Started(policy, policy[:-3] + ".cases.yaml")
    for file in started.policy, started.cases:
        refuse_existing(file)
    try:
        os.makedirs(os.path.dirname(policy) or ".", exist_ok=True)
    except OSError as problem:
        raise cannot_write(policy, problem) from None
    name = "_".join(re.findall("[a-z0-9]+", os.path.basename(policy)[:-3].lower())).lstrip("0123456789_")
    for file, template in (started.policy, "policy.lp"), (started.cases, "policy.cases.yaml"):
        text = (files(__package__) / "starter" / template).read_text("utf-8")
        write_file(file, Template(text).substitute(name=name if name not in ("", "policy") else "refunds"))
    return started


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands in a shell.

    \b
    bash, zsh:  eval "$(asppolicy completion bash)"
    fish:       asppolicy completion fish | source
    """
    if shell == "bash":  # click's own script trips over `name=value`
        click.echo((files(__package__) / "completion.bash").read_text("utf-8"), nl=False)
        return
    from click.shell_completion import get_completion_class

    kind = get_completion_class(shell)
    assert kind is not None
    click.echo(kind(context.find_root().command, {}, "asppolicy", "_ASPPOLICY_COMPLETE").source())
