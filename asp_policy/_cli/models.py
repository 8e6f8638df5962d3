"""The flags of the commands that call a language model."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast, get_args

import click

from asp_policy._base.errors import printable
from asp_policy._cli.session import note, refuse_given
from asp_policy._llm.client import ApiName, has_credentials

if TYPE_CHECKING:
    from asp_policy._llm.client import ModelClient

_Command = TypeVar("_Command", bound=Callable[..., Any])


@dataclass(frozen=True)
class ModelOptions:
    model: str | None
    api: ApiName
    base_url: str | None
    recording: str | None
    replay: bool
    token_budget: int | None
    concurrency: int
    model_timeout: float
    max_tokens: int | None

    @property
    def configured(self) -> bool:
        """Whether the flags or the environment say where a model or its replies are to be had."""
        flagged = self.model or self.base_url or self.recording or self.api != "anthropic"
        return bool(flagged or has_credentials())

    def client(self, recording: str | os.PathLike[str] | None = None) -> ModelClient:
        """`recording` is used unless the flag names another."""
        from asp_policy._llm.client import ModelClient

        options: dict[str, Any] = asdict(self) | {"recording": self.recording or recording}
        return ModelClient(timeout=options.pop("model_timeout"), **options)

    @contextmanager
    def metered(self) -> Iterator[ModelClient]:
        """A client whose spending is reported even if the run fails."""
        client = self.client()
        try:
            yield client
        finally:
            if client.usage.calls:
                note(f"{printable(client.model)}: {client.usage}\n")


def refuse_model_options(needed: str) -> None:
    refuse_given([field.name for field in fields(ModelOptions)], needed)


def model_options(command: _Command) -> _Command:
    """Passes them all in one argument, `model`."""

    @wraps(command)
    def gathered(*args: Any, **options: Any) -> Any:
        model = ModelOptions(**{field.name: options.pop(field.name) for field in fields(ModelOptions)})
        return command(*args, model=model, **options)

    count = click.IntRange(min=1)
    for option in (
        click.option("--max-tokens", metavar="N", type=count, help="A cap on the length of one reply."),
        click.option(
            "--model-timeout",
            metavar="SECONDS",
            default=600.0,
            show_default=True,
            help="For one reply, with its retries.",
        ),
        click.option(
            "--concurrency", metavar="N", type=count, default=4, show_default=True, help="Calls at once."
        ),
        click.option("--token-budget", metavar="N", type=count, help="Stop rather than spend more tokens."),
        click.option("--replay", is_flag=True, help="Take every reply from the recording; call no model."),
        click.option("--recording", metavar="FILE", help="Use the replies in it again, and add new ones."),
        click.option("--base-url", metavar="URL", help="The address of the model's server."),
        click.option(
            "--api",
            type=click.Choice(get_args(ApiName)),
            default="anthropic",
            show_default=True,
            help="What the model's server speaks.",
        ),
        click.option("--model", metavar="NAME", help="By default ASPPOLICY_MODEL, or a current Claude."),
    ):
        option(gathered)
    return cast(_Command, gathered)
