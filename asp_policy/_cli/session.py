"""What the commands share: their flags, their limits, and how they end."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn, Protocol, TypeVar

import click
from click.core import ParameterSource

from asp_policy._base import results
from asp_policy._base.errors import LimitError, PolicyError, error, internal_error
from asp_policy._base.limits import DEFAULT_MEMORY_MB, DEFAULT_TIMEOUT, budget_for
from asp_policy._data import loaded_tables, require_declared
from asp_policy._model.load_options import LoadOptions, load_options
from asp_policy._model.loading import load_source, read_model
from asp_policy._model.model import Model
from asp_policy._model.program import Program
from asp_policy._policy import Policy, engine_of, policy_of

_WORTH_STORING = 5000  # characters; a shorter policy is read about as fast as it is fetched
_ERROR = 2
_EXIT_STATUS = {
    **dict.fromkeys(["valid", "ok", "optimal", "feasible"], 0),
    **dict.fromkeys(["invalid", "infeasible"], 1),
    **dict.fromkeys(["unbounded", "error"], _ERROR),
    **dict.fromkeys(["open", "conditional", "incomplete"], 3),
    "inconsistent": 4,
    "undecided": 5,
}


class _Printable(Protocol):
    def to_dict(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Printed:
    """The result of a command that has no counterpart in the library."""

    text: str
    data: dict[str, Any]
    status: str = "ok"

    def __str__(self) -> str:
        return self.text

    def to_dict(self) -> dict[str, Any]:
        return self.data


_Result = TypeVar("_Result", bound=_Printable)
_Command = TypeVar("_Command", bound=Callable[..., Any])


def _single(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str | None:
    if len(values) > 1:
        raise click.BadParameter("it can be given only once")
    return values[0] if values else None


# For an option of which click would keep the last, and silently drop the rest.
ONCE: dict[str, Any] = {"multiple": True, "callback": _single}


def _keep(context: click.Context, option: click.Parameter, value: object) -> None:
    """For a flag that `Session.load` heeds, so that no command can take it and forget to pass it on."""
    context.meta[f"asppolicy.{option.name}"] = value


def flag(name: str) -> bool:
    context = click.get_current_context(silent=True)
    return bool(context and context.meta.get(f"asppolicy.{name}"))


def _keep_pairs(context: click.Context, option: click.Parameter, settings: tuple[str, ...]) -> None:
    pairs = [setting.partition("=") for setting in settings]
    if not all(equals for _, equals, _ in pairs):
        raise click.BadParameter(f"write it as {option.metavar}")
    constants = {name.strip(): value for name, _, value in pairs}
    if len(constants) < len(pairs):
        raise click.BadParameter("each name can be given only once")
    _keep(context, option, constants)


def loading_flags() -> LoadOptions:
    context = click.get_current_context(silent=True)
    kept = context.meta if context else {}
    return load_options(kept.get("asppolicy.include_path"), kept.get("asppolicy.const"))


def data_flags() -> dict[str, str]:
    """The file that `--data` gives each table."""
    context = click.get_current_context(silent=True)
    given: dict[str, str] = context.meta.get("asppolicy.data", {}) if context else {}
    return {name: os.path.expanduser(path) for name, path in given.items()}  # no shell does so after `=`


def refuse_given(names: Collection[str], needed: str) -> None:
    """For flags that would do nothing without another, even if they are given their default."""
    context = click.get_current_context()
    for option in context.command.params:
        if option.name in names and context.get_parameter_source(option.name) == ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{option.opts[0]} needs {needed}")


json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
signoff_option = click.option(
    "--require-signoff",
    is_flag=True,
    expose_value=False,
    callback=_keep,
    help="Refuse a policy that is not signed off as it stands.",
)
include_option = click.option(
    "--include-path",
    metavar="FOLDER",
    multiple=True,
    expose_value=False,
    callback=_keep,
    help="One more folder that #include may read.",
)
const_option = click.option(
    "-c",
    "--const",
    metavar="NAME=VALUE",
    multiple=True,
    expose_value=False,
    callback=_keep_pairs,
    help="Override a #const.",
)
_data = click.option(
    "--data",
    metavar="NAME=FILE",
    multiple=True,
    expose_value=False,
    callback=_keep_pairs,
    help="Fill a data table from a .csv, .xlsx, .jsonl or .parquet file.",
)
_solver_only = click.option(
    "--no-compile",
    is_flag=True,
    expose_value=False,
    callback=_keep,
    help="Leave every query to the solver. The results are the same.",
)
_timeout = click.option(
    "--timeout",
    metavar="SECONDS",
    default=DEFAULT_TIMEOUT,
    show_default=True,
    help="A time limit, loading included.",
)
_memory = click.option(
    "--memory",
    metavar="MB",
    default=DEFAULT_MEMORY_MB,
    show_default=True,
    help="A cap on the estimated memory.",
)


def limit_options(command: _Command) -> _Command:
    return _timeout(_memory(command))


def loading_options(command: _Command) -> _Command:
    """For a command that loads a policy."""
    return include_option(const_option(_data(signoff_option(command))))


def policy_options(command: _Command) -> _Command:
    """For a command that loads a policy and queries it."""
    return limit_options(loading_options(_solver_only(command)))


def common_options(command: _Command) -> _Command:
    return policy_options(json_option(command))


def case_options(command: _Command) -> _Command:
    """POLICY, the flags that give facts, and the common ones."""
    command = common_options(command)
    for option in (
        click.option("--given", metavar="EXPR", help="What is known in part, such as 'cost > 1000'.", **ONCE),
        click.option(
            "--set", "settings", metavar="NAME=VALUE", multiple=True, help="One fact; wins over the file."
        ),
        click.option(
            "--facts", "facts_path", metavar="FILE", help="JSON or YAML; - is standard input.", **ONCE
        ),
        click.argument("path", metavar="POLICY"),
    ):
        command = option(command)
    return command


class Session:
    """One run of a command. Its arguments are the values of the options above."""

    def __init__(
        self,
        timeout: float,
        memory: int,
        as_json: bool,
        facts_path: str | None = None,
        settings: tuple[str, ...] = (),
        given: str | None = None,
    ) -> None:
        self.given = given
        self._facts_path = facts_path
        self._settings = settings
        self._as_json = as_json
        self._digests: dict[str, dict[str, str | None]] = {}
        try:
            self.budget = budget_for(timeout, memory)
        except PolicyError as problem:
            raise click.UsageError(problem.diagnostics[0].message) from None

    def load(self, path: str, warn: bool = True) -> Policy:
        return self.load_all([path], warn)[0]

    def load_all(self, paths: Sequence[str], warn: bool = True) -> list[Policy]:
        """`--data` fills a table in each of these policies that declares it."""
        read = [self.read(path, warn) for path in paths]
        require_declared(data_flags(), [model for model, _ in read])
        return [self.filled(*each) for each in read]

    def filled(self, model: Model, program: Program | None) -> Policy:
        """The rows are read anew each time: the disk cache holds none."""
        tables = loaded_tables(model, data_flags(), self.budget)
        return policy_of(program or model, self.budget, not flag("no_compile"), filled=tables)

    def read(self, path: str, warn: bool = True) -> tuple[Model, Program | None]:
        source, options = load_source(path, self.budget), loading_flags()
        program = None
        if len(source.text) > _WORTH_STORING or "#include" in source.text:
            from asp_policy._model.disk_cache import program_of

            program = program_of(source, self.budget, options)
        model = program.model if program else read_model(source, self.budget, options)
        self._digests[path] = {"name": model.name, "digest": model.digest}
        for warning in model.warnings if warn else ():
            note(f"{warning}\n")
        if flag("require_signoff"):
            from asp_policy._signoff import require_signoff

            require_signoff(model)
        return model, program

    def identity(self, path: str) -> dict[str, str | None]:
        """A policy's name and digest, as far as loading got."""
        return self._digests.get(path) or {
            "name": os.path.splitext(os.path.basename(path))[0],
            "digest": None,
        }

    def facts(self, policy: Policy) -> dict[str, object]:
        if self._facts_path is None and not self._settings:
            return {}
        from asp_policy._model.fact_text import load_facts, parse_setting

        model = engine_of(policy).model
        facts = {} if self._facts_path is None else load_facts(self._facts_path, model, self.budget)
        return facts | dict(parse_setting(setting, model) for setting in self._settings)

    def run(
        self,
        query: Callable[[], _Result],
        cut_short: Callable[[str], _Result],
        outcome: Callable[[_Result], str] = lambda _: "ok",
    ) -> None:
        """Prints the result, and exits as its `outcome`, a verdict or a status, calls for.

        Exit statuses 0 and 1 are answers, so nothing that goes wrong may end with either.
        """
        atexit.register(gc.freeze)  # or Python goes through all objects as it exits, to free them one by one
        # A short query then ends before any collection, and a long one has about as many full ones as usual.
        gc.set_threshold(50_000, 1, 1)
        try:
            try:
                with self.budget:
                    result = query()
            except LimitError as limit:
                result = cut_short(limit.diagnostics[0].message)
            if text := results.as_json(result.to_dict()) if self._as_json else str(result):
                _print(text)
            status = _EXIT_STATUS[outcome(result)]
        except PolicyError as problem:
            message = str(problem)
        except KeyboardInterrupt:
            message = "error: interrupted"
        except OSError as failure:
            message = str(error("output", f"cannot write the result: {failure.strerror}"))
            with suppress(OSError, ValueError):  # or Python fails again as it flushes on exit
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except Exception as failure:
            message = str(internal_error(failure))
        else:
            sys.exit(status)
        note(message)
        sys.exit(_ERROR)


def giving_up(outcome: str) -> Callable[[str], NoReturn]:
    """The `cut_short` of a command that has no `undecided` to print."""

    def give_up(reason: str) -> NoReturn:
        raise error("limit", f"{outcome}: {reason}", advice="raise --timeout or --memory")

    return give_up


def note(text: str) -> None:
    with suppress(OSError):
        _print(text, to_stderr=True)


def _print(text: str, to_stderr: bool = False) -> None:
    encoding = getattr(sys.stderr if to_stderr else sys.stdout, "encoding", None) or "utf-8"
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding), err=to_stderr)
