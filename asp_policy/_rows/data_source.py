"""Reads the rows of a data table from a file or a frame, with the readers of cases.

A batch goes on past a doubtful row, and warns. Here a row that is lost or misread could unblock someone, so
whatever is in doubt refuses the whole source.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import polars as pl

from asp_policy._base.errors import Diagnostic, PolicyError, error, nearest, shorten
from asp_policy._base.limits import Budget, collector_paused
from asp_policy._model.data_rows import refuse_slips
from asp_policy._model.fact_text import NO_TEXT, NO_VALUE
from asp_policy._model.facts import MAX_PROBLEMS, UNKNOWN, bad_fact, scalar_reader, show_fact
from asp_policy._model.model import AMOUNTS, Declaration, Model, Type
from asp_policy._model.tables import Args
from asp_policy._model.values import BadValue, as_symbol
from asp_policy._rows.cells import SHORTENED_CODE, Spelling, fact
from asp_policy._rows.chunks import PROBLEM, CaseSource, Names
from asp_policy._rows.conventions import Locale, disambiguated
from asp_policy._rows.sources import source_of

# Text that every reader of a cell leaves as it is, unless it is one of the marks for no value.
_PLAIN_TEXT = r"^[!-~](?:[ -~]*[!-~])?$"
_NO_TEXT = f"^(?:{NO_VALUE}|{NO_TEXT}|{SHORTENED_CODE.pattern})$"
_PLAIN_JSON = r'^"[ !#-\[\]-~]*"$'
_FLAGS = " (settle it with --"  # which only `batch` has


@collector_paused()
def read_source(model: Model, declared: Declaration, source: object, budget: Budget) -> list[Args]:
    """`source` is a path or a frame."""
    try:
        with ExitStack() as resources:
            names = _Columns(model, declared, f"`{source}`" if isinstance(source, str) else "the frame")
            opened = source_of(source, names, resources, False)[0]
            return _rows(opened, declared, names, model.timezone, budget)
    except PolicyError as problem:
        lead = f"cannot fill `{declared.name}`: "
        raise type(problem)(*(replace(d, message=lead + d.message) for d in problem.diagnostics)) from None
    except pl.exceptions.PanicException as failure:  # which is no `Exception`
        raise error("file", f"cannot fill `{declared.name}`: {failure}") from None


class _Columns(Names):
    """A table's columns, in the place of a policy's inputs."""

    is_data = True

    def __init__(self, model: Model, declared: Declaration, origin: str) -> None:
        columns = {name: Declaration(name, kind, ()) for name, kind in declared.type.columns}
        super().__init__([replace(model, inputs=columns, outputs={}, filled={})], ())
        self.origin = origin

    def refusal(self, column: str, absent: Iterable[str]) -> None:
        return None

    def inputs_among(
        self, columns: Sequence[str], unnamed: Sequence[str] = (), objects: Collection[str] = ()
    ) -> dict[str, str]:
        found = {self.input_for(column) for column in columns}
        if absent := [name for name in self.types if name not in found]:
            near = nearest(absent[0], [column for column in columns if not self.input_for(column)])
            seen = shorten(", ".join(columns))
            message = f"{self.origin} has no column `{absent[0]}`; its header is `{seen}`"
            raise error("bad-data", message, advice=near or f"the header must name {', '.join(self.types)}")
        return super().inputs_among(columns, columns)

    def skip_titles(self, widths: Iterable[int]) -> None:
        for number, width in enumerate(widths, 1):
            if width >= len(self.types):
                message = f"line {number} of {self.origin} is above the header, and could be a title or a row"
                raise error("bad-data", message, advice="remove it, or move it below the header")

    def warn(self, code: str, message: str, advice: str | None = None) -> None:
        if code == "total-row" and any(kind.kind in AMOUNTS for kind in self.types.values()):
            message = f"the last row of {self.origin} looks like a total"
            raise error("bad-data", message, advice="remove it; or, if it is a row, move it up")


def _rows(
    source: CaseSource, declared: Declaration, names: _Columns, zone: str | None, budget: Budget
) -> list[Args]:
    columns: list[list[Any]] = [[] for _ in names.types]
    numbers = pl.Series(dtype=pl.Int64)

    def place(at: int) -> str:
        return f"{'line' if source.has_lines else 'row'} {numbers[at]} of {names.origin}"

    for chunk in disambiguated(source, names.types, Locale()):
        budget.check()
        done, unread = len(numbers), chunk.facts[PROBLEM]
        counted = range(done + 1, done + 1 + len(unread))
        numbers.append(pl.Series(counted if chunk.numbers is None else chunk.numbers, dtype=pl.Int64))
        problems = {at: _unread(unread[at]) for at in unread.is_not_null().arg_true()[:MAX_PROBLEMS]}
        for column, (name, kind) in zip(columns, names.types.items(), strict=True):
            column += _symbols(chunk.facts[name], kind, source.spellings[name], zone, problems)
        if problems:
            raise PolicyError(
                *(
                    replace(found, message=f"in {place(done + at)}, {found.message}")
                    for at, found in sorted(problems.items())[:MAX_PROBLEMS]
                )
            )
    if source.is_json and numbers.is_empty():
        advice = "an empty table is a CSV file that has only its header"
        raise error("bad-data", f"{names.origin} is empty", advice=advice)
    refuse_slips(declared, columns, place)
    return list(zip(*columns, strict=True))


def _unread(problem: str) -> Diagnostic:
    message, is_ambiguous, _ = problem.partition(_FLAGS)
    advice = "write numbers as 2500 or 2.5, and dates as 2026-01-31" if is_ambiguous else None
    return Diagnostic("bad-data", message, advice=advice)


def _symbols(
    cells: pl.Series, kind: Type, spelling: Spelling, zone: str | None, problems: dict[int, Diagnostic]
) -> list[Any]:
    """A column as rules see it. Each distinct cell is read once, and plain text not at all."""
    plain, is_plain = cells, pl.repeat(False, len(cells), eager=True)
    if kind.kind == "string" and cells.dtype == pl.String and spelling == "json":
        plain, is_plain = cells.str.strip_chars('"'), cells.str.contains(_PLAIN_JSON)
    elif kind.kind == "string" and cells.dtype == pl.String and spelling == "text":
        is_plain = cells.str.contains(_PLAIN_TEXT) & ~cells.str.contains(_NO_TEXT)
    symbols, others = plain.to_list(), (~is_plain.fill_null(False)).arg_true()
    name, read, failures = cells.name, scalar_reader(cells.name, kind, zone), 0
    known: dict[object, object] = {}
    for at, cell in zip(others.to_list(), cells.gather(others).to_list(), strict=True):
        if cell not in known:
            try:
                value = UNKNOWN if cell is None else fact(cell, name, kind, spelling)
                if value is UNKNOWN or (value is None and not kind.optional):
                    raise _blank(name, kind, None if spelling == "json" else cell)
                try:
                    known[cell] = as_symbol(kind, read(value))
                except BadValue as bad:
                    raise PolicyError(bad_fact(name, value, kind, bad)) from None
            except PolicyError as problem:
                problems.setdefault(at, replace(problem.diagnostics[0], code="bad-data"))
                if (failures := failures + 1) == MAX_PROBLEMS:
                    break
                continue
        symbols[at] = known[cell]
    return symbols


def _blank(name: str, kind: Type, cell: object) -> PolicyError:
    what = "is blank" if cell is None or not str(cell).strip() else f"is {show_fact(cell)}, which is no value"
    advice = (
        "where there is none, write `null`; or give rows from Python, with None"
        if kind.optional
        else "fill it in, or remove the row"
    )
    return error("bad-data", f"`{name}` {what}, and data must be known in full", advice=advice)
