"""Reads facts out of the caller's own object, by the paths that `from` gives to inputs and columns.

Facts come in one of two forms. In their *own* form, which results use too, keys are the names of inputs, and
any other key is a mistake. In the *caller's* form, each input stands at its path, and other keys are ignored.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from asp_policy._base.errors import Diagnostic, error, shorten
from asp_policy._model.model import Declaration, KeyPath

NOWHERE: Any = object()  # what a path leads to if it ends too soon

_PLAIN = frozenset({str, int, float, bool, list, type(None)})


class Paths:
    """Where each input and each column stands in the caller's object. One without `from` is at its name."""

    def __init__(self, inputs: Mapping[str, Declaration]) -> None:
        self.inputs = {name: item.path or (name,) for name, item in inputs.items()}
        self.columns = {
            name: {column: (column,) for column, _ in item.type.columns} | dict(item.column_paths)
            for name, item in inputs.items()
            if item.type.columns
        }
        self.first_keys = frozenset(item.path[0] for item in inputs.values() if item.path)
        # Of the tables that stand at their own names in either form, so that only their rows tell the form.
        self._first_keys_of_rows = {
            name: frozenset(path[0] for _, path in item.column_paths)
            for name, item in inputs.items()
            if item.column_paths and not item.path
        }
        self.any = bool(self.first_keys or self._first_keys_of_rows)

    def named(self, facts: Any) -> Any:
        """The facts in their own form. If they are not in the caller's, they are returned as they are."""
        fields = fields_of(facts) if self.any else None
        if fields is None or not self._has_first_key(fields) or self._is_own(fields):
            return facts
        found = _picked(fields, self.inputs)
        for name in self.columns:
            if name in found:
                found[name] = self.rows(name, found[name])
        return found

    def rows(self, name: str, value: Any) -> Any:
        """An input's value from the caller's object, with a table's cells under their columns' names."""
        if name not in self.columns or not isinstance(value, list | tuple):
            return value
        columns = self.columns[name]
        return [row if (fields := fields_of(row)) is None else _picked(fields, columns) for row in value]

    def spoken_for(self, facts: Mapping[str, object]) -> list[str]:
        """The inputs whose paths start in these facts, even if they lead nowhere."""
        return [name for name, path in self.inputs.items() if path[0] in facts]

    def _has_first_key(self, fields: Mapping[Any, Any]) -> bool:
        return not self.first_keys.isdisjoint(fields) or any(
            not keys.isdisjoint(row)
            for name, keys in self._first_keys_of_rows.items()
            for row in _rows_in(fields.get(name))
        )

    def _is_own(self, fields: Mapping[Any, Any]) -> bool:
        """A path may start with an input's name. Still, a result's facts must be read as they are meant."""
        return _is_flat(fields, self.inputs) and all(
            _is_flat(row, columns)
            for name, columns in self.columns.items()
            for row in _rows_in(fields.get(name))
        )


def follow(value: Any, path: KeyPath) -> Any:
    for key in path:
        fields = value if type(value) is dict else fields_of(value)
        if fields is None or key not in fields:
            return NOWHERE
        value = fields[key]
    return value


def _picked(fields: Mapping[Any, Any], paths: Mapping[str, KeyPath]) -> dict[str, Any]:
    return {name: value for name, path in paths.items() if (value := follow(fields, path)) is not NOWHERE}


def _is_flat(fields: Mapping[Any, Any], names: Mapping[str, object]) -> bool:
    return all(key in names and fields_of(value) is None for key, value in fields.items())


def _rows_in(value: object) -> Iterator[Mapping[Any, Any]]:
    rows = map(fields_of, value) if isinstance(value, list | tuple) else ()
    return (row for row in rows if row is not None)


def fields_of(record: Any) -> Mapping[Any, Any] | None:
    """The names and values of a mapping, a dataclass, a named tuple, a database's row or a pydantic model."""
    kind = type(record)
    if kind in _PLAIN:
        return None
    if isinstance(record, Mapping):
        return record
    if dataclasses.is_dataclass(kind):
        return {field.name: getattr(record, field.name, None) for field in dataclasses.fields(record)}
    if isinstance(record, Sequence) and hasattr(record, "_fields"):  # SQLAlchemy's rows are no tuples
        return _named_cells(record._fields, record)
    if isinstance(record, Sequence) and hasattr(record, "keys"):  # as `sqlite3.Row` has
        return _named_cells(record.keys(), record)
    if isinstance(record, Iterable) and (hasattr(kind, "model_fields") or hasattr(kind, "__fields__")):
        # A pydantic model yields its fields. `dict(record)` would trip over one called `keys`.
        return dict(iter(record))
    return None


def _named_cells(names: Sequence[str], cells: Sequence[Any]) -> dict[str, Any]:
    fields = dict(zip(names, cells, strict=True))
    if len(fields) < len(names):  # as after a join
        repeated = next(name for name in names if names.count(name) > 1)
        message = f"two columns are called `{shorten(repeated)}`"
        raise error("duplicate-key", message, advice="remove or rename one")
    return fields


def ambiguous_paths(inputs: Mapping[str, Declaration]) -> Iterator[Diagnostic]:
    """Paths with which the same facts would mean one thing in each form."""
    scopes = [
        ({name: item.type for name, item in inputs.items()}, [(i, i.name, i.path) for i in inputs.values()])
    ]
    for item in inputs.values():
        scopes.append((dict(item.type.columns), [(item, name, path) for name, path in item.column_paths]))
    for types, paths in scopes:
        for item, name, path in paths:
            if not path or path[0] not in types or path == (name,):
                continue
            if len(path) == 1:
                message = f'`{name}` is read from "{path[0]}", which results use for another value'
            elif types[path[0]].optional:
                message = f'a null at "{path[0]}" would mean both that there is none, and that it is unknown'
            else:
                continue
            advice = f"give `{path[0]}` another name; with `from`, it is still read from the same place"
            yield Diagnostic("path", message, item.span, advice)
