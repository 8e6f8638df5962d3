"""What lets a result offer its values as Python's own types. `native` converts them, once one is read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, Self

from asp_policy._base.errors import error
from asp_policy._model.model import Declaration


class Typed:
    """A frozen dataclass that knows its names' types. They are no field, so `==` and `asdict` omit them."""

    __slots__ = ("_declared",)
    _declared: Mapping[str, Declaration]

    def _typed(self, declared: Mapping[str, Declaration]) -> Self:
        object.__setattr__(self, "_declared", declared)
        return self

    def _values(self, entries: Mapping[str, Mapping[str, Any]]) -> Mapping[str, Any]:
        from asp_policy._model.native import Values

        return Values(entries, getattr(self, "_declared", {}))

    def _settled(self, values: Mapping[str, Any]) -> Mapping[str, Any]:
        return self._values({name: {"settled": True, "value": value} for name, value in values.items()})

    def __reduce__(self) -> tuple[Any, ...]:
        record: Any = self
        types = {
            name: Declaration(name, item.type, ()) for name, item in getattr(self, "_declared", {}).items()
        }
        return _restored, (
            type(self),
            {each.name: getattr(self, each.name) for each in fields(record)},
            types,
        )


def _restored(kind: type[Typed], values: dict[str, Any], declared: Mapping[str, Declaration]) -> Typed:
    return kind(**values)._typed(declared)


def require_status(status: str, reason: str | None, *sound: str) -> None:
    if status not in sound:
        cause = f": {reason}" if reason else ""
        message = f"this result is `{status}`, so it has no values to read{cause}"
        raise error("unsettled", message, advice="test its `status` first")


class Case(Typed):
    """Facts, and the outputs of one world that they have."""

    __slots__ = ()
    facts: dict[str, Any]
    outputs: dict[str, Any] | None

    @property
    def values(self) -> Mapping[str, Any]:
        """The outputs, as Python's own types."""
        if self.outputs is None:
            raise error("unsettled", "this case is broken, so it has no outputs to read")
        return self._settled(self.outputs)

    @property
    def fact_values(self) -> Mapping[str, Any]:
        """The facts, as Python's own types. They can be given to a query as they are."""
        return self._settled(self.facts)
