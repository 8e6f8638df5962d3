"""What every command that takes a policy and facts shares: its flags, its limits and how it ends."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import click

from asp_policy._errors import LimitError, PolicyError, error
from asp_policy._language.model import Model
from asp_policy._language.reader import load_model
from asp_policy._limits import DEFAULT_MEMORY_MB, DEFAULT_TIMEOUT
from asp_policy._policy import Policy, budget_for
from asp_policy._queries.results import CheckResult, DecideResult

_Result = TypeVar("_Result", CheckResult, DecideResult)
_Command = TypeVar("_Command", bound=Callable[..., Any])
_ERROR = 2


def single(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str | None:
    """click would keep the last of several, and silently drop the rest."""
    if len(values) > 1:
        raise click.BadParameter("it can be given only once")
    return values[0] if values else None


def case_options(command: _Command) -> _Command:
    once: dict[str, Any] = {"multiple": True, "callback": single}
    options = [
        click.argument("path", metavar="POLICY"),
        click.option(
            "--facts", "facts_path", metavar="FILE", help="JSON or YAML; - is standard input.", **once
        ),
        click.option(
            "--set", "settings", metavar="NAME=VALUE", multiple=True, help="One fact; wins over the file."
        ),
        click.option("--given", metavar="EXPR", help="What is known in part, such as 'cost > 1000'.", **once),
        click.option(
            "--timeout",
            metavar="SECONDS",
            default=DEFAULT_TIMEOUT,
            show_default=True,
            help="Loading included.",
        ),
        click.option(
            "--memory", metavar="MB", default=DEFAULT_MEMORY_MB, show_default=True, help="The memory cap."
        ),
        click.option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


class Session:
    def __init__(
        self,
        path: str,
        facts_path: str | None,
        settings: tuple[str, ...],
        given: str | None,
        timeout: float,
        memory: int,
        as_json: bool,
    ) -> None:
        self.given = given
        self.identity: dict[str, str | None] = {
            "name": os.path.splitext(os.path.basename(path))[0],
            "digest": None,
        }
        self._path = path
        self._facts_path = facts_path
        self._settings = settings
        self._as_json = as_json
        try:
            self.budget = budget_for(timeout, memory)
        except PolicyError as problem:
            raise click.UsageError(problem.diagnostics[0].message) from None

    def run(
        self,
        query: Callable[[Policy, dict[str, object]], _Result],
        cut_short: Callable[[str], _Result],
        status: Callable[[_Result], int],
    ) -> None:
        """Exit statuses 0 and 1 are answers, so nothing that goes wrong may end with either."""
        try:
            try:
                model = load_model(self._path, self.budget)
                self.identity = {"name": model.name, "digest": model.digest}
                for warning in model.warnings:
                    _print(f"{warning}\n", to_stderr=True)
                result = query(Policy._of(model, self.budget), self._facts(model))
            except LimitError as limit:
                result = cut_short(limit.diagnostics[0].message)
            _print(json.dumps(result.to_dict(), indent=2) if self._as_json else str(result))
        except PolicyError as problem:
            message = str(problem)
        except KeyboardInterrupt:
            message = "error: interrupted"
        except OSError as failure:
            message = str(error("output", f"cannot write the result: {failure.strerror}"))
            with suppress(OSError, ValueError):  # or Python fails again as it flushes on exit
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except Exception as failure:
            message = str(error("internal", f"internal failure: {type(failure).__name__}: {failure}"))
        else:
            sys.exit(status(result))
        with suppress(OSError):
            _print(message, to_stderr=True)
        sys.exit(_ERROR)

    def _facts(self, model: Model) -> dict[str, object]:
        if self._facts_path is None and not self._settings:
            return {}
        from asp_policy._language.fact_files import load_facts, parse_setting

        facts = {} if self._facts_path is None else load_facts(self._facts_path, model, self.budget)
        return facts | dict(parse_setting(setting, model) for setting in self._settings)


def _print(text: str, to_stderr: bool = False) -> None:
    encoding = getattr(sys.stderr if to_stderr else sys.stdout, "encoding", None) or "utf-8"
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding), err=to_stderr)
