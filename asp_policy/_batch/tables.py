"""A chunk with its answers, as text for a spreadsheet, as JSON, or in typed columns."""

from __future__ import annotations

import json
from collections.abc import Sequence

import polars as pl

from asp_policy._base.series import only_where
from asp_policy._batch.frames import as_json, beyond_calendar, moments_as_text
from asp_policy._batch.job import NAMES, Added
from asp_policy._batch.results import ERROR
from asp_policy._model.model import Type

_FORMULA = r"^(?:[\t\r\n]|\s*[=+@\-＝＋－＠])"
_NUMBER = r"^\s*[+-]?[€$£]?[.,]?[0-9][0-9.,'\s]*(?:[eE][+-]?[0-9]+)?[€$£%]?\s*$"
# Where the separator is a semicolon, a spreadsheet starts a new cell at each one, whatever the quotes.
_AFTER_SEMICOLON = r";([=@]|[+-][^;]*[(|!])"
_WIDEST_DECIMAL = 38


def neutralised(text: pl.Series) -> pl.Series:
    """An apostrophe keeps a spreadsheet from running a cell. A number with a sign needs none."""
    text = text.str.replace_all(_AFTER_SEMICOLON, ";'${1}")
    risky = text.str.contains(_FORMULA)
    if not risky.any():
        return text
    risky &= ~text.str.contains(_NUMBER)
    return ("'" + text).zip_with(risky.fill_null(False), text)


def unquoted(values: pl.Series) -> pl.Series:
    """JSON text as plain text: a string loses its quotes, and `null` is null."""
    text = values.alias("")  # Polars would take a name such as `*` for a pattern
    strings = only_where(text, text.str.starts_with('"')).str.json_decode(pl.String)
    return strings.zip_with(strings.is_not_null(), only_where(text, text != "null")).alias(values.name)


def flat(column: pl.Series) -> pl.Series:
    """A carried column in a type that CSV and JSON can hold."""
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        return pl.Series(column.name, [_json_or_hex(value) for value in column.to_list()], pl.String)
    if column.dtype in (pl.Date, pl.Datetime) and beyond_calendar(column).any():
        return moments_as_text(column)
    if column.dtype == pl.Duration:
        return column.alias("").dt.to_string().alias(column.name)
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum, pl.Null) else column


def _json_or_hex(value: object) -> str | None:
    return value.hex() if isinstance(value, bytes) else as_json(value, carried=True)


def as_text(values: pl.Series, declared: Type | None) -> pl.Series:
    if declared is None:
        return values
    if declared.kind != "set":
        return unquoted(values)
    names = values.str.json_decode(pl.List(pl.String)).list.join(", ")
    # An empty cell would mean that a set is unknown.
    return names.replace("", None if declared is NAMES else "[]")


def json_lines(
    cells: pl.DataFrame, is_json: bool, answers: pl.DataFrame, added: Sequence[Added]
) -> pl.DataFrame:
    def member(name: str, value: pl.Expr) -> pl.Expr:
        return pl.lit(json.dumps(name, ensure_ascii=False) + ":") + value

    def encoded(columns: Sequence[pl.Series]) -> pl.Expr:
        return pl.lit(pl.DataFrame(columns).to_struct().struct.json_encode()).str.slice(1).str.head(-1)

    parts = []
    for column in cells:
        if is_json and column.dtype == pl.String:
            parts.append(member(column.name, pl.lit(column)))
        elif column.dtype.is_nested() and "Binary" in str(column.dtype):  # which Polars cannot write
            parts.append(member(column.name, pl.lit(flat(column).fill_null("null"))))
        else:
            parts.append(encoded([column if column.dtype.is_nested() else flat(column)]))
    for name, declared, _ in added:
        values = answers[name]
        parts.append(member(name, pl.lit(values.fill_null("null"))) if declared else encoded([values]))
    return pl.select("{" + pl.concat_str(parts, separator=",", ignore_nulls=True) + "}")


def typed(answers: pl.DataFrame, added: Sequence[Added]) -> pl.DataFrame:
    """A number that its column cannot hold makes its row an error."""
    columns = {name: _typed(answers[name], declared) for name, declared, _ in added}
    for name, declared, _ in added:
        if declared and declared.kind in ("int", "decimal"):
            text = unquoted(answers[name])
            lost = columns[name].is_null() & text.is_not_null()
            if lost.any():
                kind = columns[name].dtype
                why = f"`{name}` is " + text + f", which is too large for {kind} (write CSV or JSON Lines)"
                columns["message"] = why.zip_with(lost, columns["message"])
                columns["verdict"] = columns["verdict"].clone().scatter(lost.arg_true(), ERROR)
    return pl.DataFrame(columns)


def _typed(values: pl.Series, declared: Type | None) -> pl.Series:
    if declared is None:
        return values
    if declared.kind == "set":
        return values.str.json_decode(pl.List(pl.String))
    text = unquoted(values)
    match declared.kind:
        case "bool":
            return text == "true"
        case "int":
            return text.cast(pl.Int64, strict=False)
        case "decimal" if declared.scale < _WIDEST_DECIMAL:
            return text.cast(pl.Decimal(_WIDEST_DECIMAL, declared.scale), strict=False)
        case "date":
            return text.str.to_date("%Y-%m-%d")
        case "datetime":
            return text.str.to_datetime("%Y-%m-%dT%H:%M:%SZ", time_unit="us").dt.replace_time_zone("UTC")
        case _:
            return text
