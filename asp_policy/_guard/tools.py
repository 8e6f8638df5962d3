"""A guarded tool, and where the facts about a call of it come from."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from asp_policy._errors import PolicyError, error, nearest
from asp_policy._guard.conversations import ToolCall, copied
from asp_policy._language.facts import undeclared
from asp_policy._language.model import Model

Lookup: TypeAlias = Callable[[ToolCall], Any]  # gives a mapping of facts, or an awaitable of one
Arguments: TypeAlias = Iterable[str] | Mapping[str, str] | Callable[[dict[str, Any]], Mapping[str, object]]


@dataclass(frozen=True)
class Tool:
    name: str
    function: Callable[..., Any]
    signature: inspect.Signature
    claim: str | None  # None for a tool that is allowed whatever its arguments
    stated: Callable[[dict[str, Any]], Mapping[str, object]] = lambda arguments: {}
    facts: Mapping[str, object] | None = None
    lookups: tuple[Lookup, ...] = ()

    def bound(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments by name, as the function will see them: with its defaults."""
        try:
            bound = self.signature.bind(*args, **kwargs)
        except TypeError as problem:
            raise error("arguments", f"the arguments do not fit `{self.name}`: {problem}") from None
        bound.apply_defaults()
        named = dict(bound.arguments)
        for name, parameter in self.signature.parameters.items():
            if parameter.kind == parameter.VAR_KEYWORD:
                rest = named.pop(name)
                named = rest | named
        return named

    def facts_of(self, arguments: dict[str, Any], trusted: Iterable[object]) -> dict[str, object]:
        """A trusted fact wins over the agent's, even if it is None. Trusted sources must agree."""
        known: dict[str, object] = {}
        for source in self.facts or {}, *trusted:
            for name, value in _mapping(source, "a lookup").items():
                if known.get(name) is None:
                    known[name] = value
                elif value is not None and value != known[name]:
                    raise error("lookup", f"two trusted sources disagree about `{name}`")
        try:
            stated = self.stated(copied(arguments))
        except (LookupError, ValueError, TypeError) as problem:
            message = f"the arguments could not be read: {type(problem).__name__}: {str(problem)[:200]}"
            raise error("arguments", message) from problem
        return {**_mapping(stated, "the `arguments` function"), **known}


def is_async(function: object) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


def reader_of(
    arguments: Arguments, signature: inspect.Signature, model: Model
) -> Callable[[dict[str, Any]], Mapping[str, object]]:
    """Only what is named here is taken from the agent, so that it cannot add a fact of its own."""
    if callable(arguments):
        return arguments
    names = [arguments] if isinstance(arguments, str) else arguments
    inputs = dict(names) if isinstance(names, Mapping) else {name: name for name in names}
    open_ended = any(parameter.kind == parameter.VAR_KEYWORD for parameter in signature.parameters.values())
    for argument, name in inputs.items():
        if argument not in signature.parameters and not open_ended:
            advice = nearest(str(argument), signature.parameters)
            raise error("usage", f"the tool has no parameter `{argument}`", advice=advice)
        if name not in model.inputs:
            raise PolicyError(undeclared(name, model))
    if len(set(inputs.values())) < len(inputs):
        raise error("usage", "two arguments are mapped to one input")
    return lambda given: {name: given.get(argument) for argument, name in inputs.items()}


def _mapping(value: object, source: str) -> Mapping[str, object]:
    if not isinstance(value, Mapping):
        raise error("lookup", f"{source} gave {type(value).__name__}, and not a mapping of facts")
    return value
