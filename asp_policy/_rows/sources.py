"""Opens a file or a frame of cases with the reader that fits it."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import replace
from typing import Any, BinaryIO

import polars as pl

from asp_policy._base.errors import PolicyError, error
from asp_policy._base.files import STANDARD_INPUT, cannot_read
from asp_policy._model.model import Model
from asp_policy._rows.cells import fact
from asp_policy._rows.chunks import PROBLEM, SAMPLE_BYTES, Blocks, CaseSource, Chunk, Names
from asp_policy._rows.conventions import Locale, disambiguated
from asp_policy._rows.csv_source import csv_source
from asp_policy._rows.frames import frame_source, from_pandas, index_names
from asp_policy._rows.json_source import json_source
from asp_policy._rows.workbook import OLD_WORKBOOK, ZIP, split_sheet
from asp_policy._rows.xlsx_source import xlsx_source

_OTHER_FORMATS = {
    OLD_WORKBOOK: ("an old Excel workbook, or one with a password", "save it as .xlsx, without a password"),
    b"\x1f\x8b": ("compressed", "unpack it into a pipe, and give - as the file"),
}


def rows_of(cases: Any, models: Sequence[Model]) -> Iterator[dict[str, object] | PolicyError]:
    """Each row as facts for any of the policies, or why it cannot be read."""
    return (facts for _, facts in named_rows(cases, models))


def named_rows(
    cases: Any, models: Sequence[Model]
) -> Iterator[tuple[str | None, dict[str, object] | PolicyError]]:
    """As `rows_of`, each with its cell of the first column that holds no fact, such as an id."""
    names = Names(models, index_names(cases) if is_pandas(cases) else ())
    with ExitStack() as resources:
        source, _ = source_of(cases, names, resources, as_lines=False)
        for chunk in disambiguated(source, names.types, Locale()):
            spare = [] if names.by_paths else [at for at in chunk.cells.columns if not names.is_read(at)]
            ids = chunk.cells[spare[0]] if spare else [None] * chunk.facts.height
            for cell_id, row in zip(ids, chunk.facts.iter_rows(named=True), strict=True):
                label = None if cell_id is None else str(json.loads(cell_id) if source.is_json else cell_id)
                try:
                    if (problem := row.pop(PROBLEM)) is not None:
                        raise error("bad-facts", problem)
                    facts = {
                        name: fact(cell, name, names.types[name], source.spellings[name])
                        for name, cell in row.items()
                        if cell is not None
                    }
                    if names.by_paths:
                        facts = {name: names.paths.rows(name, value) for name, value in facts.items()}
                    yield label, facts
                except PolicyError as refusal:
                    yield label, refusal


def is_pandas(cases: object) -> bool:
    return "pandas" in sys.modules and isinstance(cases, sys.modules["pandas"].DataFrame)


def source_of(cases: Any, names: Names, resources: ExitStack, as_lines: bool) -> tuple[CaseSource, list[str]]:
    """With the columns of a pandas frame that are now JSON text."""
    if isinstance(cases, str):
        return open_source(cases, names, resources, as_lines), []
    objects: list[str] = []
    if is_pandas(cases):
        cases, objects = from_pandas(cases, names.is_read)
    elif not isinstance(cases, pl.DataFrame | pl.LazyFrame):
        raise error(
            "usage", f"the cases must be a path, or a Polars or pandas frame, not {type(cases).__name__}"
        )
    return frame_source(cases, names, "the frame", objects, isinstance(cases, pl.DataFrame)), objects


def open_source(path: str, names: Names, resources: ExitStack, as_lines: bool) -> CaseSource:
    """`-` is standard input. `as_lines` says that lines of CSV can be written as they stand."""
    path, sheet = split_sheet(path)
    file = STANDARD_INPUT if path == "-" else path
    try:
        stream: BinaryIO = sys.stdin.buffer if path == "-" else resources.enter_context(open(path, "rb"))  # noqa: SIM115
        is_file = path != "-" and os.path.isfile(path)
        if not is_file:  # a column may have to be read twice, which a pipe does not allow
            pipe, stream = stream, resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(pipe, stream)
        size = stream.seek(0, os.SEEK_END)
        stream.seek(0)
        if stream.read(len(ZIP)) == ZIP:
            return xlsx_source(stream, names, file, sheet)
        stream.seek(0)
        source = _file_source(stream, file, size, is_file, names, as_lines)
    except OSError as problem:
        raise cannot_read(file, problem) from None

    def again() -> Iterator[Chunk]:
        place = stream.tell()
        stream.seek(0)
        yield from _file_source(
            stream, file, size, is_file, deepcopy(names), as_lines
        ).chunks  # warns only once
        stream.seek(place)

    return replace(source, chunks=_guarded(source.chunks, file), again=lambda: _guarded(again(), file))


def _file_source(
    stream: BinaryIO, file: str, size: int, is_file: bool, names: Names, as_lines: bool
) -> CaseSource:
    head, extension = stream.read(SAMPLE_BYTES), os.path.splitext(file)[1].lower()
    if head.startswith(b"PAR1\x15") or extension == ".parquet":
        if not is_file:
            raise error("file", f"`{file}` is Parquet, which cannot be read from a pipe")
        scan = pl.scan_parquet(os.path.abspath(file), glob=False, hive_partitioning=False)
        return frame_source(scan, names, f"`{file}` as Parquet", counted=True)
    for mark, (kind, advice) in _OTHER_FORMATS.items():
        if head.startswith(mark):
            raise error("file", f"`{file}` is {kind}; give CSV, .xlsx, JSON Lines or Parquet", advice=advice)
    blocks = Blocks(stream, head, size)
    is_json = extension in (".jsonl", ".ndjson", ".json")
    if not (is_json or blocks.sample.strip()):  # JSON Lines has no header, so it may have no line
        raise error("bad-facts", f"`{file}` is empty")
    if blocks.sample.lstrip().startswith("```"):
        message = f"`{file}` is wrapped in a Markdown code fence"
        raise error("syntax", message, advice="remove the lines of backticks")
    if is_json or re.match(r'\s*\{\s*["}]', blocks.sample):
        return json_source(blocks, names, file)
    return csv_source(blocks, names, file, as_lines)


def _guarded(chunks: Iterator[Chunk], file: str) -> Iterator[Chunk]:
    try:
        yield from chunks
    except OSError as problem:
        raise cannot_read(file, problem) from None
