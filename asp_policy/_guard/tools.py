"""A guarded tool, the conversation in which it is called, and where the facts about a call come from."""

from __future__ import annotations

import inspect
import re
import threading
from collections.abc import Awaitable, Callable, Iterable, Mapping, Set
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import partial
from typing import Any, Literal, TypeAlias

from asp_policy._base.errors import PolicyError, error, nearest, shorten
from asp_policy._model.facts import undeclared
from asp_policy._model.model import NONE, Model, Type
from asp_policy._model.paths import fields_of
from asp_policy._policy import Policy, engine_of

# The conversations that the current thread or task is in, the innermost last.
ENTERED: ContextVar[tuple[Conversation, ...]] = ContextVar("conversations", default=())
Arguments: TypeAlias = Iterable[str] | Mapping[str, str] | Callable[[dict[str, Any]], Mapping[str, object]]


@dataclass(frozen=True, slots=True)
class PastCall:
    """A call that was let through. It counts from then on, so that parallel calls see each other."""

    tool: str
    arguments: Mapping[str, Any]
    state: Literal["running", "done", "failed"] = "running"
    result: Any = None


class Conversation:
    """`facts` are trusted, and the application may change them between calls. Enter it with `with`."""

    def __init__(self, guard: object, facts: Mapping[str, object], most_calls: int | None = None) -> None:
        self.facts = dict(facts)
        self._guard = guard
        self._most_calls = most_calls
        self._calls: dict[int, PastCall] = {}
        self._admitted = 0
        self._lock = threading.Lock()

    @property
    def history(self) -> tuple[PastCall, ...]:
        return self._snapshot()[1]

    def __enter__(self) -> Conversation:
        ENTERED.set((*ENTERED.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        entered = ENTERED.get()
        if self in entered:
            at = len(entered) - 1 - entered[::-1].index(self)
            ENTERED.set(entered[:at] + entered[at + 1 :])

    def _snapshot(self) -> tuple[int, tuple[PastCall, ...]]:
        with self._lock:
            if self._most_calls is not None and self._admitted > self._most_calls:
                message = f"outside a conversation, only the first {self._most_calls:,} calls are remembered"
                raise error("history", message, advice="make calls within `with guard.conversation():`")
            return self._admitted, tuple(self._calls.values())

    def _admit(self, call: PastCall, seen: int | None) -> int | None:
        """Its number; or None if another was admitted after the history that it was judged on."""
        with self._lock:
            if seen not in (None, self._admitted):
                return None
            self._admitted += 1
            if self._most_calls is None or self._admitted <= self._most_calls:
                self._calls[self._admitted] = call
            return self._admitted

    def _withdraw(self, number: int) -> None:
        with self._lock:
            self._calls.pop(number, None)

    def _finish(self, number: int, state: Literal["done", "failed"], result: object) -> None:
        with self._lock:
            if number in self._calls:
                self._calls[number] = replace(self._calls[number], state=state, result=copied(result))


class ToolCall:
    """What a lookup is given. `arguments` are the agent's, so they say what is asked for, not what is so."""

    def __init__(self, tool: str, arguments: Mapping[str, Any], conversation: Conversation) -> None:
        self.tool = tool
        self.arguments: dict[str, Any] = copied(dict(arguments))
        self._facts = dict(conversation.facts)  # the call is judged on those that its lookups saw
        self.facts = dict(self._facts)
        self._conversation = conversation
        self._seen: tuple[int, tuple[PastCall, ...]] | None = None

    @property
    def history(self) -> tuple[PastCall, ...]:
        """The conversation's earlier calls, in order. Refused ones are not among them."""
        if self._seen is None:
            self._seen = self._conversation._snapshot()
        return self._seen[1]


def copied(value: Any, within: tuple[int, ...] = ()) -> Any:
    """Copies plain containers, so that a tool that changes its arguments does not rewrite the past."""
    if type(value) not in (dict, list, tuple, set) or id(value) in within or len(within) == 50:
        return value
    within = (*within, id(value))
    if type(value) is dict:
        return {key: copied(item, within) for key, item in value.items()}
    return type(value)(copied(item, within) for item in value)


Lookup: TypeAlias = Callable[[ToolCall], Any]  # gives a mapping of facts, or an awaitable of one
Lookups: TypeAlias = Mapping[str, Callable[[ToolCall], Any]] | Lookup | Iterable[Lookup]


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

        def says(facts: Mapping[str, object], name: str) -> bool:
            """None is unknown, but of an optional input it says that there is none."""
            is_optional = name in inputs and inputs[name].type.optional
            return name in facts and (facts[name] is not None or is_optional)

        def differ(name: str, one: Mapping[str, object], other: Mapping[str, object]) -> bool:
            return (
                says(one, name) and says(other, name) and read({name: one[name]}) != read({name: other[name]})
            )

        inputs, paths = engine_of(policy).model.inputs, engine_of(policy).reader.paths
        known: dict[str, object] = {}
        sources = [(self.facts or {}, False), (call._facts, False), *((one, True) for one in found)]
        for source, is_lookup in sources:
            given = _mapping(source, "a lookup")
            if (named := paths.named(given)) is not given:  # no argument may fill a gap in a trusted object
                self.trusted.update(paths.spoken_for(given))
            if is_lookup:
                self.trusted.update(named)
                named = _as_facts(named, engine_of(policy).model)
            for name, value in named.items():
                if differ(name, known, named):
                    raise error("lookup", f"two trusted sources disagree about `{name}`")
                if not says(known, name):
                    known[name] = copied(value)
        self.trusted.update(known)
        try:
            stated = paths.named(_mapping(self.stated(copied(arguments)), "the `arguments` function"))
        except (LookupError, ValueError, TypeError) as problem:
            message = f"the arguments could not be read: {type(problem).__name__}: {str(problem)[:200]}"
            raise error("arguments", message) from problem
        read(stated)
        for name, value in stated.items():
            check_spelling(name, value, inputs[name].type)
        facts = {name: value for name, value in stated.items() if name not in self.trusted}
        # With no other input left to give, the lookups must be there for one that the agent has stated.
        if facts and found and not any(found) and inputs.keys() <= {*facts, *(self.facts or ())}:
            advice = 'say which it is, with `lookup={"input": function}`'
            raise error("lookup", "the lookup left out a fact that is also an argument", advice=advice)
        return facts | known, [name for name in stated if differ(name, stated, known)]


def _as_facts(found: Mapping[str, object], model: Model) -> dict[str, object]:
    """From a lookup, None is always unknown: `dict.get` gives it for a record that is missing."""
    facts = dict(found)
    for name, value in found.items():
        if name in model.inputs and model.inputs[name].type.optional:
            if value is None:
                del facts[name]
            elif value is NONE:
                facts[name] = None
    return facts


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


def trusted_only(arguments: Arguments, lookup: Lookups, model: Model) -> set[str]:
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


def check_spelling(name: str, value: object, declared: Type) -> None:
    """Refuses an argument that the guard and the tool might read differently.

    Facts are read leniently: "Read Only" is `read_only`, and "1.000,50" is a number. The tool gets the text.
    """
    if isinstance(value, str) and not isinstance(value, Enum):
        if form := _form_lacked(value, declared):
            raise error("arguments", f'`{name}` is "{shorten(value)}", but must be written {form}')
    elif (row := fields_of(value)) is not None:
        for column, cell_type in declared.columns:
            check_spelling(f"{name}.{column}", row.get(column), cell_type)
    elif isinstance(value, list | tuple | Set):
        for item in value:
            check_spelling(name, item, declared.member_type)


def _form_lacked(text: str, declared: Type) -> str | None:
    match declared.kind:
        case "enum" if text not in declared.members:
            return f"exactly as one of {shorten(', '.join(declared.members))}"
        case "int":
            return "as a number, without quotes"
        case "decimal" | "rational" if not re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text):
            return "as a plain number, such as 1234.5"
        case "date" if not re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
            return "as a date alone, such as 2026-01-31"
    return None
