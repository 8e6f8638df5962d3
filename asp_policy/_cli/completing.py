"""What the shell offers for an argument: paths, and the names in the policy that is on the line."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from contextlib import suppress

import click
from click.shell_completion import CompletionItem

from asp_policy._base.errors import PolicyError
from asp_policy._base.limits import Budget
from asp_policy._model.loading import load_model
from asp_policy._model.model import Model

_PATH = re.compile(r"POLICY|FILE|FOLDER|DOCUMENT|DEFINITION|CASES|TRACE|LOG|OLD|NEW")
_SECONDS = 2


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
