"""A guarded tool, and where the facts about a call of it come from."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias

from asp_policy._base.errors import PolicyError, error, nearest
from asp_policy._guard.conversations import ToolCall, copied
from asp_policy._guard.spellings import check_spelling
from asp_policy._model.facts import undeclared
from asp_policy._model.model import Model
from asp_policy._policy import Policy, engine_of

Lookup: TypeAlias = Callable[[ToolCall], Any]  # gives a mapping of facts, or an awaitable of one
Lookups: TypeAlias = Mapping[str, Callable[[ToolCall], Any]] | Lookup | Iterable[Lookup]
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
    # Every input that a trusted source has given for this tool. Where it is left out later, it is unknown.
    trusted: set[str] = field(default_factory=set)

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

    def fixed(self) -> set[str]:
        """The parameters that are the application's to fill, though a name could reach them."""
        bound = self.function.keywords if isinstance(self.function, partial) else ()
        return {*bound, *{"self", "cls"}.intersection(list(self.signature.parameters)[:1])}

    def facts_of(
        self, arguments: dict[str, Any], call: ToolCall, found: list[object], policy: Policy
    ) -> tuple[dict[str, object], list[str]]:
        """The facts, in which a trusted one wins even if it is None; and where the arguments differ."""

        def read(facts: Mapping[str, object]) -> object:
            return engine_of(policy).reader.read(facts, engine_of(policy).budget())

        def differ(name: str, one: object, other: object) -> bool:
            return one is not None and other is not None and read({name: one}) != read({name: other})

        known: dict[str, object] = {}
        for source in self.facts or {}, call._facts, *found:
            for name, value in _mapping(source, "a lookup").items():
                if differ(name, known.get(name), value):
                    raise error("lookup", f"two trusted sources disagree about `{name}`")
                if known.get(name) is None:
                    known[name] = copied(value)
        self.trusted.update(known)
        try:
            stated = _mapping(self.stated(copied(arguments)), "the `arguments` function")
        except (LookupError, ValueError, TypeError) as problem:
            message = f"the arguments could not be read: {type(problem).__name__}: {str(problem)[:200]}"
            raise error("arguments", message) from problem
        read(stated)
        inputs = engine_of(policy).model.inputs
        for name, value in stated.items():
            check_spelling(name, value, inputs[name].type)
        facts = {name: value for name, value in stated.items() if name not in self.trusted}
        # With no other input left to give, the lookups must be there for one that the agent has stated.
        if facts and found and not any(found) and inputs.keys() <= {*facts, *(self.facts or ())}:
            advice = 'say which it is, with `lookup={"input": function}`'
            raise error("lookup", "the lookup left out a fact that is also an argument", advice=advice)
        return facts | known, [name for name in stated if differ(name, stated[name], known.get(name))]


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        advice = "return a list; a generator would run later than its call is judged"
        raise error("usage", "a generator cannot be a tool", advice=advice)
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):
        advice = "put the guard's decorator directly above `def`, below any other"
        message = f"a tool must be a function, not {type(function).__name__}"
        raise error("usage", message, advice=advice) from None


def is_async(function: object) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


def lookups_of(lookup: Lookups, model: Model) -> tuple[Lookup, ...]:
    functions = lookup.values() if isinstance(lookup, Mapping) else [lookup] if callable(lookup) else lookup
    if not all(map(callable, functions := tuple(functions))):
        raise error("usage", "a lookup must be a function")
    if not isinstance(lookup, Mapping):
        return functions
    for name in lookup:
        if name not in model.inputs:
            raise PolicyError(undeclared(name, model))
    return tuple(map(_giving, lookup, functions))


def _giving(name: str, find: Callable[[ToolCall], Any]) -> Lookup:
    """A lookup that cannot leave its fact out, so that no argument can take the fact's place."""

    async def later(value: Awaitable[object]) -> dict[str, object]:
        return {name: await value}

    def lookup(call: ToolCall) -> object:
        value = find(call)
        return later(value) if inspect.isawaitable(value) else {name: value}

    return lookup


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
    numbers = [p.name for p in signature.parameters.values() if p.annotation in (int, float, "int", "float")]

    def stated(given: dict[str, Any]) -> dict[str, object]:
        for argument in numbers:
            if argument in inputs and isinstance(given.get(argument), str):
                raise error("arguments", f"`{argument}` must be a number, without quotes")
        return {name: given.get(argument) for argument, name in inputs.items()}

    return stated


def vouched_for(arguments: Arguments, lookup: Lookups, model: Model) -> set[str]:
    """The named arguments that only a trusted source may give, before any lookup has shown what it gives.

    A function does not say which facts it is for, and a yes or no, such as `approved`, is what one looks up.
    """
    if callable(arguments) or isinstance(lookup, Mapping) or not lookup:
        return set()
    names = arguments.values() if isinstance(arguments, Mapping) else arguments
    return {
        name
        for name in ([names] if isinstance(names, str) else names)
        if model.inputs[name].type.kind == "bool"
    }


def _mapping(value: object, source: str) -> Mapping[str, object]:
    if not isinstance(value, Mapping):
        raise error("lookup", f"{source} gave {type(value).__name__}, and not a mapping of facts")
    return value
