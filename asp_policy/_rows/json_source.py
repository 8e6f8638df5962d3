"""Reads JSON Lines. Each value is kept as its JSON text, so that no number changes on the way."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import compress, count
from json.encoder import encode_basestring
from typing import Any

import polars as pl

from asp_policy._base.errors import PolicyError, error, shorten
from asp_policy._base.limits import Budget
from asp_policy._base.series import nulls
from asp_policy._model.facts import not_a_mapping
from asp_policy._model.paths import Paths
from asp_policy._rows.cells import Spelling, one_line
from asp_policy._rows.chunks import (
    BAD_BYTE,
    PROBLEM,
    UNREADABLE,
    Blocks,
    CaseSource,
    Chunk,
    Names,
    facts_of,
    matches,
)
from asp_policy._syntax.json_data import parse_json

_SAMPLE_ROWS = 1000
_ROWS_AT_ONCE = 10_000  # a line of `{}` is short, and its row of cells may be wide
_PLAIN_VALUE = r'(?:true|false|null|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|"[^",\\\x00-\x1f]*")'
_WORDS = {True: "true", False: "false", None: "null"}


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a key is given twice")
    return fields


_decode = json.JSONDecoder(object_pairs_hook=_object, parse_int=str.encode, parse_float=str.encode).decode


def _text(value: Any) -> str:
    kind = type(value)
    if kind is bytes:  # a number's digits, as they were written
        return str(value, "ascii")
    if kind is str:
        return encode_basestring(value)
    if kind is list:
        return f"[{','.join(map(_text, value))}]"
    if kind is dict:
        return f"{{{','.join(f'{encode_basestring(key)}:{_text(item)}' for key, item in value.items())}}}"
    if kind is float:
        raise error("syntax", f"this is not valid JSON: it has no {json.dumps(value)}", advice="write null")
    return _WORDS[value]


def _fields(line: str, paths: Paths) -> tuple[dict[str, str], dict[str, str] | None]:
    """A row's values and, if it is the caller's own object, the facts in it."""
    if BAD_BYTE in line:
        raise error("encoding", UNREADABLE)
    try:
        record = _decode(line)
        if type(record) is dict:
            fields = {key: _text(value) for key, value in record.items()}
            if "\\u" in line:
                "".join([*fields, *fields.values()]).encode()
            named = paths.named(record)
            return fields, None if named is record else {name: _text(value) for name, value in named.items()}
    except UnicodeEncodeError:
        raise error("encoding", "the row holds half of a surrogate pair") from None
    except (ValueError, RecursionError):
        pass  # the careful reader names the cause
    raise not_a_mapping(parse_json(line, "the row", Budget()))


class _Form:
    """Lines as a program writes them: the same keys in one order, and no comma but between them."""

    def __init__(self, keys: list[str], spaced: bool) -> None:
        space = " " * spaced
        self._keys = keys
        self._starts = [
            f"{space if at else '{'}{encode_basestring(key)}:{space}" for at, key in enumerate(keys)
        ]
        members = ",".join(pl.escape_regex(start) + _PLAIN_VALUE for start in self._starts)
        self._pattern = rf"^{members}\}}$"

    def columns(self, lines: list[str]) -> dict[str, pl.Series] | None:
        """None unless every line has this form."""
        if "," in "".join(self._keys) or not matches(pl.Series(lines), self._pattern).all():
            return None
        text = "".join([line[:-1] + "\n" for line in lines]).encode()
        parts = pl.read_csv(text, has_header=False, quote_char=None, infer_schema=False)
        named = zip(self._keys, self._starts, parts, strict=True)
        return {key: part.str.slice(len(start)) for key, start, part in named}


def json_source(blocks: Blocks, names: Names, file: str) -> CaseSource:
    reader = _JsonReader(blocks, names, file)
    spellings: dict[str, Spelling] = dict.fromkeys(names.types, "json")
    return CaseSource(reader.columns, spellings, reader.chunks(), is_json=True, has_lines=True)


class _JsonReader:
    def __init__(self, blocks: Blocks, names: Names, file: str) -> None:
        self._blocks, self._names = blocks, names
        keys: dict[str, str] = {}
        carried: set[str] = set()  # the keys of the caller's own objects, none of which is a mistake
        sound = unsound = 0
        for line in filter(str.strip, blocks.sample.split("\n")[:_SAMPLE_ROWS]):
            try:
                fields, facts = _fields(line, names.paths)
                keys |= fields
                carried.update(() if facts is None else fields)
                sound += 1
            except PolicyError:
                unsound += 1
        if unsound > sound and re.match(r"\s*(?:\[\s*\{|\{ *\n)", blocks.sample):
            message = f"`{file}` is one JSON value, but JSON Lines is needed"
            raise error("bad-facts", message, advice="write each row as an object on a line of its own")
        # Rows may differ in their keys, but the result has one set of columns.
        self._absent = [name for name in names.types if name not in keys]
        ids = [
            key
            for key in keys
            if key not in names.types and (key in carried or not names.refusal(key, self._absent))
        ]
        self.columns = list(dict.fromkeys([*ids, *names.ids, *names.types]))
        self._known = frozenset(self.columns)
        is_plain = bool(keys) and self._known >= keys.keys() and names.paths.first_keys.isdisjoint(keys)
        self._form = _Form(list(keys), '": ' in blocks.sample[:1000]) if is_plain else None
        self._refusal = lru_cache(1000)(self._why_not)

    def chunks(self) -> Iterator[Chunk]:
        first = 1
        for block in self._blocks:
            every = block.decode().split("\n")
            lines = list(filter(str.strip, every))
            numbers = list(compress(count(first), map(str.strip, every))) if self._names.is_data else []
            first += len(every) - 1
            for start in range(0, len(lines) or 1, _ROWS_AT_ONCE):
                some = slice(start, start + _ROWS_AT_ONCE)
                yield replace(self._chunk(lines[some]), numbers=numbers[some] or None)

    def _chunk(self, lines: list[str]) -> Chunk:
        if lines and self._form and (found := self._form.columns(lines)):
            return self._made([found.get(key, nulls(len(lines))) for key in self.columns], nulls(len(lines)))
        rows, cases, problems = [], [], []
        for line in lines:
            problem = facts = None
            try:
                fields, facts = _fields(line, self._names.paths)
            except PolicyError as found:
                fields, problem = {}, f"{one_line(found)}, in: {shorten(line).replace(BAD_BYTE, chr(0xFFFD))}"
            if facts is None and not (self._names.is_data or self._known.issuperset(fields)):
                problem = self._refusal(next(key for key in fields if key not in self._known))
            rows.append(fields)
            cases.append(fields if facts is None else facts)
            problems.append(problem)
        columns = [pl.Series([row.get(key) for row in rows], dtype=pl.String) for key in self.columns]
        chunk = self._made(columns, pl.Series(problems, dtype=pl.String))
        if not self._names.paths.any:
            return chunk
        named = (pl.Series(name, [case.get(name) for case in cases], pl.String) for name in self._names.types)
        return replace(chunk, facts=pl.DataFrame([chunk.facts[PROBLEM], *named]))

    def _made(self, columns: list[pl.Series], problems: pl.Series) -> Chunk:
        cells = pl.DataFrame(dict(zip(self.columns, columns, strict=True)))
        facts = facts_of(cells, {name: name for name in self._names.types}, problems)
        return Chunk(cells, facts, self._blocks.share)

    def _why_not(self, key: str) -> str:
        if found := self._names.refusal(key, self._absent):
            return one_line(PolicyError(found)).removeprefix("the column ")
        return f"`{shorten(key)}` is not in the first rows (to carry it through, name it in full with --id)"
