"""`init` and `completion`, and what the shell offers: paths, and the names in the policy on the line."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from string import Template

import click
from click.shell_completion import CompletionItem

from asp_policy._base.errors import PolicyError, error, printable
from asp_policy._base.files import cannot_write, refuse_existing, write_file
from asp_policy._base.limits import DEFAULT_MEMORY_MB, DEFAULT_TIMEOUT, Budget
from asp_policy._base.results import FORMAT
from asp_policy._cli.session import Printed, Session, giving_up, json_option
from asp_policy._model.loading import load_model
from asp_policy._model.model import Model

_PATH = re.compile(r"POLICY|FILE|FOLDER|DOCUMENT|DEFINITION|CASES|TRACE|LOG|OLD|NEW")
_SECONDS = 2


@click.command()
@click.argument("path", metavar="[POLICY|FOLDER]", default=".")
@json_option
def init(path: str, as_json: bool) -> None:
    """Write a starter policy, with cases.

    It is policy.lp in the folder, unless a name that ends in .lp is given. No file is replaced.
    """

    Session(DEFAULT_TIMEOUT, DEFAULT_MEMORY_MB, as_json).run(
        lambda: _start(path), giving_up("nothing was written")
    )


def _start(path: str) -> Printed:
    if path.lower().endswith(".srg"):
        raise error("usage", "the starter policy is a `.lp` file")
    policy = os.path.normpath(path if path.lower().endswith(".lp") else os.path.join(path, "policy.lp"))
    cases = policy[:-3] + ".cases.yaml"
    for file in policy, cases:
        refuse_existing(file)
    try:
        os.makedirs(os.path.dirname(policy) or ".", exist_ok=True)
    except OSError as problem:
        raise cannot_write(policy, problem) from None
    name = "_".join(re.findall("[a-z0-9]+", os.path.basename(policy)[:-3].lower())).lstrip("0123456789_")
    for file, template in (policy, "policy.lp"), (cases, "policy.cases.yaml"):
        text = (files(__package__) / "starter" / template).read_text("utf-8")
        write_file(file, Template(text).substitute(name=name if name not in ("", "policy") else "refunds"))
    quoted = shlex.quote(policy)
    lines = [
        f"wrote {policy} and {cases}. Try:",
        f"  asppolicy check {quoted} --claim refund_due --set days_since_purchase=40",
        f"  asppolicy interview {quoted}",
        f"  asppolicy test {quoted}",
    ]
    return Printed("\n".join(map(printable, lines)), {"files": [policy, cases], "format": FORMAT})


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


def add_completions(command: click.Command) -> None:
    for parameter in command.params:
        if _PATH.search(parameter.metavar or ""):
            parameter._custom_shell_complete = lambda _, __, typed: [CompletionItem(typed, type="file")]
        elif names := _NAMES.get(parameter.opts[0]):
            parameter._custom_shell_complete = _from_policy(names)


def _from_policy(names: Callable[[Model], list[str]]) -> Callable[..., list[str]]:
    def complete(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
        # With an option still lacking its value, click leaves the arguments unassigned.
        path = context.params.get("path") or next(iter(context.args), None)
        with suppress(PolicyError):
            offers = (
                names(load_model(os.path.expanduser(path), Budget(_SECONDS))) if isinstance(path, str) else []
            )
            return [offer for offer in offers if offer.startswith(typed) and "=" not in typed]
        return []

    return complete


def _settings(model: Model) -> list[str]:
    return [f"{name}=" for name in model.inputs]


_NAMES: dict[str, Callable[[Model], list[str]]] = {
    "--claim": lambda model: [*model.outputs, *model.inputs],
    "--goal": lambda model: [*model.outputs, *model.inputs],
    "--given": lambda model: list(model.inputs),
    "--vary": lambda model: list(model.inputs),
    "--set": _settings,
}
