"""Changes to a served policy's data.

The server keeps each table that was changed as it now stands, and no history. A worker that is running gets
each change, and a new one gets those tables. They lie over the rows that the policy was loaded with.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from asp_policy._base.errors import guarded
from asp_policy._base.limits import Budget
from asp_policy._data import declared_table
from asp_policy._model.data_rows import read_rows
from asp_policy._model.model import Model, Type
from asp_policy._model.tables import Args, Table, data_version
from asp_policy._server.queries import HttpError, read_body
from asp_policy._service.arguments import CHANGES, bad_request
from asp_policy._service.queries import READING_SECONDS

# By type too, since a query that waited may be for an earlier version of the policy.
Key: TypeAlias = tuple[str, Type]
Changed: TypeAlias = Mapping[Key, Table]


class Update(NamedTuple):
    """What one request does."""

    whole: Changed
    edits: Sequence[tuple[Key, list[Args], list[Args]]] = ()  # of other tables: rows to add and to remove

    def applied_to(self, changed: Changed) -> Changed:
        tables = {**changed, **self.whole}
        for key, added, removed in self.edits:
            tables[key] = tables[key].changed(added, removed)
        return tables


def in_force(model: Model, changed: Changed) -> dict[str, Table]:
    own = {
        name: changed[name, item.type] for name, item in model.data.items() if (name, item.type) in changed
    }
    return {**model.filled, **own}


@guarded
def read_update(
    model: Model, changed: Changed, route: tuple[str, str] | None, body: bytes
) -> tuple[Update, Changed]:
    """With the tables after it. `route` is the table and the action, if the URL names them."""
    request = read_body("data", body, Budget(READING_SECONDS), CHANGES["one" if route else "several"])
    changes: list[dict[str, Any]] = (
        [{"table": route[0], "action": route[1], **request}] if route else request["changes"]
    )
    if not changes:
        raise bad_request("`changes` is empty")
    tables, edits = dict(model.filled), list[tuple[Key, list[Args], list[Args]]]()
    whole: set[Key] = set()
    for change in changes:
        declared = declared_table(model.data, change["table"])
        name, key = declared.name, (declared.name, declared.type)
        rows = list(read_rows(declared, change["rows"], model.timezone))
        if change["action"] == "replace":
            tables[name] = Table(len(declared.type.columns), rows)
        elif name in tables:
            edits.append((key, rows, []) if change["action"] == "add" else (key, [], rows))
            tables[name] = tables[name].changed(*edits[-1][1:])
        else:  # after a restart, one added row must not pass for the whole block list
            message = f"the data table `{name}` was never filled"
            raise HttpError(409, "no-data", message, "`replace` its rows first, even if there are none")
        if change["action"] == "replace" or key not in changed:
            whole.add(key)
    data_version(tables)  # hashed here once, and not in each worker
    update = Update({key: tables[key[0]] for key in whole}, [edit for edit in edits if edit[0] not in whole])
    return update, {**changed, **update.whole, **{key: tables[key[0]] for key, _, _ in edits}}
